//! The operations. Each returns a typed result and the changes that it wants, and prints nothing.

pub mod agentera;
mod changes;
pub mod check;
pub mod choose_plan;
mod claims;
pub mod config;
pub mod coverage;
mod discovery;
pub mod draft;
pub mod editor;
pub mod hook;
pub mod init;
pub mod kinds;
pub mod merge;
pub mod record;
pub mod review;
pub mod schedule;
mod schemas;
pub mod select;
pub mod skipped;
pub mod status;
pub mod targets;
pub mod write;

use std::io;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Local, NaiveDateTime, Utc};
use config::NamedConfig;
use select::Selector;

use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::disk;
use crate::store::git::Repository;
use crate::text::paths;

/// The environment of a command. The front fills it in, and the operations read their input through it.
pub struct Workspace {
    /// The working directory. The user's paths, and those that are printed, are relative to it.
    pub folder: PathBuf,
    /// The working tree.
    pub files: &'static dyn Snapshot,
    /// A writer may wait for the lock, so the time is read when it is needed and not at the start.
    pub clock: fn() -> DateTime<Utc>,
    /// Only called if the user names `-` as a file.
    pub read_stdin: fn() -> io::Result<Vec<u8>>,
}

impl Workspace {
    pub fn local_time(&self) -> NaiveDateTime {
        (self.clock)().with_timezone(&Local).naive_local()
    }

    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        disk::resolve(&self.folder, path.as_ref())
    }

    /// Like [`Workspace::absolute`], for a path whose git history is needed. If a symbolic link outside any repository
    /// leads to a project inside one, this returns the real path.
    pub fn absolute_in_git(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.absolute(path);
        let real = Repository::around(&path).is_none().then(|| disk::with_real_folders(&path));
        let mut selector = Selector::new(self.files);
        let mut has_project = |path: &Path| selector.roots(path).project.is_some();
        real.filter(|real| Repository::around(real).is_some() && (has_project(real) || !has_project(&path)))
            .unwrap_or(path)
    }

    /// The file given with `--config`.
    pub fn named_config(&self, path: &Path) -> NamedConfig {
        NamedConfig { path: self.absolute(path), working_folder: self.folder.clone() }
    }

    pub fn display_path(&self, path: &Path) -> String {
        paths::relative(path, &self.folder)
    }

    pub fn describe(&self, error: &Error) -> String {
        error.relative_to(&self.folder)
    }

    /// The nearest project at or above `folder`, or else that folder itself. The default is the working directory.
    pub fn project_root(&self, folder: Option<&Path>) -> Result<PathBuf> {
        let folder = self.absolute(folder.unwrap_or(Path::new("")));
        if !self.files.is_folder(&folder) {
            return Err(Error::about(&folder, "is not a folder"));
        }
        Ok(Selector::new(self.files).roots(&folder).project.unwrap_or(folder))
    }
}
