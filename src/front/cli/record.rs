//! `agentera task`, `agentera log` and `agentera plan`

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::Status;
use crate::formats::recording::{NewCycle, NewTask, RecordRequest, SetStatus};
use crate::front::report::OutputFormat;
use crate::front::report::terminal::{complain, print};
use crate::front::report::{diff, recorded, write_json};
use crate::model::error::Result;
use crate::model::graph::State;
use crate::text::words::printable;
use crate::workspace::Workspace;
use crate::workspace::attempt::Verdict;
use crate::workspace::commit::{Mode, commit};
use crate::workspace::record;

#[derive(Args)]
pub struct Writing {
    /// Print the change and write nothing. Exits 1 if there is one
    #[arg(long, conflicts_with = "format")]
    diff: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Args)]
pub struct InPlan {
    /// The plan that is meant, where there are several
    #[arg(long, value_name = "PATH")]
    plan: Option<PathBuf>,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Args)]
pub struct OneTask {
    /// The task's number, id or whole name
    id: String,
    #[command(flatten)]
    in_plan: InPlan,
}

#[derive(Subcommand)]
pub enum Task {
    /// Mark a task as in progress
    #[command(after_help = "Example:\n  agentera task start --next")]
    Start {
        /// The task's number, id or whole name
        #[arg(required_unless_present = "next")]
        id: Option<String>,
        /// Claim the first task that is ready. Callers that run at once never get the same one
        #[arg(long, conflicts_with_all = ["id", "force"])]
        next: bool,
        /// Go ahead although a dependency is open
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        in_plan: InPlan,
    },
    /// Mark a task as complete
    #[command(after_help = "Example:\n  agentera task done 3")]
    Done {
        /// Go ahead although a dependency is open
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        task: OneTask,
    },
    /// Mark a task as blocked
    #[command(after_help = "Example:\n  agentera task block 3")]
    Block(OneTask),
    /// Mark a task as pending again
    #[command(after_help = "Example:\n  agentera task reopen 3")]
    Reopen(OneTask),
    /// Append a pending task
    #[command(after_help = "Example:\n  agentera task add 'Write the manual' --depends-on 3")]
    Add {
        /// A few words for the step
        name: String,
        /// A task to finish first. May be repeated
        #[arg(long, value_name = "ID")]
        depends_on: Vec<String>,
        /// A test of being done, with GIVEN, WHEN and THEN. May be repeated
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        acceptance: Vec<String>,
        #[command(flatten)]
        in_plan: InPlan,
    },
}

#[derive(Subcommand)]
pub enum Log {
    /// Add the newest cycle, and compact the log if it is then over its limits
    #[command(after_help = "Example:\n  agentera log add --type fix --phase build --what 'Mended the export' \
                            --intent 'Keep totals exact' --commit HEAD")]
    Add(Box<Cycle>),
}

#[derive(Args)]
pub struct Cycle {
    /// The kind of change: feat, fix, docs, refactor, chore or test
    #[arg(long)]
    r#type: String,
    /// The stage of the work: envision, deliberate, plan, build or audit
    #[arg(long)]
    phase: String,
    /// The work that was done
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    what: String,
    /// What it set out to do
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    intent: String,
    /// The commit that holds it, or "N/A" and a reason [default: pending, or none in edition 2026-09]
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// What led to it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    inspiration: Option<String>,
    /// What it brought to light
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    discovered: Option<String>,
    /// How the result was tested
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    verified: Option<String>,
    /// What the next cycle should take up
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Option<String>,
    /// What it had to stay within
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    constraints: Option<String>,
    /// What was still open at its start
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    unknowns: Option<String>,
    /// The parts of the project that it touched
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    scope: Option<String>,
    /// Leave the older cycles as they are
    #[arg(long)]
    no_compact: bool,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Subcommand)]
pub enum Plan {
    /// Put a finished plan away, so that `agentera init` can start the next
    #[command(after_help = "Example:\n  agentera plan archive && agentera init")]
    Archive {
        /// Archive it although tasks are unfinished
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        in_plan: InPlan,
    },
}

pub fn task(workspace: &Workspace, command: Task) -> Result<Status> {
    let set = |task, state, is_forced| RecordRequest::SetStatus(SetStatus { task, state, is_forced });
    let (request, in_plan) = match command {
        Task::Start { id, force, in_plan, .. } => (set(id, State::Running, force), in_plan),
        Task::Done { task, force } => (set(Some(task.id), State::Complete, force), task.in_plan),
        Task::Block(task) => (set(Some(task.id), State::Blocked, false), task.in_plan),
        Task::Reopen(task) => (set(Some(task.id), State::Pending, false), task.in_plan),
        Task::Add { name, depends_on, acceptance, in_plan } => {
            (RecordRequest::AddTask(NewTask { name, depends_on, acceptance }), in_plan)
        }
    };
    run(workspace, in_plan.plan.as_deref(), &request, &in_plan.writing)
}

pub fn log(workspace: &Workspace, Log::Add(cycle): Log) -> Result<Status> {
    fn given<const N: usize>(fields: [(&'static str, Option<String>); N]) -> Vec<(&'static str, String)> {
        fields.into_iter().filter_map(|(key, text)| Some((key, text?))).collect()
    }
    let commit = cycle.commit.map(|revision| record::commit_of(workspace, &revision)).transpose()?;
    let fields = given([
        ("type", Some(cycle.r#type)),
        ("phase", Some(cycle.phase)),
        ("what", Some(cycle.what)),
        ("inspiration", cycle.inspiration),
        ("discovered", cycle.discovered),
        ("verified", cycle.verified),
        ("next", cycle.next),
    ]);
    let context = given([
        ("intent", Some(cycle.intent)),
        ("constraints", cycle.constraints),
        ("unknowns", cycle.unknowns),
        ("scope", cycle.scope),
    ]);
    let request = RecordRequest::AddCycle(NewCycle { fields, context, commit, compacts: !cycle.no_compact });
    run(workspace, None, &request, &cycle.writing)
}

pub fn plan(workspace: &Workspace, Plan::Archive { force, in_plan }: Plan) -> Result<Status> {
    run(workspace, in_plan.plan.as_deref(), &RecordRequest::ArchivePlan { is_forced: force }, &in_plan.writing)
}

fn run(workspace: &Workspace, plan: Option<&Path>, request: &RecordRequest, writing: &Writing) -> Result<Status> {
    let root = record::home(workspace, plan)?;
    let done =
        commit(Mode::writing_if(!writing.diff), Some(&root), || record::record(workspace, &root, plan, request))?;
    let report = recorded::Report { workspace, request, verdict: &done.result, has_changed: !done.changes.is_empty() };
    let is_refused = !matches!(done.result, Verdict::Recorded(..));
    if is_refused {
        report.lines().iter().for_each(|line| complain(printable(line)));
    }
    print(|out| match writing.format {
        OutputFormat::Json => write_json(out, &report.json()),
        OutputFormat::Text if is_refused || writing.diff => diff::write(workspace, &done.changes, out),
        OutputFormat::Text => report.lines().iter().try_for_each(|line| writeln!(out, "{}", printable(line))),
    })?;
    Ok(Status::failed_if(is_refused || (writing.diff && report.has_changed)))
}
