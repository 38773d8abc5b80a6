//! Adds hooks to a coding agent's settings, without changing anything else in them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::edit::{Edit, ListItem};
use crate::formats::{Member, plain};
use crate::model::error::{Error, Result};
use crate::store::git::Repository;
use crate::store::writer::FileChange;
use crate::syntax::{Document, Node, Syntax};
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
    /// The whole content of a new settings file.
    Settings(Value),
    Plugin(&'static str),
}

pub struct AgentHooks {
    pub path: PathBuf,
    pub state: AgentHooksState,
    /// The commands that `--force` took out. The user may have added something to one.
    pub removed_commands: Vec<String>,
}

pub enum AgentHooksState {
    Created,
    Updated,
    UpToDate,
    /// A hook for agentera is not what `init` writes, and was left as it is.
    Differs,
    /// Like `Differs`, but other hooks were missing and have been added.
    AddedButDiffers,
}

/// Whether the settings file at `path`, in `folder` or above it in the same repository, runs agentera's hook.
pub fn are_installed(workspace: &Workspace, folder: &Path, path: &str) -> bool {
    let top = Repository::around(folder).map_or(folder.into(), |repository| repository.root);
    let files = folder.ancestors().take_while(|folder| folder.starts_with(&top)).map(|folder| folder.join(path));
    let mut files = files.filter(|file| workspace.files.has_file(file).unwrap_or(false));
    files.any(|file| workspace.files.bytes(&file).is_ok_and(|bytes| names_host(&text::decode(bytes).0)))
}

/// Without `--host`, most hosts do not understand the hook's reply.
fn names_host(settings: &str) -> bool {
    settings.contains(COMMAND.trim_start_matches("agentera"))
}

/// The user may have given the program's full path or other flags, so only the subcommand is compared.
fn runs_hook(settings: &str) -> bool {
    settings.contains(" hook validate-artifact")
}

pub fn install(
    workspace: &Workspace,
    root: &Path,
    file: &HookFile,
    is_forced: bool,
) -> Result<(AgentHooks, Option<FileChange>)> {
    let path = root.join(file.path);
    let before = if workspace.files.has_file(&path)? { Some(workspace.files.read(&path)?) } else { None };
    let text = text::decode(before.clone().unwrap_or_default()).0;
    let (state, after) = match (&file.content, &before) {
        (HookFileContent::Settings(expected), Some(bytes)) if !is_blank(&text) => {
            update_settings(&path, bytes.clone(), expected, is_forced)?
        }
        (HookFileContent::Settings(expected), _) => (AgentHooksState::Created, Some(format!("{expected:#}\n").into())),
        (HookFileContent::Plugin(source), None) => (AgentHooksState::Created, Some(source.as_bytes().into())),
        // Git may have converted the line ends.
        (HookFileContent::Plugin(source), _) if lines::are_equal(&text, source) => (AgentHooksState::UpToDate, None),
        (HookFileContent::Plugin(source), _) if is_forced => (AgentHooksState::Updated, Some(source.as_bytes().into())),
        (HookFileContent::Plugin(_), _) => (AgentHooksState::Differs, None),
    };
    let mut removed_commands = Vec::new();
    if let Some((before, after)) = before.as_ref().zip(after.as_ref()) {
        removed_commands.extend(hook_commands(before).difference(&hook_commands(after)).cloned());
    }
    let change = after.map(|after| FileChange::new(root, &path, before, Some(after)));
    Ok((AgentHooks { path, state, removed_commands }, change))
}

fn hook_commands(settings: &[u8]) -> BTreeSet<String> {
    let (document, _) = Document::read(0, settings.into(), Syntax::Json, &|_| false);
    document.scalars().filter_map(Node::text).filter(|text| runs_hook(text)).map(Into::into).collect()
}

fn is_blank(settings: &str) -> bool {
    matches!(settings.trim_start_matches(BOM).split_whitespace().collect::<String>().as_str(), "" | "{}")
}

/// What became of a settings file, and its new content if it changed.
fn update_settings(
    path: &Path,
    bytes: Vec<u8>,
    expected: &Value,
    is_forced: bool,
) -> Result<(AgentHooksState, Option<Vec<u8>>)> {
    let (member, config) = (Member::new(path, &plain::JSON), Config::default());
    let (expected, _) = Draft::new(&member, format!("{expected:#}").into(), &config);
    let (mut draft, findings) = Draft::new(&member, bytes, &config);
    if let Some(finding) = findings.first() {
        return Err(invalid_settings(path, &draft.file().document, finding.place, &finding.message));
    }
    let mut comparison = Comparison { path, is_forced, has_left_a_hook: false };
    while let Some((present, expected)) = draft.file().document.root().zip(expected.file().document.root())
        && let Some(update) = comparison.next_update(present, expected)?
    {
        draft = match update {
            SettingsUpdate::Remove(edit) => draft.edited(edit)?,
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
    let after = draft.change().and_then(|change| change.after);
    let state = match (&after, comparison.has_left_a_hook) {
        (None, false) => AgentHooksState::UpToDate,
        (None, true) => AgentHooksState::Differs,
        (Some(_), false) => AgentHooksState::Updated,
        (Some(_), true) => AgentHooksState::AddedButDiffers,
    };
    Ok((state, after))
}

fn invalid_settings(path: &Path, document: &Document, place: Place, cause: &str) -> Error {
    Error::at(path, document.text(), place.span, format!("{cause}. Nothing was written; fix it and run this again"))
}

/// One change to the settings. The edit is None if the file's layout does not allow it, which `Draft::edited` reports.
enum SettingsUpdate {
    Add(Option<Edit>),
    Remove(Option<Edit>),
}

/// Compares a settings file with the one that `init` would create.
struct Comparison<'a> {
    path: &'a Path,
    is_forced: bool,
    has_left_a_hook: bool,
}

impl Comparison<'_> {
    /// The update for the first part of `expected` that `present` lacks.
    fn next_update(&mut self, present: Node, expected: Node) -> Result<Option<SettingsUpdate>> {
        if !present.is_map() {
            return Err(self.wrong_type(present, "the file's content", "an object"));
        }
        for (key, part) in expected.entries() {
            let key = key.text().unwrap_or_default();
            let update = match present.get(key) {
                Some(map) if part.is_map() && !map.is_map() => {
                    return Err(self.wrong_type(map, &words::quoted(key), "an object"));
                }
                Some(list) if part.is_list() && !list.is_list() => {
                    return Err(self.wrong_type(list, &words::quoted(key), "a list"));
                }
                Some(map) if part.is_map() && !map.is_empty() => self.next_update(map, part)?,
                Some(list) if !part.is_map() => {
                    part.items().find_map(|hook| self.update_list(present, key, list, hook))
                }
                _ => Some(SettingsUpdate::Add(Edit::set(present, key, part.data()))),
            };
            if update.is_some() {
                return Ok(update);
            }
        }
        Ok(None)
    }

    /// The next update that `list`, the value of `key` in `map`, needs for `hook`. A hook that differs is removed only
    /// once the right one is there, so that the list is never empty and keeps its layout.
    fn update_list(&mut self, map: Node, key: &str, list: Node, hook: Node) -> Option<SettingsUpdate> {
        let (same, different): (Vec<Node>, Vec<Node>) =
            list.items().filter(|entry| is_for_same_event(*entry, hook)).partition(|entry| is_same_hook(*entry, hook));
        if !different.is_empty() && !self.is_forced {
            self.has_left_a_hook = true;
            return None;
        }
        if same.is_empty() {
            let items = (0..list.items().len()).map(ListItem::Kept).chain([ListItem::New(hook.data())]);
            return Some(SettingsUpdate::Add(Edit::set_items(map, key, items.collect())));
        }
        let entry = *different.first()?;
        let edit = match entry.get("hooks").filter(|group| is_shared(*group)) {
            Some(group) => Edit::set_items(entry, "hooks", items_without(group, |item| runs_hook(item.source()))),
            None => Edit::set_items(map, key, items_without(list, |item| item.id() == entry.id())),
        };
        Some(SettingsUpdate::Remove(edit))
    }

    fn wrong_type(&self, node: Node, name: &str, shape: &str) -> Error {
        let cause = format!("{name} is not {shape}, so no hook can be added");
        invalid_settings(self.path, node.document(), node.head(), &cause)
    }
}

/// Whether `entry` runs agentera for the same event as `expected`. Kiro keeps the hooks of all events in one list.
fn is_for_same_event(entry: Node, expected: Node) -> bool {
    runs_hook(entry.source())
        && entry.get("trigger").and_then(Node::text) == expected.get("trigger").and_then(Node::text)
}

/// The order of keys does not count, nor do the user's own commands under the same matcher.
fn is_same_hook(entry: Node, expected: Node) -> bool {
    let Ok(mut entry) = serde_json::from_str::<Value>(entry.source()) else { return false };
    if let Some(Value::Array(group)) = entry.get_mut("hooks") {
        group.retain(|action| runs_hook(&action.to_string()));
    }
    serde_json::from_str::<Value>(expected.source()).is_ok_and(|expected| entry == expected)
}

/// Whether the commands under one matcher include both agentera's and another.
fn is_shared(group: Node) -> bool {
    let own = group.items().filter(|action| runs_hook(action.source())).count();
    0 < own && own < group.items().len()
}

fn items_without(list: Node, is_removed: impl Fn(Node) -> bool) -> Vec<ListItem> {
    list.items().enumerate().filter(|(_, item)| !is_removed(*item)).map(|(index, _)| ListItem::Kept(index)).collect()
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
    let value: Value = serde_json::from_str(&text[range.clone()]).ok()?;
    serde::Serialize::serialize(&value, &mut serde_json::Serializer::with_formatter(&mut source, style)).ok()?;
    let text = String::from_utf8(source).ok()?.replace('\n', &[lines::line_break(text), margin].concat());
    Some(Edit::reformatting(vec![Splice { range, text }]))
}
