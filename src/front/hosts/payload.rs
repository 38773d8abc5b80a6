//! The hosts' payloads. They say the same things under different names, and keep changing, so keys are looked for.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::json::{Json, Object};
use super::patch;
use crate::text::{self, BOM};
use crate::workspace::Workspace;
use crate::workspace::hook::{Event, Moment, Proposal, Rewrite};

const ARGUMENTS: [&str; 5] = ["tool_input", "toolArgs", "toolInput", "args", "input"];
const PATH: [&str; 4] = ["file_path", "filePath", "path", "target_file"];
const CONTENT: [&str; 5] = ["content", "contents", "file_text", "fileText", "text"];
const OLD: [&str; 4] = ["old_string", "oldString", "old_str", "oldStr"];
const NEW: [&str; 4] = ["new_string", "newString", "new_str", "newStr"];
const RESULT: [&str; 4] = ["tool_response", "toolResult", "tool_output", "tool_result"];
const NOT_WRITING: [&str; 8] = ["read", "view", "grep", "glob", "search_", "list", "delete", "fetch"];

/// No system opens a longer path, and each of its folders would be asked whether it is a project.
const LONGEST_PATH: usize = 4096;

/// None for anything that is not about writing files.
pub fn parse(workspace: &Workspace, bytes: Vec<u8>) -> Option<Event> {
    let (text, _) = text::decode(bytes);
    let payload = Json(text.trim_start_matches(BOM)).object();
    let first_root = || payload.get(&["workspace_roots"])?.items().next()?.text();
    let folder = payload.text(&["cwd"]).filter(|cwd| !cwd.is_empty()).or_else(first_root).unwrap_or_default();
    let folder = workspace.absolute(Some(folder).filter(|folder| folder.len() <= LONGEST_PATH)?);
    let name = payload.text(&["hook_event_name", "hookEventName", "event"]).unwrap_or_default().to_ascii_lowercase();
    let moment = match name.as_str() {
        // Once the hook has kept the agent going, it lets go, or a fault that cannot be repaired would loop.
        "stop" | "subagentstop" if payload.is_true(&["stop_hook_active"]) => return None,
        "stop" | "subagentstop" => Some(Moment::Stop),
        _ if name.contains("read") || name.contains("failure") => return None,
        _ if name.starts_with("pre") || name.contains("before") => Some(Moment::BeforeWrite),
        _ if name.starts_with("post") || name.contains("after") => Some(Moment::AfterWrite),
        _ if payload.get(&RESULT).is_some() => Some(Moment::AfterWrite),
        _ => payload.get(&["toolArgs"]).map(|_| Moment::BeforeWrite),
    };

    let arguments = payload.get(&ARGUMENTS).unwrap_or(Json(text.trim_start_matches(BOM)));
    // Copilot sends its arguments as JSON inside a string.
    let encoded = arguments.text().filter(|text| text.trim_start().starts_with('{'));
    let arguments = encoded.as_deref().map_or(arguments, Json);
    let tool = payload.text(&["tool_name", "toolName", "tool"]).unwrap_or_default().to_ascii_lowercase();
    let resolve = |path: &str| (path.len() <= LONGEST_PATH).then(|| workspace.absolute(folder.join(path)));
    Some(Event { moment, proposals: proposals(&tool, arguments, &resolve), folder })
}

fn proposals(tool: &str, written: Json, resolve: &dyn Fn(&str) -> Option<PathBuf>) -> BTreeMap<PathBuf, Proposal> {
    let arguments = written.object();
    let command = arguments.text(&["command"]).unwrap_or_default();
    if command == "view" || (NOT_WRITING.iter().any(|verb| tool.contains(verb)) && !tool.contains("replace")) {
        return BTreeMap::new();
    }
    let holder = arguments.get(&["patch", "patchText", "input", "command"]).unwrap_or(written);
    let mut texts = holder.items().chain([holder]).filter_map(Json::text);
    if let Some(patch) = texts.find(|text| text.contains("*** Begin Patch")) {
        return patch::parse(&patch, resolve);
    }
    let is_insertion = tool.contains("append") || command == "append" || command == "insert";
    let edits = arguments.get(&["edits"]).into_iter().flat_map(Json::items).map(|edit| replacement(&edit.object()));
    let mut rewrites: Vec<Rewrite> = edits.map(|rewrite| rewrite.unwrap_or(Rewrite::Unknown)).collect();
    if rewrites.is_empty() {
        rewrites.push(rewrite(&arguments, is_insertion).unwrap_or(Rewrite::Unknown));
    }
    let path = arguments.text(&PATH).and_then(|path| resolve(&path));
    BTreeMap::from_iter(path.map(|path| (path, Proposal { moved_from: None, rewrites })))
}

fn rewrite(arguments: &Object, is_insertion: bool) -> Option<Rewrite> {
    let content = arguments.text(&CONTENT);
    if is_insertion {
        let text = content.or_else(|| arguments.text(&NEW))?;
        return Some(Rewrite::Insert { after_line: arguments.count(&["insert_line"]), text });
    }
    content.map(Rewrite::Whole).or_else(|| replacement(arguments))
}

fn replacement(edit: &Object) -> Option<Rewrite> {
    let is_everywhere = edit.is_true(&["replace_all", "replaceAll"]);
    Some(Rewrite::Replace { old: edit.text(&OLD)?, new: edit.text(&NEW)?, is_everywhere })
}
