//! `agentera next` and `agentera graph`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ColorChoice, ValueEnum};

use super::{ExitStatus, KindParser, PlanArguments, edition_parser};
use crate::front::report::terminal::{Terminal, print, print_stderr};
use crate::front::report::{OutputFormat, Report, ReportFormat, schedule};
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::text::words::printable;
use crate::workspace::schedule::{Plans, ScheduleRequest, ScheduledPlan, schedules};
use crate::workspace::skipped::Skipped;
use crate::workspace::{Workspace, kinds};

#[derive(Args)]
#[command(after_help = "Example:\n  agentera next --format json")]
pub struct NextArguments {
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    selection: PlanSelection,
}

#[derive(Args)]
#[command(after_help = "Example:\n  agentera graph --format dot | dot -Tsvg > plan.svg")]
pub struct GraphArguments {
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: GraphFormat,
    #[command(flatten)]
    selection: PlanSelection,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum GraphFormat {
    #[default]
    Text,
    Mermaid,
    Dot,
}

#[derive(Args)]
struct PlanSelection {
    #[command(flatten)]
    plans: PlanArguments,
    /// The kind of the named file, such as checklist
    #[arg(long, value_parser = KindParser(|kind| kind.has_tasks), hide_possible_values = true, requires = "path")]
    kind: Option<String>,
    /// How many tasks may run at once [default: the format's own limit, if it has one]
    #[arg(long, value_name = "N")]
    max_parallel: Option<usize>,
    /// The edition of the file format [default: as configured, or 2026-05]
    #[arg(long, value_parser = edition_parser())]
    edition: Option<Edition>,
    /// Use this file instead of .agentera/check.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
}

pub fn next(workspace: &Workspace, NextArguments { format, selection }: NextArguments) -> Result<ExitStatus> {
    show(workspace, selection, |plans, skipped, errors, out| match format {
        OutputFormat::Text => {
            write_with_errors(errors, plans, out, |out| schedule::write_next(plans, errors.terminal, out))
        }
        OutputFormat::Json => schedule::write_next_as_json(plans, skipped, errors, out),
    })
}

pub fn graph(workspace: &Workspace, GraphArguments { format, selection }: GraphArguments) -> Result<ExitStatus> {
    show(workspace, selection, |plans, _, errors, out| match format {
        GraphFormat::Text => {
            write_with_errors(errors, plans, out, |out| schedule::write_graph(plans, errors.terminal, out))
        }
        GraphFormat::Mermaid => write_diagram(errors, plans, out, write_mermaid),
        GraphFormat::Dot => write_diagram(errors, plans, out, schedule::write_dot),
    })
}

/// Writes the errors to standard error, because another program reads the diagram.
fn write_diagram(
    errors: &Report,
    plans: &[ScheduledPlan],
    out: &mut dyn Write,
    draw: fn(&[ScheduledPlan], &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if !errors.fails() {
        return draw(plans, out);
    }
    if !plans.is_empty() {
        draw(plans, out)?;
    }
    let mut report = Vec::new();
    Report { terminal: Terminal::PLAIN, ..*errors }.write(ReportFormat::Pretty, &mut report)?;
    print_stderr(String::from_utf8_lossy(&report).trim_end());
    Ok(())
}

fn write_mermaid(plans: &[ScheduledPlan], out: &mut dyn Write) -> io::Result<()> {
    let diagram = schedule::mermaid(plans);
    if let Some(excess) = diagram.excess() {
        print_stderr(format_args!(
            "warning: Mermaid will refuse this diagram, which has {excess}; name one plan, or use `--format dot`"
        ));
    }
    out.write_all(diagram.text.as_bytes())
}

fn show(
    workspace: &Workspace,
    selection: PlanSelection,
    write: impl Fn(&[ScheduledPlan], &[Skipped], &Report, &mut dyn Write) -> io::Result<()>,
) -> Result<ExitStatus> {
    let PlanSelection { plans, kind, max_parallel, edition, config, color } = selection;
    let paths = plans.paths(workspace, config.as_deref())?;
    let kind = kind.map(|name| kinds::named(workspace, &name, config.as_deref())).transpose()?.map(|named| named.kind);
    let request = ScheduleRequest { paths: &paths, kind, edition, config: config.as_deref(), max_parallel };
    let (mut errors, skipped) = schedules(workspace, request)?;
    let Plans { shown: plans, unread_lists, .. } = std::mem::take(&mut errors.plans);
    let report = Report { outcome: &errors, terminal: Terminal::new(color), is_strict: false, is_quiet: false };
    print(|out| write(&plans, &skipped, &report, out))?;
    for path in unread_lists.iter().map(|path| workspace.display_path(path)) {
        print_stderr(format_args!("warning: no task in {} is counted; `agentera check` shows why", printable(&path)));
    }
    Ok(ExitStatus::failed_if(report.fails()))
}

/// Writes the valid plans, and then the errors of the others.
fn write_with_errors(
    errors: &Report,
    plans: &[ScheduledPlan],
    out: &mut dyn Write,
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if !errors.fails() {
        return write(out);
    }
    if !plans.is_empty() {
        write(out)?;
        writeln!(out)?;
    }
    errors.write(ReportFormat::Pretty, out)
}
