//! Checking, and repairing what is found.

mod baseline;
mod conditions;
mod dangling;
mod diagnose;
mod engine;
mod examine;
mod outcome;
mod preexisting;
mod reading;
mod repair;
mod request;
mod treatment;
mod unused_ignores;

pub use baseline::Baseline;
use engine::in_parallel;
pub use engine::{Engine, Options};
pub use examine::Checker;
pub use outcome::{Diagnostic, Location, Outcome, Source};
pub use request::{Request, check, examine};
