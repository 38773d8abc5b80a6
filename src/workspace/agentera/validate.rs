//! The checks behind upstream's `validate` commands.

use std::path::{Path, PathBuf};

use crate::formats::Kind;
use crate::formats::agentera::{FOLDER, entities, layout};
use crate::model::error::{Error, Result};
use crate::workspace::Workspace;
use crate::workspace::check::{self, Diagnostic, Options, Outcome};
use crate::workspace::select::Selector;

pub struct CheckedArtifact {
    pub path: PathBuf,
    /// Where the project keeps this kind of file, if that is known.
    pub default_path: Option<PathBuf>,
    /// Upstream reports a file that cannot be checked as a violation, so this error does not end the command.
    pub outcome: Result<Outcome>,
}

/// Checks `file`, which is relative to `folder`, or else the project's own file of this kind.
pub fn artifact(
    workspace: &Workspace,
    kind: &'static Kind,
    folder: Option<&Path>,
    file: Option<&Path>,
) -> Result<CheckedArtifact> {
    let default_path = layout::locate(&workspace.project_root(folder)?, workspace.files, kind);
    let path = match file {
        Some(file) => workspace.absolute(folder.unwrap_or(Path::new("")).join(file)),
        None => default_path.clone()?,
    };
    Ok(CheckedArtifact { outcome: check_file(workspace, &path, kind), path, default_path: default_path.ok() })
}

fn check_file(workspace: &Workspace, path: &Path, kind: &'static Kind) -> Result<Outcome> {
    if !workspace.files.has_file(path)? {
        return Err(Error::about(path, "does not exist"));
    }
    let mut selector = Selector::new(workspace.files);
    selector.path(path, Some(kind))?;
    let outcome = check::examine(workspace, workspace.files, &selector.finish(), Options::default())?;
    if outcome.files.iter().any(|file| file.kind != kind) {
        let predicate =
            "is no longer used, because the project has the entity layout; run `agentera check validate state`";
        return Err(Error::about(path, predicate));
    }
    Ok(outcome)
}

pub struct CheckedState {
    pub outcome: Outcome,
    pub has_entities: bool,
    has_project: bool,
    has_marker: bool,
}

/// Why a project does not count as one in the entity layout.
pub enum LayoutProblem<'a> {
    NoProject,
    NoMarker,
    InvalidMarker(&'a Diagnostic),
}

impl CheckedState {
    pub fn layout_problem(&self) -> Option<LayoutProblem<'_>> {
        if !self.has_project {
            return Some(LayoutProblem::NoProject);
        }
        if !self.has_entities || !self.has_marker {
            return Some(LayoutProblem::NoMarker);
        }
        let is_in_marker = |error: &&Diagnostic| error.location.source.path.ends_with(entities::MARKER_FILE);
        self.outcome.errors().find(is_in_marker).map(LayoutProblem::InvalidMarker)
    }
}

/// Checks the entity layout, if the project has one.
pub fn state(workspace: &Workspace, root: &Path) -> Result<CheckedState> {
    let (folder, marker) = (root.join(FOLDER), root.join(entities::MARKER_FILE));
    let has_entities = entities::is_in_use(root, workspace.files)?;
    // The listing includes a marker that is a broken link, which has a finding of its own.
    let has_marker = workspace.files.list(&folder)?.iter().any(|entry| entry.path == marker);
    let mut selector = Selector::new(workspace.files);
    if has_entities {
        selector.project(root);
    }
    let mut selection = selector.finish();
    selection.jobs.retain(|job| job.unit.members.iter().any(|member| member.path == marker));
    selection.whole_projects.clear();
    let options = Options { keeps_text: true, ..Options::default() };
    let outcome = check::examine(workspace, workspace.files, &selection, options)?;
    Ok(CheckedState { outcome, has_entities, has_project: workspace.files.is_folder(&folder), has_marker })
}
