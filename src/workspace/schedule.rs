//! What may run now, for `next` and `graph`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Workspace;
use super::check::{self, AnalyzedUnit, Checker, Options, Outcome, Source};
use super::claims::Worktrees;
use super::select::{Job, Roots, Selection};
use super::skipped::{self, Skipped};
use super::targets::Targets;
use crate::finding::{Finding, Level, Rule};
use crate::formats::recording::CycleSummary;
use crate::formats::{ArchiveOrder, File, Kind};
use crate::model::error::{Result, bail};
use crate::model::graph::schedule::Schedule;
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::store::git::Repository;
use crate::text::paths;

const CYCLES_SHOWN: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct ScheduleRequest<'a> {
    /// Plans, or folders to search. With none, the nearest project is meant.
    pub paths: &'a [PathBuf],
    /// The kind of the named file, if its name does not say.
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
pub struct Plans {
    /// Sorted by path.
    pub shown: Vec<ScheduledPlan>,
    /// The paths of the lists that are not shown, because all their tasks are `unread-task`. Sorted.
    pub unread_lists: Vec<PathBuf>,
    /// The paths of the files whose errors keep other plans from being shown. Sorted.
    pub invalid_files: Vec<PathBuf>,
    /// The root of each project that has a log, with its newest cycles.
    pub cycles: Vec<(PathBuf, Vec<CycleSummary>)>,
    pub archive_order: BTreeSet<ArchiveOrder>,
}

impl Plans {
    pub fn append(&mut self, mut other: Plans) {
        self.shown.append(&mut other.shown);
        self.unread_lists.append(&mut other.unread_lists);
        self.invalid_files.append(&mut other.invalid_files);
        self.cycles.append(&mut other.cycles);
        self.archive_order.extend(other.archive_order);
    }

    pub fn sort(&mut self) {
        self.shown.sort_by(|a, b| a.source.display_path.cmp(&b.source.display_path));
        self.unread_lists.sort();
        self.invalid_files.sort();
        self.invalid_files.dedup();
    }
}

/// The outcome has the plans, and only those errors that keep other plans from being shown.
pub fn schedules(workspace: &Workspace, request: ScheduleRequest) -> Result<(Outcome, Vec<Skipped>)> {
    let targets = Targets::new(workspace, request.paths, request.kind).with_config(request.config);
    let snapshot = targets.with_streams(workspace.files)?;
    let selection = targets.select(&snapshot, |_| false)?;
    let expected = skipped::expected_plans(&selection, &snapshot);
    let schedules = of_selection(workspace, &snapshot, selection, request)?;
    if schedules.has_checked_nothing() {
        let Some(path) = request.paths.first() else { bail!("there is no plan at or above this folder") };
        let advice = if paths::has_extension(path, "md") {
            "; add `--kind checklist` to read it as a list of checkboxes"
        } else {
            ""
        };
        bail!("there is no plan in {}{advice}", workspace.display_path(&workspace.absolute(path)));
    }
    let skipped = skipped::among(workspace, expected, &schedules.plans);
    Ok((schedules, skipped))
}

/// As [`schedules`], for files that are selected already. To find no plan is no error here.
pub fn of_selection(
    workspace: &Workspace,
    snapshot: &dyn Snapshot,
    selection: Selection,
    request: ScheduleRequest,
) -> Result<Outcome> {
    let selection = with_tasks(selection, snapshot)?;

    let scheduler =
        Scheduler { max_parallel: request.max_parallel, reports_only_obstacles: true, ..Scheduler::new(&selection) };
    let options = Options {
        edition: request.edition,
        keeps_text: true,
        scheduler: Some(&scheduler),
        filter: Some(&|_| true),
        ..Options::default()
    };
    check::examine(workspace, snapshot, &selection, options)
}

/// The units that have tasks, grouped as each project's formats want them.
fn with_tasks(mut selection: Selection, snapshot: &dyn Snapshot) -> Result<Selection> {
    selection.file_errors.first().cloned().map_or(Ok(()), Err)?;
    let mut groups = HashMap::new();
    for Job { roots, unit } in std::mem::take(&mut selection.jobs) {
        if unit.plan_member().is_some() {
            let origin = (roots.project.clone(), roots.repository.clone(), unit.format.info().markers);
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
    /// Whether the check reports only the findings that keep a plan from being shown.
    pub reports_only_obstacles: bool,
}

impl Scheduler {
    pub fn new(selection: &Selection) -> Scheduler {
        let mut worktrees = HashMap::new();
        for Job { roots, .. } in &selection.jobs {
            worktrees.entry(roots.repository.clone()).or_insert_with(|| Worktrees::of(roots));
        }
        Scheduler { worktrees, max_parallel: None, reports_only_obstacles: false }
    }

    pub(super) fn worktrees_of(&self, roots: &Roots) -> Option<&Worktrees> {
        self.worktrees.get(&roots.repository)
    }

    /// Takes the plans out of a unit's analysis. It leaves out those that the findings break, and marks the tasks that
    /// other worktrees have.
    pub fn take_plans(&self, checker: &Checker, unit: &mut AnalyzedUnit) -> Plans {
        let mut plans = Plans::default();
        // Such a plan is only whole once its units have been regrouped, as `of_selection` does.
        if checker.job.unit.format.info().has_plans_across_units && !self.reports_only_obstacles {
            return plans;
        }
        let AnalyzedUnit { files, analysis, foreign, .. } = unit;
        if let Some(root) = checker.job.roots.project.clone().filter(|_| !analysis.cycles.is_empty()) {
            analysis.cycles.truncate(CYCLES_SHOWN);
            plans.cycles.push((root, std::mem::take(&mut analysis.cycles)));
        }
        plans.archive_order.extend(analysis.archive_order.drain(..));
        let plan_of: PlanOfFile = analysis.plan_of_file.iter().copied().collect();
        let mut broken = HashSet::new();
        for obstacle in analysis.findings.iter().filter(|finding| is_obstacle(finding, files, &plan_of)) {
            // An error in a file of no known plan may be in any of the unit's plans.
            broken.insert(plan_of.get(&obstacle.place.file).copied().flatten());
            plans.invalid_files.push(files[obstacle.place.file].path().into());
        }
        if analysis.plans.is_empty()
            && broken.is_empty()
            && let Some(unread) = analysis.findings.iter().find(|finding| finding.rule == Rule::UnreadTask)
        {
            plans.unread_lists.push(files[unread.place.file].path().into());
        }
        if self.reports_only_obstacles {
            analysis.findings.retain(|finding| is_obstacle(finding, files, &plan_of));
        }

        let mut schedules = std::mem::take(&mut analysis.plans);
        schedules.retain(|plan| {
            !broken.contains(&None) && !broken.contains(&Some(plan.file)) && !foreign.contains(&plan.file)
        });
        for schedule in &mut schedules {
            self.worktrees[&checker.job.roots.repository].mark_claimed(checker, files, schedule);
            schedule.limit_parallel(self.max_parallel.or(schedule.most_parallel).unwrap_or(usize::MAX));
        }
        checker.mask(files, &mut schedules);
        for schedule in schedules {
            plans.shown.push(ScheduledPlan { source: checker.source(&files[schedule.file]), schedule });
        }
        plans
    }
}

/// See [`crate::formats::Analysis::plan_of_file`].
type PlanOfFile = HashMap<usize, Option<usize>>;

/// Whether a finding keeps a plan from being shown.
fn is_obstacle(finding: &Finding, files: &[File], plan_of: &PlanOfFile) -> bool {
    let file = &files[finding.place.file];
    // A value that has a safe fix, such as a misspelled status, was read as if it were fixed.
    let is_read_as_fixed = finding.has_safe_fix() && !finding.rule.is_about_reading();
    let is_error = file.level(finding) == Level::Error || finding.rule == Rule::CircularDependency;
    let is_scheduled = file.member.kind.has_tasks && plan_of.get(&file.index) != Some(&None);
    finding.breaks_graph && is_scheduled && is_error && !is_read_as_fixed
}
