//! The `coverage` command: each requirement of the Kiro and Spec Kit lists, with the tasks that cite it.

use std::cell::LazyCell;
use std::path::PathBuf;

use super::Workspace;
use super::check::{Checker, Engine, Options};
use super::targets::Targets;
use crate::formats::coverage::{self, Coverage};
use crate::formats::{self, File};
use crate::model::error::{Result, bail};
use crate::model::index::Index;
use crate::text::lines::LineIndex;
use crate::text::paths;

pub struct PlanCoverage {
    /// The path of the list, as it is shown.
    pub path: String,
    pub title: String,
    pub index: Index,
    pub coverage: Coverage,
    /// The path of each of the unit's files, as it is shown.
    pub files: Vec<String>,
    /// The line of each row of the coverage.
    pub lines: Vec<usize>,
}

/// Sorted by path. With no `paths`, the nearest project is meant.
pub fn of(workspace: &Workspace, paths: &[PathBuf]) -> Result<Vec<PlanCoverage>> {
    let mut selection = Targets::new(workspace, paths, None).select(workspace.files, |_| false)?;
    selection.file_errors.first().cloned().map_or(Ok(()), Err)?;
    selection.jobs.retain(|job| job.unit.format.info().has_cited_requirements && job.unit.plan_member().is_some());
    if selection.jobs.is_empty() {
        bail!("there is no Kiro or Spec Kit task list here, and only those cite requirements");
    }
    selection.require_configs()?;
    let engine = Engine::new(workspace, &selection, Options::default());
    let mut plans = engine.each_unit(workspace.files, &selection, of_unit).into_iter().collect::<Result<Vec<_>>>()?;
    plans.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(plans)
}

fn of_unit(checker: &Checker, contents: Vec<Vec<u8>>) -> PlanCoverage {
    let members = checker.members().iter().zip(contents).enumerate();
    let files: Vec<File> = members.map(|(at, (member, bytes))| checker.config.read(at, member, bytes).0).collect();
    let index = checker.job.unit.format.index(&Vec::from_iter(&files)).unwrap_or_default();
    let mut coverage = coverage::of(&index);
    if let Some(broken) = files.iter().find(|file| !file.document.is_readable()) {
        coverage.note = Some(format!("{} cannot be read; `agentera check` shows why.", paths::name(broken.path())));
    }
    let line_indexes = Vec::from_iter(files.iter().map(|file| LazyCell::new(|| LineIndex::new(file.document.text()))));
    let places = coverage.requirements.iter().map(|covered| index.requirements[covered.requirement].place);
    let list = checker.job.unit.plan_member().unwrap_or(&checker.members()[0]);
    PlanCoverage {
        path: checker.workspace.display_path(&list.path),
        title: formats::name_of_plan(list).into(),
        lines: places.map(|place| line_indexes[place.file].position(place.span.start()).line).collect(),
        files: files.iter().map(|file| checker.workspace.display_path(file.path())).collect(),
        index,
        coverage,
    }
}
