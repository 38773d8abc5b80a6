//! Adds hooks to a coding agent's settings, and keeps all else in them.

use std::path::{Path, PathBuf};

use crate::edit::{Edit, ListItem};
use crate::formats::{Member, plain};
use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::writer::FileChange;
use crate::syntax::{Document, Node};
use crate::text::{BOM, Place, Splice, lines, words};
use crate::workspace::config::Config;
use crate::workspace::draft::Draft;

/// The host's name follows it.
pub const COMMAND: &str = "agentera hook validate-artifact --host";

pub struct HookFile {
    /// From the project's root.
    pub path: &'static str,
    pub content: Content,
}

pub enum Content {
    /// All that the file holds if it is new.
    Settings(serde_json::Value),
    Plugin(&'static str),
}

pub struct Installed {
    pub path: PathBuf,
    pub effect: Effect,
}

pub enum Effect {
    Created,
    /// `has_older_hook` tells of an entry that runs agentera for no host, and is no longer needed.
    Extended {
        has_older_hook: bool,
    },
    AlreadyThere,
    /// Another plugin has the name.
    NameTaken,
}

pub fn install(root: &Path, file: &HookFile) -> Result<(Installed, Option<FileChange>)> {
    let path = root.join(file.path);
    let wanted = match &file.content {
        Content::Settings(settings) => format!("{settings:#}\n"),
        Content::Plugin(source) => source.to_string(),
    };
    let present = Disk.has_file(&path)?.then(|| Disk.read(&path)).transpose()?;
    let text = present.clone().map(|bytes| crate::text::decode(bytes).0).unwrap_or_default();
    let (effect, after) = match (&file.content, &present) {
        (Content::Settings(_), Some(bytes)) if !is_blank(&text) => {
            let has_older_hook = text.matches("agentera hook ").count() > text.matches(COMMAND).count();
            let after = extended(&path, bytes.clone(), wanted)?;
            (if after.is_some() { Effect::Extended { has_older_hook } } else { Effect::AlreadyThere }, after)
        }
        (Content::Plugin(_), Some(_)) if text.lines().eq(wanted.lines()) => (Effect::AlreadyThere, None),
        (Content::Plugin(_), Some(_)) => (Effect::NameTaken, None),
        _ => (Effect::Created, Some(wanted.into())),
    };
    let change = after.map(|after| FileChange::new(root, &path, present, Some(after)));
    Ok((Installed { path, effect }, change))
}

fn is_blank(settings: &str) -> bool {
    matches!(settings.trim_start_matches(BOM).split_whitespace().collect::<String>().as_str(), "" | "{}")
}

/// None if the settings lack nothing of `wanted`.
fn extended(path: &Path, bytes: Vec<u8>, wanted: String) -> Result<Option<Vec<u8>>> {
    let (member, config) = (Member::new(path, &plain::JSON), Config::default());
    let (wanted, _) = Draft::new(&member, wanted.into(), &config);
    let (mut draft, faults) = Draft::new(&member, bytes, &config);
    if let Some(fault) = faults.first() {
        return Err(refusal(path, &draft.file().document, fault.place, &fault.message));
    }
    while let Some((own, wanted)) = draft.file().document.root().zip(wanted.file().document.root())
        && let Some(edit) = first_gap(path, own, wanted)?
    {
        let start = edit.as_ref().map_or(0, |edit| edit.extent().start);
        draft = draft.edited(edit)?;
        if let Some(layout) = laid_out(&draft.file().document, start) {
            draft = draft.edited(Some(layout))?;
        }
    }
    Ok(draft.change().and_then(|change| change.after))
}

fn refusal(path: &Path, document: &Document, place: Place, cause: &str) -> Error {
    Error::at(path, document.text(), place.span, format!("{cause}. Nothing was written; repair it, and run this again"))
}

/// The edit that adds the first part of `wanted` that `own` lacks. It is None itself if it cannot be made.
fn first_gap(path: &Path, own: Node, wanted: Node) -> Result<Option<Option<Edit>>> {
    let unexpected = |node: Node, name: &str, shape: &str| {
        Err(refusal(path, node.document(), node.head(), &format!("{name} must be {shape} to take a hook")))
    };
    if !own.is_map() {
        return unexpected(own, "this value", "an object");
    }
    for (key, part) in wanted.entries() {
        let key = key.text().unwrap_or_default();
        let gap = match own.get(key) {
            None => Some(Edit::set(own, key, part.data())),
            Some(map) if part.is_map() && map.is_map() && map.is_empty() => Some(Edit::set(own, key, part.data())),
            Some(map) if part.is_map() => first_gap(path, map, part)?,
            Some(list) if part.is_list() && !list.is_list() => return unexpected(list, &words::quoted(key), "a list"),
            Some(list) => part.items().find(|hook| !list.items().any(|own| stands_for(own, *hook))).map(|hook| {
                let items = (0..list.items().len()).map(ListItem::Kept).chain([ListItem::New(hook.data())]);
                Edit::revise(own, key, items.collect())
            }),
        };
        if gap.is_some() {
            return Ok(gap);
        }
    }
    Ok(None)
}

/// The user may have narrowed an entry, or given the program's path. Kiro keeps all events in one list.
fn stands_for(own: Node, wanted: Node) -> bool {
    let [own_trigger, trigger] = [own, wanted].map(|entry| entry.get("trigger").and_then(Node::text));
    own.source().contains(COMMAND.trim_start_matches("agentera")) && own_trigger == trigger
}

/// Spreads the value that was added after `start` over lines, indented as the file is. None for a file of one line.
fn laid_out(document: &Document, start: usize) -> Option<Edit> {
    let (text, root) = (document.text(), document.root()?);
    let step = lines::margin(text, root.entries().next()?.0.span().start())?;
    let mut added = None;
    root.walk(&mut |node| added = added.or(Some(node).filter(|node| node.span().start() >= start)));
    let range = added?.span().range();
    let line = &text[lines::start(text, range.start)..];
    let margin = &line[..line.len() - line.trim_start().len()];

    let mut source = Vec::new();
    let style = serde_json::ser::PrettyFormatter::with_indent(step.as_bytes());
    let value: serde_json::Value = serde_json::from_str(&text[range.clone()]).ok()?;
    serde::Serialize::serialize(&value, &mut serde_json::Serializer::with_formatter(&mut source, style)).ok()?;
    let text = String::from_utf8(source).ok()?.replace('\n', &[lines::line_break(text), margin].concat());
    Some(Edit::respelling(vec![Splice { range, text }]))
}
