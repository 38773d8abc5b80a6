//! The output of `status`, as text, JSON or Markdown. Without `--base`, the text takes at most 40 lines for one plan.

use std::io::{self, IsTerminal, Write};

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::sections::{self, TaskSection};
use super::terminal::{Terminal, TextStyle, cut, one_line, padded, wrapped, wrapped_and_cut};
use super::{json, schedule, write_json};
use crate::formats::ArchiveOrder;
use crate::formats::entry_changes::{ChangeKind, EntryChange};
use crate::formats::recording::CycleSummary;
use crate::model::graph::schedule::{Readiness, Schedule};
use crate::text::paths;
use crate::text::words::{self, plural, printable};
use crate::workspace::entry_changes::ChangedFile;
use crate::workspace::schedule::ScheduledPlan;
use crate::workspace::status::Overview;

const SECTIONS: [Readiness; 4] = [Readiness::Running, Readiness::Elsewhere, Readiness::Ready, Readiness::Blocked];
/// If more plans than this are open, each gets one line.
const MAX_PLANS_IN_FULL: usize = 2;
/// What the rest of the output leaves of the 40 lines for a plan's sections and its note.
const LINES_FOR_TASKS: usize = 24;
const MAX_TASKS_IN_A_SECTION: usize = 5;
const MAX_LINES_OF_A_TEXT: usize = 3;
const BAR_WIDTH: usize = 24;
/// These two keep a page below GitHub's limit of 1 MiB for a job summary.
const MAX_MARKDOWN_ITEMS: usize = 300;
const MAX_MARKDOWN_WIDTH: usize = 200;

pub fn write_as_json(overview: &Overview, out: &mut dyn Write) -> io::Result<()> {
    let plans = Value::from_iter(overview.plans.iter().map(schedule::plan_as_json));
    let summary = json::summary(&overview.checked);
    let mut document = json!({"version": 1, "plans": plans, "cycles": overview.cycles, "summary": summary});
    document["archive_order"] =
        overview.archive_order.iter().map(|order| json!({"first": order.first, "then": order.then})).collect();
    if let Some((_, files)) = &overview.changes {
        document["changes"] = changes_as_json(files);
    }
    write_json(out, &document)
}

pub fn write(overview: &Overview, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let (open, finished) = sections::open_and_finished(&overview.plans);
    if open.len() > MAX_PLANS_IN_FULL {
        sections::write_open(open, terminal, out)?;
    } else {
        open.into_iter().try_for_each(|plan| write_plan(plan, terminal, out))?;
    }
    if !finished.is_empty() {
        writeln!(out, "{} finished.\n", plural(finished.len(), "plan"))?;
    }
    if !overview.invalid_files.is_empty() {
        let text =
            format!("Tasks cannot be shown because of errors in {}.", words::list(&overview.invalid_files, "and"));
        writeln!(out, "{}\n", wrapped(&text, terminal.width()).join("\n"))?;
    } else if overview.plans.is_empty() {
        writeln!(out, "No plan is open.\n")?;
    }
    write_archive_order(&overview.archive_order, terminal, out)?;
    write_cycles(&overview.cycles, terminal, out)?;
    if let Some((base, files)) = &overview.changes {
        write_changes(base, files, terminal, out)?;
    }

    let mut totals = super::totals(&overview.checked);
    if !overview.checked.diagnostics.is_empty() {
        totals += " Run `agentera check` for details.";
    }
    writeln!(out, "{}", wrapped(&totals, terminal.width()).join("\n"))
}

fn write_plan(plan: &ScheduledPlan, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let schedule = &plan.schedule;
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, one_line(plan.title(), terminal.width())))?;
    writeln!(out, "{}", terminal.paint(TextStyle::Dim, printable(&plan.source.display_path)))?;
    write_progress(schedule, terminal, out)?;

    let note = schedule::note(schedule).filter(|_| schedule.has_status);
    let note = note.map(|note| wrapped_and_cut(&note, terminal.width(), MAX_LINES_OF_A_TEXT));
    let lines_left = LINES_FOR_TASKS - note.as_ref().map_or(0, |lines| lines.len() + 1);
    let sections = Vec::from_iter(SECTIONS.into_iter().filter(|&readiness| schedule.with(readiness).next().is_some()));
    for &readiness in &sections {
        // Each section also has a blank line and a heading.
        let max_tasks = (lines_left / sections.len() - 2).min(MAX_TASKS_IN_A_SECTION);
        TaskSection { schedule, readiness, max_tasks, is_brief: true }.write(terminal, out)?;
    }
    if let Some(lines) = note {
        writeln!(out, "\n{}", lines.join("\n"))?;
    }
    writeln!(out)
}

fn write_progress(schedule: &Schedule, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if schedule.has_status && (terminal.has_color || io::stdout().is_terminal()) {
        let filled = BAR_WIDTH * schedule.with(Readiness::Finished).count() / schedule.tasks.len().max(1);
        let rest = terminal.paint(TextStyle::Dim, "░".repeat(BAR_WIDTH - filled));
        write!(out, "{}{rest} ", terminal.paint(TextStyle::Green, "█".repeat(filled)))?;
    }
    write!(out, "{}", sections::progress(schedule))?;
    for (readiness, word) in [(Readiness::Queued, "queued"), (Readiness::Waiting, "waiting")] {
        let count = schedule.with(readiness).count();
        if count > 0 {
            write!(out, ", {count} {word}")?;
        }
    }
    writeln!(out)
}

fn write_archive_order(order: &[ArchiveOrder], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if order.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, "Order of archiving"))?;
    for ArchiveOrder { first, then } in order {
        writeln!(out, "  {} before {}", printable(paths::name(first)), printable(paths::name(then)))?;
    }
    writeln!(out)
}

fn write_cycles(cycles: &[CycleSummary], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let Some(newest) = cycles.first() else { return Ok(()) };
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, "Last cycles"))?;
    let id_width = cycles.iter().map(|cycle| cycle.id.len()).max().unwrap_or(0);
    for CycleSummary { id, timestamp, r#type, what, .. } in cycles {
        let kind = r#type.as_ref().map(|kind| format!("{kind}:"));
        let parts: Vec<&str> = [timestamp, &kind, what].into_iter().flatten().map(String::as_str).collect();
        let line = format!("  {}  {}", padded(id, id_width), one_line(&parts.join(" "), terminal.width()));
        writeln!(out, "{}", cut(&line, terminal.width()))?;
    }
    if let Some(next) = &newest.next {
        let lines = wrapped_and_cut(&format!("Next: {next}"), terminal.width(), MAX_LINES_OF_A_TEXT);
        writeln!(out, "{}", lines.join("\n"))?;
    }
    writeln!(out)
}

fn changes_as_json(files: &[ChangedFile]) -> Value {
    let row = |file: &ChangedFile, entry: &EntryChange| {
        let mut row =
            json!({"path": file.path, "id": entry.id, "name": entry.name, "change": entry.change.to_string()});
        if let Some(old_name) = &entry.old_name {
            row["old_name"] = json!(old_name);
        }
        if let Some(old_id) = &entry.old_id {
            row["old_id"] = json!(old_id);
        }
        row
    };
    files.iter().flat_map(|file| file.entries.iter().map(move |entry| row(file, entry))).collect()
}

/// For example, `2 added, 1 finished`.
fn count_changes(files: &[ChangedFile]) -> String {
    let count = |kind| files.iter().flat_map(|file| &file.entries).filter(|entry| entry.change == kind).count();
    let counts = ChangeKind::iter().map(|kind| (count(kind), kind)).filter(|&(count, _)| count > 0);
    match Vec::from_iter(counts.map(|(count, kind)| format!("{count} {kind}"))).join(", ") {
        totals if totals.is_empty() => "no changes found".into(),
        totals => totals,
    }
}

fn write_changes(base: &str, files: &[ChangedFile], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let heading = wrapped(&format!("Since {base}: {}", count_changes(files)), terminal.width()).join("\n");
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, heading))?;
    for ChangedFile { path, entries } in files {
        writeln!(out, "{}", terminal.paint(TextStyle::Dim, printable(path)))?;
        let id_width = entries.iter().map(|entry| words::clipped(&entry.id).len()).max().unwrap_or(0);
        for EntryChange { id, name, change, old_id, old_name } in entries {
            let was =
                old_id.as_ref().or(old_name.as_ref()).map(|old| format!("(was {}) ", one_line(old, terminal.width())));
            let was = was.unwrap_or_default();
            let (id, name) = (padded(&words::clipped(id), id_width), one_line(name, terminal.width()));
            writeln!(out, "{}", cut(&format!("  {change:10}  {id}  {was}{name}"), terminal.width()))?;
        }
    }
    writeln!(out)
}

pub fn write_markdown(overview: &Overview, out: &mut dyn Write) -> io::Result<()> {
    if let Some((base, files)) = &overview.changes {
        writeln!(out, "## Changes since {}\n\nTotal: {}.\n", code(base), count_changes(files))?;
        let mut room = MAX_MARKDOWN_ITEMS;
        for ChangedFile { path, entries } in files {
            if room > 0 {
                writeln!(out, "{}\n", code(path))?;
                for EntryChange { id, name, change, old_id, old_name } in entries.iter().take(room) {
                    let was = old_id
                        .as_ref()
                        .or(old_name.as_ref())
                        .map(|old| format!(" (was {})", code(old)))
                        .unwrap_or_default();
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
    let (open, finished) = sections::open_and_finished(&overview.plans);
    for plan in open.iter().take(MAX_MARKDOWN_ITEMS) {
        writeln!(
            out,
            "- {} in {}: {}",
            code(plan.title()),
            code(&plan.source.display_path),
            sections::progress(&plan.schedule)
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
    writeln!(out, "- {}", super::totals(&overview.checked))
}

/// A user's text as a code span. A code host finds no HTML, link, mention or issue number in one.
fn code(text: &str) -> String {
    let text = one_line(text, MAX_MARKDOWN_WIDTH);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}
