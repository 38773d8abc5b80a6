//! The command line, with one file for each command.

mod backfill;
mod check;
mod compact;
mod explain;
mod log_file;
mod schema;
mod targets;
mod upstream;

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use strum::IntoEnumIterator;

use crate::error::Result;
use crate::formats::{self, Kind};
use crate::report::terminal::complain;
use crate::schema::Edition;
use crate::words::printable;

/// Checks and repairs the plan and progress files that coding agents write
#[derive(Parser)]
#[command(
    name = "agentera",
    version,
    after_help = "Example:\n  agentera check\n\nExit status: 0 no errors, 1 errors, 2 could not run."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Arguments),
    Explain(explain::Arguments),
    Schema(schema::Arguments),
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Passed = 0,
    Failed = 1,
    CouldNotRun = 2,
}

impl Status {
    fn failed_if(has_failed: bool) -> Status {
        if has_failed { Status::Failed } else { Status::Passed }
    }
}

pub fn run() -> ExitCode {
    let status = dispatch(Cli::parse().command).unwrap_or_else(|error| {
        complain(format_args!("error: {}", printable(&error.to_string())));
        Status::CouldNotRun
    });
    ExitCode::from(status as u8)
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Check(arguments) => check::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Schema(arguments) => schema::run(arguments),
    }
}

fn edition_parser() -> impl TypedValueParser<Value = Edition> {
    PossibleValuesParser::new(Edition::iter().map(Edition::name)).try_map(|name| name.parse::<Edition>())
}

fn kind_parser(is_offered: fn(&&Kind) -> bool) -> impl TypedValueParser<Value = &'static Kind> {
    let names = formats::kinds().filter(is_offered).map(|kind| kind.name);
    PossibleValuesParser::new(names)
        .try_map(|name| formats::kinds().find(|kind| kind.name == name).ok_or("no such kind"))
}
