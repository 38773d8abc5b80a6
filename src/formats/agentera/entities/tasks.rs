//! A task's references to other records, and the fields that depend on its status.

use super::envelope::{Entity, Index, Target};
use super::{PLAN, TASK};
use crate::formats::agentera::plan::Task;
use crate::formats::ids;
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
pub fn graph<'a>(index: &Index<'a>, tasks: &[Entity<'a>]) -> (Graph<'a>, Vec<Finding>) {
    let mut findings = Vec::new();
    let mut graph = Graph::new(Terms { noun: "task", field: "depends_on", ids: Ids::Opaque });
    for entity in tasks {
        let Task { name, state, record, .. } = Task::new(entity.record);
        graph.add(graph::Task::new(entity.id, name, state, record.place("name")));
    }
    for (position, task) in tasks.iter().enumerate() {
        for node in task.record.items("depends_on") {
            let id = node.filled().unwrap_or_default();
            match index.follow(task.record, "depends_on", node, &TASK) {
                Target::Found(other) if are_in_other_plans(index, task, &other) => {
                    let target = format!("{}, which belongs to another plan", other.name());
                    let finding = graph.bad_dependency(position, node.place(), &target);
                    let finding = finding.related(other.record.place("plan"), "its plan");
                    findings.push(finding.help("a task can only wait on tasks of its own plan"));
                }
                // One of the two has no plan, which is the one mistake.
                Target::Found(_) if graph.find(id).is_none() => graph.mark_unresolved(position),
                Target::Found(_) | Target::Absent => findings.extend(graph.link_named(position, id, node.place())),
                Target::Doubtful => graph.mark_unresolved(position),
            }
        }
    }
    (graph, findings)
}

pub fn check(index: &Index, task: &Entity) -> Vec<Finding> {
    let record = task.record;
    let mut findings = Vec::new();
    if let Target::Absent = plan_of(index, task) {
        let message = format!(
            "{} belongs to plan {}, which does not exist",
            task.name(),
            quoted(record.text("plan").unwrap_or_default())
        );
        findings.push(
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
            findings
                .push(record.finding(Rule::MissingField, field, message).help("say which tasks replace it, and why"));
        } else if !matches!(state, State::Superseded | State::Unknown) && record.get(field).is_some() {
            let message = format!("{} has `{field}`, but is {}", task.name(), state.word());
            findings.push(
                record.finding(Rule::ForbiddenField, field, message).help("remove it, or set `status: superseded`"),
            );
        }
    }
    if state == State::Superseded {
        findings.extend(replacements(index, task));
    }
    findings
        .extend(record.record("evaluation").into_iter().flat_map(|evaluation| evaluation_faults(evaluation, state)));
    findings
}

fn replacements(index: &Index, task: &Entity) -> Vec<Finding> {
    const FIELD: &str = "superseded_by";
    let record = task.record;
    let mut findings = Vec::new();
    for (first, repeat) in ids::repeats(record.texts(FIELD)) {
        let finding = Finding::duplicate("this replacement", first.place(), repeat.place())
            .subject(record.subject())
            .field(FIELD);
        findings.push(Finding { breaks_graph: false, ..finding.help("list it once").schema_id("malformed_entity") });
    }
    for node in record.items(FIELD) {
        let finding = |rule, what: String| {
            let finding =
                record.finding_at(rule, node.place(), format!("{} is superseded by {what}", task.name())).field(FIELD);
            finding.help("name other tasks of the same plan that are complete").schema_id("unresolved_relation")
        };
        findings.push(match index.follow(record, FIELD, node, &TASK) {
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
    findings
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
