//! The `agentera` command. This library exists for its `main` and its fuzz targets, and is no API.

mod edit;
mod finding;
mod formats;
mod front;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod model;
mod store;
mod syntax;
mod text;
mod workspace;

#[doc(hidden)]
pub use front::cli::run;
