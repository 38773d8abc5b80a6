//! Decides which of a project's plans a `task` or `plan` command is meant for.
//!
//! Every feature has a task `T001`, so a plan is only chosen on evidence. `docs/recording.md` lists the four steps.

use std::path::{Path, PathBuf};

use super::Workspace;
use super::agentera::is_own_format;
use super::check::{Checker, Engine, Options};
use super::select::{Job, Selection, Selector};
use super::skipped;
use super::targets::{Targets, named_path};
use crate::formats::recording::{RecordError, RecordRequest, RecordResult, editable_plan, refused};
use crate::formats::speckit::current_feature::{self, FEATURE_FILE, FEATURE_VARIABLE, PROJECT_VARIABLE};
use crate::formats::{CHECKLIST, Context, Kind, speckit};
use crate::model::error::{Error, Result, bail};
use crate::model::graph::State;
use crate::model::snapshot::FileKind;
use crate::store::git::{Repository, current_branch};
use crate::text::{paths, words};

/// What the user said about the plan, on the command line and in the environment.
#[derive(Default)]
pub struct PlanChoice {
    /// `--plan`: a path, or the name of the plan's folder.
    named: Option<PathBuf>,
    /// The value of [`PROJECT_VARIABLE`].
    project: Option<PathBuf>,
    /// The value of [`FEATURE_VARIABLE`].
    feature: Option<PathBuf>,
}

impl PlanChoice {
    /// `variable` gives the value of an environment variable.
    pub fn new(named: Option<PathBuf>, variable: fn(&str) -> Option<PathBuf>) -> PlanChoice {
        PlanChoice { named, project: variable(PROJECT_VARIABLE), feature: variable(FEATURE_VARIABLE) }
    }

    /// The folder of the project that has the plan.
    pub fn project_root(&self, workspace: &Workspace) -> Result<PathBuf> {
        if let Some(path) = self.existing_path(workspace) {
            let folder = if workspace.files.is_folder(&path) { &path } else { paths::parent(&path) };
            return workspace.project_root(Some(folder));
        }
        let nearest = workspace.project_root(None)?;
        let Some(project) = &self.project else { return Ok(nearest) };
        if working_plan_folder(workspace, &nearest, &plans_of_project(workspace, &nearest).jobs).is_some()
            || working_folder_without_list(workspace, &nearest).is_some()
        {
            return Ok(nearest);
        }
        let folder = workspace.absolute_in_git(project);
        if !current_feature::is_project(&folder, workspace.files) {
            bail!("{PROJECT_VARIABLE} names `{}`, which is not a Spec Kit project", project.display());
        }
        Ok(folder)
    }

    fn existing_path(&self, workspace: &Workspace) -> Option<PathBuf> {
        let path = workspace.absolute_in_git(self.named.as_ref()?);
        workspace.files.kind(&path)?;
        Some(path)
    }
}

/// The selection has one job.
pub fn choose_plan(
    workspace: &Workspace,
    root: &Path,
    choice: &PlanChoice,
    request: &RecordRequest,
) -> RecordResult<Selection> {
    let mut selection = select_plans(workspace, root, choice)?;
    let mut unread_feature = None;
    if let Some(folder) = working_plan_folder(workspace, root, &selection.jobs) {
        selection.jobs.retain(|job| folder_of(job) == folder);
    } else if choice.named.is_none()
        && let Some(folder) = working_folder_without_list(workspace, root)
    {
        unread_feature = leave_out_other_lists(folder, &mut selection.jobs);
    } else if let Some(folder) = stated_feature(workspace, root, choice, &selection.jobs) {
        selection.jobs.retain(|job| folder_of(job) == folder);
    } else if choice.named.is_none() {
        unread_feature = leave_out_other_features(workspace, root, choice, &mut selection.jobs);
    }
    if selection.jobs.len() == 1 && unread_feature.is_none() {
        log::debug!("choosing {}: it was named, or is the only plan", path_of(&selection.jobs[0]).display());
        return Ok(selection);
    }

    let mut plans = read_candidates(workspace, &selection, request)?;
    if choice.named.is_none() && unread_feature.is_none() {
        unread_feature = keep_to_empty_feature(workspace, root, &mut plans);
    }
    let plans = plans_that_fit(plans, request);
    if plans.is_empty() {
        return Err(no_plan_fits(request, unread_feature));
    }
    let chosen = choose_among(workspace, root, request, &plans)?;
    log::debug!(
        "choosing {}, of {} that can take the command",
        chosen.path.display(),
        words::plural(plans.len(), "plan")
    );
    selection.jobs = vec![selection.jobs.swap_remove(chosen.job)];
    Ok(selection)
}

fn no_plan_fits(request: &RecordRequest, unread_feature: Option<Error>) -> RecordError {
    if let Some(error) = unread_feature {
        return error.into();
    }
    if let RecordRequest::StartNext { group: Some(group) } = request {
        return refused(format!("no plan has a story or group {}; run `agentera next`", words::quoted(group)));
    }
    let task = words::quoted(request.task().unwrap_or_default());
    refused(format!("no plan has a task {task}; run `agentera next`"))
}

// Step 1: what the user said.

/// The units with tasks that `--plan` names, or else all those of the project.
fn select_plans(workspace: &Workspace, root: &Path, choice: &PlanChoice) -> Result<Selection> {
    if let Some(path) = choice.existing_path(workspace) {
        if workspace.files.kind(&path) == Some(FileKind::Other) {
            return Err(Error::about(&path, "is not a regular file, so it cannot be written"));
        }
        let mut selection = Targets::new(workspace, &[path], None).select(workspace.files, |_| false)?;
        selection.jobs.retain(|job| is_plan_of(job, root));
        if !selection.jobs.is_empty() {
            return Ok(selection);
        }
    }

    let mut selection = plans_of_project(workspace, root);
    if let Some(name) = &choice.named {
        selection.jobs.retain_mut(|job| is_named(job, name));
        // An OpenSpec change's own list comes before those in the folders below it.
        if selection.jobs.iter().any(|job| folder_of(job).ends_with(name)) {
            selection.jobs.retain(|job| !is_below_named_folder(job, name));
        }
    }
    if !selection.jobs.is_empty() {
        return Ok(selection);
    }
    // The plan that is meant may be the file that could not be listed.
    if let Some(error) = selection.file_errors.pop() {
        return Err(error);
    }
    let Some(name) = &choice.named else { bail!("there is no plan here; start one with `agentera plan new`") };
    if paths::has_extension(name, "md") {
        let advice = "name a checklist under `task_lists` in .agentera/check.yaml";
        bail!("--plan: `{}` is not a known plan; {advice}", name.display());
    }
    bail!("--plan: no plan has the path or name `{}`", name.display())
}

fn project_at(workspace: &Workspace, root: &Path) -> Selection {
    let mut selector = Selector::new(workspace.files);
    selector.nearest_project(root);
    selector.finish()
}

fn plans_of_project(workspace: &Workspace, root: &Path) -> Selection {
    let mut selection = project_at(workspace, root);
    selection.jobs.retain(|job| is_plan_of(job, root));
    selection
}

/// The plans of a project further down do not count, because the lock does not cover them.
fn is_plan_of(job: &Job, root: &Path) -> bool {
    job.unit.plan_member().is_some() && job.roots.project.as_deref().is_none_or(|project| project == root)
}

/// Marks the file that has the name, which selects one of an entity tree's plans.
fn is_named(job: &mut Job, name: &Path) -> bool {
    let mut plans = job.unit.members.iter_mut().filter(|member| member.kind.has_tasks);
    let Some(plan) = plans.find(|plan| named_path(plan, name).is_some()) else { return false };
    plan.is_named |= Path::new(paths::stem(&plan.path)) == name;
    true
}

fn is_below_named_folder(job: &Job, name: &Path) -> bool {
    job.unit.plan_member().is_some_and(|plan| !plan.is_named) && !folder_of(job).ends_with(name)
}

/// The plan folder that Spec Kit's variable names.
fn stated_feature(workspace: &Workspace, root: &Path, choice: &PlanChoice, jobs: &[Job]) -> Option<PathBuf> {
    let folder = feature_folder(workspace, root, choice.feature.as_ref()?);
    if !has_plan_in(jobs, &folder) {
        return None;
    }
    Some(folder)
}

/// The innermost folder of a plan that holds the working directory. The project's root does not count.
fn working_plan_folder<'w>(workspace: &'w Workspace, root: &Path, jobs: &[Job]) -> Option<&'w Path> {
    let mut folders = workspace.folder.ancestors().take_while(|folder| *folder != root);
    folders.find(|folder| has_plan_in(jobs, folder))
}

/// The innermost folder of a feature, spec or change that holds the working directory. Call this if no plan's does.
fn working_folder_without_list<'w>(workspace: &'w Workspace, root: &Path) -> Option<&'w Path> {
    if workspace.folder == root {
        return None;
    }
    let expected = skipped::expected_plans(&project_at(workspace, root), workspace.files);
    let mut folders = workspace.folder.ancestors().take_while(|folder| *folder != root);
    folders.find(|folder| expected.iter().any(|plan| plan == folder))
}

/// Leaves out the lists outside the folder that the user is working in. Returns the error to report if no plan fits.
fn leave_out_other_lists(folder: &Path, jobs: &mut Vec<Job>) -> Option<Error> {
    jobs.retain(|job| !job.unit.is_list() || path_of(job).starts_with(folder));
    if jobs.iter().any(|job| job.unit.is_list()) {
        return None;
    }
    let name = paths::name(folder);
    Some(Error::Message(format!(
        "the working directory is in `{name}`, which has no task list; name a plan with `--plan`"
    )))
}

/// If Spec Kit's current feature has no list that is read, such as one in `docs/features/`, then its `T001` must not
/// be taken for that of another feature. Returns the error to report if no other kind of plan fits either.
fn leave_out_other_features(
    workspace: &Workspace,
    root: &Path,
    choice: &PlanChoice,
    jobs: &mut Vec<Job>,
) -> Option<Error> {
    let source = if choice.feature.is_some() { FEATURE_VARIABLE } else { FEATURE_FILE };
    let folder = match &choice.feature {
        Some(written) => feature_folder(workspace, root, written),
        None => recorded_feature(workspace, root)?,
    };
    if has_plan_in(jobs, &folder) || !jobs.iter().any(|job| is_kind(job, &speckit::TASKS)) {
        return None;
    }
    jobs.retain(|job| !is_kind(job, &speckit::TASKS));
    Some(Error::Message(format!(
        "{source} names the feature `{}`, which has no task list that agentera reads; name a list with `--plan`",
        workspace.display_path(&folder)
    )))
}

/// The feature that Spec Kit's file names, unless its folder is gone.
fn recorded_feature(workspace: &Workspace, root: &Path) -> Option<PathBuf> {
    let folder = feature_folder(workspace, root, &current_feature::recorded(root, workspace.files)?);
    if !workspace.files.is_folder(&folder) {
        return None;
    }
    Some(folder)
}

/// An absolute path may reach the project through a symbolic link, as the shell's `$PWD` does.
fn feature_folder(workspace: &Workspace, root: &Path, written: &Path) -> PathBuf {
    let files = workspace.files;
    let folder = workspace.absolute(root.join(written));
    for above in folder.ancestors() {
        let is_root = files.is_folder(above) && !files.leads_out_of(above, root) && !files.leads_out_of(root, above);
        if is_root && let Ok(inner) = folder.strip_prefix(above) {
            return root.join(inner);
        }
    }
    folder
}

fn has_plan_in(jobs: &[Job], folder: &Path) -> bool {
    jobs.iter().any(|job| folder_of(job) == folder)
}

fn path_of(job: &Job) -> &Path {
    job.unit.plan_member().map_or(Path::new(""), |member| &member.path)
}

fn folder_of(job: &Job) -> &Path {
    paths::parent(path_of(job))
}

fn is_kind(job: &Job, kind: &Kind) -> bool {
    job.unit.plan_member().is_some_and(|member| member.kind.name == kind.name)
}

// Step 2: the plans that can take the command.

/// What is known about one plan. A plan that cannot be read is assumed to have the task and unfinished work, so that
/// the command does not go to another plan by mistake.
struct Candidate {
    /// An index into the selection.
    job: usize,
    path: PathBuf,
    /// Whether it is the plan in `.agentera/`.
    is_own: bool,
    is_checklist: bool,
    is_feature: bool,
    is_empty: bool,
    /// Whether it has the task or the group that the command names. True if the command names none.
    has_task: bool,
    /// Whether that task's id is written as it was typed. A list also accepts `1` for `T001`.
    has_exact_id: bool,
    is_task_running: bool,
    /// Whether it has an unfinished task that is not optional.
    has_required_work: bool,
    has_any_work: bool,
}

/// Leaves out the plans whose format lacks the command. If that is all of them, fails with the first one's reason.
fn read_candidates(workspace: &Workspace, selection: &Selection, request: &RecordRequest) -> Result<Vec<Candidate>> {
    selection.require_configs()?;
    let engine = Engine::new(workspace, selection, Options::default());
    let units = engine.each_unit(workspace.files, selection, |checker, contents| {
        read_candidate(checker, &checker.context(&checker.analyze(contents)), request)
    });
    let mut candidates = Vec::new();
    let mut first_reason = None;
    for (job, unit) in units.into_iter().enumerate() {
        match unit? {
            Ok(candidate) => candidates.push(Candidate { job, ..candidate }),
            Err(reason) => first_reason = first_reason.or(Some(reason)),
        }
    }
    match first_reason {
        Some(reason) if candidates.is_empty() => Err(reason),
        _ => Ok(candidates),
    }
}

fn read_candidate(checker: &Checker, context: &Context, request: &RecordRequest) -> Result<Candidate> {
    let format = checker.job.unit.format;
    let mut candidate = Candidate {
        job: 0,
        path: path_of(checker.job).into(),
        is_own: is_own_format(checker.job),
        is_checklist: is_kind(checker.job, &CHECKLIST),
        is_feature: is_kind(checker.job, &speckit::TASKS),
        is_empty: false,
        has_task: true,
        has_exact_id: false,
        is_task_running: false,
        has_required_work: true,
        has_any_work: true,
    };
    let plan = match editable_plan(format, context, request) {
        Ok(plan) => plan,
        Err(RecordError::Failed(reason)) => return Err(reason),
        Err(_) => return Ok(candidate),
    };
    if !context.files.iter().any(|file| file.path() == plan.path() && file.document.is_readable()) {
        return Ok(candidate);
    }
    let graph = plan.graph();
    candidate.is_empty = graph.indices().is_empty();
    if let Some(reference) = request.task() {
        candidate.has_task = graph.knows(reference);
        if let Some(task) = graph.find(reference) {
            candidate.has_exact_id = graph.task(task).id.eq_ignore_ascii_case(reference);
            candidate.is_task_running = graph.task(task).state == State::Running;
        }
    }
    let mut tasks = Vec::from_iter(graph.indices());
    if let RecordRequest::StartNext { group: Some(group) } = request {
        tasks = plan.group(group);
        candidate.has_task = !tasks.is_empty();
    }
    let mut unfinished = tasks.into_iter().map(|task| graph.task(task)).filter(|task| !task.state.is_finished());
    candidate.has_any_work = unfinished.clone().next().is_some();
    candidate.has_required_work = unfinished.any(|task| !task.is_optional);
    Ok(candidate)
}

/// If the list of Spec Kit's current feature has no task yet, leaves out the other features, as if it had no list.
/// Returns the error to report if no plan fits.
fn keep_to_empty_feature(workspace: &Workspace, root: &Path, plans: &mut Vec<Candidate>) -> Option<Error> {
    let folder = recorded_feature(workspace, root)?;
    let job = plans.iter().find(|plan| plan.is_empty && paths::parent(&plan.path) == folder)?.job;
    plans.retain(|plan| plan.job == job || !plan.is_feature);
    Some(Error::Message(format!(
        "{FEATURE_FILE} names the feature `{}`, whose list has no task yet; name a list with `--plan`",
        workspace.display_path(&folder)
    )))
}

fn plans_that_fit(mut plans: Vec<Candidate>, request: &RecordRequest) -> Vec<Candidate> {
    plans.retain(|plan| plan.has_task);
    // `1` is the id of task 1 in the project's own plan, and only a short form of a list's `T001`.
    if plans.iter().any(|plan| plan.is_own && plan.has_exact_id) {
        plans.retain(|plan| plan.has_exact_id);
    }
    // A finished feature that Spec Kit still points at must not hide the work in the project's own plan.
    if is_start_next(request) && plans.iter().any(|plan| plan.is_own && plan.has_any_work) {
        plans.retain(|plan| plan.is_own || plan.has_required_work);
    }
    plans
}

fn is_start_next(request: &RecordRequest) -> bool {
    matches!(request, RecordRequest::StartNext { .. })
}

fn choose_among<'c>(
    workspace: &Workspace,
    root: &Path,
    request: &RecordRequest,
    plans: &'c [Candidate],
) -> RecordResult<&'c Candidate> {
    let all = Vec::from_iter(plans);
    if let Ok(plan) = the_only(&all) {
        return Ok(plan);
    }
    let hints = hints(workspace, root, plans);
    if !hints.is_empty() {
        return agreed_by(&hints);
    }
    if is_start_next(request) || matches!(request, RecordRequest::AddTask(_)) {
        return with_work_left(request, plans);
    }
    Err(several(&all))
}

/// If the plan in `.agentera/` ties only with checklists, it wins.
fn the_only<'c>(plans: &[&'c Candidate]) -> RecordResult<&'c Candidate> {
    if let [only] = plans {
        return Ok(only);
    }
    match Vec::from_iter(plans.iter().filter(|plan| !plan.is_checklist))[..] {
        [plan] if plan.is_own => Ok(plan),
        _ => Err(several(plans)),
    }
}

fn several(plans: &[&Candidate]) -> RecordError {
    let mut paths = Vec::from_iter(plans.iter().map(|plan| plan.path.clone()));
    paths.sort();
    paths.dedup();
    RecordError::SeveralPlans(paths)
}

fn matching(plans: &[Candidate], test: impl Fn(&Candidate) -> bool) -> Vec<&Candidate> {
    plans.iter().filter(|plan| test(plan)).collect()
}

// Step 3: the hints.

/// The plans that each hint points at, in the order of `plans`. A hint that points at none is left out.
fn hints<'c>(workspace: &Workspace, root: &Path, plans: &'c [Candidate]) -> Vec<Vec<&'c Candidate>> {
    let mut hints = vec![matching(plans, |plan| plan.is_task_running)];
    if let Some(folder) = recorded_feature(workspace, root) {
        hints.push(matching(plans, |plan| paths::parent(&plan.path) == folder));
    }
    if let Some(branch) = Repository::around(root).as_ref().and_then(current_branch) {
        // The branch of `002-fines` may be called `feature/002-fines`.
        let last_part = paths::name(Path::new(&branch));
        hints.push(matching(plans, |plan| paths::name(paths::parent(&plan.path)) == last_part));
    }
    hints.retain(|hint| !hint.is_empty());
    hints
}

fn agreed_by<'c>(hints: &[Vec<&'c Candidate>]) -> RecordResult<&'c Candidate> {
    let mut agreed = hints[0].clone();
    for hint in hints {
        agreed.retain(|plan| hint.binary_search_by_key(&plan.job, |other| other.job).is_ok());
    }
    if agreed.is_empty() {
        return Err(several(&hints.concat()));
    }
    the_only(&agreed)
}

// Step 4: a command that names no task.

fn with_work_left<'c>(request: &RecordRequest, plans: &'c [Candidate]) -> RecordResult<&'c Candidate> {
    let mut open = matching(plans, |plan| plan.has_required_work);
    if open.is_empty() {
        open = matching(plans, |plan| plan.has_any_work || !is_start_next(request));
    }
    if open.is_empty() {
        return Err(refused("no task is ready: every plan is finished"));
    }
    the_only(&open)
}
