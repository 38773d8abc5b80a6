//! The `agentera` command. This library exists for its `main` and its fuzz targets, and is no API.

mod cli;
mod document;
mod edit;
mod engine;
mod error;
mod finding;
mod formats;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod graph;
mod hook;
mod project;
mod report;
mod schema;
mod words;

#[doc(hidden)]
pub use cli::run;
