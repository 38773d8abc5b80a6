- repo: local
  hooks:
    - id: agentera
      name: agentera
      entry: sh -c 'COMMAND'
      language: system
      pass_filenames: false
      always_run: true
      stages: [pre-commit, pre-merge-commit]
