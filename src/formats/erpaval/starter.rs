//! What `agentera init --kind erpaval` writes. ERPAVal makes its own sessions.

use crate::formats::Starter;

pub const STARTER: Starter =
    Starter { name: "erpaval", files: &[(".erpaval/INDEX.md", INDEX), (".erpaval/specs/001-starter/spec.md", SPEC)] };

const INDEX: &str = "\
# Lessons

Link each lesson under `solutions/` here.
";

const SPEC: &str = "\
# Name the work

## Name a user story

- **AC-1-1** The system shall do something that can be seen. [P]
- **AC-1-2** When something happens, the system shall respond. Dependencies: AC-1-1
";
