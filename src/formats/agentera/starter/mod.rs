//! The plan and the log that `agentera init` writes.
//!
//! The file names start with `new-` so that `agentera check .` does not take these templates for a real plan and log.

use crate::syntax::{Document, double_quoted};
use crate::text::BOM;

pub const LOG: &str = include_str!("new-progress.yaml");
/// The name of the starter plan's only task.
pub const TASK_NAME: &str = "Name the first step";

/// The text of a starter plan. `previous` refers to the archived plan that it follows.
pub fn plan(created: &str, previous: Option<&str>) -> String {
    let mut text = include_str!("new-plan.yaml").replace("TODAY", created);
    if let Some(previous) = previous {
        text += &format!("previous_plan_archived: {}\n", double_quoted(previous));
    }
    text
}

/// Whether a plan is still the starter, of any date. A comment counts as an edit, but other line ends do not.
pub fn is_unedited(document: &Document) -> bool {
    let Some(root) = document.root() else { return false };
    let created = root.get("header").and_then(|header| header.get("created")?.text()).unwrap_or_default();
    let starter = plan(created, root.get("previous_plan_archived").and_then(|previous| previous.text()));
    document.text().trim_start_matches(BOM).trim_end().lines().eq(starter.lines())
}
