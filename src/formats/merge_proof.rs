//! Proves a merge of tasks. The result is read again, and compared with what the three versions mean together.

use std::collections::BTreeSet;

use super::merging::Unmergeable;
use crate::model::graph::State;
use crate::model::index::{Index, ReferenceKind};
use crate::text::three_way::{Side, ThreeWay};
use crate::text::words::quoted;

/// One task, by its position in each version that has it.
pub type TaskPositions = ThreeWay<Option<usize>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Dependency<'a> {
    /// A position in the list of all the merge's tasks.
    Task(usize),
    Unresolved(&'a str),
}

/// `tasks` has every task of any version. `order` says which of them each task of `result` is meant to be.
pub fn prove(
    versions: ThreeWay<&Index>,
    tasks: &[TaskPositions],
    order: &[usize],
    result: &Index,
) -> Result<(), Unmergeable> {
    let mut counts = vec![0; tasks.len()];
    for &task in order {
        counts[task] += 1;
    }
    for (task, count) in tasks.iter().zip(counts) {
        let is_removed = task.base.is_some() && (task.ours.is_none() || task.theirs.is_none());
        match (is_removed, count) {
            (true, 0) | (false, 1) => {}
            (true, _) => return Err(failure(versions, task, "would come back, although one side removed it")),
            (false, 0) => return Err(failure(versions, task, "would be lost")),
            (false, _) => return Err(failure(versions, task, "would be there twice")),
        }
    }
    if result.tasks.len() != order.len() {
        return Err(Unmergeable("the merged lines would not be read as the tasks of the two sides".into()));
    }
    let task_of = ThreeWay::from_fn(|side| tasks_by_position(tasks, side, versions[side].tasks.len()));
    for (position, &task) in order.iter().enumerate() {
        let task = &tasks[task];
        if !has_meant_name(versions, task, result, position) {
            return Err(failure(versions, task, "would not be read under its name"));
        }
        let states = ThreeWay::from_fn(|side| Some(versions[side].tasks[task[side]?].state));
        if !is_meant_state(states, result.tasks[position].state) {
            return Err(failure(versions, task, "would get a status that neither side meant"));
        }
        let written = ThreeWay::from_fn(|side| match task[side] {
            Some(own) => dependencies(versions[side], own, &task_of[side]),
            None => BTreeSet::new(),
        });
        if dependencies(result, position, order) != merge_sets(&written) {
            return Err(failure(versions, task, "would depend on other tasks than were meant"));
        }
    }
    Ok(())
}

fn failure(versions: ThreeWay<&Index>, task: &TaskPositions, predicate: &str) -> Unmergeable {
    let name = Side::ALL.into_iter().find_map(|side| Some(versions[side].tasks[task[side]?].name.as_str()));
    Unmergeable(format!("the task {} {predicate}", quoted(name.unwrap_or_default())))
}

fn tasks_by_position(tasks: &[TaskPositions], side: Side, count: usize) -> Vec<usize> {
    let mut by_position = vec![0; count];
    for (task, positions) in tasks.iter().enumerate() {
        if let Some(position) = positions[side] {
            by_position[position] = task;
        }
    }
    by_position
}

fn has_meant_name(versions: ThreeWay<&Index>, task: &TaskPositions, result: &Index, position: usize) -> bool {
    let merged = result.task_identity(position);
    let has_name = ThreeWay::from_fn(|side| Some(versions[side].task_identity(task[side]?).has_text_of(&merged)));
    match (has_name.base, has_name.ours, has_name.theirs) {
        (Some(true), Some(ours), Some(theirs)) => ours && theirs,
        (_, ours, theirs) => ours == Some(true) || theirs == Some(true),
    }
}

fn is_meant_state(states: ThreeWay<Option<State>>, merged: State) -> bool {
    if let Some(side) = states.winner() {
        return states[side] == Some(merged);
    }
    match (states.ours, states.theirs) {
        (Some(State::Running), Some(other)) | (Some(other), Some(State::Running)) if other.is_finished() => {
            merged == other
        }
        (ours, theirs) => ours == Some(merged) || theirs == Some(merged),
    }
}

/// `task_of` turns a position in `index` into one among all the merge's tasks.
fn dependencies<'a>(index: &'a Index, task: usize, task_of: &[usize]) -> BTreeSet<Dependency<'a>> {
    let mut all = BTreeSet::from_iter(index.dependencies_of(task).into_iter().map(|it| Dependency::Task(task_of[it])));
    for reference in index.references_in(task) {
        if reference.kind == ReferenceKind::Dependency && reference.target.is_none() {
            all.insert(Dependency::Unresolved(&reference.written));
        }
    }
    all
}

/// What either side has, except what the other took out.
fn merge_sets<'a>(sets: &ThreeWay<BTreeSet<Dependency<'a>>>) -> BTreeSet<Dependency<'a>> {
    let mut merged = &sets.ours | &sets.theirs;
    merged.retain(|item| !sets.base.contains(item) || (sets.ours.contains(item) && sets.theirs.contains(item)));
    merged
}
