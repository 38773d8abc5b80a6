//! What happened to the requirements of a plan, and which tasks that touches.

use std::collections::{BTreeSet, HashSet};

use super::Versions;
use crate::formats::coverage::{self, CoverageState};
use crate::model::graph::State;
use crate::model::index::Symbol;
use crate::model::matching::Match;

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum RequirementChangeKind {
    Added,
    Removed,
    Reworded,
    Renumbered,
}

pub struct RequirementChange {
    /// The index of the file that defines it. For a removed one, that is a file of the old version.
    pub file: usize,
    pub id: String,
    pub text: String,
    pub change: RequirementChangeKind,
    pub old_id: Option<String>,
    pub old_text: Option<String>,
    /// The tasks that cite it, or that cited it in the old version.
    pub tasks: Vec<CitingTask>,
    /// Whether no task cites it, in a list that does cite requirements of its kind.
    pub is_uncited: bool,
    /// Whether its id is a name, and its text goes on with scenarios, as in OpenSpec.
    pub is_named: bool,
}

pub struct CitingTask {
    pub id: String,
    /// None if the task is gone.
    pub state: Option<State>,
}

impl RequirementChange {
    fn new(change: RequirementChangeKind, requirement: &Symbol) -> Self {
        RequirementChange {
            file: requirement.place.file,
            id: requirement.id.clone(),
            text: requirement.name.clone(),
            change,
            old_id: None,
            old_text: None,
            tasks: Vec::new(),
            is_uncited: false,
            is_named: false,
        }
    }

    /// Whether work that has been started was done for a text that no longer holds, or new work has no task.
    pub fn needs_look(&self) -> bool {
        match self.change {
            RequirementChangeKind::Added => self.is_uncited,
            RequirementChangeKind::Renumbered => false,
            _ => self
                .tasks
                .iter()
                .any(|task| task.state.is_some_and(|state| state.is_finished() || state == State::Running)),
        }
    }
}

pub(super) fn changes(versions: &Versions) -> Vec<RequirementChange> {
    let Versions { old, new, requirements: matching, .. } = versions;
    // Each change comes with the requirement's old and new position.
    let mut found = Vec::new();
    for (position, requirement) in new.requirements.iter().enumerate().filter(|&(at, _)| !new.has_criteria(at)) {
        let old_position = matching.in_old[position].likeliest();
        let change = match old_position {
            Some(earlier) => difference(&old.requirements[earlier], requirement),
            None => Some(RequirementChange::new(RequirementChangeKind::Added, requirement)),
        };
        found.extend(change.map(|change| (change, old_position, Some(position))));
    }
    for (position, requirement) in old.requirements.iter().enumerate() {
        if matching.in_new[position] == Match::Missing && !old.has_criteria(position) {
            found.push((RequirementChange::new(RequirementChangeKind::Removed, requirement), Some(position), None));
        }
    }
    if found.is_empty() {
        return Vec::new();
    }

    let (old_citing, new_citing) = (old.citing_tasks(), new.citing_tasks());
    let uncited = coverage::of(new).requirements.into_iter().filter(|covered| covered.state == CoverageState::Uncited);
    let uncited: HashSet<usize> = uncited.map(|covered| covered.requirement).collect();
    let mut changes = Vec::new();
    for (mut change, old_position, position) in found {
        let before = old_position.map_or(&[][..], |at| &old_citing[at]);
        change.tasks = citing_tasks(versions, before, position.map_or(&[][..], |at| &new_citing[at]));
        change.is_uncited = !new.tasks.is_empty() && position.is_some_and(|at| uncited.contains(&at));
        change.is_named = old.has_named_requirements || new.has_named_requirements;
        changes.push(change);
    }
    changes
}

fn difference(old: &Symbol, new: &Symbol) -> Option<RequirementChange> {
    let old_id = Some(old.id.clone()).filter(|id| *id != new.id);
    if old.name != new.name && !old.identity().has_text_of(&new.identity()) {
        let old_text = Some(old.name.clone());
        return Some(RequirementChange {
            old_id,
            old_text,
            ..RequirementChange::new(RequirementChangeKind::Reworded, new)
        });
    }
    old_id.as_ref()?;
    Some(RequirementChange { old_id, ..RequirementChange::new(RequirementChangeKind::Renumbered, new) })
}

/// `before` are tasks of the old version, and `now` are tasks of the new one.
fn citing_tasks(versions: &Versions, before: &[usize], now: &[usize]) -> Vec<CitingTask> {
    let mut present = BTreeSet::from_iter(now.iter().copied());
    let mut gone = Vec::new();
    for &task in before {
        match versions.tasks.in_new[task].likeliest() {
            Some(position) => _ = present.insert(position),
            None => gone.push(CitingTask { id: versions.old.tasks[task].id.clone(), state: None }),
        }
    }
    let present = present.into_iter().map(|task| &versions.new.tasks[task]);
    present.map(|task| CitingTask { id: task.id.clone(), state: Some(task.state) }).chain(gone).collect()
}
