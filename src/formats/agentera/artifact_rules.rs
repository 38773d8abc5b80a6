//! The rules of a decision, an audit and an objective that reach across fields. Both layouts use them.

use super::budget;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::words;

/// Reports a field that the record lacks, and that is required only `because` of another.
pub fn demand(record: Record, field: &str, because: &str) -> Option<Finding> {
    (!record.has(field)).then(|| record.fault(Rule::MissingField, field, format!("{because}, but has no `{field}`")))
}

pub fn one_chosen(decision: Record) -> Option<Finding> {
    let alternatives = decision.slots("alternatives");
    // A status that cannot be read has a finding of its own, and may be the missing one.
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

pub fn satisfaction(satisfaction: Record) -> Option<Finding> {
    let state = satisfaction.choice("state")?;
    let (field, help) = match state {
        "provisionally_satisfied" => ("evidence", "say what shows that the decision was carried out"),
        "user_confirmed_satisfied" => ("user_confirmation", "add it, with `confirmed_by` and `confirmed_at`"),
        _ => return None,
    };
    Some(demand(satisfaction, field, &format!("is marked `{state}`"))?.help(help))
}

pub fn audit(audit: Record) -> impl Iterator<Item = Finding> {
    audit.records("dimension_details").filter_map(|dimension| {
        let (key, summary) = dimension.entry("summary")?;
        let name = || format!("`summary` of {}", dimension.name());
        Some(budget::DIMENSION.judge(dimension, summary.word_count(), key.place(), name)?.field("summary"))
    })
}

/// A closed objective says how it ended, in its header or at the top.
pub fn objective(objective: Record) -> Vec<Finding> {
    let Some(header) = objective.record("header").filter(|header| header.is("status", "closed")) else {
        return Vec::new();
    };
    ["closed_at", "final_value", "target_ref", "reason"]
        .into_iter()
        .filter(|field| !header.has(field))
        .filter_map(|field| demand(objective, field, "is closed"))
        .map(|finding| Finding { place: header.place("status"), ..finding.warning().help("add it to the header") })
        .collect()
}

/// Experiment 0 is what the others are measured against.
pub fn baseline(experiment: Record) -> Option<Finding> {
    let status = experiment.choice("status").filter(|&status| status != "baseline")?;
    (experiment.integer("number") == Some(0)).then(|| {
        experiment
            .fault(Rule::InconsistentState, "status", format!("is `{status}`, but that number is the baseline's"))
            .help("set it to `baseline`, or number the experiments from 1")
    })
}
