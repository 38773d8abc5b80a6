# The entity layout's other records: to-dos, decisions, audits, documents, objectives and experiments.
# The format is Jonathan Gabor's (jgabor/agentera). The ids are the issue codes of upstream's state validator.
# The schemas of the single files describe the fields that a record shares with them.
schema_language: 1
name: entities
kinds:
  entity-todo: TODO_FILE
  entity-decision: DECISION_FILE
  entity-satisfaction: SATISFACTION_FILE
  entity-revision: REVISION_FILE
  entity-decision-summary: DECISION_SUMMARY_FILE
  entity-audit: AUDIT_FILE
  entity-audit-summary: AUDIT_SUMMARY_FILE
  entity-document: DOCUMENT_FILE
  entity-objective: OBJECTIVE_FILE
  entity-experiment: EXPERIMENT_FILE
blank_is_absent: true

limits:
  decision_words: {value: 1000}
  dimension_words: {value: 150}
  experiment_words: {value: 300}

rules:
  misplaced-file: {id: malformed_entity}
  id-mismatch: {id: malformed_entity}
  duplicate-id: {id: duplicate_id}
  unknown-reference: {id: unresolved_relation}
  inconsistent-state: {id: malformed_entity}
  summary-mismatch: {id: malformed_entity}

groups:
  TODO_FILE:
    noun: to-do
    key: id
    title: record.title
    unknown: error
    fields:
      - &id {field: id, type: token, required: true, pattern: &id_form "^[a-z]{10}$", expects: &id_words ten lower-case letters}
      - &artifact {field: artifact, type: token, required: true, doc: The artifact whose folder holds the file.}
      - {field: record, type: map, group: TODO, required: true}
      - &provenance {field: migration_provenance, doc: For decisions only.}
  TODO:
    unknown: near-miss
    forbidden: [path, public_order, id, artifact, number, stable_id, artifact_id, entry_number, task_number,
      experiment_number, plan_id, objective_id, type_prefixed_id]
    fields:
      - {field: severity, type: token, required: true, values: [critical, degraded, normal, annoying]}
      - {field: status, type: token, required: true, values: [open, resolved], suggest: {done: resolved, closed: resolved}}
      # With any of the next six keys, a to-do needs the first two. Without, it needs `description`.
      - {field: title, type: text}
      - {field: kind, type: token, pattern: "^[a-z][a-z0-9_-]{0,31}$", expects: "one lower-case word of up to 32 characters, such as fix"}
      - {field: target_version, type: text}
      - {field: requirements, type: list, of: {type: text}}
      - {field: acceptance, type: list, of: {type: text}}
      - {field: release_blocker, type: boolean}
      - {field: description, type: text}
      - {field: lifecycle, type: map, group: LIFECYCLE}
      - {field: readiness}
      - {field: reconciliation}
  LIFECYCLE:
    unknown: near-miss
    fields:
      - {field: operation, type: token, required: true, values: [set-severity, supersede, resolve, reopen]}
      - {field: reason, type: text, required: true}
      - &date {field: date, type: token, format: date, required: true}
      - {field: replacement, type: token, pattern: *id_form, expects: *id_words}

  DECISION_FILE:
    noun: decision
    key: id
    unknown: error
    fields: [*id, *artifact, {field: record, type: map, group: DECISION, required: true}, *provenance]
  DECISION:
    unknown: near-miss
    forbidden: &reserved_or_satisfaction [satisfaction, id, artifact, number, stable_id, artifact_id, entry_number,
      task_number, experiment_number, plan_id, objective_id, type_prefixed_id]
    fields:
      - *date
      - {field: question, type: prose, required: true}
      - {field: context, type: prose, required: true}
      - {field: alternatives, type: list, of: {type: map, group: ALTERNATIVE}, required: true}
      - {field: choice, type: prose, required: true}
      - {field: reasoning, type: prose, required: true}
      - {field: confidence, type: token, required: true, values: [firm, provisional, exploratory, high, medium, low]}
      - {field: feeds_into, type: prose}
  ALTERNATIVE:
    unknown: near-miss
    fields:
      - &name {field: name, type: text, required: true}
      - {field: status, type: token, required: true, values: [chosen, rejected]}
      - {field: description, type: prose}

  SATISFACTION_FILE:
    noun: satisfaction
    key: id
    unknown: error
    fields: [*id, *artifact, {field: record, type: map, group: SATISFACTION, required: true}, *provenance]
  SATISFACTION:
    unknown: near-miss
    forbidden: &reserved [id, artifact, number, stable_id, artifact_id, entry_number, task_number, experiment_number,
      plan_id, objective_id, type_prefixed_id]
    fields:
      - &decision {field: decision, type: token, required: true, pattern: *id_form, expects: *id_words, doc: The id of its decision.}
      - {field: state, type: token, required: true, values: [open, provisionally_satisfied, user_confirmed_satisfied]}
      - {field: evidence, type: prose}
      - {field: user_confirmation, type: map, group: CONFIRMATION}
  CONFIRMATION:
    unknown: near-miss
    fields:
      - {field: confirmed_by, type: text, required: true}
      - {field: confirmed_at, type: text, required: true}

  REVISION_FILE:
    noun: revision
    key: id
    unknown: error
    fields: [*id, *artifact, {field: record, type: map, group: REVISION, required: true}, *provenance]
  REVISION:
    unknown: near-miss
    forbidden: *reserved_or_satisfaction
    fields:
      - *decision
      - {field: base_sha256, type: token, required: true, doc: The digest of the version that it changes.}
      - {field: changes, type: map, required: true}
      - {field: provenance, required: true}

  DECISION_SUMMARY_FILE:
    noun: summary
    key: id
    unknown: error
    fields: [*id, *artifact, {field: record, type: map, group: DECISION_SUMMARY, required: true}, *provenance]
  DECISION_SUMMARY:
    forbidden: *reserved
    fields:
      - &summary {field: summary, type: text, required: value}
      - {field: migration_provenance, type: map, group: DECISION_SOURCE, required: true}
  DECISION_SOURCE:
    unknown: error
    fields:
      - {field: source_path, type: token, required: true, values: [.agentera/decisions.yaml]}
      - &digest {field: source_record_sha256, type: token, required: true, pattern: "^[0-9a-f]{64}$", expects: 64 lower-case hex digits}

  AUDIT_FILE:
    noun: audit
    key: id
    unknown: error
    fields: [*id, *artifact, {field: record, type: map, group: AUDIT, required: true}, *provenance]
  AUDIT:
    unknown: near-miss
    forbidden: *reserved
    fields:
      - *date
      - {field: dimensions, type: list, of: {type: text}, required: true}
      - {field: findings_summary, type: map, group: COUNTS, required: true}
      - {field: trajectory, type: prose, required: true}
      - field: grades
        type: map
        of: {type: token, pattern: &grade "^[A-F][+-]?$", expects: &grade_words "a capital letter from A to F, with or without + or -"}
        required: true
      - {field: dimension_details, type: list, of: {type: map, group: DIMENSION}}
      - field: appended_at
        type: token
        pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})$"
        expects: a moment such as 2026-08-04T09:30:00.000Z
  COUNTS:
    unknown: near-miss
    fields:
      - {field: critical, type: integer, min: 0, required: true}
      - {field: warning, type: integer, min: 0, required: true}
      - {field: info, type: integer, min: 0, required: true}
      - {field: filtered_by_confidence, type: integer, min: 0}
  DIMENSION:
    unknown: near-miss
    fields:
      - *name
      - {field: grade, type: token, required: true, pattern: *grade, expects: *grade_words}
      - {field: summary, type: prose}
      - {field: findings, type: list, of: {type: map, group: FINDING}}
  FINDING:
    unknown: near-miss
    fields:
      - {field: heading, type: text, required: true}
      - {field: severity, type: token, required: true, values: [critical, warning, info]}
      - {field: location, type: prose, required: true, warn: &if_missing [absent, no-value, empty]}
      - {field: evidence, type: prose, required: true, warn: *if_missing}
      - {field: impact, type: prose, required: true, warn: *if_missing}
      - {field: suggested_action, type: prose, required: true, warn: *if_missing}
      - {field: confidence, type: integer, min: 0, max: 100, required: true, warn: *if_missing}

  AUDIT_SUMMARY_FILE:
    noun: summary
    key: id
    unknown: error
    fields: [*id, *artifact, {field: record, type: map, group: AUDIT_SUMMARY, required: true}, *provenance]
  AUDIT_SUMMARY:
    forbidden: *reserved
    fields: [*summary, {field: migration_provenance, type: map, group: AUDIT_SOURCE, required: true}]
  AUDIT_SOURCE:
    unknown: error
    fields: [{field: source_path, type: token, required: true, values: [.agentera/health.yaml]}, *digest]

  DOCUMENT_FILE:
    noun: document
    key: id
    title: record.document
    unknown: error
    fields: [*id, *artifact, {field: record, type: map, group: DOCUMENT, required: true}, *provenance]
  DOCUMENT:
    unknown: near-miss
    forbidden: *reserved
    fields:
      - {field: document, type: text, required: true}
      - {field: path, type: text, required: true}
      - {field: last_updated, type: token, format: date, required: true}
      - {field: status, type: token, required: true, values: [current, stale, missing, intent, generated]}

  OBJECTIVE_FILE:
    noun: objective
    key: id
    title: record.header.title
    unknown: error
    fields: [*id, *artifact, {field: record, type: map, group: OBJECTIVE, required: true}, *provenance]
  OBJECTIVE:
    unknown: near-miss
    forbidden: *reserved
    fields:
      - {field: header, type: map, group: HEADER, required: true}
      - {field: objective, type: map, group: AIM, required: true}
      - {field: metric, type: map, group: METRIC, required: true}
      - {field: baseline, type: map, group: BASELINE, required: true, warn: *if_missing}
      - {field: scope, type: map, group: SCOPE, required: true}
      - &closed_at {field: closed_at, type: prose}
      - &final_value {field: final_value, type: prose}
      - &target_ref {field: target_ref, type: prose}
      - &reason {field: reason, type: prose}
  HEADER:
    unknown: near-miss
    fields:
      - {field: title, type: text, required: true}
      - {field: status, type: token, required: true, values: [open, active, closed]}
      - *closed_at
      - *final_value
      - *target_ref
      - *reason
  AIM:
    unknown: near-miss
    fields:
      - {field: description, type: prose, required: true}
      - {field: measurement, type: prose, required: true}
      - {field: why, type: prose, required: true, warn: *if_missing}
      - {field: constraints, type: prose}
  METRIC:
    unknown: near-miss
    fields:
      - {field: direction, type: token, required: true, values: [lower, higher], warn: [value]}
      - &description {field: description, type: prose, required: true, warn: *if_missing}
      - {field: unit, type: prose, required: true, warn: *if_missing}
  BASELINE: {unknown: near-miss, fields: [*description]}
  SCOPE:
    unknown: near-miss
    fields:
      - {field: included, type: list, of: {type: text}, required: true}
      - {field: excluded, type: list, of: {type: text}}

  EXPERIMENT_FILE:
    noun: experiment
    key: id
    title: record.label
    unknown: error
    fields: [*id, *artifact, {field: record, type: map, group: EXPERIMENT, required: true}, *provenance]
  EXPERIMENT:
    unknown: near-miss
    forbidden: *reserved
    fields:
      - {field: objective, type: token, required: true, pattern: *id_form, expects: *id_words, doc: The id of its objective.}
      - {field: date, type: token, format: date, or_time: true, required: true}
      - {field: label, type: text, required: true}
      - {field: hypothesis, type: prose, required: true}
      - {field: method, type: prose, required: true}
      - {field: change, type: prose, required: true}
      - {field: metric, type: map, group: RESULT, required: true}
      - {field: status, type: token, required: true, values: [baseline, kept, discarded]}
      - {field: conclusion, type: prose, required: true}
  RESULT:
    unknown: near-miss
    fields:
      - {field: primary_value, type: text, required: true}
      - {field: delta_vs_baseline, type: text, required: true, warn: *if_missing}
