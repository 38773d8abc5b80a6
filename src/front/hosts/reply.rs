//! How each host is answered, so that the text reaches its model.

use serde_json::{Value, json};

use super::host::Host::{self, Claude, Codex, Copilot, Cursor, Gemini, Kiro, Opencode, Vscode};
use super::message::Message::{self, Advice, Nothing, Objection};
use crate::workspace::hook::Moment::{self, AfterWrite, BeforeWrite, Stop};

pub enum Reply {
    Silence,
    /// Status 2, with the text on standard error.
    Rejection(String),
    /// Status 0, with this on standard output.
    Json(Value),
}

impl Reply {
    pub fn new(host: Option<Host>, moment: Moment, message: Message) -> Reply {
        Reply::Json(match (host, moment, message) {
            // Cursor takes silence for a refusal. Other hosts take `allow` for the user's approval.
            (Some(Cursor), BeforeWrite, Nothing) => json!({"permission": "allow"}),
            (_, _, Nothing) | (None, _, Advice(_)) | (Some(Kiro), AfterWrite, _) => return Reply::Silence,

            (Some(Cursor), BeforeWrite, Objection(text)) => {
                json!({"permission": "deny", "user_message": text, "agent_message": text})
            }
            (Some(Cursor), Stop, Objection(text)) => json!({"followup_message": text}),
            (Some(Cursor), _, Advice(text) | Objection(text)) => json!({"additional_context": text}),

            (Some(Copilot | Vscode), BeforeWrite, Objection(text)) => {
                for_both("PreToolUse", json!({"permissionDecision": "deny", "permissionDecisionReason": text}))
            }
            (Some(Copilot | Vscode), Stop, Objection(text)) => for_both("Stop", block(text)),
            (Some(Copilot | Vscode), AfterWrite, Objection(text)) => {
                json!({"additionalContext": text, "decision": "block", "reason": text})
            }
            (Some(Copilot | Vscode), _, Advice(text)) => for_both("PostToolUse", context(text)),

            (Some(Kiro), Stop, Objection(text)) => block(text),
            (Some(Gemini), _, Advice(text)) => nested("AfterTool", context(text)),
            (Some(Claude | Codex | Kiro | Opencode), _, Advice(text)) => nested("PostToolUse", context(text)),
            (None | Some(Claude | Codex | Gemini | Kiro | Opencode), _, Objection(text)) => {
                return Reply::Rejection(text);
            }
        })
    }
}

fn block(reason: String) -> Value {
    json!({"decision": "block", "reason": reason})
}

fn context(text: String) -> Value {
    json!({"additionalContext": text})
}

fn nested(event: &str, mut keys: Value) -> Value {
    keys["hookEventName"] = event.into();
    json!({"hookSpecificOutput": keys})
}

/// Copilot and VS Code share their hooks. One reads the keys at the top, and the other the nested ones.
fn for_both(event: &str, mut keys: Value) -> Value {
    keys["hookSpecificOutput"] = nested(event, keys.clone())["hookSpecificOutput"].take();
    keys
}
