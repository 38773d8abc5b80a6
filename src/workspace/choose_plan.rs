//! Decides which of a project's plans a `task` or `plan` command is meant for.

use std::path::{Path, PathBuf};

use super::Workspace;
use super::check::{Checker, Engine, Options};
use super::select::{Job, Selection, Selector};
use super::targets::Targets;
use crate::formats::agentera::FOLDER;
use crate::formats::recording::{RecordError, RecordRequest, RecordResult, refused};
use crate::formats::{CHECKLIST, Context, Member};
use crate::model::error::{Error, Result};
use crate::model::graph::State;
use crate::model::snapshot::FileKind;
use crate::store::git::{Repository, current_branch};
use crate::text::{BOM, paths, words};

/// Where Spec Kit records the feature that is being worked on.
const FEATURE_FILE: &str = ".specify/feature.json";

/// What the command line and the environment say about the plan.
#[derive(Default)]
pub struct PlanHints {
    /// `--plan`: a path, or the name of the plan's folder.
    pub named: Option<PathBuf>,
    /// Spec Kit's `SPECIFY_FEATURE_DIRECTORY`.
    pub feature_directory: Option<PathBuf>,
}

impl PlanHints {
    /// The folder of the project that has the named plan, or else of the nearest project.
    pub fn project_root(&self, workspace: &Workspace) -> Result<PathBuf> {
        let Some(path) = self.existing_path(workspace) else { return workspace.project_root(None) };
        workspace.project_root(Some(if workspace.files.is_folder(&path) { &path } else { paths::parent(&path) }))
    }

    fn existing_path(&self, workspace: &Workspace) -> Option<PathBuf> {
        self.named
            .as_ref()
            .map(|named| workspace.absolute_in_git(named))
            .filter(|path| workspace.files.kind(path).is_some())
    }
}

/// What is known about one plan. A plan that cannot be read is assumed to have the task and unfinished work, so that
/// the command does not go to another plan by mistake.
struct PlanCandidate {
    /// An index into the selection.
    job: usize,
    path: PathBuf,
    /// Whether it is the plan in `.agentera/`.
    is_own: bool,
    is_checklist: bool,
    /// Whether it has the task that the command names. True if the command names none.
    has_task: bool,
    /// Whether that task's id is written as it was typed. A list also accepts `1` for `T001`.
    has_exact_id: bool,
    is_task_running: bool,
    /// Whether it has an unfinished task that is not optional.
    has_required_work: bool,
    has_any_work: bool,
}

impl PlanCandidate {
    fn folder(&self) -> &Path {
        paths::parent(&self.path)
    }
}

pub fn choose_plan(
    workspace: &Workspace,
    root: &Path,
    hints: &PlanHints,
    request: &RecordRequest,
) -> RecordResult<Job> {
    let mut selection = select_plans(workspace, root, hints)?;
    if selection.jobs.len() == 1 {
        return Ok(selection.jobs.remove(0));
    }
    let candidates = read_candidates(workspace, &selection, request)?;
    let chosen = choose(workspace, root, hints, request, &candidates)?;
    Ok(selection.jobs.swap_remove(chosen.job))
}

/// Applies each test in turn, until one leaves exactly one plan. `docs/recording.md` lists the tests.
fn choose<'c>(
    workspace: &Workspace,
    root: &Path,
    hints: &PlanHints,
    request: &RecordRequest,
    candidates: &'c [PlanCandidate],
) -> RecordResult<&'c PlanCandidate> {
    if let [only] = candidates {
        return Ok(only);
    }
    let mut plans = Vec::from_iter(candidates.iter().filter(|plan| plan.has_task));
    let is_next = matches!(request, RecordRequest::StartNext);
    // A finished feature that Spec Kit still points at must not hide the work in the project's own plan.
    if is_next && plans.iter().any(|plan| plan.is_own && plan.has_any_work) {
        plans.retain(|plan| plan.has_required_work || plan.is_own);
    }
    let in_folder = |plans: &[&'c PlanCandidate], folder: &Path| matching(plans, |plan| plan.folder() == folder);

    let mut working_folders = workspace.folder.ancestors().take_while(|folder| *folder != root);
    if let Some(plan) = working_folders.find_map(|folder| the_only(&in_folder(&plans, folder))) {
        return Ok(plan);
    }
    // Outside a list's folder, `1` means task 1 of the project's own plan and not the list's `T001`.
    if plans.iter().any(|plan| plan.is_own && plan.has_exact_id) {
        plans.retain(|plan| plan.has_exact_id);
    }

    let feature_folders = [hints.feature_directory.clone(), feature_in_file(workspace, root)].into_iter().flatten();
    let branch = Repository::around(root).and_then(|repository| current_branch(&repository));
    let mut by_location =
        Vec::from_iter(feature_folders.map(|it| in_folder(&plans, &feature_folder(workspace, root, &it))));
    by_location.push(matching(&plans, |plan| branch.as_deref() == Some(paths::name(plan.folder()))));
    let by_content = [
        matching(&plans, |plan| plan.is_task_running),
        matching(&plans, |plan| plan.has_required_work),
        matching(&plans, |plan| plan.has_any_work || !is_next),
    ];
    if let Some(plan) = by_location.iter().chain(&by_content).find_map(|plans| the_only(plans)) {
        return Ok(plan);
    }
    Err(match (by_content.iter().find(|plans| !plans.is_empty()), request.task()) {
        (Some(plans), _) => RecordError::SeveralPlans(plans.iter().map(|plan| plan.path.clone()).collect()),
        (None, Some(task)) => refused(format!("no plan has a task {}; run `agentera next`", words::quoted(task))),
        (None, None) => refused("no task is ready: every plan is finished"),
    })
}

fn matching<'c>(plans: &[&'c PlanCandidate], test: impl Fn(&PlanCandidate) -> bool) -> Vec<&'c PlanCandidate> {
    plans.iter().copied().filter(|plan| test(plan)).collect()
}

/// If the plan in `.agentera/` ties only with checklists, it wins.
fn the_only<'c>(plans: &[&'c PlanCandidate]) -> Option<&'c PlanCandidate> {
    let others = Vec::from_iter(plans.iter().copied().filter(|plan| !plan.is_checklist));
    match (plans, &others[..]) {
        ([only], _) => Some(only),
        (_, [own]) if own.is_own => Some(own),
        _ => None,
    }
}

/// An absolute path may reach the project through a symbolic link, as the shell's `$PWD` does.
fn feature_folder(workspace: &Workspace, root: &Path, written: &Path) -> PathBuf {
    let folder = workspace.absolute(root.join(written));
    let files = workspace.files;
    let is_root = |it: &&Path| files.is_folder(it) && !files.leads_out_of(it, root) && !files.leads_out_of(root, it);
    let linked_root = folder.ancestors().find(is_root);
    linked_root.and_then(|it| folder.strip_prefix(it).ok()).map_or(folder.clone(), |inner| root.join(inner))
}

/// None if the file is missing or does not parse.
fn feature_in_file(workspace: &Workspace, root: &Path) -> Option<PathBuf> {
    let path = Some(root.join(FEATURE_FILE)).filter(|path| workspace.files.kind(path) == Some(FileKind::File))?;
    let text = String::from_utf8(workspace.files.bytes(&path).ok()?).ok()?;
    let json: serde_json::Value = serde_json::from_str(text.trim_start_matches(BOM)).ok()?;
    Some(json.get("feature_directory")?.as_str()?.replace('\\', "/").into())
}

/// The units with tasks that `--plan` names, or else all those of the project.
fn select_plans(workspace: &Workspace, root: &Path, hints: &PlanHints) -> Result<Selection> {
    let is_plan = |job: &Job| {
        // The lock does not cover a project further down.
        job.unit.plan_member().is_some() && job.roots.project.as_deref().is_none_or(|project| project == root)
    };
    if let Some(path) = hints.existing_path(workspace) {
        if workspace.files.kind(&path) == Some(FileKind::Other) {
            return Err(Error::about(&path, "is not a regular file, so it cannot be written"));
        }
        let mut selection = Targets::new(workspace, &[path], None).select(workspace.files, |_| false)?;
        selection.jobs.retain(is_plan);
        if !selection.jobs.is_empty() {
            return Ok(selection);
        }
    }

    let mut selector = Selector::new(workspace.files);
    selector.nearest_project(root);
    let mut selection = selector.finish();
    selection.jobs.retain(is_plan);
    if let Some(name) = &hints.named {
        selection.jobs.retain_mut(|job| is_named(job, name));
    }
    match (selection.file_errors.pop(), &hints.named) {
        _ if !selection.jobs.is_empty() => Ok(selection),
        // The plan that is meant may be the file that could not be listed.
        (Some(error), _) => Err(error),
        (None, Some(name)) if paths::has_extension(name, "md") => Err(Error::Message(format!(
            "--plan: `{}` is not a known plan; name a checklist under `task_lists` in .agentera/check.yaml",
            name.display()
        ))),
        (None, Some(name)) => Err(Error::Message(format!("--plan: no plan has the path or name `{}`", name.display()))),
        (None, None) => Err(Error::Message("there is no plan here; start one with `agentera plan new`".into())),
    }
}

/// Whether the plan's folder or file has this name. Such a file is marked, which selects one of an entity tree's plans.
fn is_named(job: &mut Job, name: &Path) -> bool {
    let has_name = |member: &&mut Member| member.kind.has_tasks && Path::new(paths::stem(&member.path)) == name;
    if let Some(member) = job.unit.members.iter_mut().find(has_name) {
        member.is_named = true;
        return true;
    }
    job.unit.plan_member().is_some_and(|member| paths::parent(&member.path).ends_with(name))
}

/// Leaves out the plans that cannot take the command. If that is all of them, fails with the first one's reason.
fn read_candidates(
    workspace: &Workspace,
    selection: &Selection,
    request: &RecordRequest,
) -> Result<Vec<PlanCandidate>> {
    let engine = Engine::new(workspace, workspace.files, selection, Options::default())?;
    let units = engine.each_unit(workspace.files, selection, Options::default(), |checker, contents| {
        checker.examine_and_inspect(contents, |context| read_candidate(checker, context, request)).1
    });
    let (mut candidates, mut reasons) = (Vec::new(), Vec::new());
    for (job, unit) in units.into_iter().enumerate() {
        match unit? {
            Ok(candidate) => candidates.push(PlanCandidate { job, ..candidate }),
            Err(reason) => reasons.push(reason),
        }
    }
    match reasons.into_iter().next() {
        Some(reason) if candidates.is_empty() => Err(reason),
        _ => Ok(candidates),
    }
}

fn read_candidate(checker: &Checker, context: &Context, request: &RecordRequest) -> Result<PlanCandidate> {
    let (format, main_file) = (checker.job.unit.format, checker.job.unit.plan_member());
    let mut candidate = PlanCandidate {
        job: 0,
        path: main_file.map(|member| member.path.clone()).unwrap_or_default(),
        is_own: format.marker() == Some(FOLDER),
        is_checklist: main_file.is_some_and(|member| member.kind.name == CHECKLIST.name),
        has_task: true,
        has_exact_id: false,
        is_task_running: false,
        has_required_work: true,
        has_any_work: true,
    };
    let plan = match format.editable_plan(context, request) {
        Ok(plan) if context.files.iter().any(|file| file.path() == plan.path() && file.document.is_readable()) => plan,
        Ok(_) | Err(RecordError::Refused { .. } | RecordError::SeveralPlans(_)) => return Ok(candidate),
        Err(RecordError::Failed(reason)) => return Err(reason),
    };
    let graph = plan.graph();
    if let Some(reference) = request.task() {
        candidate.has_task = graph.knows(reference);
        candidate.has_exact_id =
            graph.find(reference).is_some_and(|task| graph.task(task).id.eq_ignore_ascii_case(reference));
        candidate.is_task_running = graph.find(reference).is_some_and(|task| graph.task(task).state == State::Running);
    }
    let mut unfinished = graph.indices().map(|task| graph.task(task)).filter(|task| !task.state.is_finished());
    candidate.has_any_work = unfinished.clone().next().is_some();
    candidate.has_required_work = unfinished.any(|task| !task.is_optional);
    Ok(candidate)
}
