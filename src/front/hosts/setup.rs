//! The hooks that each host is given, before a write, after it and at a stop.

use serde_json::{Map, Value, json};

use super::host::Host;
use crate::workspace::init::agents::{COMMAND, Content, HookFile};

/// An event, and the tools that it is wanted for. A stop concerns no tool.
type Trigger = (&'static str, Option<&'static str>);

fn triggers([before, after, stop]: [&'static str; 3], tools: &'static str) -> [Trigger; 3] {
    [(before, Some(tools)), (after, Some(tools)), (stop, None)]
}

impl Host {
    pub fn hook_file(self) -> HookFile {
        let command = format!("{COMMAND} {self}");
        let action = json!({"type": "command", "command": command});
        let grouped = |triggers| json!({"hooks": by_event(triggers, json!({"hooks": [action]}))});
        let flat = |triggers, entry| json!({"version": 1, "hooks": by_event(triggers, entry)});
        let usual = ["PreToolUse", "PostToolUse", "Stop"];
        let (path, settings) = match self {
            Host::Claude => (".claude/settings.json", grouped(triggers(usual, "Edit|MultiEdit|Write"))),
            Host::Codex => (".codex/hooks.json", grouped(triggers(usual, "apply_patch|Edit|Write"))),
            Host::Gemini => {
                let events = ["BeforeTool", "AfterTool", "AfterAgent"];
                (".gemini/settings.json", grouped(triggers(events, "write_file|replace")))
            }
            Host::Cursor => {
                let triggers = triggers(["preToolUse", "postToolUse", "stop"], "Write|Delete");
                (".cursor/hooks.json", flat(triggers, json!({"command": command})))
            }
            // Both run every file in this folder, so one file for each would have every edit checked twice.
            Host::Copilot | Host::Vscode => {
                let tools = "create|edit|str_replace_editor|apply_patch";
                let triggers = triggers(["preToolUse", "postToolUse", "agentStop"], tools);
                (".github/hooks/agentera.json", flat(triggers, action))
            }
            // Nothing that a hook says after a write reaches Kiro's model.
            Host::Kiro => {
                let [before, _, stop] = triggers(usual, "write|fs_write|str_replace|fs_append");
                let hooks = [before, stop].map(|(event, tools)| {
                    limited_to(tools, json!({"name": format!("agentera {event}"), "trigger": event, "action": action}))
                });
                (".kiro/hooks/agentera.json", json!({"version": "v1", "hooks": hooks}))
            }
            Host::Opencode => {
                let content = Content::Plugin(include_str!("opencode.mjs"));
                return HookFile { path: ".opencode/plugins/agentera.js", content };
            }
        };
        HookFile { path, content: Content::Settings(settings) }
    }

    /// What the user must know before the hooks work.
    pub fn caveat(self) -> Option<&'static str> {
        match self {
            Host::Codex => Some("Codex skips a new hook until you trust it: type /hooks in Codex."),
            Host::Copilot => Some("Copilot refuses every write where `agentera` is missing, as in its cloud agent."),
            _ => None,
        }
    }
}

fn by_event(triggers: [Trigger; 3], entry: Value) -> Map<String, Value> {
    triggers.into_iter().map(|(event, tools)| (event.into(), json!([limited_to(tools, entry.clone())]))).collect()
}

fn limited_to(tools: Option<&str>, mut entry: Value) -> Value {
    if let Some((tools, keys)) = tools.zip(entry.as_object_mut()) {
        keys.shift_insert(0, "matcher".into(), tools.into());
    }
    entry
}
