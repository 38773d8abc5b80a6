# ERPAVal, from theagenticguy/erpaval: session packets, task packets and lessons under .erpaval/.
schema_language: 1
name: erpaval
kinds:
  erpaval-task: TASK
  erpaval-phase: TASK
  erpaval-intake: INTAKE
  erpaval-session: SESSION
  erpaval-validation: VALIDATION
  erpaval-explore: EXPLORE
  erpaval-research: RESEARCH
  erpaval-recall: RECALL
  erpaval-lessons: LESSONS
  erpaval-lesson: LESSON

limits:
  parallel_tasks: {value: 4}

rules:
  id-mismatch: {level: warning}
  budget-exceeded: {level: warning}
  inconsistent-state: {level: warning}
  missing-file: {level: warning}
  unknown-reference: {level: warning}

groups:
  TASK:
    noun: task
    key: task_id
    fields:
      - {field: task_id, type: token, required: true, doc: The file's name without .md.}
      - field: status
        type: token
        shapes_graph: true
        values: [IN_PROGRESS, COMPLETE, BLOCKED]
        repair: {completed: COMPLETE}
        suggest: {done: COMPLETE, pending: BLOCKED, todo: BLOCKED}
      - {field: ac_source, type: token}
      - {field: agent_name, type: token}
      - {field: model, type: token, values: [haiku, sonnet, opus]}
      - {field: isolation, type: token, values: [worktree]}
      - {field: blocked_by, type: list, of: {type: token}, blank_is_absent: true, shapes_graph: true}
      - {field: parallel_safe, type: boolean}

  INTAKE:
    noun: intake
    fields:
      - &session_id
        field: session_id
        type: token
        required: true
        pattern: "^session-[0-9a-f]{6,}$"
        expects: "`session-` and six or more lower-case hex digits"
      - {field: working_dir, type: token, required: value}
      - {field: raw_request, type: text, required: value}
      - {field: inferred, type: map, group: INFERRED, required: value}
      - {field: git, type: map, group: GIT}
      - {field: upstream_artifacts, type: map}
      - {field: env_snapshot, type: map}
  INFERRED:
    fields:
      - {field: scope, type: token, values: [coding, non-coding]}
      - {field: complexity, type: token, values: [1-file-fix, multi-module, rebuild]}
      - {field: dir_state, type: token, values: [empty, existing, rebuild-in-place]}
      - {field: variant, type: token, values: [greenfield, brownfield, rip-and-replace]}
      - {field: rigor_needed, type: list, of: {type: token, values: [hmw, ears]}}
  GIT:
    fields:
      - {field: is_repo, type: boolean, required: true}
      - {field: branch, type: token}
      - {field: dirty, type: boolean}

  SESSION:
    noun: session
    fields:
      - *session_id
      - {field: status, type: token, required: true, values: [active, completed, abandoned]}
      - {field: variant, type: token}
      - {field: classifier_trace, type: list}
      - {field: cycles_executed, type: map}
      - {field: packets, type: map}
      - {field: merge, type: map}

  VALIDATION:
    noun: validation
    fields:
      - {field: validation_id, type: token, required: value}
      - {field: layers, type: map, of: {type: map, group: LAYER, warn: [all]}, required: value}
      - {field: auto_merge_eligible, type: boolean}
      - {field: disposition, type: token}
  LAYER:
    noun: layer
    fields:
      - {field: status, type: token, values: [pass, fail, findings], repair: {passed: pass, failed: fail}, warn: [all]}

  EXPLORE:
    noun: packet
    fields:
      - &agent_id {field: agent_id, type: token, required: value}
      - {field: scope, type: text, required: value}
      - {field: findings, type: map, required: value}
  RESEARCH:
    noun: packet
    fields: [*agent_id, {field: domain, type: text, required: value}, {field: libraries, type: list, of: &map {type: map}}]
  RECALL:
    noun: packet
    fields: [{field: applicable_lessons, type: list, of: *map}, {field: injection_strategy, type: text}]
  LESSONS:
    noun: packet
    fields:
      - {field: lessons_written, type: list, of: *map}
      - {field: claude_md_updated, type: boolean}
      - {field: index_md_updated, type: boolean}

  LESSON:
    noun: lesson
    fields:
      - {field: track, type: token, values: [bug, knowledge], blank_is_absent: true, warn: [all]}
      - {field: tags}
      - {field: module}
