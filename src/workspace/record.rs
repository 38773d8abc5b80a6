//! The `task`, `log` and `plan` commands.
//!
//! [`record`] chooses the plan, asks its format for an edit, applies the edit in memory, and checks the result. The
//! caller holds the lock while it runs, and then writes the changes.

use std::path::Path;

use super::Workspace;
use super::agentera::{self, last_archived_plan};
use super::check::{self, Baseline, Checker, Diagnostic, Examined, Options};
use super::choose_plan::{PlanHints, choose_plan};
use super::claims::Worktrees;
use super::commit::Planned;
use super::config::Config;
use super::draft::Draft;
use super::select::{Job, Selection};
use crate::formats::agentera::recording::new_plan;
use crate::formats::agentera::{PLAN, logging};
use crate::formats::recording::{
    EditablePlan, FileEdit, RecordError, RecordRequest, RecordResult, Recorded, RecordedItem, TaskDetails, TaskSummary,
    refused,
};
use crate::formats::{Context, File, Member};
use crate::model::error::Result;
use crate::model::graph::schedule::{Claim, Readiness};
use crate::model::graph::{Graph, State};
use crate::model::{Level, Rule};
use crate::store::disk::Disk;
use crate::store::overlay::Overlay;
use crate::store::writer::FileChange;
use crate::syntax::Fidelity;
use crate::text::{paths, words};

const MOST_ERRORS_SHOWN: usize = 5;

/// `root` is the project's folder.
pub fn record(
    workspace: &Workspace,
    root: &Path,
    hints: &PlanHints,
    request: &RecordRequest,
) -> RecordResult<Planned<Recorded>> {
    let job = match request {
        RecordRequest::AddCycle(_) => agentera::job_for_new_cycle(root)?,
        RecordRequest::NewPlan(_) => agentera::job_with(root, &PLAN)?,
        _ => choose_plan(workspace, root, hints, request)?,
    };
    let config = Config::load(workspace, &Disk, job.roots.project.as_deref(), None)?;
    let selection = Selection { jobs: vec![job], ..Selection::default() };
    let (job, options) = (&selection.jobs[0], Options::default());
    let checker = Checker { workspace, snapshot: &Disk, selection: &selection, job, config: &config, options };

    let (examined, answer) =
        checker.examine_all(checker.load()?, |context| edits_for(request, &checker, context, root));
    let edits = answer.as_ref().map_or(&[][..], |(edits, _)| edits);
    let files = refuse_if_unreadable(&checker, examined, edits)?;
    let (edits, recorded) = answer?;

    let members = members_after(job, &edits);
    let changes = apply(edits, files, &config, root)?;
    refuse_new_errors(workspace, selection, members, &changes)?;
    Ok(Planned { result: recorded, changes })
}

/// Asks the format for the edits, and for the result to print.
fn edits_for(
    request: &RecordRequest,
    checker: &Checker,
    context: &Context,
    root: &Path,
) -> RecordResult<(Vec<FileEdit>, Recorded)> {
    let write_context = agentera::write_context(root);
    if let RecordRequest::AddCycle(cycle) = request {
        return logging::add_cycle(context, cycle, &write_context);
    }
    if let RecordRequest::NewPlan(plan) = request {
        let previous = last_archived_plan(root)?.map(|path| paths::relative(&path, root));
        return new_plan(context, plan, previous, &write_context);
    }
    let plan = checker.job.unit.format.editable_plan(context, request)?;
    let mut answer = match request {
        RecordRequest::AddTask(task) => plan.add_task(task, &write_context),
        RecordRequest::ArchivePlan { is_forced } => plan.archive(*is_forced, &write_context),
        _ => edit_task(request, &*plan, checker, context),
    };
    if let Err(RecordError::Refused { details, .. }) = &mut answer {
        details.push(format!("Plan: {}", checker.workspace.shown(plan.file().path())));
    }
    answer
}

/// Finds the task, checks that it may take the new state, and returns the edit.
fn edit_task<'a>(
    request: &RecordRequest,
    plan: &dyn EditablePlan<'a>,
    checker: &Checker,
    context: &Context,
) -> RecordResult<(Vec<FileEdit>, Recorded)> {
    let graph = plan.graph();
    let claims = || Worktrees::of(&checker.job.roots).claims_in_graph(checker, context.files, graph);
    let task = match request.task() {
        Some(reference) => plan.find(reference)?,
        None => first_ready_task(plan, claims())?,
    };
    let new_state = match *request {
        RecordRequest::SetStatus { state, is_forced, .. } => {
            if state == State::Running {
                refuse_if_started(graph, task)?;
            }
            if state == State::Running && !is_forced {
                refuse_if_claimed(graph, task, claims().swap_remove(task))?;
            }
            if matches!(state, State::Running | State::Complete) && state != graph.task(task).state && !is_forced {
                refuse_if_waiting(graph, task)?;
            }
            Some(state)
        }
        RecordRequest::StartNext => Some(State::Running),
        _ => None,
    };

    let file = graph.task(task).place.file;
    let mut details = task_details(plan, task);
    let mut edits = Vec::new();
    if let Some(state) = new_state {
        edits.push(FileEdit::Edit(file, plan.set_state(task, state)?));
        details.task.state = state;
    }
    Ok((edits, Recorded::new(context.files[file].path(), RecordedItem::Task(details.into()))))
}

/// An optional task is chosen only if no other is ready.
fn first_ready_task<'a>(plan: &dyn EditablePlan<'a>, claims: Vec<Option<Claim>>) -> RecordResult<usize> {
    let graph = plan.graph();
    let Some(mut schedule) = plan.schedule().filter(|_| !graph.indices().is_empty()) else {
        let why = if graph.indices().is_empty() { "the plan has no tasks" } else { "the dependencies form a circle" };
        return Err(refused(format!("no task is ready: {why}")));
    };
    schedule.mark_claimed(claims);
    let is_ready =
        |&task: &usize| schedule.tasks[task].readiness == Readiness::Ready && !graph.task(task).has_unresolved_link;
    if let Some(task) = graph.indices().filter(is_ready).min_by_key(|&task| graph.task(task).is_optional) {
        return Ok(task);
    }
    let claimed = schedule.with(Readiness::Elsewhere).count();
    Err(refused(if schedule.with(Readiness::Finished).count() == schedule.tasks.len() {
        "no task is ready: all of them are finished".into()
    } else if schedule.with(Readiness::Ready).next().is_some() {
        "no task is ready: some dependencies have errors, which `agentera check` shows".into()
    } else if claimed > 0 {
        format!("no task is ready, and other worktrees have {claimed}; run `agentera next` for details")
    } else {
        "no task is ready; run `agentera next` to see what they wait on".to_owned()
    }))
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

/// Only dependencies that are written in the file count here, and not the order of a Markdown list.
fn refuse_if_waiting(graph: &Graph, task: usize) -> RecordResult<()> {
    let name = graph.name(task);
    let dependencies = graph.dependencies(task).into_iter().map(|(dependency, _)| dependency);
    let unfinished = dependencies.filter(|&dependency| !graph.task(dependency).state.is_finished());
    let unfinished = words::list(unfinished.map(|it| format!("{} ({})", graph.name(it), graph.task(it).status)), "and");
    if !unfinished.is_empty() {
        return Err(refused(format!("{name} waits on {unfinished}; add `--force` to ignore that")));
    }
    if graph.task(task).has_unresolved_link {
        let advice = "run `agentera check`, or add `--force` to ignore that";
        return Err(refused(format!("the dependencies of {name} have an error; {advice}")));
    }
    Ok(())
}

fn task_details<'a>(plan: &dyn EditablePlan<'a>, task: usize) -> TaskDetails {
    let graph = plan.graph();
    TaskDetails {
        plan: plan.file().path().into(),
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
    mut examined: Examined<'a>,
    edits: &[FileEdit],
) -> RecordResult<Vec<File<'a>>> {
    let files = &examined.files;
    let main_file = files.iter().find(|file| file.kind.has_tasks).or(files.first()).map(|file| file.index);
    let edited = edits.iter().filter_map(|edit| match *edit {
        FileEdit::Edit(file, _) | FileEdit::Move(file, ..) => Some(file),
        FileEdit::Write(..) | FileEdit::Delete(_) => None,
    });
    let is_unreadable = |&file: &usize| {
        let mut findings = examined.findings.iter();
        files[file].document.fidelity() != Fidelity::Exact
            || findings.any(|finding| finding.place.file == file && finding.rule == Rule::Syntax)
    };
    let Some(file) = main_file.into_iter().chain(edited).find(is_unreadable) else { return Ok(examined.files) };

    let reason = format!("{} must be fixed first", checker.workspace.shown(files[file].path()));
    examined.findings.retain(|finding| finding.place.file == file && finding.rule.is_about_reading());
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

/// Checks the unit as it would be after the changes. Errors that it had before do not count.
fn refuse_new_errors(
    workspace: &Workspace,
    mut selection: Selection,
    members: Vec<Member>,
    changes: &[FileChange],
) -> RecordResult<()> {
    if changes.is_empty() {
        return Ok(());
    }
    selection.jobs[0].unit.members = members;
    let selection = selection.with_related_files();
    let (before, after) = (Baseline::of_states(Disk, None), Overlay::after(&Disk, changes));
    let is_error = |Diagnostic { level, finding, .. }: &Diagnostic| {
        // The entity layout only warns about a wrong value that is already in a file, but rejects a new one.
        let is_wrong_value = finding.level.is_some() && matches!(finding.rule, Rule::InvalidValue | Rule::MissingField);
        finding.condition.is_none() && (*level == Level::Error || (*level == Level::Warning && is_wrong_value))
    };
    let errors = check::new_findings(workspace, &after, &selection, &before, is_error)?.diagnostics;
    if errors.is_empty() {
        return Ok(());
    }
    // Lines and columns are left out, because they refer to text that was never written.
    Err(RecordError::Refused { reason: "this would add an error".into(), details: describe(&errors, false) })
}

fn describe(errors: &[Diagnostic], with_position: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for Diagnostic { finding, location, .. } in errors.iter().take(MOST_ERRORS_SHOWN) {
        let position =
            if with_position { format!(":{}:{}", location.start.line, location.start.column) } else { "".into() };
        lines.push(format!(
            "  {}{position}: error[{}] {}",
            location.source.shown,
            finding.rule.name(),
            finding.message
        ));
        lines.push(format!("    help: {}", finding.help));
    }
    lines
}
