//! What happened to the tasks and cycles of a file between two versions, for `status --base`.

use std::collections::HashSet;

use crate::model::graph::State;
use crate::model::index::{Index, Symbol, SymbolKind};
use crate::model::matching::{Match, Matching};

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Started,
    Finished,
    Blocked,
    Reopened,
    Renumbered,
    Edited,
    Logged,
}

pub struct EntryChange {
    pub id: String,
    pub name: String,
    pub change: ChangeKind,
    /// The id that a renumbered task had.
    pub old_id: Option<String>,
    /// The name that an edited task had, if it has another now.
    pub old_name: Option<String>,
}

impl EntryChange {
    fn new(change: ChangeKind, entry: &Symbol) -> Self {
        EntryChange { id: entry.id.clone(), name: entry.name.clone(), change, old_id: None, old_name: None }
    }
}

/// A file that one version lacks has an empty index there.
pub fn between(old: &Index, new: &Index) -> Vec<EntryChange> {
    // Two different plans may each have a task named "Test".
    if !new.is_markdown && new.replaces(old) {
        let none = Index::default();
        return of_tasks(old, &none).into_iter().chain(of_tasks(&none, new)).collect();
    }
    of_tasks(old, new).into_iter().chain(logged_cycles(old, new)).collect()
}

fn of_tasks(old: &Index, new: &Index) -> Vec<EntryChange> {
    let matching = Index::compare(old, new);
    let mut changes = Vec::new();
    for (position, task) in new.tasks.iter().enumerate().filter(|(_, task)| !task.is_group()) {
        let Some(old_position) = matching.in_old[position].likeliest() else {
            changes.push(EntryChange::new(ChangeKind::Added, task));
            changes.extend(status_change(State::Pending, task));
            continue;
        };
        let earlier = &old.tasks[old_position];
        if task.has_written_id() && earlier.has_written_id() && new.id_key_of(task) != old.id_key_of(earlier) {
            let old_id = Some(earlier.id.clone());
            changes.push(EntryChange { old_id, ..EntryChange::new(ChangeKind::Renumbered, task) });
        }
        if !new.task_identity(position).has_text_of(&old.task_identity(old_position)) {
            let old_name = Some(earlier.name.clone());
            changes.push(EntryChange { old_name, ..EntryChange::new(ChangeKind::Edited, task) });
        }
        changes.extend(status_change(earlier.state, task));
    }
    for (task, found) in old.tasks.iter().zip(&matching.in_new) {
        if *found == Match::Missing && !task.is_group() {
            changes.push(EntryChange::new(ChangeKind::Removed, task));
        }
    }
    changes
}

fn status_change(old: State, task: &Symbol) -> Option<EntryChange> {
    if old == task.state || (old.is_finished() && task.state.is_finished()) {
        return None;
    }
    let change = match task.state {
        State::Complete | State::Superseded => ChangeKind::Finished,
        State::Running if old.is_finished() => ChangeKind::Reopened,
        State::Running => ChangeKind::Started,
        State::Blocked | State::Failed => ChangeKind::Blocked,
        State::Pending if old != State::Unknown => ChangeKind::Reopened,
        State::Pending | State::Skipped | State::Unknown => return None,
    };
    Some(EntryChange::new(change, task))
}

fn logged_cycles(old: &Index, new: &Index) -> Vec<EntryChange> {
    let matching = Matching::new(&old.cycle_identities(), &new.cycle_identities());
    let rows = old.cycles.iter().filter(|cycle| cycle.kind == SymbolKind::ArchiveRow);
    let compacted: HashSet<&str> = rows.map(|row| row.id.as_str()).collect();
    let highest = old.cycles.iter().filter_map(number_of).max();
    let mut changes = Vec::new();
    for (cycle, found) in new.cycles.iter().zip(&matching.in_old) {
        let is_new = match cycle.kind {
            // Any other new row is an old cycle that was compacted.
            SymbolKind::ArchiveRow => number_of(cycle) > highest,
            _ => *found == Match::Missing && !compacted.contains(cycle.id.as_str()),
        };
        if is_new {
            changes.push(EntryChange::new(ChangeKind::Logged, cycle));
        }
    }
    changes
}

fn number_of(cycle: &Symbol) -> Option<i64> {
    cycle.id.parse().ok()
}
