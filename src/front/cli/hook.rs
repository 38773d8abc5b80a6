//! `agentera hook`

use clap::{Args, Subcommand};
use serde_json::json;

use super::{Status, stdin};
use crate::front::hosts;
use crate::front::report::concise::Line;
use crate::front::report::terminal::{Terminal, complain, print};
use crate::model::Level;
use crate::model::error::Result;
use crate::text::words::{plural, printable};
use crate::workspace::Workspace;
use crate::workspace::hook::{self, Event, Moment, Verdict};

/// Enough for a model to act on, and well inside what hosts pass along.
const MOST_ERRORS: usize = 10;
const LONGEST_LINE: usize = 400;

/// Check what a coding agent writes, from the hook payload on standard input
#[derive(Args)]
#[command(after_help = "Example:\n  agentera hook validate-artifact < payload.json")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Exit 2 with the errors on standard error, or 0 in silence
    #[command(
        after_help = "Example:\n  echo '{\"tool_input\": {\"file_path\": \".agentera/plan.yaml\"}}' | agentera hook validate-artifact"
    )]
    ValidateArtifact,
    /// Exit 0, with the verdict as Cursor's permission JSON
    #[command(after_help = "Example:\n  agentera hook cursor-pre-tool-use < payload.json")]
    CursorPreToolUse,
}

pub fn run(workspace: &Workspace, Arguments { command }: Arguments) -> Result<Status> {
    let event = hosts::parse(workspace, stdin::if_piped());
    let objection =
        |event| Some(hook::judge(workspace, &event)).filter(Verdict::objects).map(|it| told(workspace, &it));
    match command {
        Command::ValidateArtifact => {
            Ok(event.and_then(objection).map(complain).map_or(Status::Passed, |()| Status::REJECTED))
        }
        Command::CursorPreToolUse => {
            let event = event.map(|event| Event { moment: event.moment.or(Some(Moment::BeforeWrite)), ..event });
            let reply = match event.and_then(objection) {
                Some(objection) => json!({"permission": "deny", "user_message": objection, "agent_message": objection}),
                None => json!({"permission": "allow"}),
            };
            print(|out| writeln!(out, "{reply}"))?;
            Ok(Status::Passed)
        }
    }
}

fn told(workspace: &Workspace, verdict: &Verdict) -> String {
    let trouble = |error| format!("agentera could not check the plan files: {}", printable(&workspace.describe(error)));
    let mut lines: Vec<String> = verdict.troubles.iter().take(MOST_ERRORS).map(trouble).collect();
    let errors: Vec<_> = verdict.diagnostics.iter().filter(|diagnostic| diagnostic.level == Level::Error).collect();
    let (verb, advice) = match verdict.moment {
        Moment::BeforeWrite => ("this edit would add", "Nothing was written. Correct the edit and try again."),
        _ => ("found", "Repair them before you go on."),
    };
    if !errors.is_empty() {
        lines.push(format!("agentera: {verb} {}.", plural(errors.len(), "error")));
        for error in errors.iter().take(MOST_ERRORS) {
            let help = format!("  help: {}", printable(&error.finding.help));
            lines.extend([Line(error, Terminal::PLAIN).to_string(), help]);
        }
        if errors.len() > MOST_ERRORS {
            lines.push(format!("{} more: `agentera check --format concise` lists all.", errors.len() - MOST_ERRORS));
        }
        lines.push(advice.into());
    }
    lines.iter().map(|line| line.chars().take(LONGEST_LINE).collect()).collect::<Vec<String>>().join("\n")
}
