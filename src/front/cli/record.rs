//! `agentera task`, `agentera log` and `agentera plan`

use std::io;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::ExitStatus;
use crate::formats::recording::{NewCycle, NewPlan, NewTask, RecordError, RecordRequest};
use crate::front::report::terminal::print;
use crate::front::report::{OutputFormat, diff, recorded, write_json};
use crate::model::error::Result;
use crate::model::graph::State;
use crate::workspace::Workspace;
use crate::workspace::agentera::backfill;
use crate::workspace::choose_plan::PlanChoice;
use crate::workspace::record::record;
use crate::workspace::write::{Mode, run_and_write};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum TaskCommand {
    /// Mark a task as in progress, and show its acceptance criteria
    #[command(after_help = "Example:\n  agentera task start --next")]
    Start {
        /// The task's number, id or full name
        #[arg(required_unless_present = "next")]
        id: Option<String>,
        /// Start the first task that is ready. Two agents never get the same task, even in different worktrees
        #[arg(long, conflicts_with_all = ["id", "force"])]
        next: bool,
        /// With --next, keep to one user story, such as US2, or one numbered group, such as 3
        #[arg(long, requires = "next", conflicts_with = "id")]
        group: Option<String>,
        /// Start it even if a dependency is unfinished, or another worktree has it
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        options: EditArguments,
    },
    /// Mark a task as complete
    #[command(after_help = "Example:\n  agentera task done 3")]
    Done {
        /// Complete it even if a dependency is unfinished, another worktree is running it, or its position may have shifted
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        task: TaskArguments,
    },
    /// Mark a task as blocked
    #[command(after_help = "Example:\n  agentera task block 3")]
    Block(TaskArguments),
    /// Mark a task as pending again
    #[command(after_help = "Example:\n  agentera task reopen 3")]
    Reopen(TaskArguments),
    /// Show a task's status, dependencies and acceptance criteria
    #[command(after_help = "Example:\n  agentera task show 3")]
    Show {
        /// The task's number, id or full name
        id: String,
        #[command(flatten)]
        plan: PlanArgument,
        /// Output format
        #[arg(long, value_enum, default_value_t)]
        format: OutputFormat,
    },
    /// Add a pending task at the end of the plan
    #[command(after_help = "Example:\n  agentera task add 'Write the manual' --depends-on 2,3")]
    Add {
        /// The task's name
        name: String,
        /// A task that must be finished first, or several with commas between them. May be repeated
        #[arg(long, value_name = "ID")]
        depends_on: Vec<String>,
        /// An acceptance criterion, with GIVEN, WHEN and THEN. May be repeated
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        acceptance: Vec<String>,
        #[command(flatten)]
        options: EditArguments,
    },
}

#[derive(Args)]
pub struct TaskArguments {
    /// The task's number, id or full name
    id: String,
    #[command(flatten)]
    options: EditArguments,
}

#[derive(Args)]
pub struct EditArguments {
    #[command(flatten)]
    plan: PlanArgument,
    #[command(flatten)]
    output: OutputArguments,
}

#[derive(Args)]
pub struct PlanArgument {
    /// The plan's path or the name of its folder, if the project has several
    #[arg(long)]
    plan: Option<PathBuf>,
}

#[derive(Args)]
pub struct OutputArguments {
    /// Print the change and write nothing. Exits 1 if there is a change
    #[arg(long, conflicts_with = "format")]
    diff: bool,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum LogCommand {
    /// Add an entry, called a cycle, to the progress log, and shorten the log if it is over its limits
    #[command(after_help = "Example:\n  agentera log add --type fix --phase build --what 'Fixed the export' \\\n    \
                            --intent 'Keep totals exact' --commit HEAD")]
    #[command(override_usage = "agentera log add [OPTIONS] --type <TYPE> --phase <PHASE>\n       \
                                --what <TEXT> --intent <TEXT>")]
    Add(Box<CycleArguments>),
}

#[derive(Args)]
pub struct CycleArguments {
    /// The kind of change: feat, fix, docs, refactor, chore or test
    #[arg(long)]
    r#type: String,
    /// The stage of the work: envision, deliberate, plan, build or audit
    #[arg(long)]
    phase: String,
    /// The work that was done
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    what: String,
    /// The goal of the work
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    intent: String,
    /// The commit with the work, or "N/A" and a reason [default: pending, or none in edition 2026-09]
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// What prompted the work
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    inspiration: Option<String>,
    /// What was learned
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    discovered: Option<String>,
    /// How the result was tested
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    verified: Option<String>,
    /// What to do next
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Option<String>,
    /// The limits that the work had to respect
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    constraints: Option<String>,
    /// The questions that were open at the start
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    unknowns: Option<String>,
    /// The parts of the project that were changed
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    scope: Option<String>,
    /// Do not shorten or drop old cycles
    #[arg(long)]
    no_compact: bool,
    #[command(flatten)]
    output: OutputArguments,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum PlanCommand {
    /// Start a plan. Fails if another plan is open
    #[command(after_help = "Example:\n  agentera plan new 'CSV export' --what 'Export invoices as CSV' \\\n    \
                            --why 'They are retyped today' --task 'Add the endpoint'")]
    #[command(override_usage = "agentera plan new [OPTIONS] <TITLE> --what <TEXT> --why <TEXT>\n       \
                                --task <NAME>...")]
    New {
        /// The plan's title
        title: String,
        /// What will be built
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        what: String,
        /// Why it is needed
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        why: String,
        /// A task without dependencies. May be repeated. Add other tasks with `agentera task add`
        #[arg(long = "task", value_name = "NAME", required = true, num_args = 1..)]
        tasks: Vec<String>,
        #[command(flatten)]
        output: OutputArguments,
    },
    /// Archive a finished plan, so that a new one can be started
    #[command(after_help = "Example:\n  agentera plan archive")]
    Archive {
        /// Archive it even if tasks are unfinished
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        options: EditArguments,
    },
}

pub fn task(workspace: &Workspace, command: TaskCommand) -> Result<ExitStatus> {
    let set_status = |task, state, is_forced| RecordRequest::SetStatus { task, state, is_forced };
    let (request, options) = match command {
        TaskCommand::Start { id: Some(id), force, options, .. } => (set_status(id, State::Running, force), options),
        TaskCommand::Start { id: None, group, options, .. } => (RecordRequest::StartNext { group }, options),
        TaskCommand::Done { task, force } => (set_status(task.id, State::Complete, force), task.options),
        TaskCommand::Block(task) => (set_status(task.id, State::Blocked, false), task.options),
        TaskCommand::Reopen(task) => (set_status(task.id, State::Pending, false), task.options),
        TaskCommand::Show { id, plan, format } => {
            let output = OutputArguments { diff: false, format };
            (RecordRequest::ShowTask { task: id }, EditArguments { plan, output })
        }
        TaskCommand::Add { name, depends_on, acceptance, options } => {
            (RecordRequest::AddTask(NewTask { name, depends_on, acceptance }), options)
        }
    };
    run(workspace, &request, options.plan.plan, options.output)
}

pub fn log(workspace: &Workspace, LogCommand::Add(cycle): LogCommand) -> Result<ExitStatus> {
    fn given<const N: usize>(fields: [(&'static str, Option<String>); N]) -> Vec<(&'static str, String)> {
        fields.into_iter().filter_map(|(key, text)| Some((key, text?))).collect()
    }
    let commit = cycle.commit.map(|revision| backfill::commit_field(workspace, &revision)).transpose()?;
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
    run(workspace, &request, None, cycle.output)
}

pub fn plan(workspace: &Workspace, command: PlanCommand) -> Result<ExitStatus> {
    match command {
        PlanCommand::New { title, what, why, tasks, output } => {
            run(workspace, &RecordRequest::NewPlan(NewPlan { title, what, why, tasks }), None, output)
        }
        PlanCommand::Archive { force, options } => {
            run(workspace, &RecordRequest::ArchivePlan { is_forced: force }, options.plan.plan, options.output)
        }
    }
}

fn run(
    workspace: &Workspace,
    request: &RecordRequest,
    plan: Option<PathBuf>,
    output: OutputArguments,
) -> Result<ExitStatus> {
    let choice = match request {
        RecordRequest::AddCycle(_) | RecordRequest::NewPlan(_) => PlanChoice::default(),
        _ => PlanChoice::new(plan, path_in_variable),
    };
    let root = choice.project_root(workspace)?;
    let is_writing = !output.diff && !matches!(request, RecordRequest::ShowTask { .. });

    // `run_and_write` takes the lock, runs `record`, and writes the changes that it returns.
    let done =
        match run_and_write(Mode::writing_if(is_writing), Some(&root), || record(workspace, &root, &choice, request)) {
            Ok(done) => done,
            Err(RecordError::Refused { reason, details }) => return print_refusal(reason, details, output.format),
            Err(RecordError::SeveralPlans(plans)) => {
                let (reason, details) = recorded::several_plans(workspace, &plans);
                let _ = recorded::write_reason("error", &reason, &details, &mut io::stderr());
                return Ok(ExitStatus::CouldNotRun);
            }
            Err(RecordError::Failed(error)) => return Err(error),
        };

    print(|out| match output.format {
        OutputFormat::Json => write_json(out, &recorded::as_json(workspace, &done.result)),
        OutputFormat::Text if output.diff => diff::write(workspace, &done.changes, out),
        OutputFormat::Text => recorded::write(workspace, request, &done, out),
    })?;
    Ok(ExitStatus::failed_if(output.diff && !done.changes.is_empty()))
}

fn path_in_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn print_refusal(reason: String, details: Vec<String>, format: OutputFormat) -> Result<ExitStatus> {
    let _ = recorded::write_reason("refused", &reason, &details, &mut io::stderr());
    if format == OutputFormat::Json {
        let text = [vec![reason], details].concat().join("\n");
        print(|out| write_json(out, &json!({"version": 1, "refused": text})))?;
    }
    Ok(ExitStatus::Failed)
}
