//! The checks behind upstream's `validate` commands.

use std::path::{Path, PathBuf};

use crate::formats::Kind;
use crate::formats::agentera::{FOLDER, entities, layout};
use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::workspace::Workspace;
use crate::workspace::check::{self, Options, Outcome};
use crate::workspace::select::Selector;

/// Where the project's artifact of this kind is, or would be.
pub fn locate(root: &Path, kind: &Kind) -> Result<PathBuf> {
    layout::locate(root, &Disk, kind)
}

pub fn artifact(workspace: &Workspace, path: &Path, kind: &'static Kind) -> Result<Outcome> {
    if !Disk.has_file(path)? {
        return Err(Error::about(path, "does not exist"));
    }
    let mut selector = Selector::new(&Disk);
    selector.path(path, Some(kind))?;
    let outcome = check::examine(workspace, &Disk, &selector.finish(), Options::default())?;
    if outcome.files.iter().any(|file| file.kind != kind) {
        let predicate = "is retired, as the project keeps its state in entities; run `agentera check validate state`";
        return Err(Error::about(path, predicate));
    }
    Ok(outcome)
}

/// How far a project is on its way to the entity layout.
#[derive(Clone, Copy, PartialEq)]
pub enum Migration {
    NoProject,
    SingleFiles,
    Unmarked,
    Marked,
}

/// Checks the entity layout, if the project has one.
pub fn state(workspace: &Workspace, root: &Path) -> Result<(Migration, Outcome)> {
    let (marker, mut selector) = (root.join(entities::MARKER_FILE), Selector::new(&Disk));
    let migration = match entities::is_in_use(root, &Disk)? {
        true if marker.symlink_metadata().is_ok() => Migration::Marked,
        true => Migration::Unmarked,
        false if Disk.is_folder(&root.join(FOLDER)) => Migration::SingleFiles,
        false => Migration::NoProject,
    };
    if matches!(migration, Migration::Marked | Migration::Unmarked) {
        selector.project(root);
    }
    let mut selection = selector.finish();
    selection.jobs.retain(|job| job.unit.members.iter().any(|member| member.path == marker));
    selection.whole_projects.clear();
    let options = Options { keeps_text: true, ..Options::default() };
    Ok((migration, check::examine(workspace, &Disk, &selection, options)?))
}
