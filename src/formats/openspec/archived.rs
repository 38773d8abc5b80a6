//! The rules about a change that was archived since the base. Agents often merge its deltas by hand and run `mv`, so
//! OpenSpec never sees the result. In an archive, a near miss counts as the same name.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::capability::Capability;
use super::delta::{Delta, Entry, Verb};
use super::layout::{self, Layout};
use super::requirement::{Block, folded};
use super::spec::MainSpec;
use crate::finding::{Finding, Rule};
use crate::formats::{Context, File, Finder, Snapshots};
use crate::syntax::Syntax;
use crate::text::words::{plural, quoted};

/// False if the base's archive has the change's folder, or has its delta in a folder that was since renamed. In a merge,
/// what the other side archived is not this commit's doing.
fn is_newly_archived(context: &Context, layout: &Layout, change: &Path, capability: &Path) -> bool {
    let Some(snapshots) = context.snapshots else { return false };
    let other_side = snapshots.tip.filter(|_| context.base.is_merging);
    if [snapshots.fork].into_iter().chain(other_side).any(|earlier| earlier.kind(change).is_some()) {
        return false;
    }
    let path = layout::delta_path(change, capability);
    let old_path = (snapshots.old_path)(&path);
    old_path == path || !old_path.starts_with(&layout.archive)
}

/// `unsynced-archive`: the delta was archived, and its main spec was left as it was.
pub fn unsynced(context: &Context, layout: &Layout, file: &File) -> Option<Finding> {
    let snapshots = context.snapshots?;
    let place = layout.in_change(file.path())?;
    if !file.document.is_readable() || snapshots.fork.kind(place.change).is_some() {
        return None;
    }
    let path = layout.spec_path(place.capability);
    let document = snapshots.now.document(0, &path, Syntax::Markdown)?;
    if !snapshots.fork.holds(&path, document.text().as_bytes()) {
        return None;
    }
    let spec = MainSpec::read(&document);
    let delta = Delta::read(&file.document);
    let brought_in = names_brought_in([&delta]);
    let (entry, left) =
        delta.entries.iter().find_map(|entry| Some((entry, left_undone(entry, &spec, &brought_in)?)))?;
    if !is_newly_archived(context, layout, place.change, place.capability) {
        return None;
    }
    let message = format!("this change was archived, but the main spec {left}");
    let help = "apply the delta to the main spec, or move the change back and run `openspec archive`";
    Some(entry.finding(Rule::UnsyncedArchive, message).help(help))
}

/// What the main spec has that the entry should have changed. An addition is not judged: people skip those on purpose.
fn left_undone(entry: &Entry, spec: &MainSpec, brought_in: &HashSet<String>) -> Option<String> {
    let old = spec.block_like(entry.name.text)?;
    match (entry.verb, &entry.block) {
        (Verb::Modified, Some(block)) => {
            let present: HashSet<String> = old.scenarios.iter().map(|name| folded(name)).collect();
            let missing = block.scenarios.iter().find(|name| !present.contains(&folded(name)))?;
            Some(format!("lacks the scenario {} of {}", quoted(missing), quoted(old.name)))
        }
        // After a rename that only changed the letter case, the old name is still there as a near miss.
        (Verb::Removed | Verb::Renamed, _) if !brought_in.contains(&folded(old.name)) => {
            Some(format!("still has {}, which is {}", quoted(old.name), entry.verb.word()))
        }
        _ => None,
    }
}

/// The folded names that the deltas add, or rename a requirement to.
fn names_brought_in<'a>(deltas: impl IntoIterator<Item = &'a Delta<'a>>) -> HashSet<String> {
    let mut names = HashSet::new();
    for entry in deltas.into_iter().flat_map(|delta| &delta.entries) {
        names.extend(entry.new_name.map(|name| folded(name.text)));
        if entry.verb == Verb::Added {
            names.insert(folded(entry.name.text));
        }
    }
    names
}

/// `entry-lost`: while a change was archived, the main spec lost something that none of its deltas takes away.
pub fn lost_in_sync(context: &Context, layout: &Layout, capability: &Capability) -> Vec<Finding> {
    let (Some(snapshots), Some(spec)) = (context.snapshots, &capability.spec) else { return Vec::new() };
    let path = context.files[spec.file()].path();
    if snapshots.fork.holds(path, spec.outline.document.text().as_bytes()) {
        return Vec::new();
    }
    let Some(old_document) = snapshots.fork.document(0, path, Syntax::Markdown) else { return Vec::new() };
    let old = MainSpec::read(&old_document);
    let mut reduced = Vec::from_iter(old.blocks.iter().map(|block| (block, spec.block_like(block.name))));
    reduced.retain(|(old, new)| new.is_none_or(|new| new.scenarios.len() < old.scenarios.len()));
    let Some(name) = layout.capability_of_spec(path).filter(|_| !reduced.is_empty()) else { return Vec::new() };

    let mut documents = Vec::new();
    for change in new_folders_in_archive(layout, snapshots) {
        let document = snapshots.now.document(0, &layout::delta_path(&change, name), Syntax::Markdown);
        documents.extend(document.filter(|_| is_newly_archived(context, layout, &change, name)));
    }
    if documents.is_empty() {
        return Vec::new();
    }
    let deltas = Vec::from_iter(documents.iter().map(Delta::read));
    let brought_in = names_brought_in(&deltas);
    let entries = deltas.iter().flat_map(|delta| &delta.entries);
    let named: HashSet<String> = entries.clone().map(|entry| folded(entry.name.text)).collect();
    let taken_away: HashSet<String> =
        entries.filter(|entry| entry.block.is_none()).map(|entry| folded(entry.name.text)).collect();
    // Such a name may be the new name of the requirement that is gone.
    let has_unexplained_name = spec
        .blocks
        .iter()
        .any(|block| old.block_like(block.name).is_none() && !brought_in.contains(&folded(block.name)));

    let mut findings = Vec::new();
    for (old, new) in reduced {
        let name = folded(old.name);
        match new {
            None if !taken_away.contains(&name) && !has_unexplained_name => findings.push(lost_requirement(spec, old)),
            Some(new) if !named.contains(&name) && !brought_in.contains(&name) => {
                findings.push(lost_scenarios(old, new))
            }
            _ => {}
        }
    }
    findings
}

fn new_folders_in_archive(layout: &Layout, snapshots: Snapshots) -> Vec<PathBuf> {
    let mut folders = layout::subfolders(&layout.archive, &Finder::new(snapshots.now, None));
    folders.retain(|folder| snapshots.fork.kind(folder).is_none());
    folders
}

const RESTORE: &str = "restore it from git; the archived change does not take it away";

fn lost_requirement(spec: &MainSpec, old: &Block) -> Finding {
    let message = format!("the requirement {} was lost while a change was archived", quoted(old.name));
    Finding::new(Rule::EntryLost, spec.outline.document.start(), message).subject(old.name).help(RESTORE)
}

fn lost_scenarios(old: &Block, new: &Block) -> Finding {
    let count = plural(old.scenarios.len() - new.scenarios.len(), "scenario");
    let message = format!("{} lost {count} while a change was archived", quoted(new.name));
    Finding::new(Rule::EntryLost, new.place, message).subject(new.name).field("scenarios").help(RESTORE)
}
