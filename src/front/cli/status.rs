//! `agentera status`

use clap::{Args, ColorChoice};

use super::Status;
use crate::front::report::OutputFormat;
use crate::front::report::status;
use crate::front::report::terminal::{Terminal, print};
use crate::model::error::Result;
use crate::workspace::{self, Workspace};

/// Show where the work stands: the plan's progress, the last cycles and the count of findings
#[derive(Args)]
#[command(after_help = "Example:\n  agentera status")]
pub struct Arguments {
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<Status> {
    let overview = workspace::status::status(workspace)?;
    print(|out| match arguments.format {
        OutputFormat::Text => status::write(&overview, Terminal::new(arguments.color), out),
        OutputFormat::Json => status::write_as_json(&overview, out),
    })?;
    Ok(Status::Passed)
}
