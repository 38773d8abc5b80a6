//! `agentera status`

use clap::{Args, ColorChoice, ValueEnum};

use super::ExitStatus;
use crate::front::report::status;
use crate::front::report::terminal::{Terminal, print};
use crate::model::error::Result;
use crate::workspace::{self, Workspace};

#[derive(Args)]
#[command(after_help = "Examples:\n  agentera status\n  agentera status --base origin/main --format markdown")]
pub struct Arguments {
    /// Also list the tasks and cycles that have changed since this branch left REV
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: StatusFormat,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum StatusFormat {
    #[default]
    #[value(alias = "pretty")]
    Text,
    Json,
    Markdown,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<ExitStatus> {
    let overview = match &arguments.base {
        Some(base) => workspace::status::status_since(workspace, base)?,
        None => workspace::status::status(workspace)?,
    };
    print(|out| match arguments.format {
        StatusFormat::Text => status::write(&overview, Terminal::new(arguments.color), out),
        StatusFormat::Json => status::write_as_json(&overview, out),
        StatusFormat::Markdown => status::write_markdown(&overview, out),
    })?;
    // The process is about to end, and freeing the tasks of many plans one by one would only delay that.
    std::mem::forget(overview);
    Ok(ExitStatus::Passed)
}
