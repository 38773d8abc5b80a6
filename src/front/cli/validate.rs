//! `agentera check validate`, in upstream's spelling.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use super::upstream::{self, Output, verdict};
use super::{Status, log_file, validate_state};
use crate::formats::Kind;
use crate::formats::agentera::layout;
use crate::front::report::terminal::complain;
use crate::model::error::{Result, refuse};
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::text::paths;
use crate::text::words::printable;
use crate::workspace::check::{self, Diagnostic, Options};
use crate::workspace::select::Selector;

/// Upstream's validators, with its flags, exit codes and JSON keys
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check validate artifact --artifact plan")]
pub struct Arguments {
    #[command(subcommand)]
    family: Family,
}

#[derive(Subcommand)]
enum Family {
    Artifact(Artifact),
    State(validate_state::Arguments),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

/// Check one plan or log; exit 2 if it has errors
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check validate artifact --artifact PLAN.md --format json")]
struct Artifact {
    /// plan or progress; PLAN.md and plan.yaml work too
    #[arg(long, value_name = "NAME")]
    artifact: String,
    /// The file, from --cwd [default: the project's]
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Where to look for the project [default: here]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Output,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    match arguments.family {
        Family::Artifact(arguments) => artifact(arguments),
        Family::State(arguments) => validate_state::run(arguments),
        Family::Other(words) => {
            let family = words.first().map_or("", String::as_str);
            refuse!(
                "the family `{family}` is not covered: this agentera validates `artifact` and `state`, so use upstream's for the others"
            )
        }
    }
}

fn artifact(Artifact { artifact, file, cwd, format }: Artifact) -> Result<Status> {
    let kind = upstream::artifact_kind(&artifact)?;
    let default = layout::locate(&log_file::project_root("--cwd", cwd.as_deref())?, &Disk, kind);
    let (path, default, path_source) = match file {
        Some(file) => (paths::resolve(&paths::absolute(cwd.unwrap_or_default()), file), default.ok(), "provided"),
        None => default.map(|default| (default.clone(), Some(default), "docs_mapped_default"))?,
    };
    let violations = violations(&path, kind).unwrap_or_else(|error| vec![format!("{artifact}: {error}")]);
    let (status, exit) =
        (verdict(violations.is_empty()), if violations.is_empty() { Status::Passed } else { Status::REJECTED });
    let (file, default) = (path.display().to_string(), default.map(|default| default.display().to_string()));
    let shown_default = default.as_deref().unwrap_or("None");
    let line = format!(
        "status={status} | artifact={artifact} | file={file} | docs_mapped_default={shown_default} | path_source={path_source}"
    );
    let report = json!({
        "command": "validate", "status": status, "artifact": artifact, "file": file, "docs_mapped_default": default,
        "path_source": path_source, "violations": violations, "target_family": "artifact", "target": artifact,
        "engine": {"command": "validate-artifact", "exit_code": exit as u8},
    });
    format.print(&report, &[line])?;
    violations.iter().filter(|_| format == Output::Text).for_each(|violation| complain(printable(violation)));
    Ok(exit)
}

fn violations(path: &Path, kind: &'static Kind) -> Result<Vec<String>> {
    if !Disk.has_file(path)? {
        refuse!("there is no {}", paths::shown(path));
    }
    let mut selector = Selector::new(&Disk);
    selector.path(path, Some(kind))?;
    let outcome = check::check(&Disk, &selector.finish(), Options::default())?;
    if outcome.files.iter().any(|file| file.kind != kind) {
        refuse!(
            "{} is retired, as the project keeps its state in entities; run `agentera check validate state`",
            paths::shown(path)
        );
    }
    let violation = |Diagnostic { finding, location, .. }: &Diagnostic| {
        format!(
            "{}: {} (line {}, {}): {}",
            kind.name,
            finding.message,
            location.start.line,
            finding.rule.name(),
            finding.help
        )
    };
    Ok(outcome.errors().map(violation).collect())
}
