//! Adds hooks to a coding agent's settings, without changing anything else in them.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::edit::{Edit, ListItem};
use crate::formats::{Member, plain};
use crate::model::error::{Error, Result};
use crate::store::git::Repository;
use crate::store::writer::FileChange;
use crate::syntax::{Data, Document, Node};
use crate::text::{self, BOM, Place, Splice, lines, words};
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::draft::Draft;

/// The command of every hook, without the host's name at its end.
pub const COMMAND: &str = "agentera hook validate-artifact --host";

pub struct HookFile {
    /// Relative to the project's root.
    pub path: &'static str,
    pub content: HookFileContent,
}

pub enum HookFileContent {
    Settings {
        /// The whole content of a new file.
        expected: serde_json::Value,
        /// The commands and matchers that earlier releases wrote. Only these are replaced, so a user's changes stay.
        former_values: Vec<String>,
    },
    Plugin {
        source: &'static str,
        former_hashes: &'static [&'static str],
    },
}

pub struct AgentHooks {
    pub path: PathBuf,
    pub state: AgentHooksState,
}

pub enum AgentHooksState {
    Created,
    Updated {
        /// Whether the file also has a hook that runs agentera without `--host`, which is no longer needed.
        has_hook_without_host: bool,
    },
    UpToDate,
    /// The file is a plugin that the user wrote or edited.
    UsersPlugin,
}

/// Whether the settings file at `path`, in `folder` or above it in the same repository, runs agentera's hook.
pub fn are_installed(workspace: &Workspace, folder: &Path, path: &str) -> bool {
    let top = Repository::around(folder).map_or(folder.into(), |repository| repository.root);
    let files = folder.ancestors().take_while(|folder| folder.starts_with(&top)).map(|folder| folder.join(path));
    let mut files = files.filter(|file| workspace.files.has_file(file).unwrap_or(false));
    files.any(|file| workspace.files.bytes(&file).is_ok_and(|bytes| runs_hook(&text::decode(bytes).0)))
}

/// The user may have given the program's full path, so its name is not compared.
fn runs_hook(settings: &str) -> bool {
    settings.contains(COMMAND.trim_start_matches("agentera"))
}

pub fn install(workspace: &Workspace, root: &Path, file: &HookFile) -> Result<(AgentHooks, Option<FileChange>)> {
    let path = root.join(file.path);
    let before = workspace.files.has_file(&path)?.then(|| workspace.files.read(&path)).transpose()?;
    let text = text::decode(before.clone().unwrap_or_default()).0;
    let has_hook_without_host = text.matches("agentera hook ").count() > text.matches(COMMAND).count();
    let updated = AgentHooksState::Updated { has_hook_without_host };
    let (state, after) = match (&file.content, &before) {
        (HookFileContent::Settings { expected, former_values }, Some(bytes)) if !is_blank(&text) => {
            match update_settings(&path, bytes.clone(), expected, former_values)? {
                Some(after) => (updated, Some(after)),
                None => (AgentHooksState::UpToDate, None),
            }
        }
        (HookFileContent::Settings { expected, .. }, _) => {
            (AgentHooksState::Created, Some(format!("{expected:#}\n").into()))
        }
        (HookFileContent::Plugin { source, .. }, None) => (AgentHooksState::Created, Some(source.as_bytes().into())),
        (HookFileContent::Plugin { source, former_hashes }, Some(_)) => match hash(&text) {
            present if present == hash(source) => (AgentHooksState::UpToDate, None),
            present if former_hashes.contains(&present.as_str()) => (updated, Some(source.as_bytes().into())),
            _ => (AgentHooksState::UsersPlugin, None),
        },
    };
    let change = after.map(|after| FileChange::new(root, &path, before, Some(after)));
    Ok((AgentHooks { path, state }, change))
}

/// The SHA-256 of a plugin. Git may have converted its line ends, so they are normalized first.
fn hash(source: &str) -> String {
    let source = source.trim_start_matches(BOM).replace("\r\n", "\n");
    Sha256::digest(source).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn is_blank(settings: &str) -> bool {
    matches!(settings.trim_start_matches(BOM).split_whitespace().collect::<String>().as_str(), "" | "{}")
}

/// The new content of a settings file, or None if it is up to date.
fn update_settings(
    path: &Path,
    bytes: Vec<u8>,
    expected: &serde_json::Value,
    former_values: &[String],
) -> Result<Option<Vec<u8>>> {
    let (member, config) = (Member::new(path, &plain::JSON), Config::default());
    let (expected, _) = Draft::new(&member, format!("{expected:#}").into(), &config);
    let (mut draft, findings) = Draft::new(&member, bytes, &config);
    if let Some(finding) = findings.first() {
        return Err(invalid_settings(path, &draft.file().document, finding.place, &finding.message));
    }
    while let Some((present, expected)) = draft.file().document.root().zip(expected.file().document.root())
        && let Some(update) = next_update(path, present, expected, former_values)?
    {
        draft = match update {
            SettingsUpdate::Replace(edit) => draft.edited(edit)?,
            SettingsUpdate::Add(edit) => {
                let start = edit.as_ref().map_or(0, |edit| edit.extent().start);
                let added = draft.edited(edit)?;
                match pretty_print_added(&added.file().document, start) {
                    Some(layout) => added.edited(Some(layout))?,
                    None => added,
                }
            }
        };
    }
    Ok(draft.change().and_then(|change| change.after))
}

fn invalid_settings(path: &Path, document: &Document, place: Place, cause: &str) -> Error {
    Error::at(path, document.text(), place.span, format!("{cause}. Nothing was written; fix it and run this again"))
}

/// One change to the settings. The edit is None if the file's layout does not allow it, which `Draft::edited` reports.
enum SettingsUpdate {
    Add(Option<Edit>),
    Replace(Option<Edit>),
}

/// The update for the first part of `expected` that is missing or out of date in `present`.
fn next_update(path: &Path, present: Node, expected: Node, former_values: &[String]) -> Result<Option<SettingsUpdate>> {
    let wrong_type = |node: Node, name: &str, shape: &str| {
        Err(invalid_settings(
            path,
            node.document(),
            node.head(),
            &format!("{name} is not {shape}, so no hook can be added"),
        ))
    };
    if !present.is_map() {
        return wrong_type(present, "the file's content", "an object");
    }
    for (key, part) in expected.entries() {
        let key = key.text().unwrap_or_default();
        let add_whole = || Some(SettingsUpdate::Add(Edit::set(present, key, part.data())));
        let update = match present.get(key) {
            None => add_whole(),
            Some(map) if part.is_map() && !map.is_map() => return wrong_type(map, &words::quoted(key), "an object"),
            Some(map) if part.is_map() && map.is_empty() => add_whole(),
            Some(map) if part.is_map() => next_update(path, map, part, former_values)?,
            Some(list) if part.is_list() && !list.is_list() => return wrong_type(list, &words::quoted(key), "a list"),
            Some(list) => part.items().find_map(|hook| {
                let mut installed = list.items().filter(|entry| is_same_hook(*entry, hook)).peekable();
                if installed.peek().is_some() {
                    return installed.find_map(|entry| replace_former_value(entry, hook, former_values));
                }
                let items = (0..list.items().len()).map(ListItem::Kept).chain([ListItem::New(hook.data())]);
                Some(SettingsUpdate::Add(Edit::set_items(present, key, items.collect())))
            }),
        };
        if update.is_some() {
            return Ok(update);
        }
    }
    Ok(None)
}

/// Whether `entry` is agentera's hook for the same event as `expected`.
/// The matcher is not compared, because the user may have narrowed it. Kiro keeps the hooks of all events in one list.
fn is_same_hook(entry: Node, expected: Node) -> bool {
    let trigger = |entry: Node| entry.get("trigger").and_then(Node::text).map(String::from);
    runs_hook(entry.source()) && trigger(entry) == trigger(expected)
}

/// Finds a value in a hook's entry that an earlier release wrote and that `expected` now has differently.
fn replace_former_value(entry: Node, expected: Node, former_values: &[String]) -> Option<SettingsUpdate> {
    if let Some(expected) = expected.items().next() {
        return entry.items().find_map(|item| replace_former_value(item, expected, former_values));
    }
    expected.entries().find_map(|(key, expected)| {
        let key = key.text()?;
        let value = entry.get(key)?;
        match value.text().zip(expected.text()) {
            Some((old, new)) if old != new && former_values.iter().any(|former| former == old) => {
                Some(SettingsUpdate::Replace(Edit::set(entry, key, Data::text(new))))
            }
            Some(_) => None,
            None => replace_former_value(value, expected, former_values),
        }
    })
}

/// Breaks the value that was added at `start` into lines, with the file's indentation. None for a one-line file.
fn pretty_print_added(document: &Document, start: usize) -> Option<Edit> {
    let (text, root) = (document.text(), document.root()?);
    let indent = lines::margin(text, root.entries().next()?.0.span().start())?;
    let mut added = None;
    root.walk(&mut |node| added = added.or(Some(node).filter(|node| node.span().start() >= start)));
    let range = added?.span().range();
    let line = &text[lines::start(text, range.start)..];
    let margin = &line[..line.len() - line.trim_start().len()];

    let mut source = Vec::new();
    let style = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    let value: serde_json::Value = serde_json::from_str(&text[range.clone()]).ok()?;
    serde::Serialize::serialize(&value, &mut serde_json::Serializer::with_formatter(&mut source, style)).ok()?;
    let text = String::from_utf8(source).ok()?.replace('\n', &[lines::line_break(text), margin].concat());
    Some(Edit::reformatting(vec![Splice { range, text }]))
}
