//! The table in which `status` shows many open plans, with a line for each.

use std::collections::HashMap;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::sections::{self, describe_claim};
use super::terminal::{Terminal, TextStyle, cut, one_line, padded};
use crate::model::graph::schedule::{Readiness, ScheduledTask};
use crate::text::words::{clipped, printable};
use crate::workspace::schedule::ScheduledPlan;

const MAX_RUNNING: usize = 15;
const MAX_OPEN: usize = 20;
const MAX_CLAIMS: usize = 8;
/// A plan's name keeps this many columns in any terminal.
const MIN_TITLE_WIDTH: usize = 20;
/// What a long name of a plan leaves for the id and the name of a task.
const TASK_WIDTH: usize = 28;

/// A line of the table. A plan with several running tasks has a line for each.
struct Line<'a> {
    plan: &'a ScheduledPlan,
    task: Option<&'a ScheduledTask>,
    is_first_of_plan: bool,
}

/// Running work comes first, here or in another worktree. Each other plan is shown with its first ready task.
pub fn write(plans: &[&ScheduledPlan], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let (mut running, mut claimed, mut open) = (Vec::new(), Vec::new(), Vec::new());
    for &plan in plans {
        let lines_with = |readiness| {
            plan.schedule.with(readiness).enumerate().map(move |(number, task)| Line {
                plan,
                task: Some(task),
                is_first_of_plan: number == 0,
            })
        };
        claimed.extend(lines_with(Readiness::Elsewhere));
        running.extend(lines_with(Readiness::Running));
        if plan.schedule.with(Readiness::Running).next().is_none() {
            open.push(Line { plan, task: plan.schedule.with(Readiness::Ready).next(), is_first_of_plan: true });
        }
    }
    // A plan that nobody has started is of the least interest.
    open.sort_by_cached_key(|line| line.plan.schedule.with(Readiness::Finished).next().is_none());
    let parts = [
        (Readiness::Running, "Running", running, MAX_RUNNING),
        (Readiness::Elsewhere, "Elsewhere", claimed, MAX_CLAIMS),
        (Readiness::Ready, "Open, with the next task", open, MAX_OPEN),
    ];
    let shown = Vec::from_iter(parts.iter().flat_map(|(_, _, lines, most)| lines.iter().take(*most)));
    let table = Table::new(plans, &shown, terminal);
    for (readiness, heading, lines, most) in parts.iter().filter(|(_, _, lines, _)| !lines.is_empty()) {
        writeln!(out, "{}", terminal.paint(sections::style_of(*readiness), heading))?;
        for line in lines.iter().take(*most) {
            writeln!(out, "{}", table.text_of(line).trim_end())?;
        }
        if lines.len() > *most {
            let rest = format!("and {} more; `agentera next` shows all", lines.len() - most);
            writeln!(out, "  {}", terminal.paint(TextStyle::Dim, rest))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

struct Table<'a> {
    terminal: Terminal,
    /// How many plans have each title.
    uses_of_title: HashMap<&'a str, usize>,
    title_width: usize,
    count_width: usize,
    id_width: usize,
}

impl<'a> Table<'a> {
    fn new(plans: &[&'a ScheduledPlan], lines: &[&Line], terminal: Terminal) -> Table<'a> {
        let mut table = Table { terminal, uses_of_title: HashMap::new(), title_width: 0, count_width: 0, id_width: 0 };
        for plan in plans {
            *table.uses_of_title.entry(plan.title()).or_default() += 1;
        }
        for line in lines {
            table.title_width = table.title_width.max(printable(table.title_of(line.plan)).width());
            table.count_width = table.count_width.max(count_of(line.plan).len());
            table.id_width = table.id_width.max(line.task.map_or(0, |task| clipped(&task.id).width()));
        }
        let room = terminal.width().saturating_sub(table.progress_width() + TASK_WIDTH + 6);
        table.title_width = table.title_width.min(room.max(MIN_TITLE_WIDTH));
        table
    }

    /// Lists such as `api/TODO.md` and `web/TODO.md` have the same title, so their paths are shown instead.
    fn title_of<'p>(&self, plan: &'p ScheduledPlan) -> &'p str {
        if self.uses_of_title[plan.title()] > 1 { &plan.source.display_path } else { plan.title() }
    }

    fn progress_width(&self) -> usize {
        self.count_width + if self.terminal.draws_bars { Terminal::NARROW_BAR + 1 } else { 0 }
    }

    fn text_of(&self, line: &Line) -> String {
        let schedule = &line.plan.schedule;
        let start_width = self.title_width + self.progress_width() + 6;
        let detail = self.detail_of(line, self.terminal.width().saturating_sub(start_width));
        if !line.is_first_of_plan {
            return format!("{:start_width$}{detail}", "");
        }
        let title = padded(&cut(self.title_of(line.plan), self.title_width), self.title_width);
        let bar =
            self.terminal.bar(schedule.with(Readiness::Finished).count(), schedule.tasks.len(), Terminal::NARROW_BAR);
        format!("  {title}  {bar}{:>width$}  {detail}", count_of(line.plan), width = self.count_width)
    }

    fn detail_of(&self, line: &Line, room: usize) -> String {
        let schedule = &line.plan.schedule;
        let Some(task) = line.task else {
            let is_blocked = schedule.with(Readiness::Blocked).next().is_some();
            let reason = schedule.note.as_deref().unwrap_or(if is_blocked { "blocked" } else { "none is ready" });
            return self.terminal.paint(TextStyle::Dim, cut(reason, room));
        };
        let room = room.saturating_sub(self.id_width + 1);
        let text = match &task.claim {
            Some(claim) => describe_claim(claim, room),
            None => one_line(&task.name, room),
        };
        format!("{} {text}", padded(&clipped(&task.id), self.id_width))
    }
}

fn count_of(plan: &ScheduledPlan) -> String {
    if !plan.schedule.has_status {
        return sections::progress(&plan.schedule);
    }
    format!("{}/{}", plan.schedule.with(Readiness::Finished).count(), plan.schedule.tasks.len())
}
