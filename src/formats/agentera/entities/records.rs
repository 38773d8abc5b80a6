//! The rules for the records of cycles, to-dos, decisions, audits, documents, objectives and experiments.

use std::collections::{BTreeMap, HashMap};

use super::envelope::{Entity, EntityIndex, Lookup};
use super::{AUDIT, CYCLE, DECISION, DOCUMENT, EXPERIMENT, OBJECTIVE, REVISION, SATISFACTION, TODO};
use crate::finding::{Finding, Rule};
use crate::formats::agentera::artifacts::{self, require};
use crate::formats::agentera::{budget, references};
use crate::formats::{Context, Kind, ids};
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;
use crate::text::words::quoted;

/// Upstream's code for records that cannot both be right.
const CONFLICT: &str = "conflicting_ownership";
const TRANSITION: &str = "transition_id";

/// The rules that look at one record at a time.
pub fn check_each(index: &EntityIndex) -> Vec<Finding> {
    let all = |kind| index.all(kind).map(|entity| entity.record);
    let over = |budget| move |record: Record| budget::over(record, record.node.word_count(), budget);
    let mut findings = Vec::new();
    findings.extend(all(&CYCLE).filter_map(over(budget::CYCLE)));
    findings.extend(all(&TODO).flat_map(todo));
    findings.extend(all(&DECISION).filter_map(artifacts::one_chosen));
    findings.extend(all(&DECISION).filter_map(over(budget::DECISION)));
    findings.extend(all(&SATISFACTION).filter_map(artifacts::check_satisfaction));
    findings.extend(all(&AUDIT).flat_map(artifacts::check_audit));
    findings.extend(all(&DOCUMENT).filter_map(references::document));
    findings.extend(all(&OBJECTIVE).flat_map(artifacts::check_objective));
    findings.extend(all(&EXPERIMENT).filter_map(over(budget::EXPERIMENT)));
    findings
}

fn todo(todo: Record) -> Vec<Finding> {
    let typed_keys = ["title", "kind", "target_version", "requirements", "acceptance", "release_blocker"];
    match typed_keys.into_iter().find(|key| todo.entry(key).is_some()) {
        Some(key) => ["title", "kind"]
            .into_iter()
            .filter_map(|field| require(todo, field, "is in the typed form"))
            .map(|finding| finding.help(format!("fill it in; a to-do with the key `{key}` needs a title and a kind")))
            .collect(),
        None => Vec::from_iter(
            require(todo, "description", "is in the untyped form")
                .map(|finding| finding.help("say what is to be done, or give it a `title` and a `kind`")),
        ),
    }
}

/// Two branches give their next cycles the same `publication_order`. That only matters if the timestamps are equal too.
fn cycles_without_order(index: &EntityIndex) -> impl Iterator<Item = Finding> {
    const FIELD: &str = "publication_order";
    let cycles = index.all(&CYCLE).map(|cycle| cycle.record);
    let by_position = cycles.filter_map(|cycle| Some(((cycle.text(FIELD)?, cycle.text("timestamp")), cycle)));
    ids::repeats(by_position).map(|(first, repeat)| {
        let what = format!("the {FIELD} {}", quoted(repeat.text(FIELD).unwrap_or_default()));
        let finding = Finding::duplicate(&what, first.place(FIELD), repeat.place(FIELD)).warning();
        let help = "the two cycles have the same timestamp too, so give the later one a higher number";
        finding.subject(repeat.subject()).field(FIELD).help(help)
    })
}

/// The rules that compare records with each other.
pub fn check_relations(context: &Context, index: &EntityIndex) -> Vec<Finding> {
    let mut findings: Vec<Finding> = cycles_without_order(index).collect();
    let satisfactions = with_owners(index, &SATISFACTION, "decision", &DECISION, &mut findings);
    let revisions = with_owners(index, &REVISION, "decision", &DECISION, &mut findings);
    let experiments = with_owners(index, &EXPERIMENT, "objective", &OBJECTIVE, &mut findings);

    let by_decision = satisfactions.iter().map(|&(satisfaction, decision)| (decision.id, satisfaction));
    findings.extend(ids::repeats(by_decision).map(|(first, repeat)| {
        conflict(first, repeat, "decision", "are about the same decision").help("join them into one record")
    }));
    let by_base = revisions
        .iter()
        .filter_map(|&(revision, decision)| Some(((decision.id, revision.record.text("base_sha256")?), revision)));
    findings.extend(ids::repeats(by_base).map(|(first, repeat)| {
        conflict(first, repeat, "base_sha256", "change the same version of one decision")
            .help("delete one, and make its change again on top of the other")
    }));

    // An experiment that cannot be read, or whose objective is unknown, may be the baseline that seems to be missing.
    let is_all_known = experiments.len() == context.files_of(&EXPERIMENT).count();
    let mut by_objective: HashMap<&str, Vec<Entity>> = HashMap::new();
    for (experiment, objective) in experiments {
        by_objective.entry(objective.id).or_default().push(experiment);
    }
    for objective in index.all(&OBJECTIVE) {
        let Some(experiments) = by_objective.get(objective.id) else { continue };
        let baselines = experiments.iter().filter(|experiment| experiment.record.is("status", "baseline"));
        findings.extend(ids::repeats(baselines.map(|&baseline| ((), baseline))).map(|(first, repeat)| {
            conflict(first, repeat, "status", "are both the baseline of one objective")
                .help("mark one of them `kept` or `discarded`")
        }));
        findings.extend(no_baseline(objective, experiments).filter(|_| is_all_known));
    }
    findings
}

/// Pairs each record of a kind with the record that its `field` names, and reports the ids that name none.
fn with_owners<'a>(
    index: &EntityIndex<'a>,
    kind: &'static Kind,
    field: &str,
    owner_kind: &Kind,
    findings: &mut Vec<Finding>,
) -> Vec<(Entity<'a>, Entity<'a>)> {
    let mut owned = Vec::new();
    for entity in index.all(kind) {
        let Some(node) = entity.record.get(field) else { continue };
        match index.follow(entity.record, field, node, owner_kind) {
            Lookup::Found(owner) => owned.push((entity, owner)),
            Lookup::Absent => {
                let id = quoted(node.filled().unwrap_or_default());
                let predicate = format!("belongs to the {field} {id}, which does not exist");
                let help = format!("correct the id, or restore the {field}'s record");
                findings.push(entity.record.fault(Rule::UnknownReference, field, predicate).help(help));
            }
            Lookup::AlreadyReported => {}
        }
    }
    owned
}

fn conflict(first: Entity, repeat: Entity, field: &str, predicate: &str) -> Finding {
    let message = format!("{} and {} {predicate}", repeat.name(), first.name());
    let finding = repeat.record.finding(Rule::InconsistentState, field, message);
    finding.related(first.record.place(field), "the other one").schema_id(CONFLICT)
}

fn no_baseline(objective: Entity, experiments: &[Entity]) -> Option<Finding> {
    let may_be_it = |experiment: &Entity| experiment.record.choice("status").is_none_or(|status| status == "baseline");
    (!experiments.iter().any(may_be_it)).then(|| {
        let message = format!("{} has experiments, but none of them is the baseline", objective.name());
        let finding = objective.record.finding_at(Rule::InconsistentState, objective.envelope.head(), message);
        Finding {
            related: experiments.iter().map(|one| (one.record.place("status"), "no baseline".into())).collect(),
            ..finding.help("give the first measurement `status: baseline`").schema_id(CONFLICT)
        }
    })
}

#[derive(Default)]
struct CaveatEvents<'a> {
    opening: Vec<Record<'a>>,
    closing: Vec<Record<'a>>,
}

fn contradiction(event: Record, field: &str, fault: &str, help: &str) -> Finding {
    let message = format!("caveat {} {fault}", event.text("caveat_id").unwrap_or_default());
    event.finding(Rule::InconsistentState, field, message).help(help)
}

/// Checks glossary caveats. An event in one cycle opens a caveat, and an event in a later cycle closes it.
pub fn check_caveats(index: &EntityIndex) -> Vec<Finding> {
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
