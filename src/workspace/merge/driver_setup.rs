//! What makes git hand a project's plan and log to `agentera merge`.

use std::path::Path;

use crate::formats::agentera::{PLAN, PROGRESS, layout};
use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::git::Repository;
use crate::store::writer::FileChange;
use crate::text::{lines, paths};

/// The settings of git's own configuration, which a clone does not inherit.
const DRIVER: [(&str, &str); 2] = [
    ("merge.agentera.name", "agentera's merge of plans and logs"),
    ("merge.agentera.driver", "agentera merge %O %A %B %P"),
];

pub const ATTRIBUTES_FILE: &str = ".gitattributes";
const ATTRIBUTE: &str = "merge=agentera";

/// False if this clone had the driver already.
pub fn register(repository: &Repository) -> Result<bool> {
    DRIVER.iter().try_fold(false, |is_new, (key, value)| Ok(repository.configure(key, value)? || is_new))
}

/// Adds the lines that the project's `.gitattributes` lacks. None if it has them.
pub fn attributes(root: &Path) -> Result<Option<FileChange>> {
    let path = root.join(ATTRIBUTES_FILE);
    let before = Disk.has_file(&path)?.then(|| Disk.read(&path)).transpose()?;
    let present = str::from_utf8(before.as_deref().unwrap_or_default());
    let mut text = present.map_err(|_| Error::about(&path, "is not UTF-8, so it was left as it is"))?.to_owned();
    let line_break = lines::line_break(&text).to_owned();
    for kind in [&PLAN, &PROGRESS] {
        let pattern = pattern(&paths::relative(&layout::locate(root, &Disk, kind)?, root));
        let is_there = |line: &str| {
            let mut words = line.split_whitespace();
            words.next().is_some_and(|first| first.trim_start_matches('/') == &pattern[1..])
                && words.any(|word| word == ATTRIBUTE)
        };
        if !text.lines().any(is_there) {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { &line_break };
            text.extend([gap, &pattern, " ", ATTRIBUTE, &line_break]);
        }
    }
    let change = FileChange::new(root, &path, before, Some(text.into()));
    Ok((change.before != change.after).then_some(change))
}

/// A pattern for just this path. A space would end it.
fn pattern(path: &str) -> String {
    let escaped = path.chars().map(|c| match c {
        ' ' => "[[:space:]]".into(),
        '*' | '?' | '[' | '\\' => format!("\\{c}"),
        _ => c.to_string(),
    });
    std::iter::once("/".into()).chain(escaped).collect()
}
