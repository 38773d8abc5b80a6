//! The `*** Begin Patch` format of Codex's `apply_patch` tool.

use std::path::Path;

use super::{Edit, Write};
use crate::text::paths;

/// How many comparisons of lines a patch may cost before it is left unjudged.
const MOST_COMPARISONS: usize = 50_000_000;

#[derive(Default)]
pub struct Hunk {
    /// The text after `@@`: a line that comes before the change.
    anchor: Option<String>,
    old: Vec<String>,
    new: Vec<String>,
    is_at_end: bool,
}

pub fn parse(patch: &str, folder: &Path) -> Vec<Write> {
    let mut writes: Vec<Write> = Vec::new();
    let mut is_in_file = false;
    for line in patch.lines() {
        let path_after = |header| line.strip_prefix(header).map(|path: &str| paths::resolve(folder, path.trim()));
        let opened = path_after("*** Add File:").map(|path| (path, Edit::Whole(String::new())));
        if let Some((path, edit)) =
            opened.or_else(|| path_after("*** Update File:").map(|path| (path, Edit::Hunks(Vec::new()))))
        {
            writes.push(Write { path, moved_from: None, edits: vec![edit] });
            is_in_file = true;
            continue;
        }
        is_in_file &= !line.starts_with("*** Delete File:") && !line.starts_with("*** End Patch");
        let Some(write) = writes.last_mut().filter(|_| is_in_file) else { continue };
        match (path_after("*** Move to:"), &mut write.edits[..]) {
            (Some(destination), _) => write.moved_from = Some(std::mem::replace(&mut write.path, destination)),
            (None, [Edit::Whole(content)]) => {
                content.extend(line.strip_prefix('+').into_iter().flat_map(|added| [added, "\n"]))
            }
            (None, [Edit::Hunks(hunks)]) => add_line(hunks, line),
            _ => {}
        }
    }
    writes
}

fn add_line(hunks: &mut Vec<Hunk>, line: &str) {
    let header = line.strip_prefix("@@").map(str::trim);
    if header.is_some() || hunks.is_empty() {
        hunks.push(Hunk { anchor: header.filter(|anchor| !anchor.is_empty()).map(Into::into), ..Hunk::default() });
    }
    let Some(hunk) = hunks.last_mut() else { return };
    let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
    hunk.old.extend(matches!(sign, " " | "-").then(|| text.into()));
    hunk.new.extend(matches!(sign, " " | "+").then(|| text.into()));
    hunk.is_at_end |= line == "*** End of File";
}

pub fn apply(text: &str, hunks: &[Hunk]) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let (mut result, mut appended): (Vec<&str>, Vec<&str>) = Default::default();
    let (mut copied, mut cursor) = (0, 0);
    for hunk in hunks {
        if let Some(anchor) = &hunk.anchor {
            cursor = seek(&lines, std::slice::from_ref(anchor), cursor)? + 1;
        }
        let new = hunk.new.iter().map(String::as_str);
        if hunk.old.is_empty() {
            appended.extend(new);
            continue;
        }
        let from = if hunk.is_at_end { lines.len().saturating_sub(hunk.old.len()).max(cursor) } else { cursor };
        let start = seek(&lines, &hunk.old, from)?;
        result.extend(lines[copied..start].iter().copied().chain(new));
        (copied, cursor) = (start + hunk.old.len(), start + hunk.old.len());
    }
    result.extend(lines[copied..].iter().chain(&appended));
    Some(result.join("\n") + "\n")
}

/// Like Codex, prefers an exact match, and then forgives white space.
fn seek(lines: &[&str], wanted: &[String], from: usize) -> Option<usize> {
    let rest = lines.get(from..).filter(|rest| rest.len().saturating_mul(wanted.len()) <= MOST_COMPARISONS)?;
    let readings: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
    let find = |read: fn(&str) -> &str| {
        rest.windows(wanted.len()).position(|window| window.iter().zip(wanted).all(|(a, b)| read(a) == read(b)))
    };
    readings.into_iter().find_map(find).map(|offset| from + offset)
}
