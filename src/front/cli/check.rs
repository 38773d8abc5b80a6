//! `agentera check`

use std::path::{Path, PathBuf};

use clap::{Args, ColorChoice, Subcommand};

use super::targets::Targets;
use super::{Status, backfill, compact, edition_parser, kind_parser, lint, validate};
use crate::edit::Safety;
use crate::formats::Kind;
use crate::front::report::terminal::{Terminal, complain, print};
use crate::front::report::{Report, ReportForm, diff, summary};
use crate::model::error::{Result, refuse};
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::git::{GitTree, Repository};
use crate::text::paths;
use crate::text::words::plural;
use crate::workspace::check::{Engine, Options, Outcome};

/// Check plans and progress logs, and repair them with --fix
#[derive(Args)]
#[command(
    after_help = "Examples:\n  agentera check\n  agentera check --fix\n  agentera check --base origin/main --only-new --format github"
)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Files, folders to search, or - for standard input [default: the nearest project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: ReportForm,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// List errors only
    #[arg(long, short)]
    quiet: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
    /// The edition of the format [default: the configuration's, or 2026-05]
    #[arg(long, value_parser = edition_parser())]
    edition: Option<Edition>,
    /// What the named files are, such as plan or progress
    #[arg(long, value_parser = kind_parser(|_| true), hide_possible_values = true)]
    kind: Option<&'static Kind>,
    /// Use this file in place of .agentera/check.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Pass when there is nothing to check
    #[arg(long)]
    allow_empty: bool,

    /// Repair the faults that have one reading
    #[arg(long, help_heading = "Repair")]
    fix: bool,
    /// With --fix or --diff, also make the repairs that are a best guess
    #[arg(long, help_heading = "Repair")]
    unsafe_fixes: bool,
    /// Print the repairs as a diff and write nothing
    #[arg(long, help_heading = "Repair")]
    diff: bool,

    /// Check the files as they are in git's index, against HEAD
    #[arg(long, help_heading = "Git")]
    staged: bool,
    /// Compare with a revision, to find lost and overwritten cycles
    #[arg(long, value_name = "REV", help_heading = "Git")]
    base: Option<String>,
    /// Hide the findings that the base has too
    #[arg(long, help_heading = "Git")]
    only_new: bool,
}

#[derive(Subcommand)]
enum Command {
    Compact(compact::Arguments),
    Backfill(backfill::Arguments),
    Validate(validate::Arguments),
    Lint(lint::Arguments),
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    match arguments.command.take() {
        Some(Command::Compact(arguments)) => compact::run(arguments),
        Some(Command::Backfill(arguments)) => backfill::run(arguments),
        Some(Command::Validate(arguments)) => validate::run(arguments),
        Some(Command::Lint(arguments)) => lint::run(arguments),
        None => check_and_report(arguments),
    }
}

fn check_and_report(arguments: Arguments) -> Result<Status> {
    let mut targets = Targets::new(&arguments.paths, arguments.kind);
    let outcome = check(&arguments, &mut targets)?;
    if outcome.has_checked_nothing() && !arguments.allow_empty && !arguments.staged {
        refuse!(
            "nothing to check: {}. Name a path, run `agentera init`, or pass --allow-empty",
            targets.nothing_found()
        );
    }
    let report = Report {
        outcome: &outcome,
        terminal: Terminal::new(arguments.color),
        is_strict: arguments.strict,
        is_quiet: arguments.quiet,
    };
    let status = Status::failed_if(report.fails() || (arguments.diff && !outcome.changes.is_empty()));
    if arguments.diff {
        print(|out| diff::write(&outcome.changes, out))?;
        complain(format_args!("Would fix {}. {}", plural(outcome.fixed.len(), "finding"), summary::totals(&outcome)));
    } else {
        outcome.changes.iter().try_for_each(|change| change.write())?;
        print(|out| report.write(arguments.format, out))?;
    }
    // The process is about to end, and freeing a large report piece by piece would only delay that.
    std::mem::forget(outcome);
    Ok(status)
}

fn check(arguments: &Arguments, targets: &mut Targets) -> Result<Outcome> {
    let base = arguments.base.as_deref().or(arguments.staged.then_some("HEAD"));
    if arguments.staged && arguments.fix {
        refuse!("--staged reads git's index, which --fix cannot write; run `agentera check --fix`, then `git add`");
    }
    if arguments.only_new && base.is_none() {
        refuse!("--only-new needs something to compare with: add --base REV or --staged");
    }
    if arguments.fix && !arguments.diff && targets.stdin().is_some() {
        refuse!("--fix cannot write to standard input; name a file, or use --diff");
    }

    let start = targets.paths.first().map_or(paths::working_directory(), PathBuf::as_path);
    let repository = base
        .map(|_| Repository::required_by(if arguments.staged { "--staged" } else { "--base" }, start))
        .transpose()?;
    let history = repository.as_ref().zip(base).map(|(repository, base)| repository.history(base)).transpose()?;
    let index = repository.as_ref().filter(|_| arguments.staged).map(GitTree::index).transpose()?;
    let snapshot = targets.with_stdin(index.as_ref().map_or(&Disk as &dyn Snapshot, |index| index))?;

    let is_unstaged = |path: &Path| arguments.staged && Disk.is_folder(path);
    let mut selection = targets.select(&snapshot, is_unstaged)?;
    if arguments.staged && targets.paths.is_empty() && selection.whole_projects.is_empty() {
        // A hook runs at the top of the repository, and must not pass just because the projects lie further down.
        targets.paths.push(paths::working_directory().into());
        selection = targets.select(&snapshot, is_unstaged)?;
    }

    let config = arguments.config.as_ref().map(paths::absolute);
    let options = Options {
        edition: arguments.edition,
        config: config.as_deref(),
        history: history.as_ref(),
        fix: (arguments.fix || arguments.diff).then_some(if arguments.unsafe_fixes {
            Safety::Unsafe
        } else {
            Safety::Safe
        }),
        keeps_text: arguments.format == ReportForm::Pretty,
        ..Options::default()
    };
    let engine = Engine::new(&snapshot, &selection, options)?;
    let mut outcome = engine.run(&snapshot, &selection)?;
    // A base whose layout is broken has no findings to match, so all are new.
    if let Some(history) = history.as_ref().filter(|_| arguments.only_new)
        && let Ok(earlier) = targets.select(&history.fork, |_| true)
    {
        engine.hide_preexisting(&mut outcome, &history.fork, &earlier)?;
    }
    Ok(outcome)
}
