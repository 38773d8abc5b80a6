//! The artifacts beside the plan and the progress log. Most of what they must hold is in their schemas.

use std::path::Path;

use super::log::Log;
use super::{artifact_rules as rules, budget, log_rules, references};
use crate::formats::{File, Kind};
use crate::model::schema::{Library, Record};
use crate::model::{Finding, WHOLE_FILE};
use crate::syntax::{Node, Syntax};
use crate::text::{paths, words};

const fn artifact(name: &'static str) -> Kind {
    Kind::new(name, Syntax::Yaml, name)
}

pub static DECISIONS: Kind = artifact("decisions");
pub static HEALTH: Kind = artifact("health");
pub static VISION: Kind = artifact("vision");
pub static DOCS: Kind = artifact("docs");
pub static OBJECTIVE: Kind = artifact("objective");
pub static EXPERIMENTS: Kind = artifact("experiments");
pub static KINDS: [&Kind; 6] = [&DECISIONS, &HEALTH, &VISION, &DOCS, &OBJECTIVE, &EXPERIMENTS];

/// The findings of such a file, or of one whose kind the project declared, that its fields alone do not give.
pub fn check(file: &File, root: Record) -> Vec<Finding> {
    let log = Log::new(root);
    let mut findings = Vec::new();
    if root.is_log() {
        let remedy = format!(
            "once an old {} is settled, cut it down to a row of `archive`; drop the oldest rows",
            log.form.entry
        );
        findings.extend(log_rules::check(&log, &remedy));
        findings.extend(log.archive.iter().filter_map(|row| log_rules::unnumbered_row(&log, row)));
    }
    findings.extend(budget::check(root, &log.form.list, budget::entry(&log.form.entry_budget()), budget::ARTIFACT));

    let entries = root.records(&log.form.list);
    if file.is(&DECISIONS) {
        let satisfaction = |holder: Record| rules::satisfaction(holder.record("satisfaction")?);
        findings.extend(entries.clone().filter_map(rules::one_chosen).chain(entries.filter_map(satisfaction)));
        findings.extend(log.archive.iter().filter_map(|row| {
            let subject = row.number.map_or_else(|| WHOLE_FILE.into(), |number| log.subject(number));
            Some(satisfaction(row.record)?.subject(subject))
        }));
    } else if file.is(&HEALTH) {
        findings.extend(entries.flat_map(rules::audit));
    } else if file.is(&EXPERIMENTS) {
        findings.extend(entries.filter_map(rules::baseline));
    } else if file.is(&OBJECTIVE) {
        findings.extend(rules::objective(root));
    } else if file.is(&DOCS) {
        findings.extend(root.records("index").filter_map(references::document));
    }
    findings
}

/// Whether the file's name is the kind's, alone or followed by `-`, `_` or `.`.
pub fn is_named_for(kind: &Kind, path: &Path) -> bool {
    paths::is_yaml(path)
        && words::after(kind.name, paths::name(path)).is_some_and(|rest| rest.starts_with(['-', '_', '.']))
}

/// Other tools use these names too, so a file out of place needs both the name and a key of the kind.
pub fn kind_by_name_and_keys(path: &Path, root: Node) -> Option<&'static Kind> {
    let kind = KINDS.into_iter().find(|kind| is_named_for(kind, path))?;
    Library::default().get(kind.name)?.shares_a_key(kind.name, root).then_some(kind)
}
