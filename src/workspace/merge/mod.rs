//! Merging two branches' plans and logs: as git's driver, or after git has stopped at a conflict.

mod driver_setup;
mod versions;

use std::path::{Path, PathBuf};

pub use driver_setup::{ATTRIBUTES_FILE, attributes, register};
use versions::Versions;

use super::Workspace;
use super::check::{self, Options};
use super::commit::Planned;
use super::select::Selector;
use crate::edit::merge::{first_new_line, with_markers};
use crate::formats::agentera::merge::Conflict;
use crate::formats::agentera::{PLAN, PROGRESS, layout};
use crate::formats::{self, Member};
use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::git::Repository;
use crate::store::writer::FileChange;
use crate::text::{LARGEST, paths};

pub enum Resolution {
    Merged,
    /// The file on disk has no error, so someone has finished it already.
    AlreadyResolved,
    Unresolved(Conflict),
}

/// What git hands its driver. The result goes into `ours`.
pub struct Sides {
    pub base: PathBuf,
    pub ours: PathBuf,
    pub theirs: PathBuf,
    /// The file that these are versions of.
    pub path: Option<PathBuf>,
}

/// Whatever keeps the merge from being sure leaves markers, or git would show our side as if it were all.
pub fn drive(workspace: &Workspace, sides: &Sides) -> Result<Planned<Resolution>> {
    let (base, ours, theirs) = (whole(&sides.base)?, whole(&sides.ours)?, whole(&sides.theirs)?);
    let versions = Versions { base: &base, ours: &ours, theirs: &theirs };
    let member = merged_file(workspace, sides, &ours).map_err(|error| Conflict(workspace.describe(&error)));
    let (after, result) = match member.and_then(|member| versions.merge(workspace, &member)) {
        Ok(merged) => (merged, Resolution::Merged),
        Err(conflict) => (with_markers(&base, &ours, &theirs), Resolution::Unresolved(conflict)),
    };
    let change = FileChange::new(paths::parent(&sides.ours), &sides.ours, Some(ours), Some(after));
    let changes = Vec::from_iter((change.before != change.after).then_some(FileChange { is_named: true, ..change }));
    Ok(Planned { result, changes })
}

fn whole(path: &Path) -> Result<Vec<u8>> {
    let too_large = || Error::about(path, format!("is larger than {} MiB, so it was not merged", LARGEST >> 20));
    Some(Disk.read(path)?).filter(|bytes| bytes.len() <= LARGEST).ok_or_else(too_large)
}

/// Git's temporary files have no telling names, so the kind comes from the real path or from the keys.
fn merged_file(workspace: &Workspace, sides: &Sides, ours: &[u8]) -> Result<Member> {
    let named = sides.path.as_deref().and_then(formats::kind_by_name);
    let kind = named.unwrap_or_else(|| formats::kind_by_content(&sides.ours, ours.into()));
    if ![&PLAN, &PROGRESS].contains(&kind) {
        return Err(Error::about(sides.path.as_ref().unwrap_or(&sides.ours), "is neither a plan nor a log"));
    }
    let path = sides.path.clone().map_or_else(|| layout::locate(&workspace.project_root(None)?, &Disk, kind), Ok)?;
    Ok(Member::new(path, kind))
}

/// Merges each plan and log that git's index holds as unmerged. A file that cannot be merged is left as it is.
pub fn resolve(workspace: &Workspace, repository: &Repository) -> Result<Planned<Vec<(PathBuf, Resolution)>>> {
    let (mut result, mut changes) = (Vec::new(), Vec::new());
    for path in repository.unmerged()? {
        let mut selector = Selector::new(&Disk);
        selector.member(&path, None);
        let selection = selector.finish();
        let is_meant = |member: &&Member| member.path == path && [&PLAN, &PROGRESS].contains(&member.kind);
        let Some(member) = selection.members().find(is_meant) else { continue };
        let (resolution, change) = match repository.stages(&path) {
            [base, Some(ours), Some(theirs)] => {
                let (before, base) = (Disk.read(&path)?, base.unwrap_or_default());
                let has_errors =
                    check::examine(workspace, &Disk, &selection, Options::default())?.errors().next().is_some();
                // A driver that could not be started leaves our side as it was, with no markers.
                let is_finished = !has_errors && before != ours && before != theirs;
                let merged = Versions { base: &base, ours: &ours, theirs: &theirs }.merge(workspace, member);
                match merged.and_then(|merged| keeping_edits(&before, merged, [&base, &ours, &theirs])) {
                    Ok(merged) if !is_finished && merged != before => {
                        (Resolution::Merged, Some(FileChange::new(&repository.root, &path, Some(before), Some(merged))))
                    }
                    Err(conflict) if !is_finished => (Resolution::Unresolved(conflict), None),
                    _ => (Resolution::AlreadyResolved, None),
                }
            }
            _ => (Resolution::Unresolved(Conflict("one side removed the file, and the other changed it".into())), None),
        };
        changes.extend(change);
        result.push((path, resolution));
    }
    Ok(Planned { result, changes })
}

/// `merged`, unless it would replace a line that someone has written since git stopped.
fn keeping_edits(on_disk: &[u8], merged: Vec<u8>, [base, ours, theirs]: [&[u8]; 3]) -> Result<Vec<u8>, Conflict> {
    match first_new_line(on_disk, &[base, ours, theirs, &merged]) {
        Some(line) => Err(Conflict(format!(
            "line {line} was written after the conflict, and would be lost; to drop such edits, run `git checkout -m` on the file"
        ))),
        None => Ok(merged),
    }
}
