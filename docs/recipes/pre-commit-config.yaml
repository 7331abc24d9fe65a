# Save as .pre-commit-config.yaml. These hooks use the oas on the PATH.
repos:
  - repo: local
    hooks:
      - id: oas-verify
        name: oas verify
        language: system
        entry: oas verify
        files: (^|/)(oas-config\.yaml|oas-lock\.json|soul\.yaml)$|(^|/)\.agents/
        pass_filenames: false
      - id: oas-validate
        name: oas validate
        language: system
        entry: oas validate # For a package in a subdirectory, add args: [<its directory>].
        files: (^|/)(oas\.json|oas-package\.json)$|(^|/)(skills|tools|agents)/
        pass_filenames: false
