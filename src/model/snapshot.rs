//! One state of the files: the disk, git's index, a revision, or any of those with some files replaced.
//!
//! Formats find their files through this trait, so that they work on all of those. The implementations are in `store/`.

use std::cmp::Ordering;
use std::io;
use std::path::{Path, PathBuf};

use crate::model::error::{Error, Result};
use crate::syntax::{Document, Syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Link,
    /// A pipe, socket or device.
    Other,
}

pub struct DirEntry {
    pub path: PathBuf,
    /// A symbolic link is not followed here.
    pub kind: FileKind,
}

impl DirEntry {
    pub fn by_path(&self, other: &DirEntry) -> Ordering {
        self.path.as_os_str().cmp(other.path.as_os_str())
    }
}

/// Whether [`Snapshot::search`] must find an entry of this name.
pub fn has_prefix(name: &str, prefixes: &[&str]) -> bool {
    let head = |length| name.as_bytes().get(..length).unwrap_or_default();
    prefixes.iter().any(|prefix| head(prefix.len()).eq_ignore_ascii_case(prefix.as_bytes()))
}

pub trait Snapshot: Sync {
    /// What is at `path`, with symbolic links followed.
    fn kind(&self, path: &Path) -> Option<FileKind>;

    /// A folder's entries, in any order.
    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>>;

    /// The entry that [`Snapshot::entries`] has for `path`.
    fn entry(&self, path: &Path) -> Option<DirEntry> {
        self.entries(path.parent()?).ok()?.into_iter().find(|entry| entry.path == path)
    }

    /// A file's bytes. Of a file over [`crate::text::MAX_FILE_SIZE`], only one byte more than that is read.
    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Everything below a folder, except `.git` and what git ignores. The caller only needs the entries whose name has
    /// one of the `prefixes`, in any letter case, and the folders that contain them, even if git ignores
    /// the entry itself. The others may be left out.
    fn search(&self, folder: &Path, _prefixes: &[&str]) -> Result<Vec<DirEntry>> {
        let mut found = self.list(folder)?;
        let mut next = 0;
        while let Some(entry) = found.get(next) {
            if entry.kind == FileKind::Folder {
                let inner = self.list(&entry.path)?;
                found.extend(inner);
            }
            next += 1;
        }
        Ok(found)
    }

    /// The files on the disk, for the settings that are read from there whichever version is checked.
    fn working_tree(&self) -> &'static dyn Snapshot;

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.bytes(path).map_err(Error::file("read", path))
    }

    /// Parses a file that is only looked at, so its faults are not reported. `file` is the index for its places.
    fn document(&self, file: usize, path: &Path, syntax: Syntax) -> Option<Document> {
        if self.kind(path) != Some(FileKind::File) {
            return None;
        }
        Some(Document::read(file, self.bytes(path).ok()?, syntax, &|_| false).0)
    }

    /// Whether the file at `path` has these bytes.
    fn holds(&self, path: &Path, bytes: &[u8]) -> bool {
        self.kind(path) == Some(FileKind::File) && self.bytes(path).is_ok_and(|own| own == bytes)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.kind(path) == Some(FileKind::Folder)
    }

    /// A folder's entries, sorted. Empty if there is no such folder.
    fn list(&self, folder: &Path) -> Result<Vec<DirEntry>> {
        let mut entries = self.list_unsorted(folder)?;
        entries.sort_unstable_by(DirEntry::by_path);
        Ok(entries)
    }

    fn list_unsorted(&self, folder: &Path) -> Result<Vec<DirEntry>> {
        match self.entries(folder) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Ok(Vec::new())
            }
            listed => listed.map_err(Error::file("list", folder)),
        }
    }

    /// Whether a regular file is at `path`. Anything else that is there is an error.
    fn has_file(&self, path: &Path) -> Result<bool> {
        match self.kind(path) {
            Some(FileKind::File) => Ok(true),
            Some(_) => Err(Error::not_a_regular_file(path)),
            None => Ok(false),
        }
    }

    /// Whether a symbolic link takes `path` out of `folder`.
    fn leads_out_of(&self, _folder: &Path, _path: &Path) -> bool {
        false
    }
}
