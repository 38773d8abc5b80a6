# The audits of the code, oldest first: .agentera/health.yaml.
# The format and its stable ids are Jonathan Gabor's (jgabor/agentera). docs/schemas.md explains this language.
schema_language: 1
name: health
kinds: {health: HEALTH}
blank_is_absent: true
log: {list: audits, entry: audit, newest: last}

limits:
  dimension_words: {id: HV6, value: 150}
  file_words: {id: HV6, value: 2000}
  full_audits: {id: HV5, value: 10}
  archived_audits: {id: HV5, value: 40}
  all_audits: {id: HV5, value: 50}

rules:
  duplicate-id: {id: HV1, level: error}
  log-order: {id: HV1, level: error}
  missing-field: {id: HV2, level: error}
  wrong-type: {id: HV2, level: error}
  invalid-value: {id: HV2, level: error}
  compaction-due: {id: HV5, level: warning}
  word-budget: {id: HV6, level: advisory}
  archive-format: {id: HR1, level: warning}

groups:
  HEALTH:
    noun: log
    unknown: near-miss
    fields:
      - {field: audits, type: list, of: {type: map, group: AUDIT}, required: key, doc: "Audits in full, oldest first."}
      - {field: archive, type: list, of: {type: map, group: ARCHIVE, shorthand: summary}, doc: "Older audits, a line each."}

  AUDIT:
    noun: audit
    key: number
    subject: audit {}
    unknown: near-miss
    fields:
      - {field: number, type: integer, min: 1, required: true, doc: One above the highest before it.}
      - {field: date, type: token, format: date, required: true, doc: The day it was made.}
      - {field: dimensions, type: list, of: {type: text}, required: true, doc: The sides of the code that it looked at.}
      - {field: findings_summary, type: map, group: COUNTS, required: true, doc: "How many findings are critical, warning and info."}
      - {field: trajectory, type: prose, required: true, doc: How things have moved since the audit before.}
      - field: grades
        type: map
        of: {type: token, pattern: &grade "^[A-F][+-]?$", expects: &grade_words "a capital letter from A to F, with or without + or -"}
        required: true
        doc: A letter for each dimension.
      - {field: dimension_details, type: list, of: {type: map, group: DIMENSION}, doc: What lies behind each grade.}

  COUNTS:
    unknown: near-miss
    fields:
      - {field: critical, type: integer, min: 0, required: true, doc: The count of findings that need action now.}
      - {field: warning, type: integer, min: 0, required: true, doc: The count of findings that can wait.}
      - {field: info, type: integer, min: 0, required: true, doc: The count of remarks.}
      - {field: filtered_by_confidence, type: integer, min: 0, doc: The count of findings too doubtful to list.}

  DIMENSION:
    noun: dimension
    title: name
    unknown: near-miss
    fields:
      - {field: name, type: text, required: true, doc: The side of the code that is judged.}
      - {field: grade, type: token, required: true, pattern: *grade, expects: *grade_words, doc: A letter from A to F.}
      - {field: summary, type: prose, doc: The verdict in a few sentences.}
      - {field: findings, type: list, of: {type: map, group: FINDING}, doc: What was found.}

  FINDING:
    noun: finding
    title: heading
    unknown: near-miss
    fields:
      - {field: heading, type: text, required: true, doc: The fault in one line.}
      - {field: severity, type: token, required: true, values: [critical, warning, info], doc: How much it matters.}
      - {field: location, type: prose, required: true, warn: &if_missing [absent, no-value, empty], doc: Where it is.}
      - {field: evidence, type: prose, required: true, warn: *if_missing, doc: What shows it.}
      - {field: impact, type: prose, required: true, warn: *if_missing, doc: The harm that it does.}
      - {field: suggested_action, type: prose, required: true, warn: *if_missing, doc: What to do about it.}
      - {field: confidence, type: integer, min: 0, max: 100, required: true, warn: *if_missing, doc: "How sure the audit is, from 0 to 100."}

  ARCHIVE:
    noun: archive row
    fields:
      - {field: summary, type: text, required: true, doc: 'One line, as in "Audit 7 (2026-05-08): B, improving".'}
      - {field: number, type: integer, min: 1, doc: "The audit's number, if the summary does not start with it."}
