//! The subcommands of `check` that come from upstream, the original agentera. They keep its flags, exit codes and JSON
//! keys, so that scripts written for it still work.

mod backfill;
mod compact;
mod lint;
mod validate;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;

use crate::formats::Kind;
use crate::front::cli::ExitStatus;
use crate::front::report::OutputFormat;
use crate::model::error::{Result, bail};
use crate::text::{paths, words};
use crate::workspace::Workspace;

#[derive(Subcommand)]
pub enum Command {
    Compact(compact::Arguments),
    Backfill(backfill::Arguments),
    Validate(validate::Arguments),
    Lint(lint::Arguments),
}

pub fn run(workspace: &Workspace, command: Command) -> Result<ExitStatus> {
    match command {
        Command::Compact(arguments) => compact::run(workspace, arguments),
        Command::Backfill(arguments) => backfill::run(workspace, arguments),
        Command::Validate(arguments) => validate::run(workspace, arguments),
        Command::Lint(arguments) => lint::run(workspace, arguments),
    }
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum RunMode {
    /// Report only
    #[default]
    Check,
    /// Write the change
    Fix,
}

// The options of both `compact` and `backfill`. A doc comment here would replace their descriptions in `--help`.
#[derive(Args)]
struct LogArguments {
    /// Print the change as a diff and write nothing
    #[arg(long)]
    diff: bool,
    /// The folder to find the project from [default: the current one]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

/// Why `compact` and `backfill` do not edit the log of a project that uses the entity layout.
const LOG_IS_RETIRED: &str = "this project uses the entity layout, and its summaries hold a hash of the old log";

/// Finds the kind that a name such as `plan`, `PLAN.md` or `plan.yaml` means.
fn artifact_kind(name: &str, supported: &[&'static Kind]) -> Result<&'static Kind> {
    let path = Path::new(name);
    let has_known_extension = path.extension().is_none() || paths::has_extension(path, "md") || paths::is_yaml(path);
    match supported.iter().find(|kind| has_known_extension && paths::stem(path).eq_ignore_ascii_case(kind.name)) {
        Some(kind) => Ok(kind),
        None => bail!(
            "the artifact `{name}` is not covered: this agentera checks {}, so use upstream's for the others",
            words::list(supported.iter().map(|kind| words::quoted(kind.name)), "and")
        ),
    }
}

fn pass_or_fail(has_passed: bool) -> &'static str {
    if has_passed { "pass" } else { "fail" }
}
