//! `agentera hook`

use clap::{Args, Subcommand};

use super::{Status, stdin};
use crate::front::hosts::{self, Host, Message, Reply};
use crate::front::report::terminal::{complain, print};
use crate::model::error::Result;
use crate::workspace::Workspace;
use crate::workspace::hook::{self, Event, Moment};

/// Check what a coding agent writes, from the hook payload on standard input
#[derive(Args)]
#[command(after_help = "Example:\n  agentera hook validate-artifact --host claude < payload.json")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Object to new errors, before a write, after it, or at the end of a turn
    #[command(
        after_help = "Example:\n  echo '{\"tool_input\": {\"file_path\": \".agentera/plan.yaml\"}}' | agentera hook validate-artifact"
    )]
    ValidateArtifact {
        /// Answer as this host expects. Without it: exit 2 with the errors on standard error, or 0 in silence
        #[arg(long)]
        host: Option<Host>,
    },
    /// Exit 0, with the verdict as Cursor's permission JSON
    #[command(after_help = "Example:\n  agentera hook cursor-pre-tool-use < payload.json")]
    CursorPreToolUse,
}

pub fn run(workspace: &Workspace, Arguments { command }: Arguments) -> Result<Status> {
    let (named, asked_at) = match command {
        Command::ValidateArtifact { host } => (host, None),
        Command::CursorPreToolUse => (Some(Host::Cursor), Some(Moment::BeforeWrite)),
    };
    let (host, event) = hosts::parse(workspace, stdin::json_if_piped(), named);
    let verdict = event.map(|event| hook::judge(workspace, Event { moment: event.moment.or(asked_at), ..event }));
    let moment = asked_at.or(verdict.as_ref().map(|verdict| verdict.moment)).unwrap_or(Moment::AfterWrite);
    // At any other moment, text for the model holds the agent up.
    let tells_warnings = host.is_some() && moment == Moment::AfterWrite;
    let message = verdict.map_or(Message::Nothing, |verdict| Message::new(workspace, &verdict, tells_warnings));
    match Reply::new(host, moment, message) {
        Reply::Silence => {}
        Reply::Json(reply) => print(|out| writeln!(out, "{reply}"))?,
        Reply::Rejection(text) => {
            complain(text);
            return Ok(Status::REJECTED);
        }
    }
    Ok(Status::Passed)
}
