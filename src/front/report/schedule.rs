//! The output of `next`, and the text form of `graph`.

use std::io::{self, Write};
use std::sync::Arc;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::columns::{cut, padded};
use super::folding::{heading, open_and_finished, write_finished};
use super::terminal::{Ink, Terminal};
use super::{Report, write_json};
use crate::model::graph::schedule::{Readiness, Schedule, ScheduledTask};
use crate::text::words::{self, clipped, plural, printable};
use crate::workspace::check::Source;

pub type Plans = [(Arc<Source>, Schedule)];

const ROOM_FOR_DEPENDENCIES: usize = 24;
const SHORTEST_NAME: usize = 24;
/// Among several open plans, how many waiting tasks each one lists.
const MOST_WAITING: usize = 3;

const SECTIONS: [(Readiness, &str); 5] = [
    (Readiness::Ready, "Ready"),
    (Readiness::Queued, "Queued"),
    (Readiness::Running, "Running"),
    (Readiness::Blocked, "Blocked"),
    (Readiness::Waiting, "Waiting"),
];

pub(super) fn plans_as_json(plans: &Plans) -> Value {
    let plan = |(source, schedule): &(Arc<Source>, Schedule)| {
        let mut plan = json!({"path": source.shown, "kind": source.kind.name, "title": schedule.title});
        for (readiness, heading) in SECTIONS {
            let entry = |item: &ScheduledTask| match readiness {
                Readiness::Waiting => {
                    json!({"id": item.id, "name": item.name, "on": Value::from_iter(schedule.waits_on(item).map(|(id, _)| id))})
                }
                _ => json!({"id": item.id, "name": item.name}),
            };
            plan[heading.to_lowercase()] = schedule.with(readiness).map(entry).collect();
        }
        plan["waves"] = schedule
            .waves()
            .iter()
            .map(|wave| Value::from_iter(wave.iter().map(|&index| schedule.tasks[index].id.as_str())))
            .collect();
        plan["route"] = schedule.route.clone().into();
        plan["note"] = schedule.note.clone().into();
        plan["done"] = schedule.with(Readiness::Finished).count().into();
        plan["total"] = schedule.tasks.len().into();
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
    each_plan(plans, terminal, out, |schedule, out| {
        if !schedule.has_status {
            return if schedule.goes_wave_by_wave {
                first_wave(schedule, terminal, out)
            } else {
                waves(schedule, terminal, out)
            };
        }
        let id_width = widest(schedule, |item| &item.id);
        for (readiness, heading) in
            SECTIONS.into_iter().filter(|&(readiness, _)| schedule.with(readiness).next().is_some())
        {
            writeln!(out, "\n{}", terminal.paint(ink(readiness), heading))?;
            let count = schedule.with(readiness).count();
            let is_folded = is_crowded && readiness == Readiness::Waiting && count > MOST_WAITING + 1;
            for item in schedule.with(readiness).take(if is_folded { MOST_WAITING } else { count }) {
                let detail = match readiness {
                    Readiness::Waiting if schedule.waits_on(item).next().is_some() => {
                        format!("  on {}", waits_on(schedule, item))
                    }
                    Readiness::Blocked if item.status != "blocked" => format!("  {}", item.status),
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
    each_plan(plans, terminal, out, |schedule, out| waves(schedule, terminal, out))
}

/// Open work comes first. Among several plans, a finished one gets a line at most.
fn each_plan(
    plans: &Plans,
    terminal: Terminal,
    out: &mut dyn Write,
    body: impl Fn(&Schedule, &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if plans.is_empty() {
        return writeln!(out, "No plan is open.");
    }
    let (open, finished) = open_and_finished(plans);
    for (index, (source, schedule)) in open.iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        writeln!(out, "{gap}{}", heading(source, schedule, terminal))?;
        writeln!(out, "{}", terminal.paint(Ink::Faint, printable(&source.shown)))?;
        body(schedule, out)?;
        write_remark(schedule, terminal, out)?;
    }
    if !open.is_empty() && !finished.is_empty() {
        writeln!(out)?;
    }
    write_finished(&finished, terminal, out)
}

pub(super) fn write_remark(schedule: &Schedule, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    match (&schedule.route, &schedule.note) {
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

fn first_wave(schedule: &Schedule, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let (waves, id_width) = (schedule.waves(), widest(schedule, |item| &item.id));
    let Some((first, later)) = waves.split_first() else { return Ok(()) };
    let room = terminal.width().saturating_sub(id_width + 4).max(SHORTEST_NAME);
    writeln!(out, "\nWave 1")?;
    for item in first.iter().map(|&index| &schedule.tasks[index]) {
        writeln!(out, "{}", format!("  {}  {}", padded(&item.id, id_width), cut(&item.name, room)).trim_end())?;
    }
    if !later.is_empty() {
        let (tasks, waves) = (plural(schedule.tasks.len() - first.len(), "task"), plural(later.len(), "more wave"));
        writeln!(out, "{}", terminal.paint(Ink::Faint, format!("Then {tasks} in {waves}; see `agentera graph`.")))?;
    }
    Ok(())
}

fn waves(schedule: &Schedule, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let chain = schedule.longest_chain();
    let (id_width, status_width) = (widest(schedule, |item| &item.id), widest(schedule, |item| &item.status));
    let room = terminal.width().saturating_sub(id_width + status_width + ROOM_FOR_DEPENDENCIES);
    let name_width = widest(schedule, |item| &item.name).min(room.max(SHORTEST_NAME));
    for (number, wave) in schedule.waves().iter().enumerate() {
        writeln!(out, "{}Wave {}", if number == 0 { "\n" } else { "" }, number + 1)?;
        for &index in wave {
            let item = &schedule.tasks[index];
            let mark = if chain.len() > 1 && chain.get(number) == Some(&index) { "*" } else { " " };
            let status = if schedule.has_status { format!("{:<status_width$}  ", item.status) } else { String::new() };
            let after = words::list(
                item.dependencies.iter().map(|&dependency| printable(&schedule.tasks[dependency].id)),
                "and",
            );
            let (id, name) = (padded(&item.id, id_width), padded(&cut(&item.name, name_width), name_width));
            let line = format!("  {mark} {id}  {}{name}", terminal.paint(ink(item.readiness), status));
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

fn waits_on(schedule: &Schedule, item: &ScheduledTask) -> String {
    words::list(
        schedule
            .waits_on(item)
            .map(|(id, name)| if schedule.has_opaque_ids { format!("\"{}\"", clipped(name)) } else { id.into() }),
        "and",
    )
}

pub(super) fn widest(schedule: &Schedule, text: impl Fn(&ScheduledTask) -> &str) -> usize {
    schedule.tasks.iter().map(|item| printable(&clipped(text(item))).width()).max().unwrap_or(0)
}

pub(super) fn ink(readiness: Readiness) -> Ink {
    match readiness {
        Readiness::Ready => Ink::Green,
        Readiness::Running => Ink::Cyan,
        Readiness::Blocked => Ink::Red,
        Readiness::Queued | Readiness::Waiting => Ink::Yellow,
        Readiness::Finished | Readiness::Idle => Ink::Faint,
    }
}
