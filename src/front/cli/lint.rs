//! `agentera check lint`: upstream's three checks on raw text.

use std::path::PathBuf;

use clap::Args;
use regex::bytes::RegexBuilder;
use serde::Serialize;
use serde_json::json;

use super::upstream::{self, Output, verdict};
use super::{Status, log_file, stdin};
use crate::formats::agentera::{PLAN, layout};
use crate::model::error::{Result, refuse};
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::text::paths;
use crate::text::words::{self, plural};
use crate::workspace::config::Config;

/// Upstream's checks of prose: its length, whether it is concrete, and filler
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check lint --artifact plan --text 'Split src/main.rs in two.' --strict")]
pub struct Arguments {
    /// plan or progress; PLAN.md and plan.yaml work too
    #[arg(long, value_name = "NAME")]
    artifact: String,
    /// The file to read [default: piped input, or else the project's]
    #[arg(long, value_name = "PATH", conflicts_with = "text")]
    file: Option<PathBuf>,
    /// The text of one task or cycle
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Exit 1 on a finding
    #[arg(long)]
    strict: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Output,
}

/// A path, a file name, a line number, a hash, a number with a unit, or a quoted span.
const ANCHOR: &str = concat!(
    r"[\w.-]+/[\w./-]*\w|\b[\w-]{2,}\.[a-z][a-z0-9]{0,4}\b|:\d+|\b[0-9a-f]{7,}\b|",
    r#"\b\d+(\.\d+)? ?(%|(ns|us|ms|s|sec|seconds?|min|minutes?|h|hours?|days?|[kKMGT]i?B|bytes?|px|x|lines?|words?|tokens?|tests?|files?)\b)|`[^`]+`|"[^"]+""#,
);
const FILLER: &str = concat!(
    r"(?i)\b(here is the|I have updated|I('|\xE2\x80\x99)ve written|it seems like|it appears that|possibly|moving on to|",
    r"now let('|\xE2\x80\x99)s look at|I am now|the agent is checking|based on my analysis|after careful consideration|",
    r"in summary|to recap|overall|I chose this approach because)\b",
);

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: &'static str,
    detail: String,
    action: &'static str,
}

impl Check {
    fn new(name: &'static str, fault: Option<String>, action: &'static str) -> Check {
        Check {
            name,
            status: verdict(fault.is_none()),
            action: if fault.is_some() { action } else { "" },
            detail: fault.unwrap_or_default(),
        }
    }
}

fn first_match(pattern: &str, text: &str) -> Option<String> {
    let found = RegexBuilder::new(pattern).unicode(false).build().ok()?.find(text.as_bytes())?;
    Some(String::from_utf8_lossy(found.as_bytes()).into())
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let kind = upstream::artifact_kind(&arguments.artifact)?;
    let root = log_file::project_root("lint", None)?;
    let entry_budget = if *kind == PLAN { "task_words" } else { "cycle_words" };
    let piped = if arguments.text.is_none() && arguments.file.is_none() { stdin::if_piped() } else { Vec::new() };
    let (bytes, source, budget) = match (arguments.text, arguments.file) {
        (Some(text), _) => (text.into_bytes(), "text".into(), entry_budget),
        _ if !piped.trim_ascii().is_empty() => (piped, "stdin".into(), entry_budget),
        (None, file) => {
            let path = file.map_or_else(|| layout::locate(&root, &Disk, kind), |file| Ok(paths::absolute(file)))?;
            (Disk.read(&path)?, path.display().to_string(), "file_words")
        }
    };
    let Some(text) = str::from_utf8(&bytes).ok().filter(|text| !text.trim().is_empty()) else {
        refuse!("nothing to lint: {source} is empty, or is not UTF-8");
    };

    let config = Config::load(&Disk, Some(&root), None)?;
    let (count, most) =
        (words::count(text), config.schemas.get(kind.name).map_or(usize::MAX, |schema| schema.limit(budget).value));
    let anchor = first_match(ANCHOR, text);
    let mut checks = [
        Check::new(
            "verbosity",
            (count > most).then(|| format!("{count} words, over the budget of {most}")),
            "Cut it down.",
        ),
        Check::new(
            "abstraction",
            anchor.is_none().then(|| "nothing concrete is named".into()),
            "Name a path, line, hash, measurement or command.",
        ),
        Check::new(
            "filler",
            first_match(FILLER, text).map(|phrase| format!("the phrase `{phrase}` says nothing")),
            "Delete it.",
        ),
    ];
    if let Some(anchor) = anchor {
        checks[1].detail = anchor;
    }

    let failed: Vec<&Check> = checks.iter().filter(|check| !check.action.is_empty()).collect();
    let (status, passed) = (verdict(failed.is_empty()), checks.len() - failed.len());
    let mut lines = vec![
        format!("lint {status}: {} ({source})", arguments.artifact),
        format!("{} passed, {} failed", plural(passed, "check"), failed.len()),
    ];
    lines.extend(
        failed
            .iter()
            .flat_map(|check| [format!("- {}: {}", check.name, check.detail), format!("  action: {}", check.action)]),
    );
    let report = json!({
        "command": "lint", "status": status, "artifact": arguments.artifact, "source": source, "strict": arguments.strict, "checks": checks,
        "summary": {"failed": failed.len(), "passed": passed, "advisory": !arguments.strict},
    });
    arguments.format.print(&report, &lines)?;
    Ok(Status::failed_if(arguments.strict && !failed.is_empty()))
}
