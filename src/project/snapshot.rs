//! One state of the files: the disk, git's index, a revision, or any of those with some files replaced.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::paths;
use crate::document::LARGEST;
use crate::error::{Error, Result, refuse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
    /// A pipe, socket or device.
    Other,
}

pub struct Entry {
    pub path: PathBuf,
    /// A symbolic link is not followed here.
    pub kind: EntryKind,
}

pub trait Snapshot: Sync {
    /// What is at `path`, with symbolic links followed.
    fn kind(&self, path: &Path) -> Option<EntryKind>;

    /// What a folder holds, in any order.
    fn entries(&self, folder: &Path) -> io::Result<Vec<Entry>>;

    /// A file's bytes, cut just past [`LARGEST`].
    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Everything below a folder, less `.git` and what git ignores.
    fn search(&self, folder: &Path) -> Result<Vec<Entry>> {
        let mut found = self.list(folder)?;
        let mut next = 0;
        while let Some(entry) = found.get(next) {
            if entry.kind == EntryKind::Folder {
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

    fn is_folder(&self, path: &Path) -> bool {
        self.kind(path) == Some(EntryKind::Folder)
    }

    /// What a folder holds, sorted. Nothing, if there is no such folder.
    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let mut entries = match self.entries(folder) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
            listed => listed.map_err(Error::file("list", folder))?,
        };
        entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(entries)
    }

    fn folders(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let is_folder = |entry: &Entry| {
            entry.kind == EntryKind::Folder || (entry.kind == EntryKind::Link && self.is_folder(&entry.path))
        };
        Ok(self.list(folder)?.into_iter().filter(is_folder).map(|entry| entry.path).collect())
    }

    /// The files in a folder whose paths are wanted. Reading a pipe could block for ever, so anything else is refused.
    fn files(&self, folder: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in self.list(folder)?.into_iter().filter(|entry| is_wanted(&entry.path)) {
            if entry.kind != EntryKind::File && self.kind(&entry.path) != Some(EntryKind::File) {
                refuse!("{} is not a regular file", paths::shown(&entry.path));
            }
            files.push(entry.path);
        }
        Ok(files)
    }

    /// Whether a file is at `path`. Anything else there is refused.
    fn has_file(&self, path: &Path) -> Result<bool> {
        match self.kind(path) {
            Some(EntryKind::File) => Ok(true),
            Some(_) => refuse!("{} is not a regular file", paths::shown(path)),
            None => Ok(false),
        }
    }
}

impl From<fs::FileType> for EntryKind {
    fn from(kind: fs::FileType) -> EntryKind {
        match kind {
            _ if kind.is_file() => EntryKind::File,
            _ if kind.is_dir() => EntryKind::Folder,
            _ if kind.is_symlink() => EntryKind::Link,
            _ => EntryKind::Other,
        }
    }
}

pub fn read_bounded(source: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    let most = LARGEST as u64 + 1;
    let mut bytes = Vec::with_capacity(expected_size.min(most) as usize + 1);
    source.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub struct Disk;

impl Snapshot for Disk {
    fn kind(&self, path: &Path) -> Option<EntryKind> {
        fs::metadata(path).ok().map(|metadata| metadata.file_type().into())
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        fs::read_dir(folder)?
            .map(|entry| entry.and_then(|entry| Ok(Entry { path: entry.path(), kind: entry.file_type()?.into() })))
            .collect()
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = fs::File::open(path)?;
        read_bounded(&file, file.metadata()?.len())
    }

    fn search(&self, folder: &Path) -> Result<Vec<Entry>> {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.hidden(false).ignore(false).filter_entry(|entry| entry.file_name() != ".git");
        let mut found = Vec::new();
        for entry in walk.build() {
            match entry {
                Ok(entry) if entry.depth() > 0 => {
                    found.push(Entry {
                        kind: entry.file_type().map_or(EntryKind::Other, EntryKind::from),
                        path: entry.into_path(),
                    });
                }
                Err(error) if error.depth() == Some(0) => refuse!("cannot search {}: {error}", paths::shown(folder)),
                // A folder that may not be entered, such as a database's, is no reason to check nothing.
                _ => {}
            }
        }
        Ok(found)
    }
}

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
