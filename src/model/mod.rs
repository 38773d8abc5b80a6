//! What all formats build on: the schema language, the task graph, and the matching of entries between versions.

pub mod error;
pub mod graph;
pub mod index;
pub mod matching;
pub mod schema;
pub mod snapshot;
