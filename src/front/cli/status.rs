//! `agentera status`

use clap::{Args, ColorChoice};

use super::{ExitStatus, PlanArguments};
use crate::front::report::terminal::{Terminal, print};
use crate::front::report::{PageFormat, status};
use crate::model::error::Result;
use crate::workspace::{self, Workspace};

#[derive(Args)]
#[command(after_help = "Examples:\n  agentera status\n  agentera status --base origin/main --format markdown")]
pub struct Arguments {
    #[command(flatten)]
    plans: PlanArguments,
    /// Also review the tasks, requirements and findings that have changed since this branch left REV
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: PageFormat,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<ExitStatus> {
    let paths = arguments.plans.paths(workspace, None)?;
    let overview = match &arguments.base {
        Some(base) => workspace::status::status_since(workspace, &paths, base)?,
        None => workspace::status::status(workspace, &paths)?,
    };
    print(|out| match arguments.format {
        PageFormat::Text => status::write(&overview, Terminal::new(arguments.color), out),
        PageFormat::Json => status::write_as_json(&overview, out),
        PageFormat::Markdown => status::write_markdown(&overview, out),
    })?;
    // The process is about to end, and freeing the tasks of many plans one by one would only delay that.
    std::mem::forget(overview);
    Ok(ExitStatus::Passed)
}
