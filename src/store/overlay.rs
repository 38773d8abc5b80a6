//! Files as they would be after a write.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::model::error::Result;
use crate::model::snapshot::{Entry, EntryKind, Snapshot};

/// Another snapshot with some files replaced or added.
pub struct Overlay<'a> {
    pub below: &'a dyn Snapshot,
    pub files: HashMap<PathBuf, Vec<u8>>,
}

impl Snapshot for Overlay<'_> {
    fn kind(&self, path: &Path) -> Option<EntryKind> {
        if self.files.contains_key(path) {
            return Some(EntryKind::File);
        }
        self.below
            .kind(path)
            .or_else(|| self.files.keys().any(|file| file.starts_with(path)).then_some(EntryKind::Folder))
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = if self.below.is_folder(folder) { self.below.entries(folder)? } else { Vec::new() };
        for file in self.files.keys() {
            let Some(path) = file.ancestors().find(|path| path.parent() == Some(folder)) else { continue };
            if entries.iter().all(|entry| entry.path != path) {
                entries.push(Entry {
                    path: path.into(),
                    kind: if path == file { EntryKind::File } else { EntryKind::Folder },
                });
            }
        }
        Ok(entries)
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(path).map_or_else(|| self.below.bytes(path), |bytes| Ok(bytes.clone()))
    }

    fn search(&self, folder: &Path) -> Result<Vec<Entry>> {
        self.below.search(folder)
    }
}
