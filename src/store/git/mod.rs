//! Reads git repositories by running the `git` program, which alone supports every filter and every kind of clone.
//!
//! Starting a process costs about as much as a whole check, so each process answers as many questions as it can.

mod base_commits;
mod changes;
mod forks;
mod line_merge;
mod memory;
mod objects;
mod process;
mod repository;
mod sparse;
mod tree;
mod worktrees;

pub use base_commits::BaseCommits;
pub use changes::{Change, ChangedPath};
pub use forks::{Forks, MergeBase};
pub use line_merge::{LineMerge, merge_lines, shows_base_in_conflicts};
pub use memory::{remember_anew, without_new_questions};
pub use repository::{Ancestry, Repository};
pub use sparse::is_left_out;
pub use tree::GitTree;
pub use worktrees::{Worktree, WorktreeList, current_branch, list_other_worktrees};
