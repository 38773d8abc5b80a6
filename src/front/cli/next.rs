//! `agentera next` and `agentera graph`

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ColorChoice, ValueEnum};

use super::{Status, edition_parser, upstream};
use crate::front::report::agenda::{self, Plans};
use crate::front::report::terminal::{Terminal, print};
use crate::front::report::{Report, ReportForm, drawing};
use crate::model::error::{Result, refuse};
use crate::model::schema::Edition;
use crate::store::disk::Disk;
use crate::workspace::Workspace;
use crate::workspace::check::{self, Options};
use crate::workspace::select::Job;
use crate::workspace::targets::Targets;

/// Show the tasks that are ready, running, blocked and waiting
#[derive(Args)]
#[command(after_help = "Example:\n  agentera next --format json")]
pub struct NextArguments {
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    format: upstream::Output,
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
    match format {
        upstream::Output::Text => show(workspace, common, ReportForm::Pretty, agenda::write_next),
        upstream::Output::Json => {
            show(workspace, common, ReportForm::Json, |plans, _, out| agenda::write_next_as_json(plans, out))
        }
    }
}

pub fn graph(workspace: &Workspace, GraphArguments { format, common }: GraphArguments) -> Result<Status> {
    show(workspace, common, ReportForm::Pretty, |plans, terminal, out| match format {
        Drawing::Text => agenda::write_graph(plans, terminal, out),
        Drawing::Mermaid => drawing::write_mermaid(plans, out),
        Drawing::Dot => drawing::write_dot(plans, out),
    })
}

fn show(
    workspace: &Workspace,
    common: Common,
    for_findings: ReportForm,
    write: impl Fn(&Plans, Terminal, &mut dyn Write) -> io::Result<()>,
) -> Result<Status> {
    let targets = Targets::new(workspace, common.path.as_slice(), None);
    let snapshot = targets.with_streams(&Disk)?;
    let mut selection = targets.select(&snapshot, |_| false)?;
    selection.jobs.retain(|job| job.unit.members.iter().any(|member| member.kind.has_tasks));
    let origin = |job: &Job| (job.surroundings.project.clone(), job.unit.format.marker());
    let live: HashSet<_> = selection.jobs.iter().filter(|job| !job.unit.is_fallback).map(origin).collect();
    selection.jobs.retain(|job| !job.unit.is_fallback || !live.contains(&origin(job)));

    let config = common.config.map(|path| workspace.absolute(path));
    let options = Options {
        edition: common.edition,
        config: config.as_deref(),
        keeps_text: true,
        plans_work: true,
        max_parallel: common.max_parallel,
        ..Options::default()
    };
    let outcome = check::examine(workspace, &snapshot, &selection, options)?;
    if outcome.has_checked_nothing() {
        refuse!(
            "there is no plan {}",
            common.path.map_or_else(|| "at or above this folder".into(), |path| format!("in {}", path.display()))
        );
    }
    let report = Report { outcome: &outcome, terminal: Terminal::new(common.color), is_strict: false, is_quiet: false };
    print(|out| {
        if report.fails() { report.write(for_findings, out) } else { write(&outcome.agendas, report.terminal, out) }
    })?;
    Ok(Status::failed_if(report.fails()))
}
