//! The arguments of the tools that agents write files with.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::json::{Json, Object};
use super::patch;
use crate::workspace::hook::{Proposal, Rewrite};

const PATH: [&str; 5] = ["file_path", "filePath", "path", "target_file", "targetFile"];
const CONTENT: [&str; 6] = ["content", "contents", "file_text", "fileText", "text", "insert_text"];
const OLD: [&str; 4] = ["old_string", "oldString", "old_str", "oldStr"];
const NEW: [&str; 4] = ["new_string", "newString", "new_str", "newStr"];
const NOT_WRITING: [&str; 9] = ["read", "view", "grep", "glob", "search", "list", "delete", "fetch", "open_"];
const DELETING: [&str; 3] = ["delete", "delete_file", "deletefile"];

/// `tool` is in lower case.
pub fn proposals(tool: &str, written: Json, resolve: &dyn Fn(&str) -> Option<PathBuf>) -> BTreeMap<PathBuf, Proposal> {
    // Copilot sends its arguments as JSON inside a string.
    let encoded = written.text().filter(|text| text.trim_start().starts_with('{'));
    let written = encoded.as_deref().map_or(written, Json);
    let arguments = written.object();
    let command = arguments.text(&["command"]).unwrap_or_default();
    let is_deletion = DELETING.contains(&tool);
    let only_looks = NOT_WRITING.iter().any(|verb| tool.contains(verb)) && !tool.contains("replace") && !is_deletion;
    let mut proposals = BTreeMap::<_, Proposal>::new();
    if only_looks || command == "view" {
        return proposals;
    }
    let holder = arguments.get(&["patch", "patchText", "input", "command"]).unwrap_or(written);
    let mut texts = holder.items().chain([holder]).filter_map(Json::text);
    if let Some(patch) = texts.find(|text| text.contains("*** Begin Patch")) {
        return patch::parse(&patch, resolve);
    }

    let path_in = |arguments: &Object| resolve(&arguments.text(&PATH)?);
    let path = path_in(&arguments);
    let mut add = |path: Option<PathBuf>, rewrite: Option<Rewrite>| {
        path.map(|path| proposals.entry(path).or_default().rewrites.push(rewrite.unwrap_or(Rewrite::Unknown)))
    };
    let edits = arguments.get(&["edits", "replacements"]).into_iter().flat_map(Json::items).map(Json::object);
    if edits.filter_map(|edit| add(path_in(&edit).or(path.clone()), replacement(&edit))).count() == 0 {
        let rewrite = match command.as_str() {
            _ if is_deletion => Some(Rewrite::Deletion),
            "append" | "insert" => insertion(&arguments),
            _ if tool.contains("append") => insertion(&arguments),
            "create" => arguments.text(&CONTENT).map(Rewrite::Whole),
            _ => replacement(&arguments).or_else(|| arguments.text(&CONTENT).map(Rewrite::Whole)),
        };
        add(path, rewrite);
    }
    proposals
}

fn insertion(arguments: &Object) -> Option<Rewrite> {
    let text = arguments.text(&CONTENT).or_else(|| arguments.text(&NEW))?;
    Some(Rewrite::Insert { after_line: arguments.count(&["insert_line", "insertLine"]), text })
}

fn replacement(edit: &Object) -> Option<Rewrite> {
    let is_everywhere = edit.is_true(&["replace_all", "replaceAll", "allow_multiple"])
        || edit.count(&["expected_replacements"]) > Some(1);
    Some(Rewrite::Replace { old: edit.text(&OLD)?, new: edit.text(&NEW)?, is_everywhere })
}
