//! The `status` command: the plans, the last cycles and the findings of a project.

use super::Workspace;
use super::check::{self, Options, Outcome};
use super::entry_changes::{self, ChangedFile};
use super::schedule::{self, ScheduleRequest, ScheduledPlan, Scheduler};
use super::select::Selector;
use super::targets::Targets;

use crate::formats::ArchiveOrder;
use crate::formats::recording::CycleSummary;
use crate::model::error::{Result, bail};

#[derive(Default)]
pub struct Overview {
    /// Sorted by path.
    pub plans: Vec<ScheduledPlan>,
    /// The files whose errors keep other plans from being shown.
    pub invalid_files: Vec<String>,
    /// Newest first.
    pub cycles: Vec<CycleSummary>,
    /// The OpenSpec changes that depend on another. The paths are as they are shown.
    pub archive_order: Vec<ArchiveOrder>,
    pub checked: Outcome,
    /// The revision given with `--base`, and what has changed since.
    pub changes: Option<(String, Vec<ChangedFile>)>,
}

pub fn status(workspace: &Workspace) -> Result<Overview> {
    overview(workspace, false)
}

/// A review starts at the top of the repository, so this also looks for projects in the folders below.
pub fn status_since(workspace: &Workspace, base: &str) -> Result<Overview> {
    let changes = entry_changes::since(workspace, &workspace.project_root(None)?, base)?;
    Ok(Overview { changes: Some((base.into(), changes)), ..overview(workspace, true)? })
}

fn overview(workspace: &Workspace, searches_below: bool) -> Result<Overview> {
    let targets = Targets::new(workspace, &[], None);
    let mut selection = targets.select_with(Selector::new(workspace.files), searches_below, |_| false)?;
    if selection.whole_projects.is_empty() {
        bail!("{}; `agentera init` starts one", targets.nothing_found());
    }
    let root = workspace.project_root(None)?;
    let scheduler = Scheduler::new(&selection);
    let options = Options { scheduler: Some(&scheduler), ..Options::default() };
    let mut checked = check::examine(workspace, workspace.files, &selection, options)?;
    let mut plans = std::mem::take(&mut checked.plans);
    selection.jobs.retain(|job| job.unit.format.info().has_plans_across_units);
    plans.append(schedule::of_selection(workspace, workspace.files, selection, ScheduleRequest::default())?.plans);
    plans.sort();
    let cycles = plans.cycles.into_iter().find(|(project, _)| *project == root).unwrap_or_default().1;
    let mut archive_order = Vec::new();
    for ArchiveOrder { first, then } in &plans.archive_order {
        archive_order.push(ArchiveOrder {
            first: workspace.display_path(first).into(),
            then: workspace.display_path(then).into(),
        });
    }
    Ok(Overview {
        plans: plans.shown,
        invalid_files: plans.invalid_files,
        cycles,
        archive_order,
        checked,
        changes: None,
    })
}
