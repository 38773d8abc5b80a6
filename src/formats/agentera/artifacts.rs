//! The other files in `.agentera/`: decisions, audits, the vision, the index of documents, objectives and experiments.
//!
//! Their schemas do most of the checking. The rules here compare fields, and the entity layout uses them too.

use std::path::Path;

use super::log::{self, Log};
use super::{budget, references};
use crate::finding::{Finding, Rule, WHOLE_FILE};
use crate::formats::{File, Kind};
use crate::model::schema::{Library, Record};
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

/// Checks one of these files, or a file of a kind that the project declared in its own schema.
pub fn check(file: &File, root: Record) -> Vec<Finding> {
    let log = Log::new(root);
    let mut findings = Vec::new();
    if root.is_log() {
        let help = format!(
            "replace each old {} that is settled with a row in `archive`, and drop the oldest rows",
            log.form.entry
        );
        findings.extend(log::check(&log, file.kind, &help));
        findings.extend(log.archive.iter().filter_map(|row| log::unnumbered_row(&log, row)));
    }
    findings.extend(budget::check(root, &log.form.list, budget::entry(&log.form.entry_budget()), budget::ARTIFACT));

    let entries = root.records(&log.form.list);
    if file.is(&DECISIONS) {
        let check_holder = |holder: Record| check_satisfaction(holder.record("satisfaction")?);
        findings.extend(entries.clone().filter_map(one_chosen).chain(entries.filter_map(check_holder)));
        findings.extend(log.archive.iter().filter_map(|row| {
            let subject = row.number.map_or_else(|| WHOLE_FILE.into(), |number| log.subject(number));
            Some(check_holder(row.record)?.subject(subject))
        }));
    } else if file.is(&HEALTH) {
        findings.extend(entries.flat_map(check_audit));
    } else if file.is(&EXPERIMENTS) {
        findings.extend(entries.filter_map(check_baseline));
    } else if file.is(&OBJECTIVE) {
        findings.extend(check_objective(root));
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

/// Other tools use these names too, so a file outside `.agentera/` needs both the name and a key of the kind.
pub fn kind_by_name_and_keys(path: &Path, root: Node) -> Option<&'static Kind> {
    let kind = KINDS.into_iter().find(|kind| is_named_for(kind, path))?;
    Library::default().get(kind.name)?.shares_a_key(kind.name, root).then_some(kind)
}

/// Reports a field that the record lacks, and that is required only `because` of another.
pub fn require(record: Record, field: &str, because: &str) -> Option<Finding> {
    (!record.has(field)).then(|| record.fault(Rule::MissingField, field, format!("{because}, but has no `{field}`")))
}

pub fn one_chosen(decision: Record) -> Option<Finding> {
    let alternatives = decision.all_records("alternatives");
    // A status that cannot be read has its own finding, and may have been meant as `chosen`.
    if alternatives.clone().next().is_none() || alternatives.clone().any(|one| one.choice("status").is_none()) {
        return None;
    }
    let chosen: Vec<Record> = alternatives.filter(|one| one.is("status", "chosen")).collect();
    let finding = |predicate: &str| decision.fault(Rule::InconsistentState, "alternatives", predicate);
    match chosen.len() {
        0 => Some(
            finding("has no chosen alternative")
                .help("give the option that was taken `status: chosen`, and add it if it is not listed"),
        ),
        1 => None,
        count => Some(Finding {
            related: chosen.iter().map(|one| (one.place("status"), "chosen".into())).collect(),
            ..finding(&format!("has {}", words::plural(count, "chosen alternative")))
                .help("mark all but one `rejected`, or join those that were taken together into one")
        }),
    }
}

pub fn check_satisfaction(satisfaction: Record) -> Option<Finding> {
    let state = satisfaction.choice("state")?;
    let (field, help) = match state {
        "provisionally_satisfied" => ("evidence", "say what shows that the decision was carried out"),
        "user_confirmed_satisfied" => ("user_confirmation", "add it, with `confirmed_by` and `confirmed_at`"),
        _ => return None,
    };
    Some(require(satisfaction, field, &format!("is marked `{state}`"))?.help(help))
}

pub fn check_audit(audit: Record) -> impl Iterator<Item = Finding> {
    audit.records("dimension_details").filter_map(|dimension| {
        let (key, summary) = dimension.entry("summary")?;
        let name = || format!("`summary` of {}", dimension.name());
        Some(budget::DIMENSION.check(dimension, summary.word_count(), key.place(), name)?.field("summary"))
    })
}

/// A closed objective says how it ended, in its header or at the top.
pub fn check_objective(objective: Record) -> Vec<Finding> {
    let Some(header) = objective.record("header").filter(|header| header.is("status", "closed")) else {
        return Vec::new();
    };
    ["closed_at", "final_value", "target_ref", "reason"]
        .into_iter()
        .filter(|field| !header.has(field))
        .filter_map(|field| require(objective, field, "is closed"))
        .map(|finding| Finding { place: header.place("status"), ..finding.warning().help("add it to the header") })
        .collect()
}

/// Experiment 0 is what the others are measured against.
pub fn check_baseline(experiment: Record) -> Option<Finding> {
    let status = experiment.choice("status").filter(|&status| status != "baseline")?;
    (experiment.integer("number") == Some(0)).then(|| {
        experiment
            .fault(Rule::InconsistentState, "status", format!("is `{status}`, but that number is the baseline's"))
            .help("set it to `baseline`, or number the experiments from 1")
    })
}
