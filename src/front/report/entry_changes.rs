//! What `status --base` adds to the text, and the page of `status --format markdown`.

use std::io::{self, Write};

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::columns::{cut, one_line, padded, wrapped};
use super::terminal::{Terminal, TextStyle};
use super::{folding, summary};
use crate::formats::entry_changes::{ChangeKind, EntryChange};
use crate::text::words::{self, plural, printable};
use crate::workspace::entry_changes::ChangedFile;
use crate::workspace::status::Overview;

/// These two keep a page below GitHub's limit of 1 MiB for a job summary.
const MAX_MARKDOWN_ITEMS: usize = 300;
const MAX_MARKDOWN_WIDTH: usize = 200;

pub fn as_json(files: &[ChangedFile]) -> Value {
    let row = |file: &ChangedFile, entry: &EntryChange| {
        let mut row =
            json!({"path": file.path, "id": entry.id, "name": entry.name, "change": entry.change.to_string()});
        if let Some(old_id) = &entry.old_id {
            row["old_id"] = json!(old_id);
        }
        row
    };
    files.iter().flat_map(|file| file.entries.iter().map(move |entry| row(file, entry))).collect()
}

/// For example, `2 added, 1 finished`.
fn totals(files: &[ChangedFile]) -> String {
    let count = |kind| files.iter().flat_map(|file| &file.entries).filter(|entry| entry.change == kind).count();
    let counts = ChangeKind::iter().map(|kind| (count(kind), kind)).filter(|&(count, _)| count > 0);
    match Vec::from_iter(counts.map(|(count, kind)| format!("{count} {kind}"))).join(", ") {
        totals if totals.is_empty() => "no changes found".into(),
        totals => totals,
    }
}

pub fn write(base: &str, files: &[ChangedFile], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let heading = wrapped(&format!("Since {base}: {}", totals(files)), terminal.width()).join("\n");
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, heading))?;
    for ChangedFile { path, entries } in files {
        writeln!(out, "{}", terminal.paint(TextStyle::Dim, printable(path)))?;
        let id_width = entries.iter().map(|entry| words::clipped(&entry.id).len()).max().unwrap_or(0);
        for EntryChange { id, name, change, old_id } in entries {
            let was = old_id.as_ref().map(|old_id| format!("(was {old_id}) ")).unwrap_or_default();
            let (id, name) = (padded(&words::clipped(id), id_width), one_line(name, terminal.width()));
            writeln!(out, "{}", cut(&format!("  {change:10}  {id}  {was}{name}"), terminal.width()))?;
        }
    }
    writeln!(out)
}

pub fn write_markdown(overview: &Overview, out: &mut dyn Write) -> io::Result<()> {
    if let Some((base, files)) = &overview.changes {
        writeln!(out, "## Changes since {}\n\nTotal: {}.\n", code(base), totals(files))?;
        let mut room = MAX_MARKDOWN_ITEMS;
        for ChangedFile { path, entries } in files {
            if room > 0 {
                writeln!(out, "{}\n", code(path))?;
                for EntryChange { id, name, change, old_id } in entries.iter().take(room) {
                    let was = old_id.as_ref().map(|old_id| format!(" (was {})", code(old_id))).unwrap_or_default();
                    writeln!(out, "- {change} {}{was}: {}", code(id), code(name))?;
                }
                writeln!(out)?;
            }
            room = room.saturating_sub(entries.len());
        }
        if files.iter().map(|file| file.entries.len()).sum::<usize>() > MAX_MARKDOWN_ITEMS {
            writeln!(out, "Only the first {MAX_MARKDOWN_ITEMS} changes are listed.\n")?;
        }
    }

    writeln!(out, "## Status\n")?;
    let (open, finished) = folding::open_and_finished(&overview.plans);
    for plan in open.iter().take(MAX_MARKDOWN_ITEMS) {
        writeln!(
            out,
            "- {} in {}: {}",
            code(plan.title()),
            code(&plan.source.display_path),
            folding::progress(&plan.schedule)
        )?;
    }
    let others = [(open.len().saturating_sub(MAX_MARKDOWN_ITEMS), "more open plan"), (finished.len(), "finished plan")];
    for (count, noun) in others.into_iter().filter(|&(count, _)| count > 0) {
        writeln!(out, "- {}", plural(count, noun))?;
    }
    if !overview.invalid_files.is_empty() {
        let files = words::list(overview.invalid_files.iter().map(|path| code(path)), "and");
        writeln!(out, "- Tasks cannot be shown because of errors in {files}.")?;
    }
    writeln!(out, "- {}", summary::totals(&overview.checked))
}

/// A user's text as a code span. A code host finds no HTML, link, mention or issue number in one.
fn code(text: &str) -> String {
    let text = one_line(text, MAX_MARKDOWN_WIDTH);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}
