//! The one specialist that runs next, and why.

use super::control::RunState;
use super::gate::{self, Gap};
use super::state::{CHAIN, Freshness, Halt, QA, REQUIREMENTS, REVIEW, State, is_grave, is_open};
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{self, Graph, Ids, Task, Terms};
use crate::model::schema::Record;
use crate::text::words::plural;

pub fn schedule(file: usize, state: &State) -> Option<Schedule> {
    let (route, reason) = route(state, &gate::gaps(state));
    let mut graph = Graph::new(Terms { noun: "artifact", field: "based_on", ids: Ids::Named });
    for artifact in &state.artifacts {
        let is_done = artifact.freshness == Freshness::Current && route != Some(artifact.link.owner);
        let name = if artifact.revision == 0 {
            artifact.link.owner.into()
        } else {
            format!("{}, revision {}", artifact.link.owner, artifact.revision)
        };
        let task = Task::new(
            artifact.link.key,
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
    if let Some(position) = CHAIN.iter().position(|link| Some(link.owner) == route) {
        schedule.tasks[position].readiness = graph::schedule::Readiness::Ready;
    }
    Some(Schedule { route: route.map(Into::into), ..schedule })
}

/// The first case that fits wins.
fn route<'a>(state: &State<'a>, gaps: &[Gap]) -> (Option<&'a str>, String) {
    let to = |route, reason: &str| (Some(route), reason.to_owned());
    if state.control.state != RunState::Active {
        return to(state.control.state.into(), "The run is not active.");
    }
    let Some(gap) = gaps.first() else { return to("finalize", "Every artifact is current, verified and approved.") };
    if let Some(spent) = state.spending().into_iter().find(|spending| spending.used >= spending.most) {
        return to(spent.stop.into(), &format!("The budget of {} is used up.", plural(spent.most, spent.noun)));
    }
    let halted = |wanted| state.halted().find(|&(halt, _)| halt == wanted).map(|(_, artifact)| artifact);
    if let Some(artifact) = halted(Halt::NeedsUserInput) {
        return to(
            RunState::NeedsUserInput.into(),
            &format!("Work on {} waits for an answer from the user.", artifact.name()),
        );
    }
    if state.criteria().is_empty() {
        return to(CHAIN[REQUIREMENTS].owner, "There are no acceptance criteria yet.");
    }
    if let Some(blocked) = halted(Halt::Blocked) {
        return suggestion(&[], blocked, &format!("{} is blocked", blocked.name()));
    }
    if let Some(untested) = state.current(QA).filter(|qa| qa.is("verdict", "PASS")).and_then(gate::untested) {
        return to(CHAIN[QA].owner, &format!("Evidence is lacking: {}.", untested.reason));
    }
    let outdated = state.first_outdated().map(|(position, artifact)| {
        (
            position,
            to(artifact.link.owner, &format!("`{}` is {}.", artifact.link.key, <&str>::from(artifact.freshness))),
        )
    });
    match (outdated, state.current(QA).filter(|qa| qa.is("verdict", "FAIL")), state.current(REVIEW)) {
        (Some((..REVIEW, route)), ..) | (Some((_, route)), None, _) => route,
        (_, Some(qa), _) => suggestion(&Vec::from_iter(qa.records("findings").filter(is_open)), qa, "QA failed"),
        (.., Some(review)) if review.is("verdict", "REVISE") => {
            suggestion(&state.open_findings(), review, "the review asks for a revision")
        }
        (.., Some(review)) if state.open_findings().iter().any(is_grave) => {
            suggestion(&state.open_findings(), review, "a critical or high finding is open")
        }
        (.., Some(review)) if review.is("security_gate", "blocked") => {
            suggestion(&state.open_findings(), review, "the security gate is blocked")
        }
        (.., Some(review)) if review.choice("verdict").is_none() => {
            to(CHAIN[REVIEW].owner, "The review has no verdict.")
        }
        _ => to(CHAIN[QA].owner, &format!("Evidence is lacking: {}.", gap.reason)),
    }
}

/// The earliest owner among the gravest findings, or else what the artifact recommends.
fn suggestion<'a>(findings: &[Record], artifact: Record<'a>, cause: &str) -> (Option<&'a str>, String) {
    let has_grave = findings.iter().any(is_grave);
    let owns_one =
        |owner: &&str| findings.iter().any(|finding| (is_grave(finding) || !has_grave) && finding.is("owner", owner));
    let recommended = artifact.choice("recommended_route").filter(|&route| route != "finalize");
    match (CHAIN.iter().map(|link| link.owner).find(owns_one), recommended) {
        (Some(owner), _) => {
            (Some(owner), format!("Suggested, as {cause} and this is the earliest owner of a finding."))
        }
        (None, Some(route)) => (Some(route), format!("Suggested, as {cause} and this is the recommended route.")),
        (None, None) => (None, format!("Judgement is needed: {cause}, and no owner or route is named.")),
    }
}
