//! Upstream's three checks of a text: that it is short, concrete and free of filler.

use std::path::{Path, PathBuf};

use regex::bytes::RegexBuilder;

use crate::formats::Kind;
use crate::formats::agentera::{PLAN, layout};
use crate::model::error::{Result, bail};
use crate::text::words;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// A path, a file name, a line number, a hash, a number with a unit, or a quoted span.
const CONCRETE: &str = concat!(
    r"[\w.-]+/[\w./-]*\w|\b[\w-]{2,}\.[a-z][a-z0-9]{0,4}\b|:\d+|\b[0-9a-f]{7,}\b|",
    r#"\b\d+(\.\d+)? ?(%|(ns|us|ms|s|sec|seconds?|min|minutes?|h|hours?|days?|[kKMGT]i?B|bytes?|px|x|lines?|words?|tokens?|tests?|files?)\b)|`[^`]+`|"[^"]+""#,
);
const FILLER: &str = concat!(
    r"(?i)\b(here is the|I have updated|I('|\xE2\x80\x99)ve written|it seems like|it appears that|possibly|moving on to|",
    r"now let('|\xE2\x80\x99)s look at|I am now|the agent is checking|based on my analysis|after careful consideration|",
    r"in summary|to recap|overall|I chose this approach because)\b",
);

pub enum LintInput<'a> {
    /// The text of one task or cycle.
    Entry(Vec<u8>),
    /// A whole file. Without a path, the project's own file of that kind.
    File(Option<&'a Path>),
}

pub struct ProseCheck {
    pub name: &'static str,
    pub has_passed: bool,
    pub detail: String,
    pub help: &'static str,
}

/// Returns the file that was read, if any, and the result of each check.
pub fn lint(workspace: &Workspace, kind: &Kind, input: LintInput) -> Result<(Option<PathBuf>, [ProseCheck; 3])> {
    let root = workspace.project_root(None)?;
    let (bytes, file, limit) = match input {
        LintInput::Entry(bytes) => (bytes, None, if *kind == PLAN { "task_words" } else { "cycle_words" }),
        LintInput::File(named) => {
            let path = named
                .map_or_else(|| layout::locate(&root, workspace.files, kind), |path| Ok(workspace.absolute(path)))?;
            (workspace.files.read(&path)?, Some(path), "file_words")
        }
    };
    let Some(text) = str::from_utf8(&bytes).ok().filter(|text| !text.trim().is_empty()) else {
        bail!("nothing to lint: the text is empty, or is not UTF-8");
    };
    let config = Config::load(workspace.files, Some(&root), None)?;
    let budget = config.schemas.of(kind).map_or(usize::MAX, |schema| schema.limit(limit).value);
    Ok((file, [verbosity(text, budget), abstraction(text), filler(text)]))
}

fn verbosity(text: &str, budget: usize) -> ProseCheck {
    let count = words::count(text);
    let detail = if count > budget { format!("{count} words, over the budget of {budget}") } else { String::new() };
    ProseCheck { name: "verbosity", has_passed: count <= budget, detail, help: "Cut it down." }
}

fn abstraction(text: &str) -> ProseCheck {
    let concrete = first_match(CONCRETE, text);
    ProseCheck {
        name: "abstraction",
        has_passed: concrete.is_some(),
        detail: concrete.unwrap_or_else(|| "nothing concrete is named".into()),
        help: "Name a path, line, hash, measurement or command.",
    }
}

fn filler(text: &str) -> ProseCheck {
    let detail = first_match(FILLER, text).map(|phrase| format!("the phrase `{phrase}` says nothing"));
    ProseCheck { name: "filler", has_passed: detail.is_none(), detail: detail.unwrap_or_default(), help: "Delete it." }
}

fn first_match(pattern: &str, text: &str) -> Option<String> {
    let found = RegexBuilder::new(pattern).unicode(false).build().ok()?.find(text.as_bytes())?;
    Some(String::from_utf8_lossy(found.as_bytes()).into())
}
