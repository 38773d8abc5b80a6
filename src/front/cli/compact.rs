//! `agentera check compact`

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Status;
use super::log_file::{self, LogFile, Mode};
use super::upstream::{Output, verdict};
use crate::formats::agentera::layout::Mapping;
use crate::formats::agentera::{compaction, entities, progress_rules};
use crate::front::report::diff;
use crate::front::report::terminal::print;
use crate::model::error::Result;
use crate::store::disk::Disk;
use crate::store::writer::Change;
use crate::text::paths;
use crate::text::words::{self, plural};

/// Keep the progress log short: 10 cycles in full, 40 as one line, none beyond
#[derive(Args)]
#[command(after_help = "Examples:\n  agentera check compact --diff\n  agentera check compact --apply")]
pub struct Arguments {
    /// Whether to write
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,
    /// The same as --mode fix
    #[arg(long)]
    apply: bool,
    /// Print the change as a diff and write nothing
    #[arg(long)]
    diff: bool,
    /// Where to look for the project [default: here]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Output,
}

/// Upstream's other artifacts, in its order: name, default path, and its word for why they are not compacted here.
const OTHERS: [(&str, &str, &str); 8] = [
    ("TODO.md#Resolved", "TODO.md", "unsupported"),
    ("DECISIONS.md", ".agentera/decisions.yaml", "unsupported"),
    ("HEALTH.md", ".agentera/health.yaml", "unsupported"),
    ("CHANGELOG.md", "CHANGELOG.md", "exempt"),
    ("PLAN.md", ".agentera/plan.yaml", "unsupported"),
    ("DOCS.md", ".agentera/docs.yaml", "unsupported"),
    ("VISION.md", ".agentera/vision.yaml", "protected"),
    ("DESIGN.md", "DESIGN.md", "unsupported"),
];

/// One row of upstream's report. The counts describe the file before any change.
#[derive(Default, Serialize)]
struct Operation {
    artifact: &'static str,
    path: String,
    exists: bool,
    classification: &'static str,
    active_count: Option<usize>,
    archive_count: Option<usize>,
    total_count: Option<usize>,
    over_limit_count: Option<usize>,
    protected_overflow_count: usize,
    mode: &'static str,
    action: &'static str,
    changed: bool,
    message: String,
    reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
}

impl Operation {
    fn skipped(artifact: &'static str, path: &Path, classification: &'static str, why: &str) -> Operation {
        let (exists, shown) = (path.exists(), paths::shown(path));
        let (action, message) = if exists {
            ("skipped", format!("Skipped {shown}: {why}."))
        } else {
            ("missing", format!("There is no {shown}."))
        };
        Operation {
            artifact,
            path: path.display().to_string(),
            exists,
            classification,
            action,
            message,
            reason: action,
            ..Operation::default()
        }
    }
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mode =
        if (arguments.apply || arguments.mode == Mode::Fix) && !arguments.diff { Mode::Fix } else { Mode::Check };
    let root = log_file::project_root("--project", arguments.project.as_deref())?;
    let log = LogFile::open(&root)?;
    if let Some(why) = log.retirement {
        let (path, message) = (root.join(entities::TREE).display().to_string(), format!("Nothing to compact: {why}."));
        let skipped = Operation::skipped("entity_state", &root, "exempt", why);
        let row = Operation { path, message: message.clone(), ..skipped };
        return arguments.format.print(&report(&root, mode, vec![row]), &[message]).map(|()| Status::Passed);
    }
    let mut main = Operation {
        reason: "uniform_10_40_50",
        ..Operation::skipped("PROGRESS.md", &log.member.path, "compactable", "")
    };
    let outcome = if log.exists() { compact(&log, mode, &mut main) } else { Ok(None) };
    if let Err(error) = &outcome {
        (main.action, main.classification, main.message) = ("error", "error", error.to_string());
    }

    let mapping = Mapping::read(&root, &Disk)?;
    let other = |(artifact, default, classification): (&'static str, &str, &'static str)| {
        let mapped = mapping.mapped(paths::stem(Path::new(default))).ok().flatten();
        Operation::skipped(
            artifact,
            &mapped.unwrap_or_else(|| root.join(default)),
            classification,
            "only the progress log is compacted",
        )
    };
    let mut lines = vec![main.message.clone()];
    let mut operations = Vec::from(OTHERS.map(other));
    let skipped = words::list(
        operations.iter().filter(|other| other.exists).map(|other| paths::shown(Path::new(&other.path))),
        "and",
    );
    lines.extend((!skipped.is_empty()).then(|| format!("Skipped {skipped}: only the progress log is compacted.")));
    let status = Status::failed_if(main.action == "over_limit");
    operations.insert(1, main);

    match &outcome {
        Ok(change) if arguments.diff => print(|out| diff::write(change.as_slice(), out))?,
        Err(_) if arguments.format == Output::Text => {}
        _ => arguments.format.print(&report(&root, mode, operations), &lines)?,
    }
    outcome.map(|_| status)
}

fn compact(log: &LogFile, mode: Mode, operation: &mut Operation) -> Result<Option<Change>> {
    let (file, shown) = (log.read()?, paths::shown(&log.member.path));
    let before = log_file::progress(&file)?;
    if let Some((place, message)) = compaction::obstacle(&before) {
        return Err(log_file::fault(&file, place, &message));
    }
    let (full, archived) = (before.cycles.len(), before.archive.len());
    (operation.active_count, operation.archive_count, operation.total_count) =
        (Some(full), Some(archived), Some(full + archived));
    operation.over_limit_count = Some(before.excess());
    let counts = format!("{} in full and {archived} archived", plural(full, "cycle"));
    if before.excess() == 0 {
        (operation.action, operation.message) = ("ok", format!("{shown} is within its limits, with {counts}."));
        return Ok(None);
    }

    let sorted = log.edit(&file, Some(Vec::from_iter(progress_rules::sort(&before))))?;
    let compaction = compaction::compact(&log_file::progress(&sorted)?);
    let (shortened, dropped) =
        compaction.as_ref().map(|done| (done.shortened.clone(), done.dropped.clone())).unwrap_or_default();
    let compacted = log.edit(&sorted, compaction.map(|done| vec![done.fix]))?;
    let change = log.change(&compacted);
    let was_sorted = before.cycles.iter().map(|cycle| cycle.number).rev().is_sorted();
    let deeds = |[sort, verbs @ ..]: [&str; 3]| {
        let sorting = (!was_sorted).then(|| format!("{sort} it newest first"));
        let deeds = verbs.into_iter().zip([&shortened, &dropped]).filter(|(_, numbers)| !numbers.is_empty());
        words::list(
            sorting.into_iter().chain(deeds.map(|(verb, numbers)| format!("{verb} {}", cycles(numbers)))),
            "and",
        )
    };
    if mode == Mode::Check {
        let message = format!(
            "{shown} is over its limits, with {counts}. `--apply` would {}.",
            deeds(["sort", "shorten", "drop"])
        );
        (operation.action, operation.message) = ("over_limit", message);
        return Ok(Some(change));
    }
    change.write()?;
    let after = log_file::progress(&compacted)?;
    (operation.action, operation.changed) = ("compacted", true);
    operation.message = format!("Compacted {shown}: {}.", deeds(["sorted", "shortened", "dropped"]));
    operation.result = Some(json!({
        "active_before": full, "archive_before": archived, "active_after": after.cycles.len(), "archive_after": after.archive.len(),
        "dropped": dropped.len(), "changed": true, "shortened_cycles": shortened, "dropped_cycles": dropped,
    }));
    Ok(None)
}

/// `cycles 1-4, 7`, from numbers in falling order.
fn cycles(numbers: &[i64]) -> String {
    let runs = numbers.chunk_by(|above, below| above - 1 == *below).rev().map(|run| match run {
        [highest, .., lowest] => format!("{lowest}-{highest}"),
        _ => run[0].to_string(),
    });
    format!("cycle{} {}", if numbers.len() == 1 { "" } else { "s" }, runs.collect::<Vec<_>>().join(", "))
}

fn report(root: &Path, mode: Mode, mut operations: Vec<Operation>) -> Value {
    operations.iter_mut().for_each(|operation| operation.mode = mode.into());
    let count = |action| operations.iter().filter(|operation| operation.action == action).count();
    let actions: Map<_, _> =
        operations.iter().map(|operation| (operation.action.into(), count(operation.action).into())).collect();
    let status = verdict(count("over_limit") + count("error") == 0);
    let guidance = match (count("error"), count("over_limit")) {
        (0, 0) => "Nothing more to do.",
        (0, _) => "Run `agentera check compact --apply`.",
        _ => "Run `agentera check`, and repair what it finds.",
    };
    let mut report = json!({
        "command": if mode == Mode::Fix { "compact" } else { "gate" }, "status": status, "project": root.display().to_string(),
        "summary": {
            "status": status, "mode": <&str>::from(mode), "artifact_count": operations.len(), "over_limit_count": count("over_limit"),
            "protected_overflow_count": 0, "error_count": count("error"), "changed_count": count("compacted"),
            "action_counts": actions, "guidance": guidance,
        },
        "operations": operations,
    });
    if mode == Mode::Check {
        report["gate"] = "compaction".into();
    }
    report
}
