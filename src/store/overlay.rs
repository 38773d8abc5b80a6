//! Files as they would be after a write.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use crate::model::error::Result;
use crate::model::snapshot::{DirEntry, FileKind, Snapshot};

/// Another snapshot with some files replaced or added.
pub struct Overlay<'a> {
    pub below: &'a dyn Snapshot,
    pub files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Overlay<'_> {
    fn files_below(&self, folder: &Path) -> impl Iterator<Item = &PathBuf> {
        self.files.range(folder.to_path_buf()..).map(|(file, _)| file).take_while(move |file| file.starts_with(folder))
    }
}

impl Snapshot for Overlay<'_> {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        if self.files.contains_key(path) {
            return Some(FileKind::File);
        }
        self.below.kind(path).or_else(|| self.files_below(path).next().map(|_| FileKind::Folder))
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>> {
        let mut entries = if self.below.is_folder(folder) { self.below.entries(folder)? } else { Vec::new() };
        let mut listed: HashSet<PathBuf> = entries.iter().map(|entry| entry.path.clone()).collect();
        for file in self.files_below(folder) {
            let Some(path) = file.ancestors().find(|path| path.parent() == Some(folder)) else { continue };
            if listed.insert(path.into()) {
                entries.push(DirEntry {
                    path: path.into(),
                    kind: if path == file { FileKind::File } else { FileKind::Folder },
                });
            }
        }
        Ok(entries)
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(path).map_or_else(|| self.below.bytes(path), |bytes| Ok(bytes.clone()))
    }

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        self.below.leads_out_of(folder, path)
    }

    fn search(&self, folder: &Path, starts: &[&str]) -> Result<Vec<DirEntry>> {
        self.below.search(folder, starts)
    }
}

/// Another snapshot with some files deleted.
pub struct Without<'a> {
    pub below: &'a dyn Snapshot,
    pub deleted: &'a HashSet<PathBuf>,
}

impl Snapshot for Without<'_> {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        self.below.kind(path).filter(|_| !self.deleted.contains(path))
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>> {
        Ok(self.below.entries(folder)?.into_iter().filter(|entry| !self.deleted.contains(&entry.path)).collect())
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        if self.deleted.contains(path) { Err(io::ErrorKind::NotFound.into()) } else { self.below.bytes(path) }
    }

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        self.below.leads_out_of(folder, path)
    }
}
