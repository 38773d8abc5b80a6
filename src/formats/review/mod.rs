//! What happened to a plan between two versions, for `status --base`. It is all read from their indexes.

mod entries;
mod requirements;

pub use entries::{ChangeKind, EntryChange};
pub use requirements::{CitingTask, RequirementChange, RequirementChangeKind};

use crate::model::index::Index;
use crate::model::matching::Matching;

/// Two versions of one plan, and which of their symbols are the same.
struct Versions<'a> {
    old: &'a Index,
    new: &'a Index,
    tasks: Matching,
    requirements: Matching,
}

/// A version that lacks the plan has an empty index.
pub fn compare(old: &Index, new: &Index) -> (Vec<EntryChange>, Vec<RequirementChange>) {
    // Two different plans may each have a task named "Test".
    let is_another_plan = !new.is_markdown && new.replaces(old);
    let tasks =
        if is_another_plan { Matching::unmatched(old.tasks.len(), new.tasks.len()) } else { Index::compare(old, new) };
    let versions = Versions { old, new, tasks, requirements: Index::compare_requirements(old, new) };
    (entries::changes(&versions), requirements::changes(&versions))
}
