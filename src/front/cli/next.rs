//! `agentera next` and `agentera graph`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ColorChoice, ValueEnum};

use super::{Status, edition_parser};
use crate::front::report::OutputFormat;
use crate::front::report::schedule::Plans;
use crate::front::report::terminal::{Terminal, print};
use crate::front::report::{Report, ReportForm, drawing, schedule};
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::workspace::Workspace;
use crate::workspace::schedule::{Request, Schedules, schedules};

/// Show the tasks that are ready, running, blocked and waiting
#[derive(Args)]
#[command(after_help = "Example:\n  agentera next --format json")]
pub struct NextArguments {
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    common: Common,
}

/// Show the tasks by wave, with the longest chain marked
#[derive(Args)]
#[command(after_help = "Example:\n  agentera graph --format dot | dot -Tsvg > plan.svg")]
pub struct GraphArguments {
    /// How to draw them
    #[arg(long, value_enum, default_value_t)]
    format: Drawing,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Drawing {
    #[default]
    Text,
    Mermaid,
    Dot,
}

#[derive(Args)]
struct Common {
    /// A plan, or a folder to search [default: the nearest project]
    path: Option<PathBuf>,
    /// How many tasks may run at once [default: the format's own limit, if it has one]
    #[arg(long, value_name = "N")]
    max_parallel: Option<usize>,
    /// The edition of the format [default: the configuration's, or 2026-05]
    #[arg(long, value_parser = edition_parser())]
    edition: Option<Edition>,
    /// Use this file in place of .agentera/check.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
}

pub fn next(workspace: &Workspace, NextArguments { format, common }: NextArguments) -> Result<Status> {
    show(workspace, common, |plans, doubts, out| match format {
        OutputFormat::Text => write_with(doubts, plans, out, |out| schedule::write_next(plans, doubts.terminal, out)),
        OutputFormat::Json => schedule::write_next_as_json(plans, doubts, out),
    })
}

pub fn graph(workspace: &Workspace, GraphArguments { format, common }: GraphArguments) -> Result<Status> {
    show(workspace, common, |plans, doubts, out| {
        write_with(doubts, plans, out, |out| match format {
            Drawing::Text => schedule::write_graph(plans, doubts.terminal, out),
            Drawing::Mermaid => drawing::write_mermaid(plans, out),
            Drawing::Dot => drawing::write_dot(plans, out),
        })
    })
}

fn show(
    workspace: &Workspace,
    common: Common,
    write: impl Fn(&Plans, &Report, &mut dyn Write) -> io::Result<()>,
) -> Result<Status> {
    let Common { path, max_parallel, edition, config, color } = common;
    let request = Request { path: path.as_deref(), edition, config: config.as_deref(), max_parallel };
    let Schedules { plans, doubts } = schedules(workspace, request)?;
    let report = Report { outcome: &doubts, terminal: Terminal::new(color), is_strict: false, is_quiet: false };
    print(|out| write(&plans, &report, out))?;
    Ok(Status::failed_if(report.fails()))
}

/// Writes the sound plans, and then what is wrong with the others.
fn write_with(
    doubts: &Report,
    plans: &Plans,
    out: &mut dyn Write,
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if !doubts.fails() {
        return write(out);
    }
    if !plans.is_empty() {
        write(out)?;
        writeln!(out)?;
    }
    doubts.write(ReportForm::Pretty, out)
}
