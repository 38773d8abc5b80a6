//! The output of `status`, as text, JSON or Markdown. Without `--base`, the text takes at most 40 lines for one plan.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::markdown::{self, code};
use super::sections::{self, TaskSection};
use super::terminal::{Terminal, TextStyle, cut, one_line, padded, wrapped, wrapped_and_cut};
use super::{json, plan_table, review, schedule, write_json};
use crate::formats::recording::CycleSummary;
use crate::model::graph::schedule::{Readiness, Schedule};
use crate::text::paths;
use crate::text::words::{plural, printable};
use crate::workspace::schedule::ScheduledPlan;
use crate::workspace::skipped::SkipReason;
use crate::workspace::status::{FinishedChange, Overview};

const SECTIONS: [Readiness; 4] = [Readiness::Running, Readiness::Elsewhere, Readiness::Ready, Readiness::Blocked];
/// If more plans than this are open, each gets one line.
const MAX_PLANS_IN_FULL: usize = 2;
/// What the rest of the output leaves of the 40 lines for a plan's sections and its note.
const LINES_FOR_TASKS: usize = 24;
const MAX_TASKS_IN_A_SECTION: usize = 5;
const MAX_LINES_OF_A_TEXT: usize = 3;
const MAX_NAMES: usize = 12;

pub fn write_as_json(overview: &Overview, out: &mut dyn Write) -> io::Result<()> {
    let order = overview.archive_order.iter().map(|[first, then]| json!({"first": first, "then": then}));
    let finished = overview.ready_to_archive.iter().map(|change| json!({"path": change.path, "errors": change.errors}));
    let mut document = json!({"version": 1});
    document["plans"] = Value::from_iter(overview.plans.iter().map(schedule::plan_as_json));
    document["skipped"] = schedule::skipped_as_json(&overview.skipped);
    document["ready_to_archive"] = finished.collect();
    document["archive_order"] = order.collect();
    document["cycles"] = json!(overview.cycles);
    document["summary"] = json::summary(&overview.checked);
    if let Some(review) = &overview.review {
        review::add_to_json(review, &mut document);
    }
    write_json(out, &document)
}

pub fn write(overview: &Overview, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if let Some(review) = &overview.review {
        review::write(review, terminal, out)?;
    }
    let (mut open, _) = sections::open_and_finished(&overview.plans);
    if open.len() > MAX_PLANS_IN_FULL {
        plan_table::write(&open, terminal, out)?;
    } else {
        open.sort_by_key(|plan| plan.schedule.with(Readiness::Running).next().is_none());
        open.iter().try_for_each(|plan| write_plan(plan, terminal, out))?;
    }
    if open.is_empty() && overview.skipped.iter().all(|skipped| skipped.reason != SkipReason::Errors) {
        writeln!(out, "No plan is open.\n")?;
    }
    for list in name_lists(overview, |text| printable(text).into()) {
        write_names(&list, terminal, out)?;
    }
    write_cycles(&overview.cycles, terminal, out)?;
    if let Some((done, tasks, text)) = total(overview) {
        let bar = terminal.bar(done, tasks, Terminal::NARROW_BAR);
        writeln!(out, "{} {bar}{text}", terminal.paint(TextStyle::Bold, "Total"))?;
    }

    let mut totals = super::totals(&overview.checked);
    if !overview.checked.diagnostics.is_empty() {
        let flag = overview.review.as_ref().map(|review| format!(" --base {}", review.base));
        totals += &format!(" Run `agentera check{}` for details.", flag.unwrap_or_default());
    }
    writeln!(out, "{}", wrapped(&totals, terminal.width()).join("\n"))
}

/// The finished tasks and all tasks of several plans, and a text that counts them.
fn total(overview: &Overview) -> Option<(usize, usize, String)> {
    if overview.plans.len() < 2 {
        return None;
    }
    let schedules = overview.plans.iter().map(|plan| &plan.schedule);
    let done = schedules.clone().map(|schedule| schedule.with(Readiness::Finished).count()).sum();
    let tasks = schedules.map(|schedule| schedule.tasks.len()).sum();
    let (open, finished) = sections::open_and_finished(&overview.plans);
    let text = format!("{done}/{tasks} done; {} open, {} finished", plural(open.len(), "plan"), finished.len());
    Some((done, tasks, text))
}

/// Plans that get no more than their name.
struct NameList {
    title: &'static str,
    items: Vec<String>,
    /// Whether each item has a line of its own.
    is_tall: bool,
}

/// `show` makes a user's text safe for the output.
fn name_lists(overview: &Overview, show: fn(&str) -> String) -> Vec<NameList> {
    let name_of = |path: &str| show(paths::name(Path::new(path)));
    let finished = overview.ready_to_archive.iter().map(|FinishedChange { path, errors }| match errors {
        0 => name_of(path),
        _ => format!(
            "{} (after {} mended)",
            name_of(path),
            plural(*errors, "error") + if *errors == 1 { " is" } else { " are" }
        ),
    });
    let order =
        overview.archive_order.iter().map(|[first, then]| format!("{} before {}", name_of(first), name_of(then)));
    let skipped = |reason| overview.skipped.iter().filter(move |it| it.reason == reason).map(|it| it.path.as_str());
    let mut lists = vec![
        NameList { title: "Ready to archive", items: finished.collect(), is_tall: true },
        NameList { title: "Order of archiving", items: order.collect(), is_tall: true },
        NameList { title: "No tasks yet", items: skipped(SkipReason::NoTasks).map(name_of).collect(), is_tall: false },
        NameList {
            title: "Not shown, because of errors",
            items: skipped(SkipReason::Errors).map(show).collect(),
            is_tall: true,
        },
    ];
    lists.retain(|list| !list.items.is_empty());
    lists
}

fn write_names(list: &NameList, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, list.title))?;
    let mut items = Vec::from_iter(list.items.iter().take(MAX_NAMES).cloned());
    if list.items.len() > MAX_NAMES {
        items.push(format!("and {} more", list.items.len() - MAX_NAMES));
    }
    let lines = if list.is_tall { items } else { wrapped(&items.join(", "), terminal.width() - 2) };
    for line in lines {
        writeln!(out, "  {line}")?;
    }
    writeln!(out)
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
    if schedule.has_status {
        write!(
            out,
            "{}",
            terminal.bar(schedule.with(Readiness::Finished).count(), schedule.tasks.len(), Terminal::WIDE_BAR)
        )?;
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

pub fn write_markdown(overview: &Overview, out: &mut dyn Write) -> io::Result<()> {
    if let Some(review) = &overview.review {
        review::write_markdown(review, out)?;
    }
    writeln!(out, "## Status\n")?;
    let (open, _) = sections::open_and_finished(&overview.plans);
    for plan in open.iter().take(markdown::MAX_ITEMS) {
        let progress = sections::progress(&plan.schedule);
        writeln!(out, "- {} in {}: {progress}", code(plan.title()), code(&plan.source.display_path))?;
    }
    if open.len() > markdown::MAX_ITEMS {
        writeln!(out, "- {}", plural(open.len() - markdown::MAX_ITEMS, "more open plan"))?;
    }
    for NameList { title, mut items, .. } in name_lists(overview, code) {
        if items.len() > markdown::MAX_ITEMS {
            let rest = items.split_off(markdown::MAX_ITEMS);
            items.push(format!("and {} more", rest.len()));
        }
        writeln!(out, "- {title}: {}", items.join(", "))?;
    }
    if let Some((_, _, text)) = total(overview) {
        writeln!(out, "- Total: {text}")?;
    }
    writeln!(out, "- {}", super::totals(&overview.checked))
}
