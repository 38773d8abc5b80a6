//! A task's references to other records, and the fields that depend on its status.

use std::collections::HashMap;

use super::envelope::{Entity, Index, Target};
use super::{PLAN, TASK};
use crate::formats::agentera::plan::Task;
use crate::formats::{Context, ids};
use crate::model::graph::{self, Graph, Ids, State, Terms};
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::words::quoted;

pub fn plan_of<'a>(index: &Index<'a>, task: &Entity) -> Target<'a> {
    task.record.get("plan").map_or(Target::Doubtful, |node| index.follow(task.record, "plan", node, &PLAN))
}

fn are_in_other_plans(index: &Index, a: &Entity, b: &Entity) -> bool {
    matches!((plan_of(index, a), plan_of(index, b)), (Target::Found(a), Target::Found(b)) if a.id != b.id)
}

/// The graph of the tasks of one plan.
pub fn graph<'a>(context: &mut Context, index: &Index<'a>, tasks: &[Entity<'a>]) -> Graph<'a> {
    let mut graph = Graph::new(Terms { noun: "task", field: "depends_on", ids: Ids::Opaque });
    let mut positions = HashMap::new();
    for entity in tasks {
        let Task { name, state, record, .. } = Task::new(entity.record);
        positions.insert(entity.file.index, graph.add(graph::Task::new(entity.id, name, state, record.place("name"))));
    }
    for (position, task) in tasks.iter().enumerate() {
        for node in task.record.items("depends_on") {
            let target = index.follow(task.record, "depends_on", node, &TASK);
            match target {
                Target::Found(other) if positions.contains_key(&other.file.index) => {
                    graph.link(position, positions[&other.file.index], node.place())
                }
                Target::Found(other) if are_in_other_plans(index, task, &other) => {
                    let finding = graph.bad_dependency(
                        position,
                        node.place(),
                        &format!("{}, which belongs to another plan", other.name()),
                    );
                    context.report(
                        finding
                            .related(other.record.place("plan"), "its plan")
                            .help("a task can only wait on tasks of its own plan"),
                    );
                }
                Target::Absent => {
                    let finding = graph.unknown_dependency(
                        position,
                        node.place(),
                        &format!("task {}", node.filled().unwrap_or_default()),
                    );
                    context.report(finding.help("give the id of a task in the same plan, which is its file's name"));
                }
                _ => graph.note_loose_end(position),
            }
        }
    }
    graph
}

pub fn check(context: &mut Context, index: &Index, task: &Entity) {
    let record = task.record;
    if let Target::Absent = plan_of(index, task) {
        let message = format!(
            "{} belongs to plan {}, which does not exist",
            task.name(),
            quoted(record.text("plan").unwrap_or_default())
        );
        context.report(
            record
                .finding(Rule::UnknownReference, "plan", message)
                .help("give the name of a file in `plan/plan/`")
                .breaking_graph(),
        );
    }
    let state = State::named(record.choice("status"));
    for field in ["superseded_by", "superseded_reason"] {
        if state == State::Superseded && !record.has(field) {
            let message = format!("{} is superseded, but has no `{field}`", task.name());
            context
                .report(record.finding(Rule::MissingField, field, message).help("say which tasks replace it, and why"));
        } else if !matches!(state, State::Superseded | State::Unknown) && record.get(field).is_some() {
            let message = format!("{} has `{field}`, but is {}", task.name(), state.word());
            context.report(
                record.finding(Rule::ForbiddenField, field, message).help("remove it, or set `status: superseded`"),
            );
        }
    }
    if state == State::Superseded {
        replacements(context, index, task);
    }
    context.report_all(
        record.record("evaluation").into_iter().flat_map(|evaluation| evaluation_faults(evaluation, state)),
    );
}

fn replacements(context: &mut Context, index: &Index, task: &Entity) {
    const FIELD: &str = "superseded_by";
    let record = task.record;
    for (first, repeat) in ids::repeats(record.texts(FIELD)) {
        let finding = Finding::duplicate("this replacement", first.place(), repeat.place())
            .subject(record.subject())
            .field(FIELD);
        context.report(Finding { breaks_graph: false, ..finding.help("list it once").schema_id("malformed_entity") });
    }
    for node in record.items(FIELD) {
        let finding = |rule, what: String| {
            let finding =
                record.finding_at(rule, node.place(), format!("{} is superseded by {what}", task.name())).field(FIELD);
            finding.help("name other tasks of the same plan that are complete").schema_id("unresolved_relation")
        };
        context.report(match index.follow(record, FIELD, node, &TASK) {
            Target::Absent => finding(
                Rule::UnknownReference,
                format!("task {}, which does not exist", node.filled().unwrap_or_default()),
            ),
            Target::Found(other) if other.id == task.id => finding(Rule::InconsistentState, "itself".into()),
            Target::Found(other) if are_in_other_plans(index, task, &other) => {
                finding(Rule::UnknownReference, format!("{}, which belongs to another plan", other.name()))
                    .related(other.record.place("plan"), "its plan")
            }
            Target::Found(other) if other.record.choice("status").is_some_and(|status| status != "complete") => {
                finding(Rule::InconsistentState, format!("{}, which is not complete", other.name()))
                    .related(other.record.place("status"), "its status")
            }
            _ => continue,
        });
    }
}

fn evaluation_faults(evaluation: Record, state: State) -> impl Iterator<Item = Finding> {
    let (name, failures) = (evaluation.name(), evaluation.integer("failure_count").unwrap_or(0));
    let has_failed_too_often =
        usize::try_from(failures).is_ok_and(|failures| failures >= evaluation.limit("failures_that_block").value);
    let contradiction =
        |field, message, help: &str| evaluation.finding(Rule::InconsistentState, field, message).help(help);
    [
        evaluation.integer("attempt_count").filter(|&attempts| attempts > 0 && failures > attempts).map(|attempts| {
            contradiction(
                "failure_count",
                format!("{name} has more failures ({failures}) than attempts ({attempts})"),
                "correct the counts",
            )
        }),
        (evaluation.is("last_verdict", "fail")
            && evaluation.entry("last_failure_evidence").is_some_and(|(_, evidence)| evidence.is_empty()))
        .then(|| {
            contradiction(
                "last_failure_evidence",
                format!("{name} failed its last evaluation, but gives no evidence"),
                "say what failed",
            )
        }),
        (has_failed_too_often && !matches!(state, State::Blocked | State::Superseded | State::Unknown)).then(|| {
            contradiction(
                "failure_count",
                format!("{name} has failed {failures} times, but is {}", state.word()),
                "set its status to blocked or superseded",
            )
        }),
    ]
    .into_iter()
    .flatten()
}
