//! What must hold before a run is finalized.

use std::collections::HashSet;

use super::state::{QA, REVIEW, State, criterion_id, is_grave, is_open};
use crate::model::schema::Record;
use crate::text::Place;
use crate::text::words::{self, quoted};

/// A condition that does not hold, or that the file has no data for.
pub struct Gap {
    pub reason: String,
    pub place: Place,
    pub is_certain: bool,
}

fn failed(reason: impl Into<String>, place: Place) -> Gap {
    Gap { reason: reason.into(), place, is_certain: true }
}

fn unconfirmed(reason: impl Into<String>, place: Place) -> Gap {
    Gap { is_certain: false, ..failed(reason, place) }
}

/// With none, the run may be finalized.
pub fn gaps(state: &State) -> Vec<Gap> {
    let mut gaps = Vec::new();
    if let Some((_, artifact)) = state.first_outdated() {
        let place = artifact
            .record
            .map_or(state.record.place(artifact.link.key), |record| record.place(artifact.link.based_on));
        gaps.push(failed(format!("`{}` is {}", artifact.link.key, <&str>::from(artifact.freshness)), place));
    }
    gaps.extend(state.halted().map(|(halt, artifact)| {
        failed(format!("the status of {} is {}", artifact.name(), <&str>::from(halt)), artifact.place("status"))
    }));
    if let Some(qa) = state.current(QA) {
        gaps.extend(verdict(qa, "PASS").into_iter().chain(against_pass(qa)).chain(coverage(state, qa)));
    }
    if let Some(review) = state.current(REVIEW) {
        gaps.extend(verdict(review, "APPROVE").into_iter().chain(unmet_criteria(review)));
        gaps.extend(
            review
                .is("security_gate", "blocked")
                .then(|| failed("the security gate is blocked", review.place("security_gate"))),
        );
    }
    gaps.extend(grave_findings(state.open_findings()));
    gaps
}

fn verdict(artifact: Record, wanted: &str) -> Option<Gap> {
    match artifact.choice("verdict") {
        Some(verdict) => (verdict != wanted)
            .then(|| failed(format!("the verdict of {} is {verdict}", artifact.name()), artifact.place("verdict"))),
        None => Some(unconfirmed(format!("{} has no verdict", artifact.name()), artifact.place("verdict"))),
    }
}

fn criteria_not(artifact: Record, list: &str, good: &str) -> impl Iterator<Item = Gap> {
    artifact.records(list).filter_map(move |entry| {
        let status = entry.choice("status").filter(|&status| status != good)?;
        Some(failed(
            format!("{} is marked {status}", quoted(&criterion_id(entry.node).unwrap_or_default())),
            entry.place("status"),
        ))
    })
}

pub fn against_pass(qa: Record) -> impl Iterator<Item = Gap> {
    let failures = qa.records("tests_run").filter(|test| test.is("result", "fail"));
    let failures = failures.map(|test| {
        failed(format!("the test {} failed", quoted(test.text("name").unwrap_or_default())), test.place("result"))
    });
    criteria_not(qa, "acceptance_coverage", "verified").chain(failures).chain(untested(qa))
}

pub fn untested(qa: Record) -> Option<Gap> {
    const LIST: &str = "tests_run";
    match qa.get(LIST) {
        None => Some(unconfirmed("no tests are recorded", qa.place(LIST))),
        Some(tests) if tests.is_empty() => Some(failed("no test was run", qa.place(LIST))),
        Some(tests) => (tests.is_list() && qa.slots(LIST).all(|test| test.is("result", "skip")))
            .then(|| failed("every test was skipped", qa.place(LIST))),
    }
}

pub fn unmet_criteria(review: Record) -> impl Iterator<Item = Gap> {
    criteria_not(review, "acceptance_gate", "satisfied")
}

pub fn grave_findings<'a>(findings: impl IntoIterator<Item = Record<'a>>) -> impl Iterator<Item = Gap> {
    let gap = |finding: Record| {
        failed(
            format!("a {} finding is open", finding.choice("severity").unwrap_or_default()),
            finding.place("severity"),
        )
    };
    findings.into_iter().filter(is_grave).filter(is_open).map(gap)
}

/// The criteria that the entries of `list` leave out.
pub fn left_out(state: &State, artifact: Record, list: &str) -> Vec<String> {
    let mut covered: HashSet<String> = artifact
        .records(list)
        .filter(|entry| entry.has("status"))
        .filter_map(|entry| criterion_id(entry.node))
        .collect();
    state.criteria().into_iter().map(|(id, _)| id).filter(|id| covered.insert(id.clone())).collect()
}

fn coverage(state: &State, qa: Record) -> Option<Gap> {
    const LIST: &str = "acceptance_coverage";
    if state.criteria().is_empty() {
        return Some(unconfirmed("the requirements list no acceptance criteria", state.record.place("requirements")));
    }
    if !qa.records(LIST).any(|entry| entry.has("status")) {
        return Some(unconfirmed("the QA run lists no coverage", qa.place(LIST)));
    }
    let left_out = left_out(state, qa, LIST);
    // Criteria without ids may be covered in other words.
    let is_certain = left_out.iter().any(|id| id.starts_with("AC-"));
    let reason = format!("the QA run does not cover {}", words::list(left_out.iter().map(|id| quoted(id)), "or"));
    (!left_out.is_empty()).then(|| Gap { reason, place: qa.place(LIST), is_certain })
}
