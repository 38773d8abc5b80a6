//! The `status` command: the plans, the last cycles and the findings of a project.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::Workspace;
use super::check::{self, Options, Outcome};
use super::review::{self, Review};
use super::schedule::{self, Plans, ScheduleRequest, ScheduledPlan, Scheduler};
use super::select::Selector;
use super::skipped::{self, Skipped};
use super::targets::Targets;
use crate::formats::checklist;
use crate::formats::recording::CycleSummary;
use crate::model::error::{Error, Result};
use crate::model::graph::schedule::Readiness;

#[derive(Default)]
pub struct Overview {
    /// Sorted by path.
    pub plans: Vec<ScheduledPlan>,
    pub skipped: Vec<Skipped>,
    /// Newest first.
    pub cycles: Vec<CycleSummary>,
    /// The paths of two OpenSpec changes, of which the first must be archived before the second.
    pub archive_order: Vec<[String; 2]>,
    pub ready_to_archive: Vec<FinishedChange>,
    /// With a review, these are the findings of `check --base`.
    pub checked: Outcome,
    pub review: Option<Review>,
}

/// An open OpenSpec change whose tasks are all done.
pub struct FinishedChange {
    pub path: String,
    /// How many errors its files have. OpenSpec refuses to archive it until they are mended.
    pub errors: usize,
}

/// With no `paths`, the nearest project is meant.
pub fn status(workspace: &Workspace, paths: &[PathBuf]) -> Result<Overview> {
    overview(workspace, paths, false)?.ok_or_else(|| nothing_found(workspace, paths))
}

fn nothing_found(workspace: &Workspace, paths: &[PathBuf]) -> Error {
    Error::Message(format!("{}; `agentera init` starts one", Targets::new(workspace, paths, None).nothing_found()))
}

/// A review starts at the top of the repository, so this also looks for projects in the folders below.
pub fn status_since(workspace: &Workspace, paths: &[PathBuf], base: &str) -> Result<Overview> {
    let tops = if paths.is_empty() { vec![workspace.project_root(None)?] } else { paths.to_vec() };
    // The review mostly waits for git.
    let (review, overview) = rayon::join(|| review::since(workspace, &tops, base), || overview(workspace, paths, true));
    let mut review = review?;
    let mut overview = match overview? {
        Some(overview) => overview,
        // The branch has deleted the project's last plan.
        None if !review.files.is_empty() => Overview::default(),
        None => return Err(nothing_found(workspace, paths)),
    };
    overview.take_findings_of(&mut review.checked);
    Ok(Overview { review: Some(review), ..overview })
}

/// None if there is no project.
fn overview(workspace: &Workspace, paths: &[PathBuf], searches_below: bool) -> Result<Option<Overview>> {
    let targets = Targets::new(workspace, paths, None);
    let mut selection = targets.select_with(Selector::new(workspace.files), searches_below, |_| false)?;
    if selection.searched.is_empty() && selection.jobs.is_empty() {
        return Ok(None);
    }
    let expected = skipped::expected_plans(&selection, workspace.files);
    let scheduler = Scheduler::new(&selection);
    let options = Options { scheduler: Some(&scheduler), ..Options::default() };
    let mut checked = check::examine(workspace, workspace.files, &selection, options)?;
    let mut plans = std::mem::take(&mut checked.plans);
    selection.jobs.retain(|job| job.unit.format.info().has_plans_across_units);
    plans.append(schedule::of_selection(workspace, workspace.files, selection, ScheduleRequest::default())?.plans);
    plans.sort();

    let root = targets.first_project()?;
    let order =
        plans.archive_order.iter().map(|order| [&order.first, &order.then].map(|path| workspace.display_path(path)));
    Ok(Some(Overview {
        skipped: skipped::among(workspace, expected, &plans),
        archive_order: order.collect(),
        ready_to_archive: finished_changes(workspace, &plans, &checked),
        cycles: plans.cycles.into_iter().find(|(project, _)| *project == root).unwrap_or_default().1,
        plans: plans.shown,
        checked,
        review: None,
    }))
}

fn finished_changes(workspace: &Workspace, plans: &Plans, checked: &Outcome) -> Vec<FinishedChange> {
    let mut errors_of: BTreeMap<&Path, usize> = BTreeMap::new();
    let unread = plans.invalid_files.iter().chain(&plans.unread_lists);
    let mut unfinished: HashSet<&Path> = unread.filter_map(|path| checklist::change_around(path)).collect();
    for ScheduledPlan { source, schedule } in &plans.shown {
        let Some(change) = checklist::change_around(&source.path) else { continue };
        errors_of.insert(change, 0);
        // A note says that some lines look like tasks, but are not counted.
        if schedule.note.is_some() || schedule.tasks.iter().any(|task| task.readiness != Readiness::Finished) {
            unfinished.insert(change);
        }
    }
    errors_of.retain(|change, _| !unfinished.contains(change));
    for error in checked.errors() {
        if let Some(count) = checklist::change_around(&error.location.source.path).and_then(|it| errors_of.get_mut(it))
        {
            *count += 1;
        }
    }
    errors_of.into_iter().map(|(path, errors)| FinishedChange { path: workspace.display_path(path), errors }).collect()
}

impl Overview {
    /// A base changes the findings only in the units that differ from it, and `against_base` has just those.
    fn take_findings_of(&mut self, against_base: &mut Outcome) {
        let diagnostics = Vec::from_iter(against_base.diagnostics.iter().chain(&against_base.preexisting));
        let with_findings = diagnostics.iter().map(|diagnostic| &diagnostic.location.source);
        let rechecked: HashSet<&str> =
            against_base.files.iter().chain(with_findings).map(|it| it.display_path.as_str()).collect();
        self.checked.diagnostics.retain(|it| !rechecked.contains(it.location.source.display_path.as_str()));
        self.checked.files.retain(|file| !rechecked.contains(file.display_path.as_str()));
        self.checked.files.extend(against_base.files.iter().cloned());
        self.checked.diagnostics.extend(diagnostics.into_iter().map(|diagnostic| diagnostic.without_fix()));
    }
}
