//! The files as they are on disk.

use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::model::error::{Error, Result};
use crate::model::snapshot::{Entry, EntryKind, Snapshot, irregular};
use crate::text::{LARGEST, paths};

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

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| folder.canonicalize().is_ok_and(|folder| !real.starts_with(folder)))
    }

    fn search(&self, top: &Path, _starts: &[&str]) -> Result<Vec<Entry>> {
        if let Some(path) = top.ancestors().find_map(blocking_ignore_file) {
            return Err(irregular(&path));
        }
        let (sender, found) = mpsc::channel();
        let troubles = sender.clone();
        let mut walk = WalkBuilder::new(top);
        walk.hidden(false).ignore(false).filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let blocker = is_folder.then(|| blocking_ignore_file(entry.path())).flatten();
            blocker.inspect(|path| drop(troubles.send(Err(irregular(path))))).is_none() && entry.file_name() != ".git"
        });
        let visit = |entry: Result<DirEntry, ignore::Error>| {
            let _ = sender.send(match entry {
                Ok(entry) if entry.depth() > 0 => Ok(Entry {
                    kind: entry.file_type().map_or(EntryKind::Other, EntryKind::from),
                    path: entry.into_path(),
                }),
                Err(error) if error.depth() == Some(0) => Err(Error::file("search", top)(io::Error::other(error))),
                // A folder that may not be entered, such as a database's, is no reason to check nothing.
                _ => return WalkState::Continue,
            });
            WalkState::Continue
        };
        // Unlike the plain walker, this one opens nothing in a folder that the filter turned down.
        walk.threads(1).build_parallel().run(|| Box::new(&visit));
        found.try_iter().collect()
    }
}

/// The walker opens each folder's `.gitignore`, and would wait for ever on a pipe.
pub(super) fn blocking_ignore_file(folder: &Path) -> Option<PathBuf> {
    Some(folder.join(".gitignore")).filter(|path| Disk.kind(path) == Some(EntryKind::Other))
}

/// `path` from `base` as the system takes it, where `..` after a symbolic link leaves the folder that it points to.
pub fn resolve(base: &Path, path: &Path) -> PathBuf {
    path.components().fold(base.into(), |folder, step| match step == Component::ParentDir && folder.is_symlink() {
        true => paths::resolve(&folder.canonicalize().unwrap_or(folder), step),
        false => paths::resolve(&folder, step),
    })
}
