//! Resolves each `depends_on` of a plan, in any of its spellings, into the task graph.

use std::collections::HashMap;

use super::plan::Plan;
use crate::formats::Context;
use crate::model::graph::{self, Graph, Ids, Terms};
use crate::text::words::{self, quoted};

const TERMS: Terms = Terms { noun: "task", field: "depends_on", ids: Ids::Numbered };

/// The number in `2`, `02`, `Task 2` or `Task 2: any text`.
fn number_in(reference: &str) -> Option<i64> {
    let labelled = words::after("task", reference).map(str::trim_start);
    let (digits, rest) = words::split_digits(labelled.unwrap_or(reference));
    digits.parse().ok().filter(|_| rest.is_empty() || (labelled.is_some() && rest.trim_start().starts_with(':')))
}

#[derive(Clone, Copy)]
enum Holder {
    One(usize),
    Several(usize, usize),
}

fn holders<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = K>) -> HashMap<K, Holder> {
    let mut holders = HashMap::with_capacity(keys.size_hint().0);
    for (index, key) in keys.enumerate() {
        let share = |holder: &mut Holder| {
            *holder = if let Holder::One(first) = *holder { Holder::Several(first, index) } else { *holder }
        };
        holders.entry(key).and_modify(share).or_insert(Holder::One(index));
    }
    holders
}

pub fn graph<'a>(context: &mut Context, plan: &Plan<'a>) -> Graph<'a> {
    // A task whose number is broken goes by its position, so that those who wait on it are not blamed as well.
    let numbers = || plan.tasks.iter().zip(1..).map(|(task, position)| task.number.unwrap_or(position));
    let mut graph = Graph::new(TERMS);
    for (task, number) in plan.tasks.iter().zip(numbers()) {
        let added = graph.add(graph::Task::new(number.to_string(), task.name.clone(), task.state, task.record.head()));
        if !task.record.node.is_map() {
            graph.note_loose_end(added);
        }
    }

    let by_number = holders(numbers());
    let mut by_name = None;
    let known = match (numbers().min(), numbers().max()) {
        (Some(1), Some(1)) => "this plan has only task 1".to_owned(),
        (Some(1), Some(last)) if last == by_number.len() as i64 => format!("this plan has tasks 1 to {last}"),
        _ => format!("this plan has tasks {}", words::list(numbers(), "and")),
    };
    for (index, task) in plan.tasks.iter().enumerate() {
        let is_list = task.record.get("depends_on").is_none_or(|value| value.is_list() || value.is_empty());
        if !is_list {
            graph.note_loose_end(index);
        }
        for node in task.record.items("depends_on") {
            let Some(reference) = node.meant_text().or_else(|| node.text().filter(|_| !node.is_null()).map(Into::into))
            else {
                graph.note_loose_end(index);
                continue;
            };
            let number = number_in(&reference);
            let numbered = number.and_then(|number| by_number.get(&number)).copied();
            let named = || {
                by_name
                    .get_or_insert_with(|| holders(plan.tasks.iter().map(|task| task.name.to_lowercase())))
                    .get(&reference.to_lowercase())
                    .copied()
            };
            match numbered.or_else(named) {
                Some(Holder::One(dependency)) => graph.link(index, dependency, node.place()),
                // The repeated number is the one mistake, and has its own finding.
                Some(Holder::Several(first, second)) if numbered.is_some() => {
                    [index, first, second].into_iter().for_each(|task| graph.note_loose_end(task))
                }
                Some(Holder::Several(first, second)) => {
                    let target = format!("{}, which is the name of several tasks", quoted(&reference));
                    let mut finding =
                        graph.bad_dependency(index, node.place(), &target).help("refer to the task by its number");
                    finding.related =
                        [first, second].map(|task| (plan.tasks[task].record.place("name"), graph.name(task))).into();
                    context.report(finding);
                }
                // `depends_on: none` and `depends_on: 1, 2` are already reported as being no list.
                None if number.is_none() && !is_list => {}
                None => context.report(match number {
                    Some(number) => {
                        graph.unknown_dependency(index, node.place(), &format!("task {number}")).help(&known)
                    }
                    None => graph
                        .unknown_dependency(index, node.place(), &quoted(&reference))
                        .help(format!("give one task's number or whole name; {known}")),
                }),
            }
        }
    }
    graph
}
