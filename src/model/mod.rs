//! What every format is made of: findings, rules, the schema language and the task graph.

pub mod error;
mod finding;
pub mod graph;
pub mod matching;
mod rule;
pub mod schema;
pub mod snapshot;
pub mod word;

pub use finding::{Condition, Finding, WHOLE_FILE};
pub use rule::{Level, Rule};
