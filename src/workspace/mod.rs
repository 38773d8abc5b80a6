//! The operations. Each returns a typed result and the changes that it wants, and prints nothing.

pub mod agentera;
pub mod attempt;
pub mod check;
pub mod commit;
pub mod config;
pub mod draft;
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
mod survey;
pub mod targets;

use std::path::{Path, PathBuf};

use select::Selector;

use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::disk::{self, Disk};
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
