//! The conditions that a run must meet before it is finalized. CodeWeave calls them the gate.

use std::collections::HashSet;

use super::state::{ProjectState, QA, REVIEW, criterion_id, is_open, is_severe};
use crate::model::schema::Record;
use crate::text::Place;
use crate::text::words::{self, quoted};

/// A condition that is not met.
pub struct GateFailure {
    pub reason: String,
    pub place: Place,
    /// False if the file only lacks the data that would show the condition is met.
    pub is_certain: bool,
}

fn failed(reason: impl Into<String>, place: Place) -> GateFailure {
    GateFailure { reason: reason.into(), place, is_certain: true }
}

fn unconfirmed(reason: impl Into<String>, place: Place) -> GateFailure {
    GateFailure { is_certain: false, ..failed(reason, place) }
}

/// The run may be finalized if this is empty.
pub fn failures(state: &ProjectState) -> Vec<GateFailure> {
    let mut failures = Vec::new();
    if let Some((_, artifact)) = state.first_outdated() {
        let place = artifact
            .record
            .map_or(state.record.place(artifact.stage.key), |record| record.place(artifact.stage.based_on));
        failures.push(failed(format!("`{}` is {}", artifact.stage.key, <&str>::from(artifact.freshness)), place));
    }
    failures.extend(state.stopped().map(|(stop, artifact)| {
        failed(format!("the status of {} is {}", artifact.name(), <&str>::from(stop)), artifact.place("status"))
    }));
    if let Some(qa) = state.current(QA) {
        failures.extend(verdict(qa, "PASS").into_iter().chain(evidence_against_pass(qa)).chain(coverage(state, qa)));
    }
    if let Some(review) = state.current(REVIEW) {
        failures.extend(verdict(review, "APPROVE").into_iter().chain(unmet_criteria(review)));
        failures.extend(
            review
                .is("security_gate", "blocked")
                .then(|| failed("the security gate is blocked", review.place("security_gate"))),
        );
    }
    failures.extend(severe_findings(state.open_findings()));
    failures
}

fn verdict(artifact: Record, expected: &str) -> Option<GateFailure> {
    match artifact.choice("verdict") {
        Some(verdict) => (verdict != expected)
            .then(|| failed(format!("the verdict of {} is {verdict}", artifact.name()), artifact.place("verdict"))),
        None => Some(unconfirmed(format!("{} has no verdict", artifact.name()), artifact.place("verdict"))),
    }
}

fn criteria_not(artifact: Record, list: &str, good: &str) -> impl Iterator<Item = GateFailure> {
    artifact.records(list).filter_map(move |entry| {
        let status = entry.choice("status").filter(|&status| status != good)?;
        Some(failed(
            format!("{} is marked {status}", quoted(&criterion_id(entry.node).unwrap_or_default())),
            entry.place("status"),
        ))
    })
}

pub fn evidence_against_pass(qa: Record) -> impl Iterator<Item = GateFailure> {
    let failed_tests = qa.records("tests_run").filter(|test| test.is("result", "fail"));
    let failed_tests = failed_tests.map(|test| {
        failed(format!("the test {} failed", quoted(test.text("name").unwrap_or_default())), test.place("result"))
    });
    criteria_not(qa, "acceptance_coverage", "verified").chain(failed_tests).chain(untested(qa))
}

pub fn untested(qa: Record) -> Option<GateFailure> {
    const LIST: &str = "tests_run";
    match qa.get(LIST) {
        None => Some(unconfirmed("no tests are recorded", qa.place(LIST))),
        Some(tests) if tests.is_empty() => Some(failed("no test was run", qa.place(LIST))),
        Some(tests) => (tests.is_list() && qa.all_records(LIST).all(|test| test.is("result", "skip")))
            .then(|| failed("every test was skipped", qa.place(LIST))),
    }
}

pub fn unmet_criteria(review: Record) -> impl Iterator<Item = GateFailure> {
    criteria_not(review, "acceptance_gate", "satisfied")
}

pub fn severe_findings<'a>(findings: impl IntoIterator<Item = Record<'a>>) -> impl Iterator<Item = GateFailure> {
    let failure = |finding: Record| {
        failed(
            format!("a {} finding is open", finding.choice("severity").unwrap_or_default()),
            finding.place("severity"),
        )
    };
    findings.into_iter().filter(is_severe).filter(is_open).map(failure)
}

/// The criteria that the entries of `list` leave out.
pub fn uncovered(state: &ProjectState, artifact: Record, list: &str) -> Vec<String> {
    let mut covered: HashSet<String> = artifact
        .records(list)
        .filter(|entry| entry.has("status"))
        .filter_map(|entry| criterion_id(entry.node))
        .collect();
    state.criteria().into_iter().map(|(id, _)| id).filter(|id| covered.insert(id.clone())).collect()
}

fn coverage(state: &ProjectState, qa: Record) -> Option<GateFailure> {
    const LIST: &str = "acceptance_coverage";
    if state.criteria().is_empty() {
        return Some(unconfirmed("the requirements list no acceptance criteria", state.record.place("requirements")));
    }
    if !qa.records(LIST).any(|entry| entry.has("status")) {
        return Some(unconfirmed("the QA run lists no coverage", qa.place(LIST)));
    }
    let uncovered = uncovered(state, qa, LIST);
    // A criterion without an id is matched by its text, and the QA run may have reworded it.
    let is_certain = uncovered.iter().any(|id| id.starts_with("AC-"));
    let reason = format!("the QA run does not cover {}", words::list(uncovered.iter().map(|id| quoted(id)), "or"));
    (!uncovered.is_empty()).then(|| GateFailure { reason, place: qa.place(LIST), is_certain })
}
