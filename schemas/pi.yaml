# The Pi harness of aryaniyaps/ultimate-pi: Structured Planning's plans and specs, task DAGs, and plan packets.
schema_language: 1
name: pi
kinds: {pi-plan: PLAN, pi-spec: SPEC, pi-dag: DAG, pi-packet: PACKET}

# The least that a plan packet holds, by its risk_level.
limits:
  low_phases: {value: 2}
  low_work_items: {value: 2}
  low_acceptance_checks: {value: 3}
  low_risk_register: {value: 0}
  med_phases: {value: 3}
  med_work_items: {value: 4}
  med_acceptance_checks: {value: 5}
  med_risk_register: {value: 3}
  high_phases: {value: 4}
  high_work_items: {value: 6}
  high_acceptance_checks: {value: 8}
  high_risk_register: {value: 3}

rules:
  orphan-task: {level: error}
  premature-start: {level: error}
  uncovered-criterion: {level: error}
  id-mismatch: {level: warning}

groups:
  PLAN:
    noun: plan
    fields:
      - {field: id, type: token, required: true}
      - {field: spec_id, type: token, required: true}
      - {field: created_at, type: token, required: true}
      - {field: nodes, type: list, of: {type: map, group: NODE}, required: true, shapes_graph: true, doc: The tasks.}
      - {field: dag_valid, type: boolean, required: true}
      - {field: review_status, type: token, required: true, shapes_graph: true, values: [pending, approved, rejected, revised]}
      - {field: reviewer, type: text}
      - {field: review_notes, type: text}
  NODE:
    noun: node
    key: task_id
    fields:
      - {field: task_id, type: token, required: true, shapes_graph: true}
      - {field: title, type: text, required: value}
      - {field: description, type: text, required: value}
      - {field: inputs, type: list, of: &text {type: text}, required: value}
      - {field: outputs, type: list, of: *text, required: value}
      - {field: dependencies, type: list, of: &token {type: token}, required: value, shapes_graph: true}
      - {field: risk_surface, type: list, of: {type: map, group: RISK}, required: true, doc: Name at least one risk.}
      - {field: verification, type: map, group: VERIFICATION, required: true, doc: How its completion is tested.}
      - field: status
        type: token
        required: true
        shapes_graph: true
        values: [pending, in_progress, completed, failed, blocked]
        suggest: {done: completed}
      - {field: assigned_agent, type: token}
  RISK:
    fields:
      - {field: component, type: text, required: value}
      - {field: failure_mode, type: text, required: value}
      - {field: mitigation, type: text, required: value}
      - {field: likelihood, type: token, required: true, values: [high, medium, low]}
  VERIFICATION:
    fields:
      - {field: type, type: token, required: true, values: [automated_test, manual_inspection, schema_validation, ai_critic]}
      - {field: details, type: text, required: true, doc: The command or steps that verify it.}
      - {field: passed, type: boolean, required: key}

  SPEC:
    noun: spec
    fields:
      - {field: id, type: token, required: true}
      - {field: created_at, type: token, required: true}
      - {field: original_request, type: text, required: value}
      - {field: intent_summary, type: text, required: value}
      - {field: definition_of_done, type: text, required: value}
      - {field: spec_version, type: number, required: true}
      - {field: constraints, type: list, of: *text, required: value}
      - {field: scope_boundary, type: map, group: SCOPE_BOUNDARY, required: true}
      - {field: success_criteria, type: list, of: {type: map, group: CRITERION}, required: value}
      - {field: anti_criteria, type: list, of: {type: map, group: ANTI_CRITERION}, required: value}
      - {field: ambiguity_flags, type: list, of: {type: map, group: AMBIGUITY}, required: value}
  SCOPE_BOUNDARY:
    fields:
      - {field: in_scope, type: list, of: *text, required: value}
      - {field: out_of_scope, type: list, of: *text, required: value}
  CRITERION:
    noun: criterion
    key: id
    fields:
      - &id {field: id, type: token, required: true}
      - &description {field: description, type: text, required: value}
      - {field: verification_method, type: text, required: value}
      - {field: testable, type: boolean, required: true}
  ANTI_CRITERION: {noun: anti-criterion, key: id, fields: [*id, *description]}
  AMBIGUITY:
    noun: ambiguity
    key: id
    fields:
      - *id
      - *description
      - {field: resolution, type: text, required: key}
      - {field: severity, type: token, required: true, values: [blocking, warning]}

  DAG:
    noun: plan
    fields:
      - {field: tasks, type: list, of: {type: map, group: DAG_TASK}, shapes_graph: true}
  DAG_TASK:
    noun: task
    key: id
    fields:
      - {field: id, type: token, shapes_graph: true}
      - {field: dependsOn, type: list, of: *token, shapes_graph: true}

  # Only what the harness's own validator relies on. Real packets stray far from the rest of its JSON Schema.
  PACKET:
    noun: packet
    fields:
      - {field: risk_level, type: token, values: [low, med, high], suggest: {medium: med}, warn: [all]}
      - {field: acceptance_checks, type: list}
      - {field: execution_plan, type: map, group: EXECUTION_PLAN, shapes_graph: true}
  EXECUTION_PLAN:
    noun: execution plan
    fields:
      - {field: phases, type: list, of: {type: map, group: PHASE}}
      - {field: work_items, type: list, of: {type: map, group: WORK_ITEM}, shapes_graph: true}
      - {field: risk_register, type: list}
  PHASE:
    noun: phase
    key: phase_id
    fields:
      - {field: phase_id, type: token, required: true}
      - {field: exit_criteria, type: list, required: true, doc: What must hold before the next phase.}
      - {field: work_item_ids, type: list, of: *token, required: true, doc: The work that it consists of.}
  WORK_ITEM:
    noun: work item
    key: work_item_id
    fields:
      - {field: work_item_id, type: token, required: true, shapes_graph: true}
      - {field: phase_id, type: token, required: true}
      - {field: depends_on, type: list, of: *token, shapes_graph: true}
      - {field: files, type: list, of: *token}
      - {field: non_code, type: boolean}
      - {field: acceptance_check_ids, type: list, of: *token}
