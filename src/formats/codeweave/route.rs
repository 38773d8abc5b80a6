//! Decides which specialist runs next, for `agentera next`.

use super::gate::{self, GateFailure};
use super::state::{
    Freshness, ProjectState, QA, REQUIREMENTS, REVIEW, RunState, STAGES, StopStatus, is_open, is_severe,
};
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{self, Graph, Ids, Task, Terms};
use crate::model::schema::Record;
use crate::text::words::plural;

pub fn schedule(file: usize, state: &ProjectState) -> Option<Schedule> {
    let (route, reason) = route(state, &gate::failures(state));
    let mut graph = Graph::new(Terms { noun: "artifact", field: "based_on", ids: Ids::Named });
    for artifact in &state.artifacts {
        let is_done = artifact.freshness == Freshness::Current && route != Some(artifact.stage.owner);
        let name = if artifact.revision == 0 {
            artifact.stage.owner.into()
        } else {
            format!("{}, revision {}", artifact.stage.owner, artifact.revision)
        };
        let task = Task::new(
            artifact.stage.key,
            name,
            if is_done { graph::State::Complete } else { graph::State::Pending },
            state.record.head(),
        );
        graph.append(Task { status: artifact.freshness.into(), ..task });
    }
    let title =
        state.current(REQUIREMENTS).and_then(|requirements| requirements.text("product_goal")).unwrap_or("CodeWeave");
    let mut schedule = Schedule::new(file, title, &graph)?;
    schedule.hold(reason);
    if let Some(position) = STAGES.iter().position(|stage| Some(stage.owner) == route) {
        schedule.tasks[position].readiness = graph::schedule::Readiness::Ready;
    }
    Some(Schedule { route: route.map(Into::into), ..schedule })
}

/// Returns the next route and the reason for it. The cases are in order of priority.
fn route<'a>(state: &ProjectState<'a>, failures: &[GateFailure]) -> (Option<&'a str>, String) {
    let to = |route, reason: &str| (Some(route), reason.to_owned());
    if state.control.state != RunState::Active {
        return to(state.control.state.into(), "The run is not active.");
    }
    let Some(failure) = failures.first() else {
        return to("finalize", "Every artifact is current, verified and approved.");
    };
    if let Some(spent) = state.budget_usage().into_iter().find(|usage| usage.used >= usage.limit) {
        return to(spent.stop.into(), &format!("The budget of {} is used up.", plural(spent.limit, spent.noun)));
    }
    let stopped = |expected| state.stopped().find(|&(stop, _)| stop == expected).map(|(_, artifact)| artifact);
    if let Some(artifact) = stopped(StopStatus::NeedsUserInput) {
        return to(
            RunState::NeedsUserInput.into(),
            &format!("Work on {} waits for an answer from the user.", artifact.name()),
        );
    }
    if state.criteria().is_empty() {
        return to(STAGES[REQUIREMENTS].owner, "There are no acceptance criteria yet.");
    }
    if let Some(blocked) = stopped(StopStatus::Blocked) {
        return suggestion(&[], blocked, &format!("{} is blocked", blocked.name()));
    }
    if let Some(untested) = state.current(QA).filter(|qa| qa.is("verdict", "PASS")).and_then(gate::untested) {
        return to(STAGES[QA].owner, &format!("Evidence is missing: {}.", untested.reason));
    }
    let outdated = state.first_outdated().map(|(position, artifact)| {
        (
            position,
            to(artifact.stage.owner, &format!("`{}` is {}.", artifact.stage.key, <&str>::from(artifact.freshness))),
        )
    });
    match (outdated, state.current(QA).filter(|qa| qa.is("verdict", "FAIL")), state.current(REVIEW)) {
        (Some((..REVIEW, route)), ..) | (Some((_, route)), None, _) => route,
        (_, Some(qa), _) => suggestion(&Vec::from_iter(qa.records("findings").filter(is_open)), qa, "QA failed"),
        (.., Some(review)) if review.is("verdict", "REVISE") => {
            suggestion(&state.open_findings(), review, "the review asks for a revision")
        }
        (.., Some(review)) if state.open_findings().iter().any(is_severe) => {
            suggestion(&state.open_findings(), review, "a critical or high finding is open")
        }
        (.., Some(review)) if review.is("security_gate", "blocked") => {
            suggestion(&state.open_findings(), review, "the security gate is blocked")
        }
        (.., Some(review)) if review.choice("verdict").is_none() => {
            to(STAGES[REVIEW].owner, "The review has no verdict.")
        }
        _ => to(STAGES[QA].owner, &format!("Evidence is missing: {}.", failure.reason)),
    }
}

/// Suggests the earliest stage that owns one of the most severe findings, or else the route that the artifact recommends.
fn suggestion<'a>(findings: &[Record], artifact: Record<'a>, cause: &str) -> (Option<&'a str>, String) {
    let has_severe = findings.iter().any(is_severe);
    let owns_one =
        |owner: &&str| findings.iter().any(|finding| (is_severe(finding) || !has_severe) && finding.is("owner", owner));
    let recommended = artifact.choice("recommended_route").filter(|&route| route != "finalize");
    match (STAGES.iter().map(|stage| stage.owner).find(owns_one), recommended) {
        (Some(owner), _) => {
            (Some(owner), format!("Suggested because {cause}, and this is the earliest owner of a finding."))
        }
        (None, Some(route)) => (Some(route), format!("Suggested because {cause}, and this is the recommended route.")),
        (None, None) => (None, format!("You must choose the route: {cause}, and no owner or route is named.")),
    }
}
