//! Coding agents: what they send to a hook, which replies they understand, and where their hooks are configured.

mod payload;
mod reply;
mod tools;

pub use payload::Payload;
pub use reply::{Message, Reply};
use serde_json::{Map, Value, json};

use crate::workspace::hook::HookStage;
use crate::workspace::init::agents::{COMMAND, HookFile, HookFileContent};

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

impl Host {
    /// The file with this host's hooks, relative to the project's root.
    pub fn settings_path(self) -> &'static str {
        match self {
            Host::Claude => ".claude/settings.json",
            Host::Codex => ".codex/hooks.json",
            Host::Cursor => ".cursor/hooks.json",
            // Both run every file in this folder, so a file for each would check every edit twice.
            Host::Copilot | Host::Vscode => ".github/hooks/agentera.json",
            Host::Gemini => ".gemini/settings.json",
            Host::Kiro => ".kiro/hooks/agentera.json",
            Host::Opencode => ".opencode/plugins/agentera.js",
        }
    }

    /// The name of each event that the host gets a hook for.
    fn events(self) -> Vec<(HookStage, &'static str)> {
        let names = match self {
            Host::Claude | Host::Codex => ["SessionStart", "PreToolUse", "PostToolUse", "Stop"],
            Host::Cursor => ["sessionStart", "preToolUse", "postToolUse", "stop"],
            Host::Copilot | Host::Vscode => ["sessionStart", "preToolUse", "postToolUse", "agentStop"],
            Host::Gemini => ["SessionStart", "BeforeTool", "AfterTool", "AfterAgent"],
            // Nothing that a hook prints after a write reaches Kiro's model.
            Host::Kiro => return vec![(HookStage::BeforeWrite, "PreToolUse"), (HookStage::Stop, "Stop")],
            Host::Opencode => return Vec::new(),
        };
        let stages = [HookStage::SessionStart, HookStage::BeforeWrite, HookStage::AfterWrite, HookStage::Stop];
        let mut events: Vec<_> = stages.into_iter().zip(names).collect();
        // `Stop` is for the main agent alone, and a subagent may work in a worktree of its own.
        if self == Host::Claude {
            events.push((HookStage::Stop, "SubagentStop"));
        }
        events
    }

    /// The matcher for the host's tools that write files.
    fn writing_tools(self) -> &'static str {
        match self {
            Host::Claude => "Edit|MultiEdit|Write",
            Host::Codex => "apply_patch|Edit|Write",
            Host::Cursor => "Write|Delete|StrReplace|ApplyPatch",
            Host::Copilot | Host::Vscode => "create|edit|str_replace_editor|apply_patch",
            Host::Gemini => "write_file|replace",
            Host::Kiro => "write|fs_write|str_replace|fs_append|delete_file",
            Host::Opencode => "",
        }
    }

    /// The settings are committed, so the command must not block a teammate who has not installed agentera.
    fn command(self, stage: HookStage) -> String {
        // Copilot and VS Code share a file and get the same replies, so `init` writes one command for both.
        let host = if self == Host::Vscode { Host::Copilot } else { self };
        let command = format!("{COMMAND} {host}");
        match (self, stage) {
            // Copilot and Gemini take the shell's status 127 for a refusal, and Copilot runs Claude Code's hooks too.
            // `; exit 0` works in both sh and PowerShell.
            (Host::Copilot | Host::Vscode | Host::Gemini, _)
            | (Host::Claude, HookStage::SessionStart | HookStage::BeforeWrite) => format!("{command}; exit 0"),
            // Kiro refuses a write on any status but 0, and has no other way to refuse one.
            (Host::Kiro, _) => format!("command -v agentera >/dev/null || exit 0; {command}"),
            _ => command,
        }
    }

    /// One item of the host's list of hooks.
    fn hook_entry(self, stage: HookStage, event: &str) -> Value {
        let action = json!({"type": "command", "command": self.command(stage)});
        let mut entry = match self {
            Host::Claude | Host::Codex | Host::Gemini => json!({"hooks": [action]}),
            Host::Cursor => json!({"command": self.command(stage)}),
            Host::Kiro => json!({"name": format!("agentera {event}"), "trigger": event, "action": action}),
            _ => action,
        };
        if let (HookStage::BeforeWrite | HookStage::AfterWrite, Some(keys)) = (stage, entry.as_object_mut()) {
            keys.shift_insert(0, "matcher".into(), self.writing_tools().into());
        }
        entry
    }

    pub fn hook_file(self) -> HookFile {
        let path = self.settings_path();
        let entries = self.events().into_iter().map(|(stage, event)| (event, self.hook_entry(stage, event)));
        let by_event: Map<_, _> = entries.clone().map(|(event, entry)| (event.into(), json!([entry]))).collect();
        let expected = match self {
            Host::Claude | Host::Codex | Host::Gemini => json!({"hooks": by_event}),
            Host::Cursor | Host::Copilot | Host::Vscode => json!({"version": 1, "hooks": by_event}),
            Host::Kiro => json!({"version": "v1", "hooks": Value::from_iter(entries.map(|(_, entry)| entry))}),
            Host::Opencode => return HookFile { path, content: HookFileContent::Plugin(include_str!("opencode.mjs")) },
        };
        HookFile { path, content: HookFileContent::Settings(expected) }
    }

    /// What the user has to do before the hooks run.
    pub fn setup_note(self) -> Option<&'static str> {
        match self {
            Host::Codex => Some("Codex skips a new or changed hook until you trust it: type /hooks in Codex."),
            Host::Copilot => Some("Copilot skips the hooks until you trust this folder."),
            _ => None,
        }
    }
}
