//! The coding agents that have a protocol of their own.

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
