//! What `agentera init --kind codeweave` writes: a run that has not begun.

use crate::formats::Starter;

pub const STARTER: Starter = Starter { name: "codeweave", files: &[("workspace/project_state.json", STATE)] };

const STATE: &str = r#"{
  "status": "ACTIVE",
  "requirements": {"version": 0, "acceptance_criteria": []},
  "architecture": null,
  "implementation": null,
  "qa": null,
  "review": null,
  "input_evidence": [],
  "unresolved_issues": [],
  "routing_history": []
}
"#;
