//! What the commands that keep upstream's flags and JSON have in common.

mod backfill;
mod compact;
mod lint;
mod validate;
mod validate_state;

use std::path::Path;

use clap::{Subcommand, ValueEnum};

use crate::formats::Kind;
use crate::front::cli::Status;
use crate::model::error::{Result, refuse};
use crate::text::paths;
use crate::text::words;
use crate::workspace::Workspace;

#[derive(Subcommand)]
pub enum Command {
    Compact(compact::Arguments),
    Backfill(backfill::Arguments),
    Validate(validate::Arguments),
    Lint(lint::Arguments),
}

pub fn run(workspace: &Workspace, command: Command) -> Result<Status> {
    match command {
        Command::Compact(arguments) => compact::run(workspace, arguments),
        Command::Backfill(arguments) => backfill::run(workspace, arguments),
        Command::Validate(arguments) => validate::run(workspace, arguments),
        Command::Lint(arguments) => lint::run(workspace, arguments),
    }
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum RunMode {
    /// Report only
    #[default]
    Check,
    /// Write the change
    Fix,
}

/// Why the log of a project in the entity layout is left alone.
pub const RETIREMENT: &str =
    "this project keeps its state in entities, and their summaries are bound to the retired log by hash";

/// The one of the `covered` kinds that a name such as `plan`, `PLAN.md` or `plan.yaml` stands for.
pub fn artifact_kind(name: &str, covered: &[&'static Kind]) -> Result<&'static Kind> {
    let path = Path::new(name);
    let is_spelling = path.extension().is_none() || paths::has_extension(path, "md") || paths::is_yaml(path);
    match covered.iter().find(|kind| is_spelling && paths::stem(path).eq_ignore_ascii_case(kind.name)) {
        Some(kind) => Ok(kind),
        None => refuse!(
            "the artifact `{name}` is not covered: this agentera checks {}, so use upstream's for the others",
            words::list(covered.iter().map(|kind| words::quoted(kind.name)), "and")
        ),
    }
}

pub fn verdict(has_passed: bool) -> &'static str {
    if has_passed { "pass" } else { "fail" }
}
