//! The files as they would be after a write.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::writer::FileChange;
use crate::model::error::Result;
use crate::model::snapshot::{DirEntry, FileKind, Snapshot};

/// Another snapshot with some files added, replaced or deleted.
pub struct Overlay<'a> {
    pub below: &'a dyn Snapshot,
    /// The new bytes of each file, or None if it is deleted.
    pub files: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

impl<'a> Overlay<'a> {
    pub fn new(below: &'a dyn Snapshot) -> Self {
        Overlay { below, files: BTreeMap::new() }
    }

    pub fn with_file(below: &'a dyn Snapshot, path: &Path, bytes: impl Into<Vec<u8>>) -> Self {
        Overlay { below, files: BTreeMap::from([(path.into(), Some(bytes.into()))]) }
    }

    pub fn after(below: &'a dyn Snapshot, changes: &[FileChange]) -> Self {
        Overlay { below, files: changes.iter().map(|change| (change.path.clone(), change.after.clone())).collect() }
    }

    /// The files in or below `folder` that the overlay adds or replaces.
    fn files_below(&self, folder: &Path) -> impl Iterator<Item = &PathBuf> {
        let below = self.files.range(folder.to_path_buf()..).take_while(move |(file, _)| file.starts_with(folder));
        below.filter_map(|(file, bytes)| bytes.as_ref().map(|_| file))
    }

    /// Updates a listing of `folder` that goes `depth` levels deep.
    fn apply_to(&self, mut entries: Vec<DirEntry>, folder: &Path, depth: usize) -> Vec<DirEntry> {
        if self.files.is_empty() {
            return entries;
        }
        entries.retain(|entry| !matches!(self.files.get(&entry.path), Some(None)));
        let mut listed: HashSet<PathBuf> = entries.iter().map(|entry| entry.path.clone()).collect();
        for file in self.files_below(folder) {
            let upwards: Vec<&Path> = file.ancestors().take_while(|path| *path != folder).collect();
            for path in upwards.into_iter().rev().take(depth).filter(|&path| listed.insert(path.into())) {
                let kind = if path == file { FileKind::File } else { FileKind::Folder };
                entries.push(DirEntry { path: path.into(), kind });
            }
        }
        entries
    }
}

impl Snapshot for Overlay<'_> {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        match self.files.get(path) {
            Some(bytes) => bytes.as_ref().map(|_| FileKind::File),
            None => self.below.kind(path).or_else(|| self.files_below(path).next().map(|_| FileKind::Folder)),
        }
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>> {
        let entries = if self.below.is_folder(folder) { self.below.entries(folder)? } else { Vec::new() };
        Ok(self.apply_to(entries, folder, 1))
    }

    fn entry(&self, path: &Path) -> Option<DirEntry> {
        let kind = self.kind(path)?;
        self.below.entry(path).or_else(|| Some(DirEntry { path: path.into(), kind }))
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.files.get(path) {
            Some(bytes) => bytes.clone().ok_or(io::ErrorKind::NotFound.into()),
            None => self.below.bytes(path),
        }
    }

    fn search(&self, folder: &Path, starts: &[&str]) -> Result<Vec<DirEntry>> {
        let found = if self.below.is_folder(folder) { self.below.search(folder, starts)? } else { Vec::new() };
        Ok(self.apply_to(found, folder, usize::MAX))
    }

    fn working_tree(&self) -> &'static dyn Snapshot {
        self.below.working_tree()
    }

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        self.below.leads_out_of(folder, path)
    }
}
