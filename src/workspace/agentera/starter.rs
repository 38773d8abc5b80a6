//! What `init` writes for the agentera format: the configuration, and a starter plan and log.

use std::path::Path;

use strum::IntoEnumIterator;

use super::{last_archived_plan, read_unit, write_context};
use crate::finding::Level;
use crate::formats;
use crate::formats::agentera::{PLAN, PROGRESS, artifacts, entities, layout, starter};
use crate::formats::recording::FileEdit;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::store::writer::FileChange;
use crate::text::paths;
use crate::workspace::Workspace;
use crate::workspace::check::{self, Options};
use crate::workspace::config::{self, Config};
use crate::workspace::init::{InitRequest, InitStep, InitSteps, projects_below};
use crate::workspace::select::{Selection, Selector};

/// Writes the configuration for an existing plan or log, and a starter plan if one is wanted.
pub fn set_up_project(workspace: &Workspace, root: &Path, request: &InitRequest, steps: &mut InitSteps) -> Result<()> {
    let mut selector = Selector::new(workspace.files);
    selector.project(root);
    let selection = selector.finish();
    let kinds = || selection.members().map(|member| member.kind);
    if kinds().any(|kind| *kind == PLAN || *kind == PROGRESS) {
        write_config(workspace, root, &selection, steps)?;
    }
    // Someone who installs an integration has not asked for a plan, so they get one only if they have nothing else.
    let installs = request.installs_git_hook || request.installs_merge_driver || !request.agents.is_empty();
    if installs
        && (workspace.files.is_folder(&root.join(".kiro"))
            || !projects_below(workspace, root)?.whole_projects.is_empty())
    {
        return Ok(());
    }
    let is_new = !has_other_tool(workspace, root)
        && kinds().all(|kind| kind.schema.is_none() || artifacts::KINDS.contains(&kind));
    write_starter_plan(workspace, root, is_new, steps)
}

/// Whether another tool has set up the project. It may have no list of tasks yet.
fn has_other_tool(workspace: &Workspace, root: &Path) -> bool {
    formats::markers().any(|marker| marker != formats::OWN_FOLDER && workspace.files.kind(&root.join(marker)).is_some())
}

/// Chooses the earliest edition under which the files have the fewest findings.
fn write_config(workspace: &Workspace, root: &Path, selection: &Selection, steps: &mut InitSteps) -> Result<()> {
    let mut results = Vec::new();
    for edition in Edition::iter() {
        let options = Options { edition: Some(edition), ..Options::default() };
        let outcome = check::examine(workspace, workspace.files, selection, options)?;
        results.push((outcome.count(Level::Error), outcome.count(Level::Warning), edition));
    }
    let (.., edition) = results.into_iter().min().unwrap_or_default();
    let (path, config) = (root.join(config::FILE), Config::load(workspace.files, Some(root), None)?);
    if config.source.is_none() {
        steps.changes.push(FileChange::creating(root, &path, format!("edition: \"{}\"\n", edition.name())));
        steps.report(InitStep::CreatedConfig { path, edition });
    } else if config.edition < edition {
        steps.report(InitStep::ConfigNeedsEdition { path, edition });
    } else {
        steps.report(InitStep::Kept(path));
    }
    Ok(())
}

/// Writes a plan and a log for a new project, or the plan that follows an archived one.
fn write_starter_plan(workspace: &Workspace, root: &Path, is_new: bool, steps: &mut InitSteps) -> Result<()> {
    if entities::is_in_use(root, workspace.files)? {
        let edits = read_unit(workspace, root, &PLAN, |context| {
            entities::starter_plan(context, &write_context(workspace, root))
        })?;
        for edit in edits {
            if let FileEdit::Write(path, _, text) = edit {
                steps.create(root, path, text);
            }
        }
        return Ok(());
    }
    let previous = last_archived_plan(workspace, root)?.map(|path| paths::relative(&path, root));
    if is_new || previous.is_some() {
        let path = layout::locate(root, workspace.files, &PLAN)?;
        if workspace.files.kind(&path).is_none() {
            steps.create(root, path, starter::plan(&workspace.local_time().date().to_string(), previous.as_deref()));
        }
    }
    if is_new {
        steps.create(root, layout::locate(root, workspace.files, &PROGRESS)?, starter::LOG.into());
    }
    Ok(())
}
