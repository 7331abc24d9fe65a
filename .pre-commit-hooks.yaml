- id: oas-verify
  name: oas verify
  description: Check that config, lock and sources agree, and that every soul resolves
  language: golang
  entry: oas verify
  files: (^|/)(oas-config\.yaml|oas-lock\.json|soul\.yaml)$|(^|/)\.agents/
  pass_filenames: false
- id: oas-validate
  name: oas validate
  description: Check skills, tools, agents and manifests
  language: golang
  entry: oas validate
  files: (^|/)(oas\.json|oas-package\.json)$|(^|/)(skills|tools|agents)/
  pass_filenames: false
