//! Many plans in little room. A project may have a hundred, most of them finished.

use std::io::{self, Write};
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::columns::{cut, padded};
use super::terminal::{Ink, Terminal};
use crate::model::graph::schedule::{Readiness, Schedule};
use crate::text::words::{clipped, plural, printable};
use crate::workspace::check::Source;

pub type Plan = (Arc<Source>, Schedule);

/// With more finished plans than this, they share lines.
const MOST_FINISHED_LINES: usize = 10;
const MOST_OPEN_LINES: usize = 20;

/// A plan that is alone, or has a remark to make, counts as open.
pub fn open_and_finished(plans: &[Plan]) -> (Vec<&Plan>, Vec<&Plan>) {
    plans.iter().partition(|(_, schedule)| {
        let has_work = schedule.tasks.iter().any(|item| item.readiness != Readiness::Finished);
        plans.len() == 1 || has_work || schedule.note.is_some() || schedule.route.is_some()
    })
}

pub fn title<'a>(source: &'a Source, schedule: &'a Schedule) -> &'a str {
    if schedule.title.is_empty() { source.kind.name } else { &schedule.title }
}

fn progress(schedule: &Schedule) -> String {
    match schedule.has_status {
        true => format!("{}/{} done", schedule.with(Readiness::Finished).count(), schedule.tasks.len()),
        false => plural(schedule.tasks.len(), "task"),
    }
}

pub fn heading(source: &Source, schedule: &Schedule, terminal: Terminal) -> String {
    format!("{} ({})", terminal.paint(Ink::Bold, printable(title(source, schedule))), progress(schedule))
}

pub fn write_finished(plans: &[&Plan], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if plans.len() <= MOST_FINISHED_LINES {
        for (index, (source, schedule)) in plans.iter().enumerate() {
            let path = terminal.paint(Ink::Faint, printable(&source.shown));
            writeln!(
                out,
                "{}  {}  {path}",
                if index == 0 { "Finished\n" } else { "" },
                heading(source, schedule, terminal)
            )?;
        }
        return Ok(());
    }
    write!(out, "Finished: {}", plural(plans.len(), "plan"))?;
    let mut room = 0;
    for (index, (source, schedule)) in plans.iter().enumerate() {
        let name = format!(" {}{}", printable(title(source, schedule)), if index + 1 < plans.len() { "," } else { "" });
        if name.width() > room {
            write!(out, "\n ")?;
            room = terminal.width().saturating_sub(1);
        }
        room = room.saturating_sub(name.width());
        write!(out, "{}", terminal.paint(Ink::Faint, name))?;
    }
    writeln!(out)
}

/// A line for each plan, with the task that is running or else the first that is ready. Running work comes first.
pub fn write_open(mut plans: Vec<&Plan>, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if plans.is_empty() {
        return Ok(());
    }
    plans.sort_by_cached_key(|(_, schedule)| schedule.with(Readiness::Running).next().is_none());
    let folded = plans.split_off(MOST_OPEN_LINES.min(plans.len()));
    let name = |(source, schedule): &Plan| printable(&clipped(title(source, schedule))).into_owned();
    let name_width = plans.iter().map(|plan| name(plan).width()).max().unwrap_or(0);
    let progress_width = plans.iter().map(|(_, schedule)| progress(schedule).len()).max().unwrap_or(0);
    writeln!(out, "{}", terminal.paint(Ink::Bold, "Open"))?;
    for plan @ (_, schedule) in plans {
        let task =
            [(Readiness::Running, "running"), (Readiness::Ready, "ready")].into_iter().find_map(|(readiness, word)| {
                schedule.with(readiness).next().map(|item| format!("{word} {}: {}", item.id, item.name))
            });
        let (name, task) = (padded(&name(plan), name_width), task.unwrap_or_default());
        let line = format!("  {name}  {:>progress_width$}  {task}", progress(schedule));
        writeln!(out, "{}", cut(line.trim_end(), terminal.width()))?;
    }
    if !folded.is_empty() {
        writeln!(
            out,
            "  {}",
            terminal.paint(Ink::Faint, format!("and {} more; `agentera next` shows all", folded.len()))
        )?;
    }
    writeln!(out)
}
