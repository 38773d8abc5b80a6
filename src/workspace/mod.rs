//! The operations. Each returns a typed result and the changes that it wants, and prints nothing.

pub mod agentera;
mod changes;
pub mod check;
pub mod choose_plan;
mod claims;
pub mod commit;
pub mod config;
mod discovery;
pub mod draft;
pub mod entry_changes;
pub mod hook;
pub mod init;
pub mod kinds;
pub mod log;
pub mod merge;
pub mod record;
pub mod schedule;
mod schemas;
pub mod select;
mod settings_file;
pub mod status;
pub mod targets;

use std::path::{Path, PathBuf};

use select::Selector;

use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::disk::{self, Disk};
use crate::store::git::Repository;
use crate::text::paths;

/// Where a command runs.
pub struct Workspace {
    /// The folder that the user's paths start from, and that printed ones do.
    pub folder: PathBuf,
}

impl Workspace {
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        disk::resolve(&self.folder, path.as_ref())
    }

    /// Like [`Workspace::absolute`], for a path whose git history is needed. If a symbolic link outside any repository
    /// leads to a project inside one, this returns the real path.
    pub fn absolute_in_git(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.absolute(path);
        let real = Repository::around(&path).is_none().then(|| disk::with_real_folders(&path));
        let mut selector = Selector::new(&Disk);
        let mut has_project = |path: &Path| selector.roots(path).project.is_some();
        real.filter(|real| Repository::around(real).is_some() && (has_project(real) || !has_project(&path)))
            .unwrap_or(path)
    }

    pub fn shown(&self, path: &Path) -> String {
        paths::relative(path, &self.folder)
    }

    pub fn describe(&self, error: &Error) -> String {
        error.seen_from(&self.folder)
    }

    /// The nearest project at or above `folder`, or else that folder. With none, the search starts here.
    pub fn project_root(&self, folder: Option<&Path>) -> Result<PathBuf> {
        let folder = self.absolute(folder.unwrap_or(Path::new("")));
        if !Disk.is_folder(&folder) {
            return Err(Error::about(&folder, "is not a folder"));
        }
        Ok(Selector::new(&Disk).roots(&folder).project.unwrap_or(folder))
    }
}
