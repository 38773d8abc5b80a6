//! The `*** Begin Patch` format of Codex's `apply_patch` tool.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::workspace::hook::{Hunk, Proposal, Rewrite};

const END_OF_FILE: &str = "*** End of File";

pub fn parse(patch: &str, resolve: &dyn Fn(&str) -> Option<PathBuf>) -> BTreeMap<PathBuf, Proposal> {
    let mut proposals: BTreeMap<PathBuf, Proposal> = BTreeMap::new();
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((header, path)) = line.trim().split_once(" File:") else { continue };
        let destination = lines.next_if(|line| line.starts_with("*** Move to:")).and_then(|line| line.split_once(':'));
        let body = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("*** ") || line.trim() == END_OF_FILE));
        let rewrite = match header {
            "*** Add" => {
                Rewrite::Whole(body.filter_map(|line| line.strip_prefix('+')).flat_map(|line| [line, "\n"]).collect())
            }
            "*** Update" => Rewrite::Hunks(body.fold(Vec::new(), with_line)),
            "*** Delete" => Rewrite::Deletion,
            _ => continue,
        };
        let Some(path) = resolve(path.trim()) else { continue };
        let mut proposal = proposals.remove(&path).unwrap_or_default();
        proposal.rewrites.push(rewrite);
        let destination = destination.and_then(|(_, destination)| resolve(destination.trim()));
        if destination.is_some() {
            proposal.moved_from.get_or_insert_with(|| path.clone());
            proposals.insert(path.clone(), Proposal { moved_from: None, rewrites: vec![Rewrite::Deletion] });
        }
        proposals.insert(destination.unwrap_or(path), proposal);
    }
    proposals
}

fn with_line(mut hunks: Vec<Hunk>, line: &str) -> Vec<Hunk> {
    let header = line.strip_prefix("@@").map(str::trim);
    if header.is_some() || hunks.is_empty() {
        hunks.push(Hunk { anchor: header.filter(|anchor| !anchor.is_empty()).map(Into::into), ..Hunk::default() });
    }
    if let Some(hunk) = hunks.last_mut() {
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        hunk.old.extend(matches!(sign, " " | "-").then(|| text.into()));
        hunk.new.extend(matches!(sign, " " | "+").then(|| text.into()));
        hunk.is_at_end |= line.trim() == END_OF_FILE;
    }
    hunks
}
