//! Lists folders for a format that is looking for its files.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{Kind, Member};
use crate::model::error::{Error, Result};
use crate::model::snapshot::{DirEntry, FileKind, Snapshot};
use crate::text::PathSet;

/// A folder that cannot be listed must not hide the other files, so a finder collects its errors and goes on.
pub struct Finder<'a> {
    pub snapshot: &'a dyn Snapshot,
    /// The paths that the caller asks about. Without it, the caller wants the whole project.
    pub focus: Option<&'a PathSet>,
    errors: RefCell<Vec<Error>>,
}

impl<'a> Finder<'a> {
    pub fn new(snapshot: &'a dyn Snapshot, focus: Option<&'a PathSet>) -> Self {
        Finder { snapshot, focus, errors: RefCell::default() }
    }

    /// Runs a search whose result is of no use unless it is complete. It fails with the first error.
    pub fn strictly<T>(snapshot: &'a dyn Snapshot, search: impl FnOnce(&Finder<'a>) -> T) -> Result<T> {
        let finder = Finder::new(snapshot, None);
        let found = search(&finder);
        match finder.into_errors().into_iter().next() {
            Some(error) => Err(error),
            None => Ok(found),
        }
    }

    pub fn into_errors(self) -> Vec<Error> {
        self.errors.into_inner()
    }

    pub fn report(&self, error: Error) {
        self.errors.borrow_mut().push(error);
    }

    pub fn or_report<T: Default>(&self, result: Result<T>) -> T {
        result.map_err(|error| self.report(error)).unwrap_or_default()
    }

    /// A folder's entries, sorted. Empty if there is no such folder.
    pub fn list(&self, folder: &Path) -> Vec<DirEntry> {
        self.or_report(self.snapshot.list(folder))
    }

    pub fn is_in_focus(&self, folder: &Path) -> bool {
        self.focus.is_none_or(|focus| focus.touches(folder))
    }

    /// The entries of a folder that lead to a path of the focus, sorted.
    pub fn list_in_focus(&self, folder: &Path) -> Vec<DirEntry> {
        match self.focus.filter(|focus| !focus.includes(folder)) {
            Some(focus) => self.list_named(folder, &focus.names_in(folder)),
            None => self.list(folder),
        }
    }

    /// The entries of a folder that have one of these names, sorted.
    pub fn list_named(&self, folder: &Path, names: &BTreeSet<&OsStr>) -> Vec<DirEntry> {
        // To list 1,000 specs takes longer than to check one of them.
        if names.len() <= 1 {
            return names.iter().filter_map(|name| self.snapshot.entry(&folder.join(name))).collect();
        }
        let mut entries = self.or_report(self.snapshot.list_unsorted(folder));
        entries.retain(|entry| entry.path.file_name().is_some_and(|name| names.contains(name)));
        entries.sort_unstable_by(DirEntry::by_path);
        entries
    }

    /// Whether a regular file is at `path`. Anything else that is there is an error.
    pub fn has_file(&self, path: &Path) -> bool {
        self.or_report(self.snapshot.has_file(path))
    }

    /// Whether the entry is a regular file or a link to one. Anything else is an error.
    pub fn is_file(&self, entry: &DirEntry) -> bool {
        if entry.kind == FileKind::File || self.snapshot.kind(&entry.path) == Some(FileKind::File) {
            return true;
        }
        self.report(Error::not_a_regular_file(&entry.path));
        false
    }

    /// Whether the entry is a folder or a link to one.
    pub fn is_folder(&self, entry: &DirEntry) -> bool {
        entry.kind == FileKind::Folder || (entry.kind == FileKind::Link && self.snapshot.is_folder(&entry.path))
    }

    pub fn folders(&self, folder: &Path) -> Vec<PathBuf> {
        self.list(folder).into_iter().filter(|entry| self.is_folder(entry)).map(|entry| entry.path).collect()
    }

    pub fn files(&self, folder: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        let entries = self.list(folder).into_iter();
        entries.filter(|entry| is_wanted(&entry.path) && self.is_file(entry)).map(|entry| entry.path).collect()
    }

    /// The files in a folder to which `kind_of` gives a kind.
    pub fn members(&self, folder: &Path, kind_of: fn(&Path) -> Option<&'static Kind>) -> Vec<Member> {
        let files = self.files(folder, &|path| kind_of(path).is_some());
        files.iter().filter_map(|path| Some(Member::new(path, kind_of(path)?))).collect()
    }
}
