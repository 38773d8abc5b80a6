# pre-commit stashes unstaged changes, so the disk holds what is about to be committed.
# The hooks always run, because deleting one file can break another, and deleted files are never passed.
- id: agentera
  name: agentera
  description: Check the plan and progress files that coding agents write
  entry: agentera check --allow-empty --base HEAD .
  language: rust
  pass_filenames: false
  always_run: true

- id: agentera-system
  name: agentera
  description: The same check, with the agentera that is already on the PATH
  entry: agentera check --allow-empty --base HEAD .
  language: system
  pass_filenames: false
  always_run: true
