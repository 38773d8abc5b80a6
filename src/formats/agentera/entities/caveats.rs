//! Checks glossary caveats. An event in one cycle opens a caveat, and an event in a later cycle closes it.

use std::collections::BTreeMap;

use super::CYCLE;
use super::envelope::EntityIndex;
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;
use crate::model::{Finding, Rule};

const TRANSITION: &str = "transition_id";

#[derive(Default)]
struct CaveatEvents<'a> {
    opening: Vec<Record<'a>>,
    closing: Vec<Record<'a>>,
}

fn contradiction(event: Record, field: &str, fault: &str, help: &str) -> Finding {
    let message = format!("caveat {} {fault}", event.text("caveat_id").unwrap_or_default());
    event.finding(Rule::InconsistentState, field, message).help(help)
}

pub fn check(index: &EntityIndex) -> Vec<Finding> {
    let mut caveats: BTreeMap<&str, CaveatEvents> = BTreeMap::new();
    let mut findings = Vec::new();
    for event in index.all(&CYCLE).filter_map(|cycle| cycle.record.record("glossary_caveat")) {
        let (Some(id), Some(kind)) = (event.text("caveat_id"), event.choice("event")) else { continue };
        findings.extend(check_event(event, kind).into_iter().flatten());
        let caveat = caveats.entry(id).or_default();
        if kind == "current" { caveat.opening.push(event) } else { caveat.closing.push(event) }
    }

    let mut successions = Graph::new(Terms { noun: "caveat", field: TRANSITION, ids: Ids::Named });
    let mut positions = BTreeMap::new();
    for (&id, CaveatEvents { opening, closing }) in &caveats {
        for (events, fault) in [(opening, "is opened twice"), (closing, "is closed twice")] {
            let repeat = |&event: &Record| {
                contradiction(event, "event", fault, "keep one of the events")
                    .related(events[0].place("event"), "also here")
            };
            findings.extend(events.iter().skip(1).map(repeat));
        }
        let Some(&end) = closing.first() else { continue };
        positions.insert(id, (successions.add(Task::new(id, "", State::Unknown, end.head())), end));
        let Some(&start) = opening.first() else {
            findings.push(contradiction(
                end,
                "event",
                "is closed, but was never opened",
                "add the cycle with its `current` event",
            ));
            continue;
        };
        let differs = |field: &&str| matches!((start.choice(field), end.choice(field)), (Some(a), Some(b)) if a != b);
        findings.extend(["capability", "reason", "ownership_state"].into_iter().filter(differs).map(|field| {
            let fault = format!("is closed with another `{field}` than it was opened with");
            contradiction(end, field, &fault, "repeat the values of the `current` event")
                .related(start.place(field), "opened with this")
        }));
    }
    for &(position, end) in positions.values().filter(|(_, end)| end.is("event", "superseded")) {
        let Some(successor) = end.text(TRANSITION).filter(|id| end.is_well_formed(TRANSITION, id)) else { continue };
        if caveats.get(successor).is_none_or(|caveat| caveat.opening.is_empty()) {
            findings.push(contradiction(
                end,
                TRANSITION,
                &format!("is superseded by {successor}, which was never opened"),
                "name a caveat that has a `current` event",
            ));
        }
        if let Some(&(next, _)) = positions.get(successor) {
            successions.link(position, next, end.place(TRANSITION));
        }
    }
    findings.extend(
        successions.cycles().into_iter().map(|finding| {
            finding.help("caveats may not supersede each other in a loop").schema_id("malformed_entity")
        }),
    );
    findings
}

fn check_event(event: Record, kind: &str) -> [Option<Finding>; 2] {
    let pair = event.choice("reason").zip(event.choice("ownership_state"));
    let is_mismatched =
        pair.is_some_and(|(reason, state)| (reason == "inferred_equivalence") == (state == "authority_unavailable"));
    let has_wrong_transition = event.entry(TRANSITION).is_some() && (kind == "superseded") != event.has(TRANSITION);
    [
        is_mismatched.then(|| {
            let help = "`inferred_equivalence` takes review_required or project_governs_exact; other reasons take authority_unavailable";
            contradiction(event, "ownership_state", "has an `ownership_state` that does not fit its `reason`", help)
        }),
        has_wrong_transition.then(|| {
            let help = "a superseded caveat names its successor there, and any other has null";
            contradiction(event, TRANSITION, "has a `transition_id` that does not fit its `event`", help)
        }),
    ]
}
