//! What happened to the tasks and cycles of a plan or a log.

use std::collections::{BTreeSet, HashSet};

use super::Versions;
use crate::model::graph::State;
use crate::model::index::{Index, Reference, ReferenceKind, Symbol, SymbolKind};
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
    Archived,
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
    /// What was edited: `name`, `dependencies`, `citations` or `acceptance`.
    pub fields: Vec<&'static str>,
    /// How many tasks of an archived plan are open.
    pub open: Option<usize>,
}

impl EntryChange {
    fn new(change: ChangeKind, entry: &Symbol) -> Self {
        EntryChange::named(change, &entry.id, &entry.name)
    }

    pub fn named(change: ChangeKind, id: &str, name: &str) -> Self {
        EntryChange {
            id: id.into(),
            name: name.into(),
            change,
            old_id: None,
            old_name: None,
            fields: Vec::new(),
            open: None,
        }
    }
}

/// The changes of one task follow each other.
pub(super) fn changes(versions: &Versions) -> Vec<EntryChange> {
    let Versions { old, new, tasks: matching, .. } = versions;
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
        changes.extend(edit(versions, old_position, position));
        changes.extend(status_change(earlier.state, task));
    }
    for (task, found) in old.tasks.iter().zip(&matching.in_new) {
        if *found == Match::Missing && !task.is_group() {
            changes.push(EntryChange::new(ChangeKind::Removed, task));
        }
    }
    changes.extend(logged_cycles(old, new));
    changes
}

fn edit(versions: &Versions, old_position: usize, position: usize) -> Option<EntryChange> {
    let Versions { old, new, .. } = versions;
    let earlier = &old.tasks[old_position];
    let task = &new.tasks[position];
    let mut change = EntryChange::new(ChangeKind::Edited, task);
    if earlier.name != task.name && !earlier.identity().has_text_of(&task.identity()) {
        change.old_name = Some(earlier.name.clone());
        change.fields.push("name");
    }
    for (kind, field) in [(ReferenceKind::Dependency, "dependencies"), (ReferenceKind::Citation, "citations")] {
        if have_references_changed(versions, kind, old_position, position) {
            change.fields.push(field);
        }
    }
    if !earlier.acceptance.iter().map(|it| words_of(it)).eq(task.acceptance.iter().map(|it| words_of(it))) {
        change.fields.push("acceptance");
    }
    if change.fields.is_empty() { None } else { Some(change) }
}

fn words_of(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

/// Ids that only followed a renumbering are no edit. Nor are ids that stayed as they were: if those now name something
/// else, that is a `stale-reference`.
fn have_references_changed(versions: &Versions, kind: ReferenceKind, old_position: usize, position: usize) -> bool {
    let Versions { old, new, .. } = versions;
    let [before, after] = [old.references_in(old_position), new.references_in(position)]
        .map(|all| Vec::from_iter(all.iter().filter(|reference| reference.kind == kind)));
    if before.iter().map(|it| &it.written).eq(after.iter().map(|it| &it.written)) {
        return false;
    }
    let (matching, targets_of): (_, fn(&Index, usize) -> BTreeSet<usize>) = match kind {
        ReferenceKind::Citation => (&versions.requirements, Index::cited_by),
        _ => (&versions.tasks, Index::dependencies_of),
    };
    let meant: BTreeSet<Option<usize>> =
        targets_of(old, old_position).into_iter().map(|it| matching.in_new[it].likeliest()).collect();
    meant != targets_of(new, position).into_iter().map(Some).collect() || unresolved(&before) != unresolved(&after)
}

fn unresolved<'a>(references: &[&'a Reference]) -> BTreeSet<&'a str> {
    references
        .iter()
        .filter(|reference| reference.target.is_none())
        .map(|reference| reference.written.as_str())
        .collect()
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
