//! One state of the files: the disk, git's index, a revision, or any of those with some files replaced.
//!
//! Formats find their files through this trait, so that they work on all of those. The implementations are in `store/`.

use std::io;
use std::path::{Path, PathBuf};

use crate::model::error::{Error, Result};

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

pub trait Snapshot: Sync {
    /// What is at `path`, with symbolic links followed.
    fn kind(&self, path: &Path) -> Option<FileKind>;

    /// A folder's entries, in any order.
    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>>;

    /// A file's bytes. Of a file over [`crate::text::MAX_FILE_SIZE`], only one byte more than that is read.
    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Everything below a folder, except `.git` and what git ignores. The caller only needs the entries whose name has
    /// one of the `prefixes`, in any letter case, and the folders that contain them. The others may be left out.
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

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.bytes(path).map_err(Error::file("read", path))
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
        let mut entries = match self.entries(folder) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
            Err(error) => self.report_error(Error::file("list", folder)(error)).map(|()| Vec::new())?,
            Ok(entries) => entries,
        };
        entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(entries)
    }

    fn folders(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let is_folder = |entry: &DirEntry| {
            entry.kind == FileKind::Folder || (entry.kind == FileKind::Link && self.is_folder(&entry.path))
        };
        Ok(self.list(folder)?.into_iter().filter(is_folder).map(|entry| entry.path).collect())
    }

    /// The files in a folder that pass the filter. One that is not a regular file is an error.
    fn files(&self, folder: &Path, is_selected: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in self.list(folder)?.into_iter().filter(|entry| is_selected(&entry.path)) {
            match entry.kind == FileKind::File || self.kind(&entry.path) == Some(FileKind::File) {
                true => files.push(entry.path),
                false => self.report_error(not_a_regular_file(&entry.path))?,
            }
        }
        Ok(files)
    }

    /// Whether a regular file is at `path`.
    fn has_file(&self, path: &Path) -> Result<bool> {
        match self.kind(path) {
            Some(FileKind::File) => Ok(true),
            Some(_) => self.report_error(not_a_regular_file(path)).map(|()| false),
            None => Ok(false),
        }
    }

    /// Whether a symbolic link takes `path` out of `folder`.
    fn leads_out_of(&self, _folder: &Path, _path: &Path) -> bool {
        false
    }

    /// Fails with an error about one file. Discovery overrides this to collect the error, so that the other files are
    /// still found.
    fn report_error(&self, error: Error) -> Result<()> {
        Err(error)
    }
}

/// A file that the user did not name is only read if it is a regular one, because reading a pipe could block forever.
pub fn not_a_regular_file(path: &Path) -> Error {
    Error::about(path, "is not a regular file")
}
