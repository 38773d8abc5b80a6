//! The files as they are on disk.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use crate::model::error::{Result, refuse};
use crate::model::snapshot::{Entry, EntryKind, Snapshot};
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
