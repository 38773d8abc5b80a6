header:
  level: light
  created: "TODAY"
  status: active
  title: "Plan: Name the work"
what: Say what will be built.
why: Say why it is needed.
scope:
  included:
    - Name something that the plan covers
  excluded: []
tasks:
  - number: 1
    name: Name the first step
    depends_on: []
    status: pending
    acceptance:
      - GIVEN a state WHEN something happens THEN a result can be seen
