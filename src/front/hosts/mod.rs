//! Coding agents: what they send to a hook, what they take for an answer, and where their hooks are set up.

mod host;
mod json;
mod message;
mod patch;
mod payload;
mod reply;
mod setup;
mod tools;

pub use host::Host;
pub use message::Message;
pub use payload::parse;
pub use reply::Reply;
