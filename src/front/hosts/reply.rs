//! What the hook tells the model, and the form in which each host passes that on.

use serde_json::{Value, json};

use super::Host;
use crate::finding::{Level, Rule};
use crate::formats;
use crate::front::report::concise::ConciseLine;
use crate::front::report::status;
use crate::front::report::terminal::Terminal;
use crate::text::words::{plural, printable};
use crate::workspace::Workspace;
use crate::workspace::hook::{HookReport, HookStage};
use crate::workspace::status::Overview;

// Hosts pass on at most 10,000 bytes, and these limits keep a message below that.
const MAX_FINDINGS: usize = 10;
const MAX_FILE_ERRORS: usize = 3;
const MAX_LINE_BYTES: usize = 400;
const MAX_STATUS_BYTES: usize = 8000;

const TASK_COMMANDS: &str = "\
Record work with these commands instead of editing statuses by hand:
  agentera task start --next   (or an ID; prints what the task requires)
  agentera task done ID";
const LOG_COMMAND: &str = "  agentera log add --type feat --phase build --what TEXT --intent TEXT";

pub enum Message {
    Nothing,
    /// Information that must not stop the agent.
    Context(String),
    /// Errors that the agent has to fix.
    Block(String),
}

impl Message {
    /// The output of `status`, followed by the commands that record work in this kind of project. Every conversation
    /// pays for this text, so it is kept short.
    pub fn status(overview: &Overview) -> Message {
        let mut printed = Vec::new();
        if status::write(overview, Terminal::PLAIN, &mut printed).is_err() {
            return Message::Nothing;
        }
        let printed = String::from_utf8_lossy(&printed);
        let mut lines = vec!["Output of `agentera status`:", truncate(printed.trim_end(), MAX_STATUS_BYTES), ""];
        let mut formats = overview.checked.files.iter().map(|file| formats::format_of(file.kind));
        let has_log = formats.clone().any(|format| format.info().markers == [formats::OWN_FOLDER]);
        if formats.any(|format| format.editor().is_some()) {
            lines.push(TASK_COMMANDS);
        }
        if has_log {
            lines.push(LOG_COMMAND);
        }
        lines.push("After editing a plan or a task list, run `agentera check`.");
        Message::Context(lines.join("\n"))
    }

    pub fn findings(workspace: &Workspace, report: &HookReport, includes_warnings: bool) -> Message {
        let errors: Vec<_> = report.with_level(Level::Error).collect();
        let mut warnings: Vec<_> = report.with_level(Level::Warning).collect();
        if !includes_warnings && !warnings.is_empty() {
            log::debug!(
                "leaving out {}: only a hook with --host reports them, after a write",
                plural(warnings.len(), "warning")
            );
            warnings.clear();
        }
        if !report.blocks() && warnings.is_empty() {
            for error in &report.file_errors {
                log::debug!("allowing the write, which may be the fix for this: {error}");
            }
            return Message::Nothing;
        }
        let mut lines = Vec::new();
        for error in report.file_errors.iter().take(MAX_FILE_ERRORS) {
            lines.push(format!("agentera could not check everything: {}", printable(&workspace.describe(error))));
        }
        let total = errors.len() + warnings.len();
        if total > 0 {
            let verb = if report.stage == HookStage::BeforeWrite { "this edit would add" } else { "found" };
            let counts = [(errors.len(), "error"), (warnings.len(), "warning")].into_iter();
            let counts: Vec<_> =
                counts.filter(|(count, _)| *count > 0).map(|(count, noun)| plural(count, noun)).collect();
            lines.push(format!("agentera: {verb} {}.", counts.join(" and ")));
            for diagnostic in errors.iter().chain(&warnings).take(MAX_FINDINGS) {
                lines.push(ConciseLine(diagnostic, Terminal::PLAIN).to_string());
                lines.push(format!("  help: {}", printable(&diagnostic.finding.help)));
            }
            if total > MAX_FINDINGS {
                lines.push(format!("And {} more.", total - MAX_FINDINGS));
            }
            let advice = match report.stage {
                HookStage::BeforeWrite => "Nothing was written. Correct the edit and try again.",
                _ if errors.is_empty() => "Warnings do not block your work. Fix any that is a mistake.",
                _ if warnings.is_empty() => "Fix them before you continue.",
                _ => "Fix the errors before you continue.",
            };
            lines.push(advice.into());
            if errors.iter().any(|error| error.finding.rule == Rule::StatusRegressed) {
                lines.push("To reopen a task on purpose (status-regressed), run `agentera task reopen ID`.".into());
            }
        }
        let text = lines.iter().map(|line| truncate(line, MAX_LINE_BYTES)).collect::<Vec<_>>().join("\n");
        if report.blocks() { Message::Block(text) } else { Message::Context(text) }
    }
}

fn truncate(text: &str, max_bytes: usize) -> &str {
    (0..=max_bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

pub enum Reply {
    /// Status 0 and no output.
    Silence,
    /// Status 0, with this on standard output.
    Output(String),
    /// Status 2, with this on standard error.
    Rejection(String),
}

impl Reply {
    /// Where `init` ends a hook's command with `; exit 0`, the reply must not depend on the exit status.
    pub fn new(host: Option<Host>, stage: HookStage, message: Message) -> Reply {
        match (host, message) {
            // Cursor takes silence for a refusal. Other hosts would take `allow` for the user's approval.
            (Some(Host::Cursor), Message::Nothing) if stage == HookStage::BeforeWrite => {
                json!({"permission": "allow"}).into()
            }
            (_, Message::Nothing) | (None, Message::Context(_)) => Reply::Silence,
            (None, Message::Block(text)) => Reply::Rejection(text),
            (Some(host), Message::Context(text)) => Reply::context(host, stage, text),
            (Some(host), Message::Block(text)) => Reply::block(host, stage, text),
        }
    }

    fn context(host: Host, stage: HookStage, text: String) -> Reply {
        let event = match (host, stage) {
            (_, HookStage::SessionStart) => "SessionStart",
            (Host::Gemini, _) => "AfterTool",
            _ => "PostToolUse",
        };
        match host {
            Host::Kiro if stage == HookStage::SessionStart => Reply::Output(text),
            // Nothing that a hook prints after a write reaches Kiro's model.
            Host::Kiro => {
                log::debug!("leaving out the findings: Kiro passes on nothing after a write");
                Reply::Silence
            }
            Host::Cursor => json!({"additional_context": text}).into(),
            Host::Copilot | Host::Vscode => flat_and_nested(event, json!({"additionalContext": text})).into(),
            Host::Claude | Host::Codex | Host::Gemini | Host::Opencode => {
                nested(event, json!({"additionalContext": text})).into()
            }
        }
    }

    fn block(host: Host, stage: HookStage, text: String) -> Reply {
        let deny = || json!({"permissionDecision": "deny", "permissionDecisionReason": text});
        let block = || json!({"decision": "block", "reason": text});
        match (host, stage) {
            (Host::Claude | Host::Codex, HookStage::BeforeWrite) => nested("PreToolUse", deny()).into(),
            // On Windows, Codex runs a hook through PowerShell, which turns status 2 into a 1 that blocks nothing.
            (Host::Codex, _) => block().into(),

            (Host::Cursor, HookStage::BeforeWrite) => {
                json!({"permission": "deny", "user_message": text, "agent_message": text}).into()
            }
            (Host::Cursor, HookStage::Stop) => json!({"followup_message": text}).into(),

            (Host::Copilot | Host::Vscode, HookStage::BeforeWrite) => flat_and_nested("PreToolUse", deny()).into(),
            (Host::Copilot | Host::Vscode, HookStage::Stop) => flat_and_nested("Stop", block()).into(),
            (Host::Copilot | Host::Vscode, _) => {
                json!({"additionalContext": text, "decision": "block", "reason": text}).into()
            }

            (Host::Gemini, HookStage::BeforeWrite | HookStage::Stop) => {
                json!({"decision": "deny", "reason": text}).into()
            }
            (Host::Kiro, HookStage::Stop) => block().into(),
            // These cannot block after a write. Gemini would tell the model that the write had failed.
            (Host::Cursor | Host::Gemini | Host::Kiro, HookStage::AfterWrite) => Reply::context(host, stage, text),

            _ => Reply::Rejection(text),
        }
    }
}

impl From<Value> for Reply {
    fn from(json: Value) -> Reply {
        Reply::Output(json.to_string())
    }
}

fn nested(event: &str, mut keys: Value) -> Value {
    keys["hookEventName"] = event.into();
    json!({"hookSpecificOutput": keys})
}

/// Copilot and VS Code share one hooks file. Copilot reads the keys at the top level, and VS Code the nested ones.
fn flat_and_nested(event: &str, mut keys: Value) -> Value {
    keys["hookSpecificOutput"] = nested(event, keys.clone())["hookSpecificOutput"].take();
    keys
}
