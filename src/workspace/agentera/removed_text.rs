//! Saves the text that compaction takes out of the log, unless git can give it back.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::formats::agentera::PROGRESS;
use crate::formats::agentera::log::Log;
use crate::formats::agentera::recording::free_archive_path;
use crate::formats::{File, Member};
use crate::store::disk;
use crate::store::git::Repository;
use crate::store::writer::FileChange;
use crate::text::{lines, paths};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// If `changes` is an edit of the log that removes text which HEAD lacks, this adds a file with that text and returns
/// its path. The file comes before the edit, so that a crash between the two loses nothing.
pub fn save(workspace: &Workspace, root: &Path, config: &Config, changes: &mut Vec<FileChange>) -> Option<PathBuf> {
    let change = changes.first()?;
    let member = Member::new(&change.path, &PROGRESS);
    let (before, _) = config.read(0, &member, change.before.clone()?);
    let (after, _) = config.read(0, &member, change.after.clone()?);
    let mut removed = removed_parts(&before, &after);
    if !removed.is_empty()
        && let Some(bytes) = committed_bytes(&change.path)
    {
        let (committed, _) = config.read(0, &member, bytes);
        let committed: HashSet<String> = parts(&committed).into_iter().collect();
        removed.retain(|part| !committed.contains(part));
    }
    if removed.is_empty() {
        return None;
    }

    let newest = Log::new(after.record()?).numbers().map(|(number, _)| number).max().unwrap_or_default();
    // The parts need not be valid YAML together, and no tool should take the file for a log.
    let path = free_archive_path(root, workspace.files, &format!("compacted-at-cycle-{newest}"), "txt");
    let text =
        format!("Compaction took this out of {}:\n\n{}\n", paths::relative(&change.path, root), removed.join("\n"));
    let text = text.replace('\n', lines::line_break(before.document.text()));
    let copy = FileChange { permissions_from: Some(change.path.clone()), ..FileChange::creating(root, &path, text) };
    changes.insert(0, copy);
    Some(path)
}

/// The sentence that tells the user about the file that [`save`] added.
pub fn note(workspace: &Workspace, saved: &Path) -> String {
    format!("Removed text that was not committed is in {}.", workspace.display_path(saved))
}

/// None outside git, and also if git fails, because everything is then saved.
fn committed_bytes(log: &Path) -> Option<Vec<u8>> {
    let log = disk::real_path(log)?;
    Repository::around(&log)?.checked_out("HEAD", &log)
}

fn removed_parts(before: &File, after: &File) -> Vec<String> {
    let mut kept: HashMap<String, usize> = HashMap::new();
    for part in parts(after) {
        *kept.entry(part).or_default() += 1;
    }
    let mut removed = Vec::new();
    for part in parts(before) {
        match kept.get_mut(&part) {
            Some(count) if *count > 0 => *count -= 1,
            _ => removed.push(part),
        }
    }
    removed
}

/// The text of each cycle, each archive row and each comment between them, in order and with `\n` as the line end.
fn parts(file: &File) -> Vec<String> {
    let Some(log) = file.record().map(Log::new) else { return Vec::new() };
    let text = file.document.text();
    let cycles = log.entries.iter().map(|cycle| cycle.record);
    let rows = log.archive.iter().map(|row| row.record);
    let mut ranges = Vec::new();
    for record in cycles.chain(rows) {
        ranges.push(with_dash_and_comment(text, record.node.span().range()));
    }
    ranges.extend(file.document.comments().iter().map(|comment| comment.range()));
    ranges.sort_by_key(|range| range.start);

    let mut parts = Vec::new();
    let mut covered = 0;
    for range in ranges {
        if range.end > covered {
            covered = range.end;
            parts.push(text[range].replace("\r\n", "\n"));
        }
    }
    parts
}

/// Widens a list item to its dash, and to a comment on its last line, which may be the end of `Fix issue #12`.
fn with_dash_and_comment(text: &str, item: Range<usize>) -> Range<usize> {
    let start = text[..item.start].trim_end_matches([' ', '-']).len();
    if text[item.end..].trim_start_matches([' ', '\t']).starts_with('#') {
        return start..lines::end(text, item.end);
    }
    start..item.end
}
