//! A set of files and folders, in which a folder includes everything below it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct PathSet(BTreeSet<PathBuf>);

impl PathSet {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter()
    }

    pub fn includes(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.0.contains(ancestor))
    }

    /// Whether the set includes `path` or something in it.
    pub fn touches(&self, path: &Path) -> bool {
        self.below(path).next().is_some() || self.includes(path)
    }

    /// The names of the entries of `folder` that lead to a path of the set.
    pub fn names_in<'a>(&'a self, folder: &'a Path) -> BTreeSet<&'a OsStr> {
        self.below(folder).filter_map(|path| path.strip_prefix(folder).ok()?.iter().next()).collect()
    }

    /// The paths of the set that are `folder` or lie in it.
    pub fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.0.range(folder.to_path_buf()..).take_while(move |path| path.starts_with(folder))
    }
}

impl<P: Into<PathBuf>> FromIterator<P> for PathSet {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        PathSet(paths.into_iter().map(Into::into).collect())
    }
}

impl Extend<PathBuf> for PathSet {
    fn extend<I: IntoIterator<Item = PathBuf>>(&mut self, paths: I) {
        self.0.extend(paths);
    }
}
