//! What `agentera init --kind regression` writes: a package with one request.

use crate::formats::Starter;

pub const STARTER: Starter = Starter {
    name: "regression",
    files: &[
        (".mcpjvm/project/plans/regression/starter/metadata.json", METADATA),
        (".mcpjvm/project/plans/regression/starter/contract.json", CONTRACT),
        (".mcpjvm/project/plans/regression/starter/plan.md", PROSE),
    ],
};

const METADATA: &str = r#"{
  "specVersion": "1.0.0",
  "execution": {"intent": "regression", "probeVerification": false, "pinStrictProbeKey": false, "discoveryPolicy": "disabled"}
}
"#;

const CONTRACT: &str = r#"{
  "targets": [{"type": "class_method", "selectors": {"fqcn": "com.example.Greeter", "method": "greet"}}],
  "prerequisites": [],
  "steps": [
    {
      "order": 1,
      "id": "greet",
      "targetRef": 0,
      "protocol": "http",
      "transport": {"http": {"method": "GET", "pathTemplate": "/greeting"}},
      "expect": [{"id": "ok", "actualPath": "response.statusCode", "operator": "field_equals", "expected": 200}]
    }
  ]
}
"#;

const PROSE: &str = "\
# Name the regression

## Purpose

Say what must keep working.

## Targets

- `Greeter#greet`

## Prerequisites

None.

## Steps

1. Executes `greet`.

## Expected Outcomes

1. Returns status 200.
";
