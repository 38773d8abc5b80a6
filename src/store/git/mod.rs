//! Git, through its own program, which alone reads every kind of repository.
//!
//! A process costs as much as a whole check. So there are few, and each is started before its answer is needed.

mod commits;
mod history;
mod index;
mod merging;
mod objects;
mod process;
mod repository;
mod tree;

pub use commits::Ancestry;
pub use history::History;
pub use repository::Repository;
