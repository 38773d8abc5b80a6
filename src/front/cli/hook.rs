//! `agentera hook`

use clap::{Args, Subcommand};

use super::{ExitStatus, stdin};
use crate::front::hosts::{Host, Message, Payload, Reply};
use crate::front::report::terminal::{print, print_stderr};
use crate::model::error::{Error, Result};
use crate::text::words::printable;
use crate::workspace::hook::{self, HookEvent, HookStage};
use crate::workspace::{Workspace, status};

#[derive(Args)]
#[command(after_help = "Example:\n  agentera hook validate-artifact --host claude < payload.json\n\n\
    `agentera init --agent HOST` installs the hooks.")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Report new errors before a write, after it, or at the end of a turn. At the start of a session, report the status
    #[command(after_help = "Example:\n  agentera hook validate-artifact --host claude < payload.json")]
    ValidateArtifact {
        /// Reply in this agent's protocol. Without it, exit 2 with the errors on standard error, or exit 0 silently
        #[arg(long)]
        host: Option<Host>,
    },
    /// Allow or deny a write with Cursor's permission JSON, and always exit 0
    #[command(after_help = "Example:\n  agentera hook cursor-pre-tool-use < payload.json")]
    CursorPreToolUse,
}

pub fn run(workspace: &Workspace, Arguments { command }: Arguments) -> Result<ExitStatus> {
    let (named_host, named_stage) = match command {
        Command::ValidateArtifact { host } => (host, None),
        Command::CursorPreToolUse => (Some(Host::Cursor), Some(HookStage::BeforeWrite)),
    };
    let Payload { host, event, is_duplicate } = match stdin::json() {
        Ok(text) => Payload::parse(workspace, &text, named_host),
        Err(error) => {
            warn_of_skipped_check(workspace, &error);
            Payload { host: named_host, event: None, is_duplicate: false }
        }
    };
    let (stage, message) = match event {
        Some(event) if is_duplicate => (event.stage.unwrap_or(HookStage::AfterWrite), Message::Nothing),
        Some(event) => respond(workspace, HookEvent { stage: event.stage.or(named_stage), ..event }, host),
        None => (HookStage::AfterWrite, Message::Nothing),
    };
    match Reply::new(host, named_stage.unwrap_or(stage), message) {
        Reply::Silence => log::debug!("the hook has nothing to tell the agent"),
        Reply::Output(text) => print(|out| writeln!(out, "{text}"))?,
        Reply::Rejection(text) => {
            print_stderr(text);
            return Ok(ExitStatus::REJECTED);
        }
    }
    Ok(ExitStatus::Passed)
}

fn respond(workspace: &Workspace, event: HookEvent, host: Option<Host>) -> (HookStage, Message) {
    if event.stage == Some(HookStage::SessionStart) {
        return (HookStage::SessionStart, first_status(workspace, &event));
    }
    let report = hook::check(workspace, event);
    for error in &report.git_errors {
        warn_of_skipped_check(workspace, error);
    }
    // At any other stage, text for the model would refuse the write or start another turn.
    let includes_warnings = host.is_some() && report.stage == HookStage::AfterWrite;
    (report.stage, Message::findings(workspace, &report, includes_warnings))
}

/// The status of the first folder that has one. `status` fails outside a project, and the hook then says nothing.
fn first_status(workspace: &Workspace, event: &HookEvent) -> Message {
    for folder in &event.folders {
        match status::status(&Workspace { folder: folder.clone(), ..*workspace }, &[]) {
            Ok(overview) => return Message::status(&overview),
            Err(error) => log::debug!("there is no status for {}: {error}", folder.display()),
        }
    }
    Message::Nothing
}

/// The agent cannot mend these causes, so they go to the host's log and block nothing.
fn warn_of_skipped_check(workspace: &Workspace, cause: &Error) {
    print_stderr(format!("warning: agentera skipped its check: {}", printable(&workspace.describe(cause))));
}
