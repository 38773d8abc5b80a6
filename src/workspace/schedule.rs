//! What may run now, for `next` and `graph`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Workspace;
use super::check::{Checker, Engine, Options, Outcome, Source};
use super::claims::Worktrees;
use super::select::{Job, Selection};
use super::targets::Targets;
use crate::edit::Applicability;
use crate::finding::{Finding, Level, Rule};
use crate::formats::{Context, File, Kind};
use crate::model::error::{Result, bail};
use crate::model::graph::schedule::Schedule;
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::store::git::Repository;
use crate::text::paths;

#[derive(Clone, Copy, Default)]
pub struct ScheduleRequest<'a> {
    /// A plan, or a folder to search. With none, the nearest project is meant.
    pub path: Option<&'a Path>,
    /// The kind of the file at `path`, if its name does not say.
    pub kind: Option<&'static Kind>,
    pub edition: Option<Edition>,
    pub config: Option<&'a Path>,
    /// Replaces a format's own limit on parallel tasks.
    pub max_parallel: Option<usize>,
}

pub struct ScheduledPlan {
    /// The plan's main file.
    pub source: Source,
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
    /// The paths of the lists that are not among `plans`, because all their tasks are `unread-task`. Sorted.
    pub unread_lists: Vec<String>,
    /// The files that were read, and the errors that keep other plans from being shown.
    pub errors: Outcome,
}

pub fn schedules(workspace: &Workspace, request: ScheduleRequest) -> Result<Schedules> {
    let targets =
        Targets::new(workspace, request.path.map(PathBuf::from).as_slice(), request.kind).with_config(request.config);
    let snapshot = targets.with_streams(workspace.files)?;
    let schedules = of_selection(workspace, &snapshot, targets.select(&snapshot, |_| false)?, request)?;
    if schedules.errors.has_checked_nothing() {
        let place = request.path.map_or("at or above this folder".into(), |path| format!("in {}", path.display()));
        let is_markdown = request.path.is_some_and(|path| paths::has_extension(path, "md"));
        let advice = if is_markdown { "; add `--kind checklist` to read it as a list of checkboxes" } else { "" };
        bail!("there is no plan {place}{advice}");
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
    let (engine, scheduler) =
        (Engine::new(workspace, snapshot, &selection, options)?, Scheduler::new(&selection, request));
    let mut all = Schedules::default();
    for part in
        engine.each_unit(snapshot, &selection, options, |checker, contents| scheduler.read_unit(checker, contents))
    {
        let Schedules { plans, unread_lists, errors } = part?;
        all.unread_lists.extend(unread_lists);
        all.plans.extend(plans);
        all.errors.append(errors);
    }
    all.plans.sort_by(|a, b| a.source.display_path.cmp(&b.source.display_path));
    all.unread_lists.sort();
    all.errors.filter_and_sort();
    Ok(all)
}

/// The units that have tasks, grouped as each project's formats want them.
fn with_tasks(mut selection: Selection, snapshot: &dyn Snapshot) -> Result<Selection> {
    selection.file_errors.first().cloned().map_or(Ok(()), Err)?;
    let mut groups = HashMap::new();
    for Job { roots, unit } in std::mem::take(&mut selection.jobs) {
        if unit.plan_member().is_some() {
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

/// Turns the parsed files of a unit into the plans to show.
pub struct Scheduler {
    worktrees: HashMap<Option<Repository>, Worktrees>,
    max_parallel: Option<usize>,
}

/// A unit's schedules, before those with errors are left out.
pub struct UnitSchedules {
    schedules: Vec<Schedule>,
    /// See [`crate::formats::Format::plan_of_each_file`].
    plan_of: HashMap<usize, Option<usize>>,
}

impl Scheduler {
    pub fn new(selection: &Selection, request: ScheduleRequest) -> Scheduler {
        let mut worktrees = HashMap::new();
        for Job { roots, .. } in &selection.jobs {
            worktrees.entry(roots.repository.clone()).or_insert_with(|| Worktrees::of(roots));
        }
        Scheduler { worktrees, max_parallel: request.max_parallel }
    }

    fn read_unit(&self, checker: &Checker, contents: Vec<Vec<u8>>) -> Schedules {
        let (mut examined, unit) = checker.examine_and_inspect(contents, |context| {
            UnitSchedules::new(checker, context, checker.job.unit.format.schedules(context))
        });
        let unread = examined.findings.iter().find(|finding| finding.rule == Rule::UnreadTask);
        let unread_list =
            unread.map(|finding| &examined.files[finding.place.file]).filter(|_| unit.schedules.is_empty());
        let mut unread_lists = Vec::from_iter(unread_list.map(|file| checker.source(file).display_path));
        examined.findings.retain(|finding| unit.is_broken_by(finding, &examined.files));
        // A list with an error is left out for that reason instead.
        unread_lists.retain(|_| examined.findings.is_empty());
        let plans = self.valid_plans(checker, unit, &examined.files, &examined.findings);
        let mut errors = checker.report(examined);
        // The configuration cannot lower or ignore these errors, because the plan could still not be shown.
        for diagnostic in &mut errors.diagnostics {
            (diagnostic.level, diagnostic.ignored_by) = (Level::Error, Vec::new());
        }
        Schedules { plans, unread_lists, errors }
    }

    /// Leaves out the plans that the findings break, and marks the tasks that other worktrees have.
    pub fn valid_plans(
        &self,
        checker: &Checker,
        unit: UnitSchedules,
        files: &[File],
        findings: &[Finding],
    ) -> Vec<ScheduledPlan> {
        let errors = findings.iter().filter(|finding| unit.is_broken_by(finding, files));
        // An error in a file of no known plan may be in any of the unit's plans.
        let broken: HashSet<Option<usize>> = errors.map(|error| *unit.plan_of.get(&error.place.file)?).collect();
        let mut schedules = unit.schedules;
        schedules.retain(|Schedule { file, .. }| {
            !broken.contains(&None) && !broken.contains(&Some(*file)) && !checker.is_foreign(&files[*file])
        });
        for schedule in &mut schedules {
            self.worktrees[&checker.job.roots.repository].mark_claimed(checker, files, schedule);
            schedule.limit_parallel(self.max_parallel.or(schedule.most_parallel).unwrap_or(usize::MAX));
        }
        checker.mask(files, &mut schedules);
        let with_source =
            |schedule: Schedule| ScheduledPlan { source: checker.source(&files[schedule.file]), schedule };
        schedules.into_iter().map(with_source).collect()
    }
}

impl UnitSchedules {
    pub fn new(checker: &Checker, context: &Context, schedules: Vec<Schedule>) -> UnitSchedules {
        let format = checker.job.unit.format;
        UnitSchedules { schedules, plan_of: HashMap::from_iter(format.plan_of_each_file(context)) }
    }

    /// Whether the finding keeps a plan from being shown.
    pub fn is_broken_by(&self, finding: &Finding, files: &[File]) -> bool {
        let file = &files[finding.place.file];
        // A value that has a safe fix, such as a misspelled status, was read as if it were fixed.
        let is_read_as_fixed = finding.fix.as_ref().is_some_and(|fix| fix.applicability == Applicability::Safe)
            && !finding.rule.is_about_reading();
        let is_error = file.level(finding) == Level::Error || finding.rule == Rule::CircularDependency;
        let is_scheduled = file.member.kind.has_tasks && self.plan_of.get(&file.index) != Some(&None);
        finding.breaks_graph && is_scheduled && is_error && !is_read_as_fixed
    }
}
