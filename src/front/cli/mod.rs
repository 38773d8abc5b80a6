//! The command line, with one file for each command.

mod check;
mod coverage;
mod explain;
mod guesses;
mod hook;
mod init;
mod logging;
mod merge;
mod next;
mod record;
mod schema;
mod server;
mod status;
pub mod stdin;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use chrono::Utc;
use clap::builder::{PossibleValue, PossibleValuesParser, StringValueParser, TypedValueParser};
use clap::{Arg, Args, CommandFactory, Parser, Subcommand};
use strum::IntoEnumIterator;

use crate::formats::{self, Kind};
use crate::front::report::terminal::{print, print_stderr};
use crate::model::error::{Error, Result};
use crate::model::schema::Edition;
use crate::store::disk::{self, Disk};
use crate::text::words::printable;
use crate::workspace::Workspace;
use crate::workspace::targets::Targets;
use crate::workspace::write::written_files;

/// Checks, writes and merges the plan and progress files of coding agents
#[derive(Parser)]
#[command(
    name = "agentera",
    version,
    max_term_width = 80,
    after_help = "Example:\n  agentera check\n\nExit status: 0 no errors, 1 errors, 2 could not run."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Say on standard error which files are chosen or skipped, and which git commands are run
    #[arg(long, global = true, display_order = 900)]
    verbose: bool,
}

// Building the arguments of every command would take a tenth of a short run. `defer` builds only those in use.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Check plans, task lists and progress logs, and fix them with --fix
    Check(check::Arguments),
    /// Show the plan's progress, the newest log entries and the number of findings
    Status(status::Arguments),
    /// Show which tasks are ready, running, blocked, waiting or taken by another worktree
    Next(next::NextArguments),
    /// Show the tasks in dependency order, and the longest chain
    Graph(next::GraphArguments),
    /// Show each requirement, with the tasks that cite it
    Coverage(coverage::Arguments),
    /// Start, finish, show or add a task
    #[command(subcommand)]
    Task(record::TaskCommand),
    /// Add an entry, called a cycle, to the progress log
    #[command(subcommand)]
    Log(record::LogCommand),
    /// Start or archive a plan
    #[command(subcommand)]
    Plan(record::PlanCommand),
    /// Merge two branches' plans, logs and task lists, after a git conflict or as git's merge driver
    Merge(merge::Arguments),
    /// Set up a project: write starter files or a configuration, and install hooks. Never overwrites your files
    Init(init::Arguments),
    /// Run as a coding agent's hook, reading its JSON payload from standard input
    Hook(hook::Arguments),
    /// Run as an editor's language server
    Server(server::Arguments),
    /// Explain a rule, or list them all
    Explain(explain::Arguments),
    /// Print the schema of a kind of file, as YAML or as JSON Schema for editors
    Schema(schema::Arguments),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(agentera completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, PartialEq)]
pub enum ExitStatus {
    Passed = 0,
    Failed = 1,
    CouldNotRun = 2,
}

impl ExitStatus {
    /// Coding agents and upstream's validator expect status 2 for a rejection.
    pub const REJECTED: ExitStatus = ExitStatus::CouldNotRun;

    pub fn failed_if(has_failed: bool) -> ExitStatus {
        if has_failed { ExitStatus::Failed } else { ExitStatus::Passed }
    }
}

pub fn run() -> ExitCode {
    let workspace =
        Workspace { folder: disk::current_folder(), files: &Disk, clock: Utc::now, read_stdin: stdin::until_end };
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        let argument = |index| std::env::args_os().nth(index).unwrap_or_default().to_string_lossy().into_owned();
        guesses::add_tip(error, &argument(1), &argument(2)).exit()
    });
    logging::start(cli.verbose);
    let status = dispatch(&workspace, cli.command).unwrap_or_else(|error| {
        print_error(&workspace, &error);
        ExitStatus::CouldNotRun
    });
    let written = Vec::from_iter(written_files().iter().map(|path| workspace.display_path(path)));
    if status == ExitStatus::CouldNotRun && !written.is_empty() {
        print_stderr(printable(&format!("Already written: {}", written.join(", "))));
    }
    ExitCode::from(status as u8)
}

fn print_error(workspace: &Workspace, error: &Error) {
    print_stderr(format_args!("error: {}", printable(&workspace.describe(error))));
}

fn dispatch(workspace: &Workspace, command: Command) -> Result<ExitStatus> {
    match command {
        Command::Check(arguments) => check::run(workspace, arguments),
        Command::Status(arguments) => status::run(workspace, arguments),
        Command::Next(arguments) => next::next(workspace, arguments),
        Command::Graph(arguments) => next::graph(workspace, arguments),
        Command::Coverage(arguments) => coverage::run(workspace, arguments),
        Command::Task(command) => record::task(workspace, command),
        Command::Log(command) => record::log(workspace, command),
        Command::Plan(command) => record::plan(workspace, command),
        Command::Merge(arguments) => merge::run(workspace, arguments),
        Command::Init(arguments) => init::run(workspace, arguments),
        Command::Hook(arguments) => hook::run(workspace, arguments),
        Command::Server(arguments) => server::run(workspace, arguments),
        Command::Completions { shell } => {
            // The generator panics if a write fails, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "agentera", &mut script);
            print(|out| out.write_all(&script))?;
            Ok(ExitStatus::Passed)
        }
        Command::Explain(arguments) => explain::run(arguments),
        Command::Schema(arguments) => schema::run(workspace, arguments),
    }
}

// Which plans `status`, `next`, `graph` and `coverage` show. A doc comment would become those commands' help.
#[derive(Args)]
struct PlanArguments {
    /// A plan, or a folder to search [default: the nearest project]
    path: Option<PathBuf>,
    /// Show only this plan: its path, or the name of its folder
    #[arg(long, value_name = "PLAN")]
    plan: Option<PathBuf>,
}

impl PlanArguments {
    fn paths(&self, workspace: &Workspace, config: Option<&Path>) -> Result<Vec<PathBuf>> {
        match &self.plan {
            Some(name) => Targets::new(workspace, self.path.as_slice(), None).with_config(config).paths_of_plan(name),
            None => Ok(Vec::from_iter(self.path.clone())),
        }
    }
}

fn edition_parser() -> impl TypedValueParser<Value = Edition> {
    PossibleValuesParser::new(Edition::iter().map(Edition::name)).try_map(|name| name.parse::<Edition>())
}

/// Lists the bundled kinds that pass this test in `--help`, but accepts any name, because a project may declare its own.
#[derive(Clone)]
struct KindParser(fn(&&Kind) -> bool);

impl TypedValueParser for KindParser {
    type Value = String;

    fn parse_ref(&self, command: &clap::Command, argument: Option<&Arg>, value: &OsStr) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(formats::kinds().filter(self.0).map(|kind| PossibleValue::new(kind.name))))
    }
}
