//! Upstream's three checks on raw text: its length, whether it is concrete, and filler.

use std::path::{Path, PathBuf};

use regex::bytes::RegexBuilder;

use crate::formats::Kind;
use crate::formats::agentera::{PLAN, layout};
use crate::model::error::{Result, refuse};
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::text::words;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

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

pub enum Prose<'a> {
    /// The text of one task or cycle.
    Entry(Vec<u8>),
    /// With no path, the project's.
    File(Option<&'a Path>),
}

pub struct Lint {
    pub file: Option<PathBuf>,
    pub words: usize,
    pub budget: usize,
    /// The first concrete thing that the text names.
    pub anchor: Option<String>,
    pub filler: Option<String>,
}

pub fn lint(workspace: &Workspace, kind: &Kind, prose: Prose) -> Result<Lint> {
    let root = workspace.project_root(None)?;
    let (bytes, file, budget) = match prose {
        Prose::Entry(bytes) => (bytes, None, if *kind == PLAN { "task_words" } else { "cycle_words" }),
        Prose::File(named) => {
            let path = named.map_or_else(|| layout::locate(&root, &Disk, kind), |path| Ok(workspace.absolute(path)))?;
            (Disk.read(&path)?, Some(path), "file_words")
        }
    };
    let Some(text) = str::from_utf8(&bytes).ok().filter(|text| !text.trim().is_empty()) else {
        refuse!("nothing to lint: the text is empty, or is not UTF-8");
    };
    let config = Config::load(workspace, &Disk, Some(&root), None)?;
    Ok(Lint {
        file,
        words: words::count(text),
        budget: config.schemas.of(kind).map_or(usize::MAX, |schema| schema.limit(budget).value),
        anchor: first_match(ANCHOR, text),
        filler: first_match(FILLER, text),
    })
}

fn first_match(pattern: &str, text: &str) -> Option<String> {
    let found = RegexBuilder::new(pattern).unicode(false).build().ok()?.find(text.as_bytes())?;
    Some(String::from_utf8_lossy(found.as_bytes()).into())
}
