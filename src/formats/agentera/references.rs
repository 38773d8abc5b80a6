//! Fields that hold the path of another file.

use std::path::PathBuf;

use super::FOLDER;
use crate::finding::{Condition, Finding, Rule};
use crate::model::schema::Record;
use crate::text::words::{self, quoted};

/// What writers put where there is no path to give.
const NO_PATH: [&str; 9] = ["", "none", "n/a", "na", "tbd", "no", "yes", "false", "true"];
/// A longer text is too long for a path on some systems, so it is not looked up.
const MAX_PATH_LENGTH: usize = 1024;

pub fn previous_plan(plan: Record) -> Option<Finding> {
    const FIELD: &str = "previous_plan_archived";
    let is_plan_id = |text: &str| text.len() == 10 && text.bytes().all(|byte| byte.is_ascii_lowercase());
    let path = plain_path(plan, FIELD).filter(|path| !is_plan_id(path))?;
    let places = vec![path.into(), [FOLDER, path].iter().collect()];
    Some(dangling(plan, FIELD, path, places).help("give the path of the archived plan, or remove the field"))
}

/// Checks an item of the `index` in `docs.yaml`, or the record of a document in the entity layout.
pub fn document(document: Record) -> Option<Finding> {
    let may_be_absent = matches!(document.choice("status"), Some("missing" | "intent" | "generated"));
    let path = plain_path(document, "path").filter(|_| !may_be_absent)?;
    let help = "correct the path, set `status: missing`, or remove the entry";
    Some(dangling(document, "path", path, vec![path.into()]).help(help))
}

/// The field's text, if it is only a path. In real files it may also be a variable, a glob or a remark.
fn plain_path<'a>(record: Record<'a>, field: &str) -> Option<&'a str> {
    let is_plain =
        |text: &&str| text.len() <= MAX_PATH_LENGTH && text.chars().all(|c| c.is_alphanumeric() || "_./-".contains(c));
    record.text(field).filter(is_plain).filter(|text| !NO_PATH.iter().any(|word| words::alike(text, word)))
}

fn dangling(record: Record, field: &str, written: &str, places: Vec<PathBuf>) -> Finding {
    let message = format!("`{field}` of {} is {}, which names no file", record.name(), quoted(written));
    record.finding(Rule::DanglingReference, field, message).only_if(Condition::Dangling(places))
}
