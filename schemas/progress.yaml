# The log of work done, newest first: .agentera/progress.yaml.
# The format and its stable ids are Jonathan Gabor's (jgabor/agentera). docs/schemas.md explains this language.
schema_language: 1
name: progress
kinds: {progress: PROGRESS}
blank_is_absent: true

# PX1 is the three counts together. Compaction applies them (PX5) and keeps the archive below the cycles (PX6).
limits:
  cycle_words: {id: PB1, value: 500}
  file_words: {id: PB2, value: 3000}
  summary_words: {id: PA1, value: 15}
  full_cycles: {id: PX2, value: 10}
  archived_cycles: {id: PX3, value: 40}
  all_cycles: {id: PX4, value: 50}

rules:
  duplicate-id: {id: PV1, level: error}
  log-order: {id: PV1, level: error}
  missing-field: {id: PV2, level: error}
  wrong-type: {id: PV2, level: error}
  invalid-value: {id: PV2, level: error}
  compaction-due: {id: PV3, level: warning}
  word-budget: {id: PV4, level: advisory}
  log-gap: {id: PR1, level: warning}
  id-reused: {id: PR1, level: error}
  ambiguous-hash: {id: PR6, level: warning}
  stale-commit: {id: PR6, level: warning}
  archive-format: {id: PA1, level: warning}
  entry-lost: {id: PX1, level: warning}

groups:
  PROGRESS:
    noun: log
    unknown: warn
    fields:
      - {field: cycles, type: list, of: {type: map, group: CYCLE}, required: key, doc: "Recent cycles in full, newest first."}
      - field: archive
        type: list
        of: {type: map, group: ARCHIVE, shorthand: summary}
        doc: Older cycles, a line each.
      - {field: omitted, type: boolean, since: "2026-09", doc: Whether rows were left out.}
      - {field: omitted_count, type: integer, min: 0, since: "2026-09", doc: How many were.}
      - {field: omission_reason, type: token, since: "2026-09", doc: Why they were.}
      - {field: omission_provenance, type: any, since: "2026-09", doc: Where they came from.}
      - {field: retrieval, type: any, since: "2026-09", doc: How to get them back.}

  CYCLE:
    noun: cycle
    key: number
    subject: cycle {}
    unknown: near-miss
    fields:
      - {id: PR1, field: number, type: integer, min: 1, required: true, doc: One above the highest before it.}
      - {id: PR2, field: timestamp, type: token, format: date-time, required: true, doc: When it was logged.}
      - id: PR3
        field: type
        type: token
        required: true
        values: [feat, fix, docs, refactor, chore, test]
        suggest: {feature: feat, bugfix: fix, documentation: docs, verification: test}
        doc: The kind of change, as a commit subject would name it.
      - id: PR4
        field: phase
        type: token
        required: true
        values: [envision, deliberate, plan, build, audit]
        suggest: {verify: audit, review: audit, implement: build, planning: plan}
        doc: The stage of the work.
      - {id: PR5, field: what, type: text, required: true, doc: The work that was done.}
      - id: PR6
        field: commit
        type: token
        required: true
        later: {since: "2026-09", optional: true}
        doc: The hash of the change, perhaps with its subject; or "pending"; or "N/A" and a reason.
      - {id: PR7, field: inspiration, type: prose, doc: What led to it.}
      - {id: PR8, field: discovered, type: prose, doc: What it brought to light.}
      - {id: PR9, field: verified, type: prose, doc: How the result was tested.}
      - {id: PR10, field: next, type: prose, doc: What the next cycle should take up.}
      - {id: PR11, field: context, type: map, group: CONTEXT, required: true, doc: What it set out from.}
      - {field: glossary_caveat, type: any, since: "2026-09", doc: A doubt about a term's meaning.}

  CONTEXT:
    unknown: near-miss
    fields:
      - {id: PT1, field: intent, type: text, required: true, doc: Its aim.}
      - {id: PT2, field: constraints, type: prose, doc: What it had to stay within.}
      - {id: PT3, field: unknowns, type: prose, doc: What was still open at its start.}
      - {id: PT4, field: scope, type: prose, doc: The parts of the project that it touched.}

  ARCHIVE:
    noun: archive row
    fields:
      - {id: PA1, field: summary, type: text, required: true, doc: 'As in "Cycle 7 (2026-05-08): feat: Add the export".'}
