//! The output of `status --base`. The text and the Markdown show the same rows, with what needs a look first.

mod rows;

use std::io::{self, Write};

use rows::{Group, Row, Section};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::markdown::{self, code};
use super::terminal::{Terminal, TextStyle, cut, one_line, padded, wrapped, wrapped_and_cut};
use crate::formats::recording::status_of;
use crate::formats::review::{CitingTask, EntryChange, RequirementChange};
use crate::text::words::{clipped, printable};
use crate::workspace::review::Review;

/// In a longer review each file gets its counts, and in the terminal only its first rows.
const MAX_ROWS_OF_SHORT_REVIEW: usize = 40;
const MAX_ROWS_OF_A_FILE: usize = 10;
const MAX_LINES_OF_A_TEXT: usize = 3;
/// An id that is a name, as in OpenSpec, does not widen the column of the others beyond this.
const MAX_ID_COLUMN: usize = 20;

pub fn add_to_json(review: &Review, document: &mut Value) {
    let files = review.files.iter();
    document["changes"] =
        files.clone().flat_map(|(path, file)| file.entries.iter().map(|it| entry_as_json(path, it))).collect();
    let requirements =
        files.clone().flat_map(|(path, file)| file.requirements.iter().map(|it| requirement_as_json(path, it)));
    document["requirements"] = requirements.collect();
    document["other_changes"] = files.filter(|(_, file)| !file.has_rows()).map(|(path, _)| path.as_str()).collect();
}

fn entry_as_json(path: &str, entry: &EntryChange) -> Value {
    let mut row = json!({"path": path, "id": entry.id, "name": entry.name, "change": entry.change.to_string()});
    if let Some(old_name) = &entry.old_name {
        row["old_name"] = json!(old_name);
    }
    if let Some(old_id) = &entry.old_id {
        row["old_id"] = json!(old_id);
    }
    if !entry.fields.is_empty() {
        row["fields"] = json!(entry.fields);
    }
    if let Some(open) = entry.open {
        row["open"] = json!(open);
    }
    row
}

fn requirement_as_json(path: &str, change: &RequirementChange) -> Value {
    let tasks = Value::from_iter(change.tasks.iter().map(task_as_json));
    let mut row = json!({"path": path, "id": change.id, "change": change.change.to_string(), "text": change.text, "tasks": tasks});
    if let Some(old_id) = &change.old_id {
        row["old_id"] = json!(old_id);
    }
    if let Some(old_text) = &change.old_text {
        row["old_text"] = json!(old_text);
    }
    row
}

fn task_as_json(task: &CitingTask) -> Value {
    json!({"id": task.id, "status": task.state.map_or("removed".into(), status_of)})
}

fn is_long(sections: &[Section]) -> bool {
    sections.iter().flat_map(|section| &section.groups).map(|group| group.rows.len()).sum::<usize>()
        > MAX_ROWS_OF_SHORT_REVIEW
}

pub fn write(review: &Review, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let heading = wrapped(&format!("Since {}: {}", review.base, rows::totals(review)), terminal.width()).join("\n");
    writeln!(out, "{}\n", terminal.paint(TextStyle::Bold, heading))?;
    let sections = rows::sections(review);
    let is_long = is_long(&sections);
    for section in &sections {
        let style = if section.is_urgent { TextStyle::Yellow } else { TextStyle::Bold };
        writeln!(out, "{}", terminal.paint(style, section.title))?;
        for group in &section.groups {
            write_group(group, section.is_urgent, is_long, terminal, out)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_group(
    group: &Group,
    is_urgent: bool,
    is_long: bool,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    let width = terminal.width();
    let path = terminal.paint(TextStyle::Dim, printable(group.path));
    if is_long && !group.counts.is_empty() {
        let fits = group.path.width() + group.counts.len() + 4 <= width;
        writeln!(out, "  {path}{}{}", if fits { "  " } else { "\n    " }, cut(&group.counts, width - 4))?;
    } else {
        writeln!(out, "  {path}")?;
    }
    let shown = if is_long && !is_urgent { group.rows.len().min(MAX_ROWS_OF_A_FILE) } else { group.rows.len() };
    let rows = &group.rows[..shown];
    let label_width = rows.iter().map(|row| row.label.len()).max().unwrap_or(0);
    let id_width = rows.iter().map(|row| row.id.width()).max().unwrap_or(0).min(MAX_ID_COLUMN);
    for row in rows {
        let id = padded(&clipped(&row.id), id_width);
        let start = format!("    {:label_width$}  {id}  ", row.label);
        if is_urgent {
            write_in_full(row, &start, terminal, out)?;
            continue;
        }
        let notes = row.notes.iter().map(|(label, text)| format!("{label} {}", one_line(text, width / 4)));
        let notes = cut(&Vec::from_iter(notes).join("; "), width.saturating_sub(start.width()) / 2);
        let gap = if row.notes.is_empty() || row.text.is_empty() { "" } else { "  " };
        let text = one_line(&row.text, width.saturating_sub(start.width() + gap.len() + notes.width()));
        let notes = if row.notes.is_empty() { String::new() } else { terminal.paint(TextStyle::Dim, notes) };
        writeln!(out, "{}", format!("{start}{text}{gap}{notes}").trim_end())?;
    }
    let left_out = group.rows.len() - shown + group.left_out;
    if left_out > 0 {
        writeln!(out, "    {}", terminal.paint(TextStyle::Dim, format!("and {left_out} more")))?;
    }
    Ok(())
}

/// Wraps the row's text, and gives each note lines of its own.
fn write_in_full(row: &Row, start: &str, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let width = terminal.width();
    let is_beside = start.width() <= width / 2;
    let indent = if is_beside { start.width() } else { 6 };
    let mut lines = Vec::new();
    if !row.text.is_empty() {
        lines = wrapped_and_cut(&row.text, width - indent, MAX_LINES_OF_A_TEXT);
    }
    for (label, text) in &row.notes {
        let note = wrapped_and_cut(&format!("{label} {text}"), width - indent, MAX_LINES_OF_A_TEXT);
        lines.extend(note.iter().map(|line| terminal.paint(TextStyle::Dim, line)));
    }
    let mut lines = lines.into_iter();
    let first = if is_beside { lines.next().unwrap_or_default() } else { String::new() };
    writeln!(out, "{}", format!("{start}{first}").trim_end())?;
    lines.try_for_each(|line| writeln!(out, "{:indent$}{line}", ""))
}

pub fn write_markdown(review: &Review, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "## Changes since {}\n\nTotal: {}.\n", code(&review.base), rows::totals(review))?;
    let sections = rows::sections(review);
    let is_long = is_long(&sections);
    let mut rows_left = markdown::MAX_ITEMS;
    for section in &sections {
        writeln!(out, "### {}\n", section.title)?;
        for group in section.groups.iter().take(markdown::MAX_ITEMS) {
            let counts =
                if is_long && !group.counts.is_empty() { format!(": {}", group.counts) } else { String::new() };
            writeln!(out, "- {}{counts}", code(group.path))?;
            let shown = group.rows.len().min(rows_left);
            rows_left -= shown;
            for row in &group.rows[..shown] {
                write_markdown_row(row, section.is_urgent, out)?;
            }
            let left_out = group.rows.len() - shown + group.left_out;
            if left_out > 0 {
                writeln!(out, "  - and {left_out} more")?;
            }
        }
        if section.groups.len() > markdown::MAX_ITEMS {
            writeln!(out, "- and {} more files", section.groups.len() - markdown::MAX_ITEMS)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_markdown_row(row: &Row, is_urgent: bool, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "  - {} {}", row.label, code(&row.id))?;
    if !row.text.is_empty() {
        write!(out, ": {}", code(&row.text))?;
    }
    for (label, text) in &row.notes {
        write!(out, "{}{label} {}", if is_urgent { "\n    - " } else { "; " }, code(text))?;
    }
    writeln!(out)
}
