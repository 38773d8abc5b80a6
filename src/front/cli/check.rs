//! `agentera check`

use std::path::PathBuf;

use clap::{Args, ColorChoice};

use super::{ExitStatus, KindParser, edition_parser};
use crate::edit::Applicability;
use crate::front::report::terminal::{Terminal, print, print_stderr};
use crate::front::report::{self, Report, ReportFormat, diff};
use crate::front::upstream;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::text::words::{plural, printable};
use crate::workspace::check::{self, CheckRequest};
use crate::workspace::targets::Targets;
use crate::workspace::write::{Mode, Planned, run_and_write};
use crate::workspace::{Workspace, kinds};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  agentera check\n  agentera check --fix\n  agentera check --base origin/main --only-new --format github"
)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<upstream::Command>,
    /// Files, folders to search, or - for standard input [default: the nearest project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check standard input as if it were this file, with the other files of its project
    #[arg(long, value_name = "PATH", conflicts_with = "changed")]
    stdin_filename: Option<PathBuf>,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// List errors only
    #[arg(long, short)]
    quiet: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
    /// The edition of the file format [default: as configured, or 2026-05]
    #[arg(long, value_parser = edition_parser())]
    edition: Option<Edition>,
    /// The kind of the named files, such as plan or progress
    #[arg(long, value_parser = KindParser(|_| true), hide_possible_values = true)]
    kind: Option<String>,
    /// Use this file instead of .agentera/check.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Exit with status 0 if there is nothing to check
    #[arg(long)]
    allow_empty: bool,
    /// Fix the mistakes that have only one possible correction
    #[arg(long, help_heading = "Fixes")]
    fix: bool,
    /// With --fix or --diff, also make the fixes that may change the meaning
    #[arg(long, help_heading = "Fixes")]
    unsafe_fixes: bool,
    /// Print the fixes as a diff instead of writing them
    #[arg(long, help_heading = "Fixes")]
    diff: bool,
    /// Check the files as they are in git's index, against HEAD
    #[arg(long, help_heading = "Git")]
    staged: bool,
    /// Allow --fix with --staged: check and fix the files on disk instead of those in the index
    #[arg(long, requires = "staged", help_heading = "Git")]
    fix_on_disk: bool,
    /// Compare with this revision, called the base, to find lost or overwritten work
    #[arg(long, value_name = "REV", help_heading = "Git")]
    base: Option<String>,
    /// Hide the findings that the base already has
    #[arg(long, help_heading = "Git")]
    only_new: bool,
    /// Check only the files that differ from the base, and those that are checked together with them
    #[arg(long, help_heading = "Git")]
    changed: bool,
}

pub fn run(workspace: &Workspace, mut arguments: Arguments) -> Result<ExitStatus> {
    match arguments.command.take() {
        Some(command) => upstream::run(workspace, command),
        None => check_and_report(workspace, arguments),
    }
}

fn check_and_report(workspace: &Workspace, arguments: Arguments) -> Result<ExitStatus> {
    let mode = Mode::writing_if(arguments.fix && !arguments.diff);
    let riskiest = if arguments.unsafe_fixes { Applicability::Unsafe } else { Applicability::Safe };
    let is_on_disk = arguments.fix && arguments.fix_on_disk;
    let kind = arguments.kind.map(|name| kinds::named(workspace, &name, arguments.config.as_deref())).transpose()?;
    let request = CheckRequest {
        paths: &arguments.paths,
        stdin_filename: arguments.stdin_filename.as_deref(),
        kind: kind.map(|named| named.kind),
        edition: arguments.edition,
        config: arguments.config.as_deref(),
        fix: (arguments.fix || arguments.diff).then_some((riskiest, mode)),
        is_staged: arguments.staged && !is_on_disk,
        base: arguments.base.as_deref().or(is_on_disk.then_some("HEAD")),
        is_only_new: arguments.only_new,
        is_only_changed: arguments.changed,
        allows_empty: arguments.allow_empty,
        keeps_text: arguments.format == ReportFormat::Pretty,
    };
    let project = arguments.fix.then(|| Targets::new(workspace, request.paths, None).first_project()).transpose()?;
    let Planned { result: outcome, changes } =
        run_and_write(mode, project.as_deref(), || check::check(workspace, &request))?;
    let report = Report {
        outcome: &outcome,
        terminal: Terminal::new(arguments.color),
        is_strict: arguments.strict,
        is_quiet: arguments.quiet,
    };
    let status = match outcome.file_errors.is_empty() {
        true => ExitStatus::failed_if(report.fails() || (arguments.diff && !changes.is_empty())),
        false => ExitStatus::CouldNotRun,
    };
    // A gate runs before every commit, and most commits touch no plan.
    let is_silent = arguments.changed && outcome.has_checked_nothing() && arguments.format.is_text();
    if is_silent {
        log::debug!("no file that agentera checks differs from the base");
    } else if arguments.diff {
        print(|out| diff::write(workspace, &changes, out))?;
        print_stderr(format_args!(
            "Would fix {}. {}",
            plural(outcome.fixed.len(), "finding"),
            report::totals(&outcome)
        ));
    } else if status != ExitStatus::CouldNotRun || report.fails() || !changes.is_empty() {
        // A run that could not check everything prints no clean report.
        print(|out| report.write(arguments.format, out))?;
    }
    for setting in &outcome.unmatched_lists {
        print_stderr(format_args!("warning: {}", printable(&setting.describe(workspace))));
    }
    outcome.file_errors.iter().for_each(|error| super::print_error(workspace, error));
    // The process is about to end, and freeing a large report piece by piece would only delay that.
    std::mem::forget(outcome);
    Ok(status)
}
