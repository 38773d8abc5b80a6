//! The output of `status`: at most 40 lines for one plan.

use std::io::{self, IsTerminal, Write};

use serde_json::{Value, json};

use super::columns::{cut, padded};
use super::schedule::{self, ink};
use super::terminal::{Ink, Terminal};
use super::{folding, json, summary, write_json};
use crate::formats::recording::CycleSummary;
use crate::model::graph::schedule::{Readiness, Schedule};
use crate::text::words::{self, plural, printable};
use crate::workspace::status::Overview;

const PLANS_IN_FULL: usize = 2;
const LINES_IN_A_SECTION: usize = 5;
const LINES_OF_NEXT: usize = 3;
const CELLS_IN_THE_BAR: usize = 24;

pub fn write_as_json(overview: &Overview, out: &mut dyn Write) -> io::Result<()> {
    let cycle = |CycleSummary { id, timestamp, r#type, what, next }: &CycleSummary| json!({"id": id, "timestamp": timestamp, "type": r#type, "what": what, "next": next});
    let (plans, cycles) =
        (schedule::plans_as_json(&overview.plans), Value::from_iter(overview.cycles.iter().map(cycle)));
    write_json(
        out,
        &json!({"version": 1, "plans": plans, "cycles": cycles, "summary": json::summary(&overview.checked)}),
    )
}

pub fn write(overview: &Overview, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let (open, finished) = folding::open_and_finished(&overview.plans);
    let (in_full, in_brief) = if open.len() > PLANS_IN_FULL { (Vec::new(), open) } else { (open, Vec::new()) };
    folding::write_open(in_brief, terminal, out)?;
    for (source, schedule) in in_full {
        writeln!(out, "{}", terminal.paint(Ink::Bold, one_line(folding::title(source, schedule), terminal.width())))?;
        writeln!(out, "{}", terminal.paint(Ink::Faint, printable(&source.shown)))?;
        plan(schedule, terminal, out)?;
        writeln!(out)?;
    }
    if !finished.is_empty() {
        writeln!(out, "{} finished.\n", plural(finished.len(), "plan"))?;
    }
    if !overview.in_doubt.is_empty() {
        let files = words::list(overview.in_doubt.iter().map(|shown| printable(shown)), "and");
        let their = if overview.in_doubt.len() == 1 { "its" } else { "their" };
        writeln!(out, "Errors in {files} leave {their} tasks in doubt.\n")?;
    }
    if overview.plans.is_empty() && overview.in_doubt.is_empty() {
        writeln!(out, "No plan is open.\n")?;
    }
    cycles(&overview.cycles, terminal, out)?;
    let advice = if overview.checked.diagnostics.is_empty() { "" } else { " Run `agentera check` for details." };
    writeln!(out, "{}{advice}", summary::totals(&overview.checked))
}

fn plan(schedule: &Schedule, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let (done, total) = (schedule.with(Readiness::Finished).count(), schedule.tasks.len());
    if !schedule.has_status {
        return writeln!(out, "{}", plural(total, "task"));
    }
    if terminal.has_color || io::stdout().is_terminal() {
        let filled = CELLS_IN_THE_BAR * done / total.max(1);
        let rest = terminal.paint(Ink::Faint, "░".repeat(CELLS_IN_THE_BAR - filled));
        write!(out, "{}{rest} ", terminal.paint(Ink::Green, "█".repeat(filled)))?;
    }
    write!(out, "{done}/{total} done")?;
    for (readiness, word) in [(Readiness::Queued, "queued"), (Readiness::Waiting, "waiting")] {
        match schedule.with(readiness).count() {
            0 => {}
            count => write!(out, ", {count} {word}")?,
        }
    }
    writeln!(out)?;

    let id_width = schedule::widest(schedule, |item| &item.id);
    for (readiness, heading) in
        [(Readiness::Running, "Running"), (Readiness::Ready, "Ready"), (Readiness::Blocked, "Blocked")]
    {
        let count = schedule.with(readiness).count();
        let shown = if count > LINES_IN_A_SECTION { LINES_IN_A_SECTION - 1 } else { count };
        if count > 0 {
            writeln!(out, "\n{}", terminal.paint(ink(readiness), heading))?;
        }
        for item in schedule.with(readiness).take(shown) {
            let line = format!("  {}  {}", padded(&item.id, id_width), one_line(&item.name, terminal.width()));
            writeln!(out, "{}", cut(line.trim_end(), terminal.width()))?;
        }
        if count > shown {
            writeln!(out, "  {}", terminal.paint(Ink::Faint, format!("and {} more", count - shown)))?;
        }
    }
    schedule::write_remark(schedule, terminal, out)
}

fn cycles(cycles: &[CycleSummary], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let Some(newest) = cycles.first() else { return Ok(()) };
    writeln!(out, "{}", terminal.paint(Ink::Bold, "Last cycles"))?;
    let id_width = cycles.iter().map(|cycle| cycle.id.len()).max().unwrap_or(0);
    for CycleSummary { id, timestamp, r#type, what, .. } in cycles {
        let kind = r#type.as_ref().map(|kind| format!("{kind}:"));
        let told = [timestamp, &kind, what].into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ");
        let line = format!("  {}  {}", padded(id, id_width), one_line(&told, terminal.width()));
        writeln!(out, "{}", cut(&line, terminal.width()))?;
    }
    if let Some(next) = &newest.next {
        writeln!(out, "{}", one_line(&format!("Next: {next}"), LINES_OF_NEXT * terminal.width()))?;
    }
    writeln!(out)
}

fn one_line(text: &str, columns: usize) -> String {
    cut(&text.split_whitespace().collect::<Vec<_>>().join(" "), columns)
}
