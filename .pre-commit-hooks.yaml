# The check reads the index, because untracked files stay on the disk while a hook runs.
# `--fix-on-disk` does nothing by itself. It lets `args: [--fix]` work with any id.
# `--only-new` and `--changed` are left to `args`, because `pre-commit run --all-files` would always pass with them.
# The hooks always run, because deleting one file can break another, and pre-commit never passes deleted files.

- id: agentera
  name: agentera
  description: Check the plan and progress files that coding agents write
  entry: agentera check --staged --fix-on-disk --allow-empty .
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: agentera-fix
  name: agentera --fix
  description: Fix the mistakes that have only one possible correction, in the working tree
  entry: agentera check --fix --base HEAD --allow-empty .
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: agentera-system
  name: agentera
  description: The same check, with the agentera that is already on the PATH
  entry: agentera check --staged --fix-on-disk --allow-empty .
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: agentera-fix-system
  name: agentera --fix
  description: The same fixes, with the agentera that is already on the PATH
  entry: agentera check --fix --base HEAD --allow-empty .
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
