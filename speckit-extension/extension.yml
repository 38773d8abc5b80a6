schema_version: "1.0"

extension:
  id: agentera
  name: agentera
  version: 0.2.0
  description: Checks a feature's task list after it is generated, and before and after it is implemented
  author: agentera
  license: Apache-2.0

requires:
  speckit_version: ">=1.0.0"
  tools:
    - name: agentera
      required: true

provides:
  commands:
    - name: speckit.agentera.check
      file: commands/check.md
      description: Check the current feature's tasks.md and spec.md with agentera

hooks:
  after_tasks:
    command: speckit.agentera.check
    optional: false
    description: Check the new task list
  before_implement:
    command: speckit.agentera.check
    optional: false
    description: Check the task list before work starts
  after_implement:
    command: speckit.agentera.check
    optional: false
    description: Check that no task was lost, reopened or ticked too early
