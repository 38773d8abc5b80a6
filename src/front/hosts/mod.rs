//! What coding agents send to a hook.

mod json;
mod patch;
mod payload;

pub use payload::parse;
