//! `agentera hook`

use std::collections::BTreeMap;
use std::path::Path;

use clap::{Args, Subcommand};
use serde_json::json;

use super::{Status, stdin};
use crate::front::hosts::{self, Event, Moment, Write};
use crate::front::report::concise::Line;
use crate::front::report::terminal::{Terminal, complain, print};
use crate::model::Rule;
use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::overlay::Overlay;
use crate::text::paths;
use crate::text::words::{plural, printable};
use crate::workspace::Workspace;
use crate::workspace::check::{self, Engine, Options, Outcome};
use crate::workspace::config::{self, Config};
use crate::workspace::select::{Selection, Selector};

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
    let event = hosts::parse(workspace, &stdin::if_piped());
    match command {
        Command::ValidateArtifact => {
            Ok(event.and_then(|event| objection(workspace, event)).map_or(Status::Passed, |objection| {
                complain(objection);
                Status::REJECTED
            }))
        }
        Command::CursorPreToolUse => {
            let event = event.map(|event| {
                if event.moment == Moment::Unstated { Event { moment: Moment::BeforeWrite, ..event } } else { event }
            });
            let reply = match event.and_then(|event| objection(workspace, event)) {
                Some(objection) => json!({"permission": "deny", "user_message": objection, "agent_message": objection}),
                None => json!({"permission": "allow"}),
            };
            print(|out| writeln!(out, "{reply}"))?;
            Ok(Status::Passed)
        }
    }
}

fn objection(workspace: &Workspace, event: Event) -> Option<String> {
    let is_yet_to_come = |write: &Write| proposed(write).is_some_and(|text| Disk.bytes(&write.path).ok() != Some(text));
    let is_before = event.moment == Moment::BeforeWrite
        || (event.moment == Moment::Unstated && event.writes.iter().any(is_yet_to_come));
    if is_before {
        // If the check cannot run, the write may be the very repair, so it goes through.
        return listed(
            &added_by(workspace, &event.writes).ok()?,
            "this edit would add",
            "Nothing was written. Correct the edit and try again.",
        );
    }
    match present(workspace, &event) {
        Ok(outcome) => listed(&outcome, "found", "Repair them before you go on."),
        Err(error) => {
            Some(format!("agentera could not check the plan files: {}", printable(&workspace.describe(&error))))
        }
    }
}

fn proposed(write: &Write) -> Option<Vec<u8>> {
    let source = write.moved_from.as_ref().unwrap_or(&write.path);
    let present = Disk.has_file(source).ok()?.then(|| Disk.bytes(source).ok()).flatten();
    write.proposed(present.map(|bytes| String::from_utf8_lossy(&bytes).into())).map(String::into_bytes)
}

/// The project files among `paths`. Any other path is none of the hook's business.
fn select<'a>(snapshot: &dyn Snapshot, paths: impl IntoIterator<Item = &'a Path>) -> Selection {
    let mut selector = Selector::new(snapshot);
    for path in paths {
        selector.member(path, None);
    }
    selector.finish()
}

fn present(workspace: &Workspace, event: &Event) -> Result<Outcome> {
    for write in event.writes.iter().filter(|write| write.path.ends_with(config::FILE)) {
        Config::load(workspace, &Disk, Some(paths::parent(paths::parent(&write.path))), None)?;
    }
    let selection = match event.moment {
        Moment::Stop => {
            let mut selector = Selector::new(&Disk);
            selector.nearest_project(&event.folder);
            selector.finish()
        }
        _ => select(&Disk, event.writes.iter().map(|write| write.path.as_path())),
    };
    check::examine(workspace, &Disk, &selection, Options::default())
}

/// The findings that the writes would add, also in the files related to them.
fn added_by(workspace: &Workspace, writes: &[Write]) -> Result<Outcome> {
    let files: BTreeMap<_, _> =
        writes.iter().filter_map(|write| Some((write.path.clone(), proposed(write)?))).collect();
    let proposal = Overlay { below: &Disk, files };
    let selection = select(&proposal, proposal.files.keys().map(|path| path.as_path())).with_related_files();
    let engine =
        Engine::new(workspace, &Disk, &selection, Options { follows_renumbering: true, ..Options::default() })?;
    let mut outcome = engine.run(&proposal, &selection);
    // Files that belong together can only be written one at a time.
    outcome.diagnostics.retain(|diagnostic| diagnostic.finding.rule != Rule::MissingFile);
    if outcome.errors().next().is_none() {
        return Ok(outcome);
    }

    let members = selection.members().map(|member| member.path.as_path());
    let before = engine.hide_preexisting(&mut outcome, &Disk, &select(&Disk, members));
    // A file that could not be read hid its other faults, and whoever uncovers them did not add them.
    let was_hidden = |path: &Path| {
        before.files.iter().any(|file| {
            file.path == path && !file.is_readable && !Disk.bytes(path).unwrap_or_default().trim_ascii().is_empty()
        })
    };
    for job in selection.jobs.iter().filter(|job| {
        job.unit.members.iter().any(|member| proposal.files.contains_key(&member.path) && was_hidden(&member.path))
    }) {
        let paths: std::collections::HashSet<_> = job.unit.members.iter().map(|member| &member.path).collect();
        outcome.diagnostics.retain(|diagnostic| !paths.contains(&diagnostic.location.source.path));
    }
    Ok(outcome)
}

fn listed(outcome: &Outcome, verb: &str, advice: &str) -> Option<String> {
    let count = Some(outcome.errors().count()).filter(|&count| count > 0)?;
    let mut lines = vec![format!("agentera: {verb} {}.", plural(count, "error"))];
    for error in outcome.errors().take(MOST_ERRORS) {
        lines.extend([Line(error, Terminal::PLAIN).to_string(), format!("  help: {}", printable(&error.finding.help))]);
    }
    if count > MOST_ERRORS {
        lines.push(format!("{} more: `agentera check --format concise` lists all.", count - MOST_ERRORS));
    }
    lines.push(advice.into());
    Some(lines.iter().map(|line| line.chars().take(LONGEST_LINE).collect()).collect::<Vec<String>>().join("\n"))
}
