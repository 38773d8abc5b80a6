//! The hook payloads of Claude Code, Codex, OpenCode, Copilot, Cursor and Kiro.
//!
//! They say the same things under different names, and keep changing. So keys are looked for, and hosts never told apart.

use std::path::Path;

use serde_json::Value;

use super::{Edit, Event, Moment, Write, patch};
use crate::text::paths;
use crate::workspace::Workspace;

const ARGUMENTS: [&str; 5] = ["tool_input", "toolArgs", "toolInput", "args", "input"];
const PATH: [&str; 4] = ["file_path", "filePath", "path", "target_file"];
const CONTENT: [&str; 5] = ["content", "contents", "file_text", "fileText", "text"];
const OLD: [&str; 4] = ["old_string", "oldString", "old_str", "oldStr"];
const NEW: [&str; 4] = ["new_string", "newString", "new_str", "newStr"];
const RESULT: [&str; 4] = ["tool_response", "toolResult", "tool_output", "tool_result"];
const NOT_WRITING: [&str; 8] = ["read", "view", "grep", "glob", "search_", "list", "delete", "fetch"];

fn text<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object.get(key)?.as_str())
}

/// None for anything that is not about writing files.
pub fn parse(workspace: &Workspace, bytes: &[u8]) -> Option<Event> {
    let payload: Value = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).ok()?;
    let folder =
        text(&payload, &["cwd"]).filter(|cwd| !cwd.is_empty()).or_else(|| payload["workspace_roots"][0].as_str());
    let folder = workspace.absolute(folder.unwrap_or_default());
    let moment =
        match text(&payload, &["hook_event_name", "hookEventName", "event"]).unwrap_or_default().to_ascii_lowercase() {
            // Once the hook has kept the agent going, it lets go, or a fault that cannot be repaired would loop.
            name if name == "stop" || name == "subagentstop" => {
                return (payload["stop_hook_active"] != true).then(|| Event {
                    moment: Moment::Stop,
                    folder,
                    writes: Vec::new(),
                });
            }
            name if name.contains("read") || name.contains("failure") => return None,
            name if name.starts_with("pre") || name.contains("before") => Moment::BeforeWrite,
            name if name.starts_with("post") || name.contains("after") => Moment::AfterWrite,
            _ if RESULT.iter().any(|key| payload.get(key).is_some()) => Moment::AfterWrite,
            _ if payload.get("toolArgs").is_some() => Moment::BeforeWrite,
            _ => Moment::Unstated,
        };

    let arguments = ARGUMENTS.iter().find_map(|key| payload.get(key)).unwrap_or(&payload);
    // Copilot sends its arguments as JSON inside a string.
    let decoded = arguments.as_str().and_then(|encoded| serde_json::from_str(encoded).ok());
    let arguments = decoded.as_ref().unwrap_or(arguments);
    let tool = text(&payload, &["tool_name", "toolName", "tool"]).unwrap_or_default().to_ascii_lowercase();
    let only_looks = NOT_WRITING.iter().any(|verb| tool.contains(verb)) && !tool.contains("replace");
    if only_looks || arguments["command"] == "view" {
        return None;
    }
    let writes = match find_patch(arguments) {
        Some(patch) => patch::parse(patch, &folder),
        None => vec![single_write(arguments, &tool, &folder)?],
    };
    Some(Event { moment, folder, writes })
}

fn find_patch(arguments: &Value) -> Option<&str> {
    match arguments {
        Value::String(text) => text.contains("*** Begin Patch").then_some(text),
        Value::Array(words) => words.iter().find_map(find_patch),
        _ => ["command", "patch", "patchText", "input"].iter().find_map(|key| find_patch(arguments.get(key)?)),
    }
}

fn single_write(arguments: &Value, tool: &str, folder: &Path) -> Option<Write> {
    let replacement = |edit: &Value| {
        let is_everywhere = edit["replace_all"] == true || edit["replaceAll"] == true;
        Some(Edit::Replace { old: text(edit, &OLD)?.into(), new: text(edit, &NEW)?.into(), is_everywhere })
    };
    let is_insertion = tool.contains("append") || arguments["command"] == "append" || arguments["command"] == "insert";
    let edits = match (arguments["edits"].as_array(), text(arguments, &CONTENT)) {
        (_, content) if is_insertion => {
            let after_line = arguments["insert_line"].as_u64().and_then(|line| line.try_into().ok());
            Vec::from_iter(content.or(text(arguments, &NEW)).map(|text| Edit::Insert { after_line, text: text.into() }))
        }
        (_, Some(content)) => vec![Edit::Whole(content.into())],
        (Some(edits), _) => edits.iter().map(replacement).collect::<Option<_>>().unwrap_or_default(),
        (None, None) => Vec::from_iter(replacement(arguments)),
    };
    Some(Write { path: paths::resolve(folder, text(arguments, &PATH)?), moved_from: None, edits })
}
