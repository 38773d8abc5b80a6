//! What happened to the tasks and cycles of a file between two versions, for `status --base`.

use super::File;
use super::losses::{ListKind, ListedTask, TaskList};
use crate::model::graph::State;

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
    Logged,
}

pub struct EntryChange {
    pub id: String,
    pub name: String,
    pub change: ChangeKind,
    /// The id that a renumbered task had.
    pub old_id: Option<String>,
}

impl EntryChange {
    pub fn new(change: ChangeKind, id: impl ToString, name: impl Into<String>) -> Self {
        EntryChange { id: id.to_string(), name: name.into(), change, old_id: None }
    }

    fn of_task(change: ChangeKind, task: &ListedTask) -> Self {
        EntryChange::new(change, task.id(), task.name.as_ref())
    }
}

/// See [`super::Format::entry_changes`].
pub fn of_task_files(old: Option<&File>, new: Option<&File>, kind: ListKind) -> Vec<EntryChange> {
    let [Some(old), Some(new)] = [old, new].map(|file| file.map_or(Some(TaskList::default()), File::task_list)) else {
        return Vec::new();
    };
    // Two different plans may each have a task named "Test".
    if kind == ListKind::Plan && new.replaces(&old) {
        let none = TaskList::default();
        return of_tasks(&old, &none).into_iter().chain(of_tasks(&none, &new)).collect();
    }
    of_tasks(&old, &new)
}

/// A task that may have been replaced by other work counts as removed, and that work as added.
fn of_tasks(old: &TaskList, new: &TaskList) -> Vec<EntryChange> {
    let mut changes = Vec::new();
    let mut is_kept = vec![false; old.tasks.len()];
    for (index, found) in TaskList::compare(old, new).in_old.into_iter().enumerate() {
        let (task, identity) = (&new.tasks[index], &new.identities[index]);
        let is_same = |&old_index: &usize| found.same().is_some() || identity.equals(&old.identities[old_index]);
        let mut old_state = State::Pending;
        match found.likeliest().filter(is_same) {
            Some(old_index) => {
                (is_kept[old_index], old_state) = (true, old.tasks[old_index].state);
                if identity.has_other_id_than(&old.identities[old_index]) {
                    let old_id = Some(old.tasks[old_index].id().into());
                    changes.push(EntryChange { old_id, ..EntryChange::of_task(ChangeKind::Renumbered, task) });
                }
            }
            None => changes.push(EntryChange::of_task(ChangeKind::Added, task)),
        }
        changes.extend(status_change(old_state, task.state).map(|change| EntryChange::of_task(change, task)));
    }
    let removed = old.tasks.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept);
    changes.extend(removed.map(|(task, _)| EntryChange::of_task(ChangeKind::Removed, task)));
    changes
}

fn status_change(old: State, new: State) -> Option<ChangeKind> {
    match new {
        _ if old == new || (old.is_finished() && new.is_finished()) => None,
        State::Complete | State::Superseded => Some(ChangeKind::Finished),
        State::Running if old.is_finished() => Some(ChangeKind::Reopened),
        State::Running => Some(ChangeKind::Started),
        State::Blocked | State::Failed => Some(ChangeKind::Blocked),
        State::Pending => (old != State::Unknown).then_some(ChangeKind::Reopened),
        State::Skipped | State::Unknown => None,
    }
}
