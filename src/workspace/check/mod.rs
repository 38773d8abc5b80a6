//! Checking, and repairing what is found.

mod conditions;
mod engine;
mod examine;
mod outcome;
mod preexisting;
mod repair;
mod request;
mod unused_ignores;

use engine::in_parallel;
pub use engine::{Engine, Options};
pub use outcome::{Diagnostic, Location, Outcome, Source};
pub use request::{Request, check, examine};
