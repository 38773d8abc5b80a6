//! Coding agents: what they send to a hook, which replies they understand, and where their hooks are configured.

mod json;
mod payload;
mod reply;
mod setup;
mod tools;

pub use payload::Payload;
pub use reply::{Message, Reply};

/// A coding agent with a hook protocol of its own.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Host {
    Claude,
    Codex,
    Cursor,
    Copilot,
    Vscode,
    Gemini,
    Kiro,
    Opencode,
}
