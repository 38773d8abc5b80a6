//! Where a project's work stands.

use super::check::{self, Options, Outcome};
use super::targets::Targets;
use super::{Workspace, log, schedule};
use crate::formats::agentera;
use crate::formats::recording::CycleSummary;
use crate::model::error::{Result, refuse};
use crate::store::disk::Disk;

const CYCLES_SHOWN: usize = 3;

pub struct Overview {
    pub plans: Vec<schedule::ScheduledPlan>,
    /// The files whose faults keep other plans from being shown.
    pub invalid_files: Vec<String>,
    /// Newest first.
    pub cycles: Vec<CycleSummary>,
    pub checked: Outcome,
}

pub fn status(workspace: &Workspace) -> Result<Overview> {
    let targets = Targets::new(workspace, &[], None);
    let selection = targets.select(&Disk, |_| false)?;
    if selection.whole_projects.is_empty() {
        refuse!("{}; `agentera init` starts one", targets.nothing_found());
    }
    let checked = check::examine(workspace, &Disk, &selection, Options::default())?;
    let schedules = schedule::of_selection(workspace, &Disk, selection, schedule::ScheduleRequest::default())?;
    let mut invalid_files = Vec::from_iter(schedules.errors.errors().map(|error| error.location.source.shown.clone()));
    invalid_files.dedup();
    let mut cycles = log::ask(workspace, &workspace.project_root(None)?, agentera::cycles)?;
    cycles.truncate(CYCLES_SHOWN);
    Ok(Overview { plans: schedules.plans, invalid_files, cycles, checked })
}
