# Save as .github/workflows/oas-publish.yml in a package's repository.
# Variables: OAS_REPOSITORY and OAS_COMMIT (the oas to build), OAS_REGISTRY (an
# ssh URL) and OAS_REGISTRY_HOST_KEY (its known_hosts line).
# Secrets of the environment "release": OAS_REGISTRY_SSH_KEY (may push to the
# registry), OAS_SIGNING_KEY (from oas keygen) and OAS_KEY_PASSWORD.
name: oas-publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment: release
    env:
      PACKAGE_DIR: . # Holds oas-package.json, or oas-package/.
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # No cache here: another workflow could have filled it, and this job has keys.
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - name: Build oas
        env:
          OAS_REPOSITORY: ${{ vars.OAS_REPOSITORY }}
          OAS_COMMIT: ${{ vars.OAS_COMMIT }}
        run: |
          git clone --quiet -- "$OAS_REPOSITORY" "$RUNNER_TEMP/source"
          git -C "$RUNNER_TEMP/source" checkout --quiet --detach "$OAS_COMMIT"
          GOBIN="$HOME/.local/bin" go install -C "$RUNNER_TEMP/source" ./cmd/oas
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"

      - name: Check that the tag names the package's version
        run: |
          version=$(oas pack "$PACKAGE_DIR" --json | jq -r .result.version)
          if [ "v$version" != "$GITHUB_REF_NAME" ]; then
            echo "::error::The tag is not v and the version in oas-package.json"
            exit 1
          fi

      - name: Publish
        env:
          OAS_REGISTRY: ${{ vars.OAS_REGISTRY }}
          OAS_REGISTRY_HOST_KEY: ${{ vars.OAS_REGISTRY_HOST_KEY }}
          OAS_REGISTRY_SSH_KEY: ${{ secrets.OAS_REGISTRY_SSH_KEY }}
          OAS_SIGNING_KEY: ${{ secrets.OAS_SIGNING_KEY }}
          OAS_KEY_PASSWORD: ${{ secrets.OAS_KEY_PASSWORD }}
        run: |
          keys=$(mktemp -d "$RUNNER_TEMP/keys.XXXXXX")
          trap 'rm -r "$keys"' EXIT
          umask 077
          printenv OAS_REGISTRY_HOST_KEY > "$keys/known_hosts"
          printenv OAS_REGISTRY_SSH_KEY > "$keys/ssh"
          printenv OAS_SIGNING_KEY > "$keys/signing"
          export GIT_SSH_COMMAND="ssh -i '$keys/ssh' -o IdentitiesOnly=yes -o UserKnownHostsFile='$keys/known_hosts'"
          oas publish "$PACKAGE_DIR" --registry "$OAS_REGISTRY" --key "$keys/signing"
