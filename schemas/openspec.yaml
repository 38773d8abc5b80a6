# OpenSpec, from Fission-AI/OpenSpec: main specs and deltas under openspec/. They are Markdown, so they have no fields.
schema_language: 1
name: openspec
kinds: {}
groups: {}

words:
  # How a Purpose starts if nobody has written one.
  placeholders: ["TBD - created by archiving change"]

rules:
  template-marker: {level: advisory}
