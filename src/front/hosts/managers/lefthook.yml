pre-commit:
  commands:
    agentera:
      run: COMMAND
pre-merge-commit:
  commands:
    agentera:
      run: COMMAND
