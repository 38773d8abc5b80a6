//! The `task`, `log` and `plan` commands.
//!
//! Each command is a [`RecordRequest`], and [`record`] takes it through the same steps. For `task done 3`:
//!
//! 1. [`choose_plan`] decides which plan is meant.
//! 2. The plan is parsed, and its format gives an [`EditablePlan`].
//! 3. [`set_status`] finds task 3, checks its dependencies, and asks the plan for the edit.
//! 4. The edit is applied in memory, and the result is checked for new errors.
//!
//! Nothing is written here. [`super::write::run_and_write`] holds the lock and writes the returned changes.

use std::path::Path;

use super::Workspace;
use super::agentera::{self, removed_text};
use super::check::{self, AnalyzedUnit, Baseline, Checker, Diagnostic, Options};
use super::choose_plan::{PlanChoice, choose_plan};
use super::claims::Worktrees;
use super::config::Config;
use super::draft::Draft;
use super::select::{Job, Roots, Selection};
use super::write::Planned;
use crate::finding::{Level, Rule};
use crate::formats::recording::{
    EditablePlan, FileEdit, Proposal, RecordError, RecordRequest, RecordResult, Recorded, RecordedItem, TaskDetails,
    TaskSummary, editable_plan, refused,
};
use crate::formats::{Context, File, LIST_KINDS, Member};
use crate::model::error::Result;
use crate::model::graph::schedule::{Claim, Readiness};
use crate::model::graph::{Graph, State};
use crate::model::snapshot::Snapshot;
use crate::store::overlay::Overlay;
use crate::store::writer::FileChange;
use crate::syntax::Fidelity;
use crate::text::words;

const MAX_ERRORS_SHOWN: usize = 5;

/// `root` is the project's folder.
pub fn record(
    workspace: &Workspace,
    root: &Path,
    choice: &PlanChoice,
    request: &RecordRequest,
) -> RecordResult<Planned<Recorded>> {
    let selection = match request {
        RecordRequest::AddCycle(_) => Selection::of_job(agentera::job_for_new_cycle(workspace, root)?, workspace.files),
        RecordRequest::NewPlan(_) => Selection::of_job(agentera::job_for_new_plan(workspace, root)?, workspace.files),
        _ => choose_plan(workspace, root, choice, request)?,
    };
    let roots = if may_need_claims(request) { &selection.jobs[0].roots } else { &Roots::default() };
    let worktrees = Worktrees::of(roots);
    record_in(workspace, workspace.files, root, selection, &worktrees, request)
}

/// Carries out a request in the one unit of `selection`, as `snapshot` has it.
pub(super) fn record_in(
    workspace: &Workspace,
    snapshot: &dyn Snapshot,
    root: &Path,
    mut selection: Selection,
    worktrees: &Worktrees,
    request: &RecordRequest,
) -> RecordResult<Planned<Recorded>> {
    selection.require_configs()?;
    let config = selection.configs.load(snapshot, selection.jobs[0].roots.project.as_deref());
    let job = &selection.jobs[0];
    let checker =
        Checker { workspace, snapshot, selection: &selection, job, config: &config, options: Options::default() };

    let examined = checker.analyze(checker.load()?);
    let outcome = edits_for(request, &checker, &checker.context(&examined), worktrees, root);
    // A syntax error is reported first, because any other refusal may only be its consequence.
    let edits = outcome.as_ref().map_or(&[][..], |proposal| &proposal.edits);
    let files = refuse_if_unreadable(&checker, examined, edits)?;
    let Proposal { edits, mut recorded } = outcome?;

    let members = members_after(job, &edits);
    let mut changes = apply(edits, files, &config, root)?;
    let warning = check_changes(workspace, snapshot, selection, members, &changes)?;
    recorded.note = recorded.note.or(warning);
    if matches!(request, RecordRequest::AddCycle(_))
        && let Some(saved) = removed_text::save(workspace, root, &config, &mut changes)
    {
        let sentences = Vec::from_iter(recorded.note.into_iter().chain([removed_text::note(workspace, &saved)]));
        recorded.note = Some(sentences.join(" "));
    }
    Ok(Planned { result: recorded, changes })
}

fn may_need_claims(request: &RecordRequest) -> bool {
    match request {
        RecordRequest::SetStatus { state, is_forced, .. } => {
            !is_forced && matches!(state, State::Running | State::Complete)
        }
        RecordRequest::StartNext { .. } | RecordRequest::ShowTask { .. } => true,
        _ => false,
    }
}

/// Asks the format for the edits, and for the result to print.
fn edits_for(
    request: &RecordRequest,
    checker: &Checker,
    context: &Context,
    worktrees: &Worktrees,
    root: &Path,
) -> RecordResult<Proposal> {
    let write_context = agentera::write_context(checker.workspace, root);
    let claims = |plan: &dyn EditablePlan| worktrees.claims_in_plan(checker, context.files, plan);
    // Runs a command on the plan, and names the plan if the command is refused.
    let with_plan = |command: &dyn Fn(&dyn EditablePlan) -> RecordResult<Proposal>| {
        let plan = editable_plan(checker.job.unit.format, context, request)?;
        command(&*plan)
            .map_err(|error| error.with_detail(format!("Plan: {}", checker.workspace.display_path(plan.path()))))
    };
    match request {
        RecordRequest::SetStatus { task, state, is_forced } => {
            with_plan(&|plan| set_status(plan, task.trim(), *state, *is_forced, claims))
        }
        RecordRequest::StartNext { group } => with_plan(&|plan| {
            propose_state(plan, first_ready_task(plan, group.as_deref(), claims(plan))?, State::Running)
        }),
        RecordRequest::ShowTask { task } => with_plan(&|plan| show_task(plan, task.trim(), claims(plan))),
        RecordRequest::AddTask(task) => with_plan(&|plan| plan.add_task(task, &write_context)),
        RecordRequest::ArchivePlan { is_forced } => with_plan(&|plan| plan.archive(*is_forced, &write_context)),
        RecordRequest::AddCycle(cycle) => agentera::add_cycle(context, cycle, &write_context),
        RecordRequest::NewPlan(plan) => agentera::new_plan(checker.workspace, root, context, plan),
    }
}

/// `task start ID`, `done`, `block` and `reopen`. `claims` reads the other worktrees, which `start` and `done` need.
fn set_status(
    plan: &dyn EditablePlan,
    reference: &str,
    state: State,
    is_forced: bool,
    claims: impl Fn(&dyn EditablePlan) -> Vec<Option<Claim>>,
) -> RecordResult<Proposal> {
    let graph = plan.graph();
    let task = plan.find(reference)?;
    if state == State::Running {
        refuse_if_started(graph, task)?;
        if !is_forced {
            refuse_if_claimed(graph, task, claims(plan).swap_remove(task))?;
        }
    }
    if state == State::Complete && !is_forced && graph.task(task).state != State::Running {
        refuse_if_shifted(plan, task, reference)?;
        refuse_if_running_elsewhere(graph, task, claims(plan).swap_remove(task))?;
    }
    let needs_dependencies = matches!(state, State::Running | State::Complete) && state != graph.task(task).state;
    if needs_dependencies && !is_forced {
        refuse_if_waiting(graph, task)?;
    }
    propose_state(plan, task, state)
}

fn propose_state(plan: &dyn EditablePlan, task: usize, state: State) -> RecordResult<Proposal> {
    let file = plan.file_of(task);
    let mut details = task_details(plan, task);
    details.task.state = state;
    let edit = FileEdit::Edit(file.index, plan.set_state(task, state)?);
    Ok(Proposal::new(vec![edit], file.path(), RecordedItem::Task(details.into())))
}

fn show_task(plan: &dyn EditablePlan, reference: &str, mut claims: Vec<Option<Claim>>) -> RecordResult<Proposal> {
    let task = plan.find(reference)?;
    let details = RecordedItem::Task(task_details(plan, task).into());
    let note = claims.swap_remove(task).map(|claim| format!("It is {}.", claim.describe()));
    Ok(Proposal::new(Vec::new(), plan.file_of(task).path(), details).with_note(note))
}

/// An optional task is chosen only if no other is ready.
fn first_ready_task(plan: &dyn EditablePlan, group: Option<&str>, claims: Vec<Option<Claim>>) -> RecordResult<usize> {
    let graph = plan.graph();
    let members = match group {
        Some(name) => plan.group(name),
        None => graph.indices().collect(),
    };
    if let Some(name) = group.filter(|_| members.is_empty()) {
        return Err(refused(format!("the plan has no story or group {}", words::quoted(name))));
    }
    let schedule = if group.is_some() { plan.schedule_of_group(&members) } else { plan.schedule() };
    let Some(mut schedule) = schedule.filter(|_| !graph.indices().is_empty()) else {
        let why =
            if graph.indices().is_empty() { "the plan has no tasks" } else { "the plan has a circular dependency" };
        return Err(refused(format!("no task is ready: {why}")));
    };
    schedule.mark_claimed(claims);
    let is_ready =
        |&task: &usize| schedule.tasks[task].readiness == Readiness::Ready && !graph.task(task).has_unresolved_link;
    if let Some(task) = members.iter().copied().filter(is_ready).min_by_key(|&task| graph.task(task).is_optional) {
        return Ok(task);
    }
    let count = |readiness| members.iter().filter(|&&task| schedule.tasks[task].readiness == readiness).count();
    let why = if count(Readiness::Finished) == members.len() {
        "all of them are finished".into()
    } else if count(Readiness::Ready) > 0 {
        "some dependencies have errors, which `agentera check` shows".into()
    } else {
        let kinds = [
            (Readiness::Running, "in progress"),
            (Readiness::Elsewhere, "taken by other worktrees"),
            (Readiness::Blocked, "blocked"),
            (Readiness::Waiting, "waiting"),
        ];
        let present = kinds.into_iter().filter(|&(readiness, _)| count(readiness) > 0);
        let counts = present.map(|(readiness, words)| format!("{} {words}; ", count(readiness)));
        format!("{}run `agentera next` for details", counts.collect::<String>())
    };
    let place = group.map(|name| format!(" in {}", words::quoted(name))).unwrap_or_default();
    Err(refused(format!("no task is ready{place}: {why}")))
}

fn refuse_if_started(graph: &Graph, task: usize) -> RecordResult<()> {
    let state = graph.task(task).state;
    if state == State::Running || state.is_finished() {
        return Err(refused(format!("{} is already {}", graph.name(task), state.word())));
    }
    Ok(())
}

fn refuse_if_claimed(graph: &Graph, task: usize, claim: Option<Claim>) -> RecordResult<()> {
    let Some(claim) = claim else { return Ok(()) };
    Err(refused(format!("{} is {}; add `--force` to start it here too", graph.name(task), claim.describe())))
}

fn refuse_if_running_elsewhere(graph: &Graph, task: usize, claim: Option<Claim>) -> RecordResult<()> {
    let Some(claim) = claim.filter(|claim| claim.state == State::Running) else { return Ok(()) };
    Err(refused(format!("{} is {}; add `--force` to complete it here", graph.name(task), claim.describe())))
}

/// An agent starts `#3`, and somebody adds a line above it. Its task is then `#4`, and `#3` is other work.
fn refuse_if_shifted(plan: &dyn EditablePlan, task: usize, reference: &str) -> RecordResult<()> {
    if !is_position(plan, task, reference) {
        return Ok(());
    }
    let graph = plan.graph();
    let Some(running) = graph.indices().find(|&other| graph.task(other).state == State::Running) else { return Ok(()) };
    Err(refused(format!(
        "task {reference} ({}) is not in progress, but {} ({}) is, so the lines may have shifted; \
         add `--force` if you do mean it",
        words::quoted(&graph.task(task).name),
        graph.name(running),
        words::quoted(&graph.task(running).name),
    )))
}

/// Whether `reference` counts the boxes of a Markdown list. For a task without an id, `3` does so as well as `#3`.
fn is_position(plan: &dyn EditablePlan, task: usize, reference: &str) -> bool {
    let is_number = reference.trim_start_matches('#').parse::<usize>().is_ok();
    let is_counted = reference.starts_with('#') || plan.graph().task(task).id.starts_with('#');
    is_number && is_counted && LIST_KINDS.contains(&plan.file_of(task).member.kind)
}

/// Only dependencies that are written in the file count here, and not the order of a Markdown list.
fn refuse_if_waiting(graph: &Graph, task: usize) -> RecordResult<()> {
    let name = graph.name(task);
    let dependencies = graph.dependencies(task).into_iter().map(|(dependency, _)| dependency);
    let unfinished = dependencies.filter(|&dependency| !graph.task(dependency).state.is_finished());
    let unfinished = words::list(unfinished.map(|it| format!("{} ({})", graph.name(it), graph.task(it).status)), "and");
    if !unfinished.is_empty() {
        return Err(refused(format!("{name} waits on {unfinished}; add `--force` to go ahead anyway")));
    }
    if graph.task(task).has_unresolved_link {
        let advice = "run `agentera check`, or add `--force` to go ahead anyway";
        return Err(refused(format!("the dependencies of {name} have an error; {advice}")));
    }
    Ok(())
}

fn task_details(plan: &dyn EditablePlan, task: usize) -> TaskDetails {
    let graph = plan.graph();
    TaskDetails {
        plan: plan.path().into(),
        task: TaskSummary::of(graph, task),
        is_optional: graph.task(task).is_optional,
        depends_on: graph.dependencies(task).into_iter().map(|(other, _)| TaskSummary::of(graph, other)).collect(),
        acceptance: plan.acceptance(task),
        other_lines: plan.other_lines(task),
    }
}

/// Refuses if the unit's main file, or a file to edit, does not parse. Otherwise returns the unit's files.
fn refuse_if_unreadable<'a>(
    checker: &Checker<'a>,
    mut examined: AnalyzedUnit<'a>,
    edits: &[FileEdit],
) -> RecordResult<Vec<File<'a>>> {
    let files = &examined.files;
    let main_file = files.iter().find(|file| file.kind.has_tasks).or(files.first()).map(|file| file.index);
    let edited = edits.iter().filter_map(|edit| match *edit {
        FileEdit::Edit(file, _) | FileEdit::Move(file, ..) => Some(file),
        FileEdit::Write(..) | FileEdit::Delete(_) => None,
    });
    let is_unreadable = |&file: &usize| {
        let mut findings = examined.analysis.findings.iter();
        files[file].document.fidelity() != Fidelity::Exact
            || findings
                .any(|finding| finding.place.file == file && matches!(finding.rule, Rule::Syntax | Rule::MergeConflict))
    };
    let Some(file) = main_file.into_iter().chain(edited).find(is_unreadable) else { return Ok(examined.files) };

    let reason = format!("{} must be fixed first", checker.workspace.display_path(files[file].path()));
    examined.analysis.findings.retain(|finding| finding.place.file == file && finding.rule.is_about_reading());
    Err(RecordError::Refused { reason, details: describe(&checker.report(examined).diagnostics, true) })
}

/// Turns the edits into the new bytes of each file. A [`Draft`] verifies that an edit changes nothing else.
fn apply(edits: Vec<FileEdit>, mut files: Vec<File>, config: &Config, root: &Path) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for edit in edits {
        match edit {
            // A command that edits a file touches no other, so the file can be taken out of the list.
            FileEdit::Edit(file, edit) => {
                changes.extend(Draft::of_file(files.swap_remove(file), config).edited(Some(edit))?.change())
            }
            FileEdit::Move(file, edit, path) => {
                changes
                    .extend(Draft::of_file(files.swap_remove(file), config).edited(Some(edit))?.move_to(root, &path));
            }
            FileEdit::Write(path, _, text) => {
                let before = files.iter().find(|file| file.path() == path).map(bytes_of);
                changes.push(FileChange::new(root, &path, before, Some(text.into())));
            }
            FileEdit::Delete(file) => {
                changes.push(FileChange::new(root, files[file].path(), Some(bytes_of(&files[file])), None));
            }
        }
    }
    Ok(changes)
}

fn bytes_of(file: &File) -> Vec<u8> {
    file.document.text().into()
}

/// The files of the unit after the edits. An archived plan is no longer one of them.
fn members_after(job: &Job, edits: &[FileEdit]) -> Vec<Member> {
    let mut members = job.unit.members.clone();
    for edit in edits {
        match edit {
            FileEdit::Edit(..) => {}
            FileEdit::Move(file, ..) | FileEdit::Delete(file) => {
                members.retain(|member| member.path != job.unit.members[*file].path);
            }
            FileEdit::Write(path, kind, _) => {
                members.retain(|member| member.path != *path);
                members.push(Member::new(path, kind));
            }
        }
    }
    members
}

/// Checks the unit as it would be after the changes. A new error refuses the command. If a task is ticked without its
/// file, this returns the warning, because an agent's hooks only check the files that it edits itself.
fn check_changes(
    workspace: &Workspace,
    snapshot: &dyn Snapshot,
    mut selection: Selection,
    members: Vec<Member>,
    changes: &[FileChange],
) -> RecordResult<Option<String>> {
    if changes.is_empty() {
        return Ok(None);
    }
    let is_list = members.iter().any(|member| LIST_KINDS.contains(&member.kind));
    // The other units of the project are not checked, so their errors and `ignore` entries do not count.
    selection.file_errors.clear();
    selection.whole_projects.clear();
    selection.jobs[0].unit.members = members;
    let selection = selection.with_related_files();
    let after = Overlay::after(snapshot, changes);
    // Of the rules that compare two versions, only `done-without-file` applies to a command, and only in a list.
    let before =
        if is_list { Baseline::before_write(&after) } else { Baseline::of_states(Overlay::new(snapshot), None) };
    let is_error = |Diagnostic { level, finding, .. }: &Diagnostic| {
        // The entity layout only warns about a wrong value that is already in a file, but rejects a new one.
        let is_wrong_value = finding.level.is_some() && matches!(finding.rule, Rule::InvalidValue | Rule::MissingField);
        let is_checked =
            (finding.condition.is_none() && !finding.rule.needs_base()) || finding.rule == Rule::DoneWithoutFile;
        is_checked && (*level == Level::Error || (*level == Level::Warning && is_wrong_value))
    };
    let is_relevant =
        |it: &Diagnostic| is_error(it) || (it.finding.rule == Rule::DoneWithoutFile && it.level == Level::Warning);
    let found = check::new_findings(workspace, &after, &selection, &before, is_relevant)?.diagnostics;
    let (errors, warnings): (Vec<_>, Vec<_>) = found.into_iter().partition(is_error);
    if errors.is_empty() {
        let finding = warnings.first().map(|warning| &warning.finding);
        return Ok(finding.map(|it| format!("warning[{}] {}; {}", it.rule.name(), it.message, it.help)));
    }
    // Lines and columns are left out, because they refer to text that was never written.
    Err(RecordError::Refused { reason: "this would add an error".into(), details: describe(&errors, false) })
}

fn describe(errors: &[Diagnostic], with_position: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for Diagnostic { finding, location, .. } in errors.iter().take(MAX_ERRORS_SHOWN) {
        let position =
            if with_position { format!(":{}:{}", location.start.line, location.start.column) } else { "".into() };
        lines.push(format!(
            "  {}{position}: error[{}] {}",
            location.source.display_path,
            finding.rule.name(),
            finding.message
        ));
        lines.push(format!("    help: {}", finding.help));
    }
    lines
}
