//! Everything that touches the outside: files, git and the configuration.

pub mod config;
pub mod git;
mod git_tree;
pub mod paths;
pub mod select;
pub mod snapshot;
pub mod writer;
