//! `agentera coverage`

use clap::{Args, ColorChoice};

use super::{ExitStatus, PlanArguments};
use crate::front::report::terminal::{Terminal, print};
use crate::front::report::{PageFormat, coverage};
use crate::model::error::Result;
use crate::workspace::{self, Workspace};

#[derive(Args)]
#[command(after_help = "Examples:\n  agentera coverage\n  agentera coverage --plan 002-search --format markdown")]
pub struct Arguments {
    #[command(flatten)]
    plans: PlanArguments,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: PageFormat,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<ExitStatus> {
    let plans = workspace::coverage::of(workspace, &arguments.plans.paths(workspace, None)?)?;
    print(|out| match arguments.format {
        PageFormat::Text => coverage::write(&plans, Terminal::new(arguments.color), out),
        PageFormat::Json => coverage::write_as_json(&plans, out),
        PageFormat::Markdown => coverage::write_markdown(&plans, out),
    })?;
    // The process is about to end, and freeing the indexes of many plans would only delay that.
    std::mem::forget(plans);
    Ok(ExitStatus::Passed)
}
