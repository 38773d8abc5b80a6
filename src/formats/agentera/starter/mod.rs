//! The plan and the log that `agentera init` writes.
//!
//! The file names start with `new-` so that `agentera check .` does not take these templates for a real plan and log.

use chrono::NaiveDate;

use crate::syntax::double_quoted;

pub const LOG: &str = include_str!("new-progress.yaml");

/// The text of a starter plan. `previous` refers to the archived plan that it follows.
pub fn plan(created: NaiveDate, previous: Option<&str>) -> String {
    let mut text = include_str!("new-plan.yaml").replace("TODAY", &created.to_string());
    if let Some(previous) = previous {
        text += &format!("previous_plan_archived: {}\n", double_quoted(previous));
    }
    text
}
