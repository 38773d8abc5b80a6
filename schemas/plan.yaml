# The plan that agents work from: .agentera/plan.yaml.
# The format and its stable ids are Jonathan Gabor's (jgabor/agentera). docs/schemas.md explains this language.
schema_language: 1
name: plan
kinds: {plan: PLAN}
blank_is_absent: true

limits:
  task_words: {id: PB1, value: 100}
  file_words: {id: PB2, value: 2500}
  fewest_issues_found: {id: PV3, value: 1, later: {since: "2026-09", value: 0}}

rules:
  duplicate-id: {id: PV1, level: error}
  id-sequence: {id: PV1, level: error}
  missing-field: {id: PV2, level: error}
  wrong-type: {id: PV2, level: error}
  invalid-value: {id: PV2, level: error}
  incomplete-full-plan: {id: PV3, level: error}
  unknown-dependency: {id: PV4, level: error}
  circular-dependency: {id: PV4, level: error}
  word-budget: {id: PV5, level: advisory}
  unfinished-tasks: {id: PH3, level: warning}
  critic-counts: {id: PH5, level: warning}
  premature-start: {id: PT17, level: warning}
  acceptance-form: {id: PT19, level: advisory}

groups:
  PLAN:
    noun: plan
    unknown: warn
    fields:
      - {field: header, type: map, group: HEADER, required: true, doc: "The plan's title, dates and state."}
      - {id: PL8, field: what, type: text, required: true, doc: The result that the plan delivers.}
      - {id: PL9, field: why, type: text, required: true, doc: The need that the work answers.}
      - {id: PL10, field: constraints, type: prose, doc: Limits that no task may cross.}
      - {field: scope, type: map, group: SCOPE, required: true, doc: Where the work starts and stops.}
      - {id: PL14, field: design, type: prose, required_in_full_plan: true, doc: How the pieces will fit together.}
      - field: tasks
        type: list
        of: {type: map, group: TASK}
        required: true
        shapes_graph: true
        doc: The work, in numbered steps.
      - {id: PL20, field: overall_acceptance, type: prose, doc: What must be true once every task is done.}
      - {id: PL21, field: surprises, type: prose, doc: What turned out otherwise than planned.}
      - {id: PL22, field: previous_plan_archived, type: token, doc: Where the plan before this one went.}
      - {field: unknowns, type: list, of: {type: map, group: UNKNOWN}, since: "2026-09", doc: Questions still open.}
      - {field: rejected, type: list, of: {type: map, group: REJECTED}, since: "2026-09", doc: Review points set aside.}
      - field: replacement_input_sha256
        type: token
        pattern: "^[0-9a-f]{64}$"
        expects: 64 lower-case hex digits
        since: "2026-09"
        doc: A digest of the input that replaced the plan before.

  HEADER:
    noun: header
    subject: header
    unknown: warn
    fields:
      - id: PH1
        field: level
        type: token
        required: true
        values: [light, full]
        doc: A full plan is designed and reviewed; a light one need not be.
      - {id: PH2, field: created, type: token, format: date, required: true, doc: The day it was written.}
      - id: PH3
        field: status
        type: token
        required: true
        values: [active, complete]
        same: {completed: complete}
        suggest: {done: complete, finished: complete, in_progress: active}
        later: {since: "2026-09", values: [open, archived]}
        doc: Whether work on it goes on.
      - {id: PH4, field: reviewed, type: token, format: date, required_in_full_plan: true, doc: The day of its last review.}
      - id: PH5
        field: critic_issues
        type: text
        required_in_full_plan: true
        doc: The review's tally, as in "3 found, 2 addressed, 1 dismissed".
      - {id: PH6, field: revised, type: text, doc: What the review changed.}
      - {id: PH7, field: title, type: text, required: true, doc: A few words to know the plan by.}
      - {field: id, type: token, since: "2026-09", doc: An identifier that upstream's tools assign.}

  SCOPE:
    noun: scope
    subject: scope
    unknown: warn
    fields:
      - {id: PS11, field: included, type: list, of: {type: text}, required: true, doc: What the plan covers.}
      - {id: PS12, field: excluded, type: list, of: {type: text}, required: key, doc: What it leaves alone.}
      - {id: PS13, field: deferred, type: list, of: {type: text}, doc: What waits for a later plan.}

  TASK:
    noun: task
    key: number
    subject: task {}
    unknown: near-miss
    fields:
      - {id: PT15, field: number, type: integer, min: 1, required: true, shapes_graph: true, doc: "Its place in the list, from 1."}
      - {id: PT16, field: name, type: text, required: true, doc: A few words for the step.}
      - id: PT17
        field: depends_on
        type: list
        of: {type: token}
        shapes_graph: true
        doc: The tasks to finish first, by number or by name.
      - id: PT18
        field: status
        type: token
        required: true
        shapes_graph: true
        values: [pending, in_progress, complete, blocked]
        repair: {completed: complete}
        suggest: {done: complete, finished: complete, todo: pending, active: in_progress, started: in_progress}
        later: {since: "2026-09", values: [superseded, skipped]}
        doc: How far it has come.
      - id: PT19
        field: acceptance
        type: list
        of: {type: text}
        required_in_full_plan: true
        doc: Tests of being done, each with GIVEN, WHEN and THEN.
      - {field: evidence, type: any, doc: What shows that it is done.}
      - {field: blocked_reason, type: any, since: "2026-09", doc: What holds it up.}
      - {field: evaluation, type: any, since: "2026-09", doc: The record of attempts to pass it.}
      - {field: superseded_by, type: any, since: "2026-09", doc: The tasks that took its place.}
      - {field: superseded_reason, type: any, since: "2026-09", doc: Why they did.}

  UNKNOWN:
    noun: open question
    fields:
      - {field: question, type: text, required: true, doc: What is not known.}
      - {field: affects_task, type: integer, required: true, doc: The task that depends on the answer.}
      - {field: resolve_by, type: text, required: true, doc: How to find out.}

  REJECTED:
    noun: rejected issue
    fields:
      - {field: issue, type: text, required: true, doc: What the review raised.}
      - {field: rationale, type: text, required: true, doc: Why it was set aside.}
