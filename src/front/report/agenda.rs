//! The output of `next`, and the text form of `graph`.

use std::io::{self, Write};
use std::sync::Arc;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::columns::{cut, padded};
use super::folding::{heading, open_and_finished, write_finished};
use super::terminal::{Ink, Terminal};
use super::{Report, write_json};
use crate::model::graph::agenda::{Agenda, Item, Standing};
use crate::text::words::{self, clipped, plural, printable};
use crate::workspace::check::Source;

pub type Plans = [(Arc<Source>, Agenda)];

const ROOM_FOR_DEPENDENCIES: usize = 24;
const SHORTEST_NAME: usize = 24;
/// Among several open plans, how many waiting tasks each one lists.
const MOST_WAITING: usize = 3;

const SECTIONS: [(Standing, &str); 5] = [
    (Standing::Ready, "Ready"),
    (Standing::Queued, "Queued"),
    (Standing::Running, "Running"),
    (Standing::Blocked, "Blocked"),
    (Standing::Waiting, "Waiting"),
];

pub(super) fn plans_as_json(plans: &Plans) -> Value {
    let plan = |(source, agenda): &(Arc<Source>, Agenda)| {
        let mut plan = json!({"path": source.shown, "kind": source.kind.name, "title": agenda.title});
        for (standing, heading) in SECTIONS {
            let entry = |item: &Item| match standing {
                Standing::Waiting => {
                    json!({"id": item.id, "name": item.name, "on": Value::from_iter(agenda.waits_on(item).map(|(id, _)| id))})
                }
                _ => json!({"id": item.id, "name": item.name}),
            };
            plan[heading.to_lowercase()] = agenda.with(standing).map(entry).collect();
        }
        plan["waves"] = agenda
            .waves()
            .iter()
            .map(|wave| Value::from_iter(wave.iter().map(|&index| agenda.items[index].id.as_str())))
            .collect();
        plan["route"] = agenda.route.clone().into();
        plan["note"] = agenda.note.clone().into();
        plan["done"] = agenda.with(Standing::Finished).count().into();
        plan["total"] = agenda.items.len().into();
        plan
    };
    plans.iter().map(plan).collect()
}

/// Where a plan is in doubt, the document is the report of its faults, with the other plans added.
pub fn write_next_as_json(plans: &Plans, doubts: &Report, out: &mut dyn Write) -> io::Result<()> {
    let plans = plans_as_json(plans);
    match doubts.fails() {
        true => super::json::write(doubts, Some(plans), out),
        false => write_json(out, &json!({"version": 1, "plans": plans})),
    }
}

pub fn write_next(plans: &Plans, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let is_crowded = open_and_finished(plans).0.len() > 1;
    each_plan(plans, terminal, out, |agenda, out| {
        if !agenda.has_status {
            return if agenda.goes_wave_by_wave {
                first_wave(agenda, terminal, out)
            } else {
                waves(agenda, terminal, out)
            };
        }
        let id_width = widest(agenda, |item| &item.id);
        for (standing, heading) in SECTIONS.into_iter().filter(|&(standing, _)| agenda.with(standing).next().is_some())
        {
            writeln!(out, "\n{}", terminal.paint(ink(standing), heading))?;
            let count = agenda.with(standing).count();
            let is_folded = is_crowded && standing == Standing::Waiting && count > MOST_WAITING + 1;
            for item in agenda.with(standing).take(if is_folded { MOST_WAITING } else { count }) {
                let detail = match standing {
                    Standing::Waiting if agenda.waits_on(item).next().is_some() => {
                        format!("  on {}", waits_on(agenda, item))
                    }
                    Standing::Blocked if item.status != "blocked" => format!("  {}", item.status),
                    _ => String::new(),
                };
                let line = format!("{}  {}", padded(&item.id, id_width), printable(&item.name));
                writeln!(out, "  {}{}", line.trim_end(), terminal.paint(Ink::Faint, printable(&detail)))?;
            }
            if is_folded {
                writeln!(out, "  {}", terminal.paint(Ink::Faint, format!("and {} more", count - MOST_WAITING)))?;
            }
        }
        Ok(())
    })
}

pub fn write_graph(plans: &Plans, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    each_plan(plans, terminal, out, |agenda, out| waves(agenda, terminal, out))
}

/// Open work comes first. Among several plans, a finished one gets a line at most.
fn each_plan(
    plans: &Plans,
    terminal: Terminal,
    out: &mut dyn Write,
    body: impl Fn(&Agenda, &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if plans.is_empty() {
        return writeln!(out, "No plan is open.");
    }
    let (open, finished) = open_and_finished(plans);
    for (index, (source, agenda)) in open.iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        writeln!(out, "{gap}{}", heading(source, agenda, terminal))?;
        writeln!(out, "{}", terminal.paint(Ink::Faint, printable(&source.shown)))?;
        body(agenda, out)?;
        write_remark(agenda, terminal, out)?;
    }
    if !open.is_empty() && !finished.is_empty() {
        writeln!(out)?;
    }
    write_finished(&finished, terminal, out)
}

pub(super) fn write_remark(agenda: &Agenda, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    match (&agenda.route, &agenda.note) {
        (Some(route), note) => writeln!(
            out,
            "\nNext: {}. {}",
            terminal.paint(Ink::Green, route),
            printable(note.as_deref().unwrap_or_default())
        ),
        (None, Some(note)) => writeln!(out, "\n{}", printable(note)),
        (None, None) => Ok(()),
    }
}

fn first_wave(agenda: &Agenda, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let (waves, id_width) = (agenda.waves(), widest(agenda, |item| &item.id));
    let Some((first, later)) = waves.split_first() else { return Ok(()) };
    let room = terminal.width().saturating_sub(id_width + 4).max(SHORTEST_NAME);
    writeln!(out, "\nWave 1")?;
    for item in first.iter().map(|&index| &agenda.items[index]) {
        writeln!(out, "{}", format!("  {}  {}", padded(&item.id, id_width), cut(&item.name, room)).trim_end())?;
    }
    if !later.is_empty() {
        let (tasks, waves) = (plural(agenda.items.len() - first.len(), "task"), plural(later.len(), "more wave"));
        writeln!(out, "{}", terminal.paint(Ink::Faint, format!("Then {tasks} in {waves}; see `agentera graph`.")))?;
    }
    Ok(())
}

fn waves(agenda: &Agenda, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let chain = agenda.longest_chain();
    let (id_width, status_width) = (widest(agenda, |item| &item.id), widest(agenda, |item| &item.status));
    let room = terminal.width().saturating_sub(id_width + status_width + ROOM_FOR_DEPENDENCIES);
    let name_width = widest(agenda, |item| &item.name).min(room.max(SHORTEST_NAME));
    for (number, wave) in agenda.waves().iter().enumerate() {
        writeln!(out, "{}Wave {}", if number == 0 { "\n" } else { "" }, number + 1)?;
        for &index in wave {
            let item = &agenda.items[index];
            let mark = if chain.len() > 1 && chain.get(number) == Some(&index) { "*" } else { " " };
            let status = if agenda.has_status { format!("{:<status_width$}  ", item.status) } else { String::new() };
            let after =
                words::list(item.dependencies.iter().map(|&dependency| printable(&agenda.items[dependency].id)), "and");
            let (id, name) = (padded(&item.id, id_width), padded(&cut(&item.name, name_width), name_width));
            let line = format!("  {mark} {id}  {}{name}", terminal.paint(ink(item.standing), status));
            match after.is_empty() {
                true => writeln!(out, "{}", line.trim_end())?,
                false => writeln!(out, "{line}  {}", terminal.paint(Ink::Faint, format!("after {after}")))?,
            }
        }
    }
    if chain.len() > 1 {
        writeln!(out, "\n* marks the longest chain, of {}.", plural(chain.len(), "step"))?;
    }
    Ok(())
}

fn waits_on(agenda: &Agenda, item: &Item) -> String {
    words::list(
        agenda
            .waits_on(item)
            .map(|(id, name)| if agenda.has_opaque_ids { format!("\"{}\"", clipped(name)) } else { id.into() }),
        "and",
    )
}

pub(super) fn widest(agenda: &Agenda, text: impl Fn(&Item) -> &str) -> usize {
    agenda.items.iter().map(|item| printable(&clipped(text(item))).width()).max().unwrap_or(0)
}

pub(super) fn ink(standing: Standing) -> Ink {
    match standing {
        Standing::Ready => Ink::Green,
        Standing::Running => Ink::Cyan,
        Standing::Blocked => Ink::Red,
        Standing::Queued | Standing::Waiting => Ink::Yellow,
        Standing::Finished | Standing::Idle => Ink::Faint,
    }
}
