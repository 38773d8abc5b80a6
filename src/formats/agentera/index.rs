//! The index of a plan, of a log, and of the tasks and cycles of the entity layout.

use super::history::LOGS;
use super::log::{self, Log};
use super::plan::{Plan, PlanTask};
use super::{PLAN, entities};
use crate::formats::File;
use crate::model::graph::Graph;
use crate::model::graph::resolve::{TaskMatch, number_in};
use crate::model::index::{Index, Reference, ReferenceKind, Spelling, Symbol, SymbolKind};
use crate::syntax::{Node, Origin};
use crate::text::{Place, words};

const TASK_REFERENCES: [(&str, ReferenceKind); 2] =
    [("depends_on", ReferenceKind::Dependency), ("superseded_by", ReferenceKind::Mention)];

pub fn read(files: &[&File]) -> Option<Index> {
    match files {
        [file] if file.is(&PLAN) => {
            let plan = Plan::new(file.record()?);
            Some(of_plan(&plan, &plan.graph().0))
        }
        [file] if LOGS.iter().any(|kind| file.is(kind)) => Some(of_log(&Log::new(file.record()?))),
        _ => entities::index(files),
    }
}

pub fn of_plan(plan: &Plan, graph: &Graph) -> Index {
    let predecessor = plan.record.text("previous_plan_archived").map(Into::into);
    let mut index = Index { title: plan.title().into(), predecessor, ..Index::default() };
    for (position, task) in plan.tasks.iter().enumerate() {
        let id_span = task.record.get("number").and_then(digits_of).map(|place| place.span);
        index.tasks.push(Symbol { id_span, ..task_symbol(task, &graph.task(position).id) });
        for mut reference in references_in(task, position) {
            if let Some(TaskMatch::One(target)) = graph.resolve(&reference.written) {
                reference.target = Some(target);
            }
            index.references.push(reference);
        }
    }
    index
}

pub fn task_symbol(task: &PlanTask, id: &str) -> Symbol {
    let record = task.record;
    Symbol {
        subject: Some(record.subject()),
        state: task.state,
        status_span: record.place("status").span,
        extent: record.node.span(),
        acceptance: record.texts("acceptance").map(|(text, _)| text.into()).collect(),
        ..Symbol::new(SymbolKind::Task, id, task.name.as_ref(), record.head())
    }
}

/// The references of the task at `position`, not yet resolved.
pub fn references_in(task: &PlanTask, position: usize) -> Vec<Reference> {
    let mut references = Vec::new();
    for (key, kind) in TASK_REFERENCES {
        for (text, node) in task.record.texts(key) {
            references.push(match (number_in(&text), digits_of(node)) {
                (Some(number), Some(place)) => Reference::new(kind, &number.to_string(), place, Some(position)),
                _ => Reference {
                    spelling: Spelling::Indirect,
                    ..Reference::new(kind, &text, node.place(), Some(position))
                },
            });
        }
    }
    references
}

pub fn of_log(log: &Log) -> Index {
    let mut index = Index::default();
    for entry in &log.entries {
        let record = entry.record;
        let id = entry.number.map(|number| number.to_string()).unwrap_or_default();
        index.cycles.push(Symbol {
            subject: Some(record.subject()),
            id_span: record.get("number").and_then(digits_of).map(|place| place.span),
            extent: record.node.span(),
            time: log::time(record).map(Into::into),
            ..Symbol::new(SymbolKind::Cycle, id, log::work(record), record.head())
        });
    }
    for row in &log.archive {
        let id = row.number.map(|number| number.to_string()).unwrap_or_default();
        if let Some((summary, node)) = &row.summary
            && log::split_number(summary, log.form).is_some()
            && let Some(place) = digits_of(*node)
        {
            let number = Reference::new(ReferenceKind::CycleNumber, &id, place, None);
            index.references.push(Reference { target: Some(index.cycles.len()), ..number });
        }
        index.cycles.push(Symbol {
            id_span: row.record.node.get("number").and_then(digits_of).map(|place| place.span),
            extent: row.record.node.span(),
            ..Symbol::new(SymbolKind::ArchiveRow, id, row.description().unwrap_or_default().trim(), row.place())
        });
    }
    index
}

/// The first number in a scalar, as in `4` or `Task 4: Export`. None for an alias, which changes with its anchor.
fn digits_of(node: Node) -> Option<Place> {
    if node.origin() == Origin::ViaAlias || node.is_alias() {
        return None;
    }
    let source = node.source();
    let (digits, _) = words::split_digits(&source[source.find(|c: char| c.is_ascii_digit())?..]);
    Some(node.document().place_of(digits))
}
