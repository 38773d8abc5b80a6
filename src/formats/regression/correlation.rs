//! Correlation, where it is enabled: its key, window, line expectations and boundaries.

use std::collections::HashMap;

use super::package::Package;
use crate::formats::ids;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::words::{plural, quoted};

const LINES: &str = "strictLineExpectations";
const KEY: &str = "strictLineKey";

pub fn check(package: &Package, contract: Record) -> Vec<Finding> {
    let Some(correlation) = contract.record("correlation").filter(|correlation| correlation.is_true("enabled")) else {
        return Vec::new();
    };
    let source = correlation.record("key").and_then(|key| key.record("source"));
    let mut findings = Vec::new();
    findings
        .extend(source.into_iter().chain(correlation.records(LINES)).filter_map(|record| package.unknown_step(record)));
    let is_closed = |window: &Record| {
        window.text("maxWindowMs").and_then(|length| length.parse::<f64>().ok()).is_some_and(|length| length <= 0.0)
    };
    if let Some(window) = correlation.record("window").filter(is_closed) {
        findings.push(
            window
                .fault(Rule::InvalidValue, "maxWindowMs", "has a window that is never open")
                .help("give a length above 0"),
        );
    }
    if correlation.is_true("crossPlan") && correlation.get("correlationSessionId").is_none() {
        let finding = correlation.fault(
            Rule::MissingField,
            "correlationSessionId",
            "crosses plans, but has no `correlationSessionId`",
        );
        findings.push(finding.warning().help("give the plans one id to share"));
    }

    if !correlation.has(LINES) {
        findings.push(
            correlation
                .fault(Rule::WeakEvidence, LINES, "is enabled, but expects no line to be hit")
                .help(format!("add `{LINES}`")),
        );
    }
    let is_confirmed_elsewhere = contract.has("watchers") || contract.has("externalVerification");
    correlation.records(LINES).for_each(|line| findings.extend(hit_counts(line, is_confirmed_elsewhere)));
    findings.extend(repeated_lines(&Vec::from_iter(correlation.records(LINES))));

    findings.extend(
        ids::duplicates(correlation.records("consumerBoundaries"), "id")
            .map(|finding| Finding { breaks_graph: false, ..finding }),
    );
    findings.extend(correlation.records("consumerBoundaries").filter_map(|boundary| {
        let count = Some(boundary.record("selector")?.items("parameterTypes").count()).filter(|&count| count > 0)?;
        let index = boundary.integer("eventArgumentIndex").filter(|&index| index >= count as i64)?;
        let predicate = format!("takes argument {index} of a method with {}", plural(count, "parameter"));
        Some(boundary.fault(Rule::UnknownReference, "eventArgumentIndex", predicate).help("the index counts from 0"))
    }));
    findings
}

fn hit_counts(line: Record, is_confirmed_elsewhere: bool) -> Vec<Finding> {
    const RANGE: [&str; 2] = ["expectedMinHitDelta", "expectedMaxHitDelta"];
    let Some(operator) = line.choice("operator") else { return Vec::new() };
    let fields: &[&str] = if operator == "range" { &RANGE } else { &["expectedHitDelta"] };
    let absent = fields.iter().filter(|field| line.get(field).is_none());
    let mut findings: Vec<Finding> = absent
        .map(|field| {
            line.fault(Rule::MissingField, field, format!("has no `{field}`, which `{operator}` needs"))
                .help("give a number of hits")
        })
        .collect();
    if let (Some(least), Some(most), "range") = (line.integer(RANGE[0]), line.integer(RANGE[1]), operator)
        && least > most
    {
        findings.push(
            line.fault(Rule::InvalidValue, RANGE[0], format!("has a range from {least} down to {most}"))
                .help("swap the two"),
        );
    }
    if let Some(field) = fields.iter().find(|field| line.integer(field) > Some(1) && !is_confirmed_elsewhere) {
        let finding =
            line.fault(Rule::WeakEvidence, field, "counts several hits, which other traffic could cause as well");
        findings.push(finding.help("confirm the outcome with a watcher or an external verification"));
    }
    findings
}

/// Each expectation gets the gravest way in which it repeats an earlier one.
fn repeated_lines(lines: &[Record]) -> Vec<Finding> {
    let mut unplaced: HashMap<&str, bool> = HashMap::new();
    for line in lines {
        *unplaced.entry(line.text(KEY).unwrap_or_default()).or_default() |= !line.has("stepOrder");
    }
    let mut findings: HashMap<usize, Finding> = HashMap::new();
    let mut compare = |fields: &[&str], is_considered: &dyn Fn(&Record) -> bool, is_mild, help: &str| {
        let keyed = lines.iter().enumerate().filter(|(_, line)| is_considered(line));
        let keyed = keyed.filter_map(|(index, line)| {
            Some((fields.iter().map(|field| line.text(field)).collect::<Option<Vec<_>>>()?, index))
        });
        for (first, repeat) in ids::repeats(keyed) {
            let what = format!("the {} {}", fields[0], quoted(lines[repeat].text(fields[0]).unwrap_or_default()));
            let finding = Finding::duplicate(&what, lines[first].place(fields[0]), lines[repeat].place(fields[0]))
                .subject(lines[repeat].subject());
            findings
                .entry(repeat)
                .or_insert(Finding { breaks_graph: false, ..finding.field(fields[0]).warning_if(is_mild).help(help) });
        }
    };
    let lacks_step = |line: &Record| unplaced.get(line.text(KEY).unwrap_or_default()) == Some(&true);
    compare(&[KEY, "sequenceOrder"], &|_| true, false, "remove one of the two");
    compare(
        &[KEY],
        &lacks_step,
        false,
        "give every use of the key a `stepOrder`, or count the hits in one expectation",
    );
    compare(&[KEY, "stepOrder"], &|_| true, true, "count the hits of one step in one expectation");
    compare(&["sequenceOrder"], &|_| true, true, "give each expectation a place of its own in the sequence");
    findings.into_values().collect()
}
