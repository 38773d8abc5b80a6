//! Checking, and repairing what is found.

mod baseline;
mod conditions;
mod dangling;
mod diagnose;
mod engine;
mod examine;
mod options;
mod outcome;
mod parallel;
mod preexisting;
mod reading;
mod repair;
mod request;
mod run;
mod treatment;
mod unused_ignores;

pub use baseline::Baseline;
pub use engine::Engine;
pub use examine::Checker;
pub use options::Options;
pub use outcome::{Diagnostic, Location, Outcome, Source};
pub use request::{Request, check, examine};
