//! Many plans in little room. A project may have a hundred, most of them finished.

use std::io::{self, Write};
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::columns::{cut, padded};
use super::terminal::{Ink, Terminal};
use crate::model::graph::agenda::{Agenda, Standing};
use crate::text::words::{clipped, plural, printable};
use crate::workspace::check::Source;

pub type Plan = (Arc<Source>, Agenda);

/// With more finished plans than this, they share lines.
const MOST_FINISHED_LINES: usize = 10;
const MOST_OPEN_LINES: usize = 20;

/// A plan that is alone, or has a remark to make, counts as open.
pub fn open_and_finished(plans: &[Plan]) -> (Vec<&Plan>, Vec<&Plan>) {
    plans.iter().partition(|(_, agenda)| {
        let has_work = agenda.items.iter().any(|item| item.standing != Standing::Finished);
        plans.len() == 1 || has_work || agenda.note.is_some() || agenda.route.is_some()
    })
}

pub fn title<'a>(source: &'a Source, agenda: &'a Agenda) -> &'a str {
    if agenda.title.is_empty() { source.kind.name } else { &agenda.title }
}

fn progress(agenda: &Agenda) -> String {
    match agenda.has_status {
        true => format!("{}/{} done", agenda.with(Standing::Finished).count(), agenda.items.len()),
        false => plural(agenda.items.len(), "task"),
    }
}

pub fn heading(source: &Source, agenda: &Agenda, terminal: Terminal) -> String {
    format!("{} ({})", terminal.paint(Ink::Bold, printable(title(source, agenda))), progress(agenda))
}

pub fn write_finished(plans: &[&Plan], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if plans.len() <= MOST_FINISHED_LINES {
        for (index, (source, agenda)) in plans.iter().enumerate() {
            let path = terminal.paint(Ink::Faint, printable(&source.shown));
            writeln!(
                out,
                "{}  {}  {path}",
                if index == 0 { "Finished\n" } else { "" },
                heading(source, agenda, terminal)
            )?;
        }
        return Ok(());
    }
    write!(out, "Finished: {}", plural(plans.len(), "plan"))?;
    let mut room = 0;
    for (index, (source, agenda)) in plans.iter().enumerate() {
        let name = format!(" {}{}", printable(title(source, agenda)), if index + 1 < plans.len() { "," } else { "" });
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
    plans.sort_by_cached_key(|(_, agenda)| agenda.with(Standing::Running).next().is_none());
    let folded = plans.split_off(MOST_OPEN_LINES.min(plans.len()));
    let name = |(source, agenda): &Plan| printable(&clipped(title(source, agenda))).into_owned();
    let name_width = plans.iter().map(|plan| name(plan).width()).max().unwrap_or(0);
    let progress_width = plans.iter().map(|(_, agenda)| progress(agenda).len()).max().unwrap_or(0);
    writeln!(out, "{}", terminal.paint(Ink::Bold, "Open"))?;
    for plan @ (_, agenda) in plans {
        let task =
            [(Standing::Running, "running"), (Standing::Ready, "ready")].into_iter().find_map(|(standing, word)| {
                agenda.with(standing).next().map(|item| format!("{word} {}: {}", item.id, item.name))
            });
        let (name, task) = (padded(&name(plan), name_width), task.unwrap_or_default());
        let line = format!("  {name}  {:>progress_width$}  {task}", progress(agenda));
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
