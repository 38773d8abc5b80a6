//! The `status` command: the plans, the last cycles and the findings of a project.

use super::Workspace;
use super::check::{Checker, Engine, Options, Outcome};
use super::entry_changes::{self, ChangedFile};
use super::schedule::{self, ScheduleRequest, ScheduledPlan, Scheduler, UnitSchedules};
use super::select::Selector;
use super::targets::Targets;
use crate::finding::Finding;
use crate::formats::Context;
use crate::formats::agentera::recording;
use crate::formats::recording::CycleSummary;
use crate::model::error::{Result, bail};
use crate::model::graph::schedule::Schedule;

const CYCLES_SHOWN: usize = 3;

#[derive(Default)]
pub struct Overview {
    /// Sorted by path.
    pub plans: Vec<ScheduledPlan>,
    /// The files whose errors keep other plans from being shown.
    pub invalid_files: Vec<String>,
    /// Newest first.
    pub cycles: Vec<CycleSummary>,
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
    let scheduler = Scheduler::new(&selection, ScheduleRequest::default());

    // The plans and cycles are read during the check, so that each file is parsed once.
    let options = Options { needs_schedules: true, ..Options::default() };
    let engine = Engine::new(workspace, workspace.files, &selection, options)?;
    let (checked, units) =
        engine.run_and_inspect(workspace.files, &selection, |checker, context, findings, schedules| {
            let is_own = checker.job.roots.project.as_ref() == Some(&root);
            let cycles = if is_own { recording::cycles(context) } else { Vec::new() };
            Overview { cycles, ..plans_of_unit(&scheduler, checker, context, findings, schedules) }
        });
    let mut overview = Overview { checked: checked.into_result()?, ..Overview::default() };
    for unit in units {
        overview.plans.extend(unit.plans);
        overview.invalid_files.extend(unit.invalid_files);
        if overview.cycles.is_empty() {
            overview.cycles = unit.cycles;
        }
    }

    selection.jobs.retain(|job| job.unit.format.has_plans_across_units());
    let others = schedule::of_selection(workspace, workspace.files, selection, ScheduleRequest::default())?;
    overview.plans.extend(others.plans);
    overview.invalid_files.extend(others.errors.errors().map(|error| error.location.source.display_path.clone()));

    overview.plans.sort_by(|a, b| a.source.display_path.cmp(&b.source.display_path));
    overview.invalid_files.sort();
    overview.invalid_files.dedup();
    overview.cycles.truncate(CYCLES_SHOWN);
    Ok(overview)
}

fn plans_of_unit(
    scheduler: &Scheduler,
    checker: &Checker,
    context: &Context,
    findings: &[Finding],
    schedules: Vec<Schedule>,
) -> Overview {
    if checker.job.unit.format.has_plans_across_units() || context.plan_file().is_none() {
        return Overview::default();
    }
    let (unit, files) = (UnitSchedules::new(checker, context, schedules), context.files);
    let errors = findings.iter().filter(|finding| unit.is_broken_by(finding, files));
    let invalid_files = errors.map(|error| checker.workspace.display_path(files[error.place.file].path())).collect();
    Overview { plans: scheduler.valid_plans(checker, unit, files, findings), invalid_files, ..Overview::default() }
}
