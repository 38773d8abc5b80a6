//! Reads the arguments of the tools that agents write files with.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::payload::{Json, JsonObject};
use crate::workspace::hook::{PatchHunk, ProposedWrite, ToolEdit};

const PATH_KEYS: [&str; 5] = ["file_path", "filePath", "path", "target_file", "targetFile"];
const CONTENT_KEYS: [&str; 6] = ["content", "contents", "file_text", "fileText", "text", "insert_text"];
const OLD_KEYS: [&str; 4] = ["old_string", "oldString", "old_str", "oldStr"];
const NEW_KEYS: [&str; 4] = ["new_string", "newString", "new_str", "newStr"];

const READING_VERBS: [&str; 8] = ["read", "view", "grep", "glob", "search", "list", "fetch", "open"];
const WRITING_VERBS: [&str; 12] =
    ["write", "edit", "replace", "create", "patch", "insert", "append", "update", "save", "add", "put", "set"];
const DELETING_TOOLS: [&str; 3] = ["delete", "delete_file", "deletefile"];

const END_OF_FILE: &str = "*** End of File";

/// Makes a path from a payload absolute.
type Resolve<'a> = &'a dyn Fn(&str) -> Option<PathBuf>;

/// What a tool call would do to each file.
pub fn proposals(tool: &str, source: Json, resolve: Resolve) -> BTreeMap<PathBuf, ProposedWrite> {
    // Older versions of Copilot send the arguments as JSON inside a string.
    let encoded = source.text().filter(|text| text.trim_start().starts_with('{'));
    let source = encoded.as_deref().map_or(source, Json);
    let arguments = source.object();
    let command = arguments.text(&["command"]).unwrap_or_default();
    let mut proposals = BTreeMap::<PathBuf, ProposedWrite>::new();
    if only_reads(tool) || command == "view" {
        log::debug!("skipping the tool: it only reads");
        return proposals;
    }

    // A patch may be the whole argument, the value of a key, or one word of a command line.
    let value = arguments.get(&["patch", "patchText", "input", "command"]).unwrap_or(source);
    if let Some(patch) =
        value.items().chain([value]).filter_map(Json::text).find(|text| text.contains("*** Begin Patch"))
    {
        return parse_patch(&patch, resolve);
    }

    let path_in = |arguments: &JsonObject| resolve(&arguments.text(&PATH_KEYS)?);
    let path = path_in(&arguments);
    for edit in arguments.get(&["edits", "replacements"]).into_iter().flat_map(Json::items).map(Json::object) {
        if let Some(path) = path_in(&edit).or(path.clone()) {
            proposals.entry(path).or_default().edits.push(replacement(&edit).unwrap_or(ToolEdit::Unknown));
        }
    }
    if let Some(path) = path.filter(|_| proposals.is_empty()) {
        let edit = single_edit(&tool.to_ascii_lowercase(), &command, &arguments).unwrap_or(ToolEdit::Unknown);
        proposals.insert(path, ProposedWrite { moved_from: None, edits: vec![edit] });
    }
    proposals
}

/// VS Code calls the hook for every tool, so the name has to tell. `read_file` and `listDir` only read, while
/// `write_checklist` and `search_replace` write.
fn only_reads(tool: &str) -> bool {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in tool.chars() {
        if character.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
        previous = character;
    }
    let words: Vec<&str> = spaced.split(|character: char| !character.is_ascii_alphabetic()).collect();
    let has_any = |verbs: &[&str]| words.iter().any(|word| verbs.iter().any(|verb| word.starts_with(verb)));
    has_any(&READING_VERBS) && !has_any(&WRITING_VERBS)
}

/// `tool` is in lower case.
fn single_edit(tool: &str, command: &str, arguments: &JsonObject) -> Option<ToolEdit> {
    let overwrite = || arguments.text(&CONTENT_KEYS).map(ToolEdit::Overwrite);
    match command {
        // Other tools with this word in their name delete only a part of the file.
        _ if tool.contains("delete") => DELETING_TOOLS.contains(&tool).then_some(ToolEdit::Delete),
        "append" | "insert" => insertion(arguments),
        _ if tool.contains("append") => insertion(arguments),
        "create" => overwrite(),
        _ => replacement(arguments).or_else(overwrite),
    }
}

fn insertion(arguments: &JsonObject) -> Option<ToolEdit> {
    let text = arguments.text(&CONTENT_KEYS).or_else(|| arguments.text(&NEW_KEYS))?;
    Some(ToolEdit::Insert { after_line: arguments.count(&["insert_line", "insertLine"]), text })
}

fn replacement(arguments: &JsonObject) -> Option<ToolEdit> {
    let replaces_all = arguments.is_true(&["replace_all", "replaceAll", "allow_multiple"])
        || arguments.count(&["expected_replacements"]) > Some(1);
    Some(ToolEdit::Replace { old: arguments.text(&OLD_KEYS)?, new: arguments.text(&NEW_KEYS)?, replaces_all })
}

/// Parses the `*** Begin Patch` format of Codex's `apply_patch` tool.
fn parse_patch(patch: &str, resolve: Resolve) -> BTreeMap<PathBuf, ProposedWrite> {
    let mut proposals = BTreeMap::<PathBuf, ProposedWrite>::new();
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((header, path)) = line.trim().split_once(" File:") else { continue };
        let destination = lines.next_if(|line| line.starts_with("*** Move to:")).and_then(|line| line.split_once(':'));
        let body = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("*** ") || line.trim() == END_OF_FILE));
        let edit = match header {
            "*** Add" => {
                let added = body.filter_map(|line| line.strip_prefix('+'));
                ToolEdit::Overwrite(added.flat_map(|line| [line, "\n"]).collect())
            }
            "*** Update" => ToolEdit::Patch(parse_hunks(body)),
            "*** Delete" => ToolEdit::Delete,
            _ => continue,
        };
        let Some(path) = resolve(path.trim()) else { continue };
        let mut proposal = proposals.remove(&path).unwrap_or_default();
        proposal.edits.push(edit);
        let destination = destination.and_then(|(_, destination)| resolve(destination.trim()));
        if destination.is_some() {
            proposal.moved_from.get_or_insert_with(|| path.clone());
            proposals.insert(path.clone(), ProposedWrite { moved_from: None, edits: vec![ToolEdit::Delete] });
        }
        proposals.insert(destination.unwrap_or(path), proposal);
    }
    proposals
}

fn parse_hunks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<PatchHunk> {
    let mut hunks: Vec<PatchHunk> = Vec::new();
    for line in lines {
        let header = line.strip_prefix("@@").map(str::trim);
        if header.is_some() || hunks.is_empty() {
            hunks.push(PatchHunk {
                anchor: header.filter(|anchor| !anchor.is_empty()).map(Into::into),
                ..PatchHunk::default()
            });
        }
        let Some(hunk) = hunks.last_mut() else { continue };
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        if matches!(sign, " " | "-") {
            hunk.old.push(text.into());
        }
        if matches!(sign, " " | "+") {
            hunk.new.push(text.into());
        }
        hunk.is_at_end |= line.trim() == END_OF_FILE;
    }
    hunks
}
