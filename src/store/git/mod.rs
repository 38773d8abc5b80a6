//! Git, through its own program.

mod history;
mod repository;
mod tree;

pub use history::History;
pub use repository::Repository;
pub use tree::GitTree;
