//! The files of another worktree. Every path is given as it would be in our own worktree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::Worktrees;
use crate::formats::checklist::{archive_of, change_in_archive};
use crate::formats::{File, Kind, format_of};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::disk;
use crate::store::git::{GitTree, MergeBase, Worktree};
use crate::text::paths;

/// The listing of each OpenSpec archive, by its worktree and its folder. All of a project's changes share one archive.
pub type ArchivedChanges = Mutex<HashMap<(usize, PathBuf), FoldersByChange>>;
type FoldersByChange = HashMap<String, Vec<PathBuf>>;

#[derive(Clone, Copy)]
pub struct OtherWorktree<'a> {
    pub all: &'a Worktrees,
    pub index: usize,
    pub our_root: &'a Path,
    pub disk: &'a dyn Snapshot,
}

impl<'a> OtherWorktree<'a> {
    pub fn listed(self) -> &'a Worktree {
        &self.all.others[self.index]
    }

    pub fn base(self) -> Option<&'a MergeBase> {
        self.all.forks()?.base(self.index)
    }

    pub fn has_same(self, file: &File) -> bool {
        self.read(file.path()).is_some_and(|bytes| bytes == file.document.text().as_bytes())
    }

    pub fn has(self, path: &Path) -> bool {
        self.locate(path).is_some_and(|(files, path)| files.kind(&path).is_some())
    }

    pub fn read(self, path: &Path) -> Option<Vec<u8>> {
        let (files, path) = self.locate(path)?;
        read_regular_file(files, &path)
    }

    pub fn read_committed(self, path: &Path) -> Option<Vec<u8>> {
        read_regular_file(self.committed()?, path)
    }

    pub fn modified(self, path: &Path) -> Option<SystemTime> {
        disk::modified(&self.path_on_disk(path))
    }

    /// Where git reports that this worktree has moved a file of the merge base.
    pub fn new_path(self, path_in_base: &Path) -> Option<&'a Path> {
        self.all.forks()?.new_path(self.index, path_in_base)
    }

    /// The archived plans of a project, with the newest first.
    pub fn archived_plans(self, kind: &Kind, project: &Path) -> Vec<PathBuf> {
        let Some((files, located)) = self.locate(project) else { return Vec::new() };
        let mut found = Vec::new();
        for plan in format_of(kind).archived(&located, files).iter().filter(|plan| plan.kind == kind) {
            found.extend(plan.path.strip_prefix(&located).map(|inner| project.join(inner)));
        }
        // The names start with the date.
        found.sort_by(|a, b| b.cmp(a));
        found
    }

    /// The archived folders that have the name of the OpenSpec change in `folder`, with the newest first.
    pub fn archived_changes(self, folder: &Path) -> Vec<PathBuf> {
        let archive = archive_of(folder);
        let mut listings = self.all.archived_changes.lock().unwrap_or_else(PoisonError::into_inner);
        let listing = listings.entry((self.index, archive.clone())).or_insert_with(|| self.list_changes(&archive));
        listing.get(change_in_archive(folder)).cloned().unwrap_or_default()
    }

    fn list_changes(self, archive: &Path) -> FoldersByChange {
        let mut by_change = FoldersByChange::new();
        let Some((files, located)) = self.locate(archive) else { return by_change };
        let mut entries = files.list(&located).unwrap_or_default();
        entries.sort_by(|a, b| b.path.cmp(&a.path));
        for entry in entries {
            let folder = archive.join(paths::name(&entry.path));
            by_change.entry(change_in_archive(&folder).into()).or_default().push(folder);
        }
        by_change
    }

    /// The files of this worktree, and the path that they have for one of ours.
    fn locate(self, path: &Path) -> Option<(&'a dyn Snapshot, PathBuf)> {
        if self.listed().is_set_aside {
            return Some((self.committed()?, path.into()));
        }
        Some((self.disk, self.path_on_disk(path)))
    }

    fn path_on_disk(self, path: &Path) -> PathBuf {
        self.listed().root.join(path.strip_prefix(self.our_root).unwrap_or(path))
    }

    fn committed(self) -> Option<&'a GitTree> {
        self.all.forks()?.committed(self.index)
    }
}

/// Reading a pipe could block forever.
pub fn read_regular_file(files: &dyn Snapshot, path: &Path) -> Option<Vec<u8>> {
    if files.kind(path) != Some(FileKind::File) {
        return None;
    }
    files.bytes(path).ok()
}
