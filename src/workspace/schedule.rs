//! What may run now, for `next` and `graph`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
use super::check::{Checker, Engine, Options, Outcome, Source};
use super::select::{Job, Selection};
use super::targets::Targets;
use crate::edit::Applicability;
use crate::formats::{File, Treatment};
use crate::model::error::{Result, refuse};
use crate::model::graph::schedule::Schedule;
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::model::{Finding, Level, Rule};
use crate::store::disk::Disk;

#[derive(Clone, Copy, Default)]
pub struct ScheduleRequest<'a> {
    /// A plan, or a folder to search. With none, the nearest project is meant.
    pub path: Option<&'a Path>,
    pub edition: Option<Edition>,
    pub config: Option<&'a Path>,
    /// Replaces a format's own limit on parallel tasks.
    pub max_parallel: Option<usize>,
}

pub struct ScheduledPlan {
    /// The plan's main file.
    pub source: Arc<Source>,
    pub schedule: Schedule,
}

impl ScheduledPlan {
    pub fn title(&self) -> &str {
        if self.schedule.title.is_empty() { self.source.kind.name } else { &self.schedule.title }
    }
}

#[derive(Default)]
pub struct Schedules {
    /// Sorted by path.
    pub plans: Vec<ScheduledPlan>,
    /// The files that were read, and the faults that keep other plans from being shown.
    pub errors: Outcome,
}

pub fn schedules(workspace: &Workspace, request: ScheduleRequest) -> Result<Schedules> {
    let targets = Targets::new(workspace, request.path.map(PathBuf::from).as_slice(), None);
    let snapshot = targets.with_streams(&Disk)?;
    let schedules = of_selection(workspace, &snapshot, targets.select(&snapshot, |_| false)?, request)?;
    if schedules.errors.has_checked_nothing() {
        let place = request.path.map_or("at or above this folder".into(), |path| format!("in {}", path.display()));
        refuse!("there is no plan {place}");
    }
    Ok(schedules)
}

/// As [`schedules`], for files that are selected already. To find no plan is no error here.
pub fn of_selection(
    workspace: &Workspace,
    snapshot: &dyn Snapshot,
    selection: Selection,
    request: ScheduleRequest,
) -> Result<Schedules> {
    let selection = with_tasks(selection, snapshot)?;
    let config = request.config.map(|path| workspace.absolute(path));
    let options =
        Options { edition: request.edition, config: config.as_deref(), keeps_text: true, ..Options::default() };
    let mut all = Schedules::default();
    for part in Engine::new(workspace, snapshot, &selection, options)?.each_unit(snapshot, &selection, options, of_unit)
    {
        let Schedules { plans, errors } = part?;
        all.plans.extend(plans);
        all.errors.append(errors);
    }
    for ScheduledPlan { schedule, .. } in &mut all.plans {
        schedule.limit_parallel(request.max_parallel.or(schedule.most_parallel).unwrap_or(usize::MAX));
    }
    all.plans.sort_by(|a, b| a.source.shown.cmp(&b.source.shown));
    all.errors.filter_and_sort();
    Ok(all)
}

/// The units that have tasks, grouped as each project's formats want them.
fn with_tasks(mut selection: Selection, snapshot: &dyn Snapshot) -> Result<Selection> {
    selection.file_errors.first().cloned().map_or(Ok(()), Err)?;
    let mut groups = HashMap::new();
    for Job { roots, unit } in std::mem::take(&mut selection.jobs) {
        if unit.members.iter().any(|member| member.kind.has_tasks) {
            let origin = (roots.project.clone(), roots.repository.clone(), unit.format.marker());
            groups.entry(origin).or_insert((roots, unit.format, Vec::new())).2.push(unit);
        }
    }
    for (roots, format, units) in groups.into_values() {
        let units = format.regroup_for_schedules(units, snapshot)?.into_iter();
        selection.jobs.extend(units.map(|unit| Job { roots: roots.clone(), unit }));
    }
    Ok(selection)
}

fn of_unit(checker: &Checker, contents: Vec<Vec<u8>>) -> Schedules {
    let format = checker.job.unit.format;
    let (mut examined, (mut schedules, treatments)) =
        checker.examine_all(contents, |context| (format.schedules(context), format.treatments(context)));
    let (mut unscheduled, mut plan_of) = (HashSet::new(), HashMap::new());
    for (file, treatment) in treatments {
        match treatment {
            Treatment::Unscheduled => _ = unscheduled.insert(file),
            Treatment::InPlan(plan) => _ = plan_of.insert(file, plan),
            _ => {}
        }
    }
    let files = &examined.files;
    examined.findings.retain(|finding| {
        !unscheduled.contains(&finding.place.file) && breaks_schedule(finding, &files[finding.place.file])
    });
    // A fault in a file of no known plan may be any plan's.
    let doubted: HashSet<Option<&usize>> =
        examined.findings.iter().map(|finding| plan_of.get(&finding.place.file)).collect();
    schedules.retain(|Schedule { file, .. }| {
        !doubted.contains(&None) && !doubted.contains(&Some(file)) && !examined.foreign.contains(file)
    });
    let sources = Vec::from_iter(schedules.iter().map(|schedule| Arc::new(checker.source(&files[schedule.file]))));

    checker.mask(files, &mut schedules);
    let mut errors = checker.report(examined);
    let plans =
        sources.into_iter().zip(schedules).map(|(source, schedule)| ScheduledPlan { source, schedule }).collect();
    // No setting makes a broken graph schedulable.
    for diagnostic in &mut errors.diagnostics {
        (diagnostic.level, diagnostic.ignored_by) = (Level::Error, Vec::new());
    }
    Schedules { plans, errors }
}

fn breaks_schedule(finding: &Finding, file: &File) -> bool {
    // A slip with one reading has been read as meant.
    let is_understood = finding.fix.as_ref().is_some_and(|fix| fix.applicability == Applicability::Safe)
        && !finding.rule.is_about_reading();
    let is_grave = file.level(finding) == Level::Error || finding.rule == Rule::CircularDependency;
    finding.breaks_graph && file.member.kind.has_tasks && is_grave && !is_understood
}
