//! What `agentera init --kind pi` writes: a spec, and a plan for it that waits for its review.

use crate::formats::Starter;

pub const STARTER: Starter = Starter {
    name: "pi",
    files: &[(".pi/harness/specs/starter.json", SPEC), (".pi/harness/plans/starter.json", PLAN)],
};

const SPEC: &str = r#"{
  "id": "starter",
  "created_at": "TODAY",
  "spec_version": 1,
  "original_request": "Quote what was asked for.",
  "intent_summary": "Say what it is for.",
  "definition_of_done": "Say when the work is over.",
  "constraints": [],
  "scope_boundary": {"in_scope": [], "out_of_scope": []},
  "success_criteria": [
    {"id": "SC-1", "description": "Name a result that can be seen.", "verification_method": "Name its test.", "testable": true}
  ],
  "anti_criteria": [],
  "ambiguity_flags": []
}
"#;

const PLAN: &str = r#"{
  "id": "starter",
  "spec_id": "starter",
  "created_at": "TODAY",
  "dag_valid": true,
  "review_status": "pending",
  "nodes": [
    {
      "task_id": "first",
      "title": "Name the first step",
      "description": "Say what to do. This meets SC-1.",
      "inputs": [],
      "outputs": [],
      "dependencies": [],
      "risk_surface": [
        {"component": "Name a part.", "failure_mode": "Say how it could fail.", "likelihood": "low", "mitigation": "Say what guards it."}
      ],
      "verification": {"type": "automated_test", "details": "Name the command that tests it.", "passed": null},
      "status": "pending"
    }
  ]
}
"#;
