//! Lists many plans in a few lines. A project may have a hundred, most of them finished.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::columns::{cut, padded, wrapped};
use super::sections;
use super::terminal::{Terminal, TextStyle};
use crate::model::graph::schedule::{Readiness, Schedule};
use crate::text::words::{clipped, plural, printable};
use crate::workspace::schedule::ScheduledPlan;

/// If more plans than this are finished, only their names are listed.
const MAX_FINISHED_LINES: usize = 10;
const MAX_OPEN_LINES: usize = 20;
const MAX_CLAIMS: usize = 8;

/// A project's only plan counts as open, and so does a plan with a note to show.
pub fn open_and_finished(plans: &[ScheduledPlan]) -> (Vec<&ScheduledPlan>, Vec<&ScheduledPlan>) {
    plans.iter().partition(|ScheduledPlan { schedule, .. }| {
        let has_work = schedule.tasks.iter().any(|task| task.readiness != Readiness::Finished);
        plans.len() == 1 || has_work || schedule.note.is_some() || schedule.route.is_some()
    })
}

pub fn progress(schedule: &Schedule) -> String {
    if schedule.has_status {
        format!("{}/{} done", schedule.with(Readiness::Finished).count(), schedule.tasks.len())
    } else {
        plural(schedule.tasks.len(), "task")
    }
}

pub fn write_finished(plans: &[&ScheduledPlan], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if plans.len() > MAX_FINISHED_LINES {
        writeln!(out, "Finished: {}", plural(plans.len(), "plan"))?;
        let names: Vec<&str> = plans.iter().map(|plan| plan.title()).collect();
        for line in wrapped(&names.join(", "), terminal.width() - 2) {
            writeln!(out, "  {}", terminal.paint(TextStyle::Dim, line))?;
        }
        return Ok(());
    }
    if !plans.is_empty() {
        writeln!(out, "Finished")?;
    }
    for plan in plans {
        let (title, path) = (printable(plan.title()), printable(&plan.source.display_path));
        let progress = progress(&plan.schedule);
        let fits = format!("  {title} ({progress})  {path}").width() <= terminal.wrap_width();
        let (title, path) = (terminal.paint(TextStyle::Bold, title), terminal.paint(TextStyle::Dim, path));
        writeln!(out, "  {title} ({progress}){}{path}", if fits { "  " } else { "\n    " })?;
    }
    Ok(())
}

/// Writes a line for each plan, with its running task, or else its first ready one, or else its note. Plans with a
/// running task go first.
pub fn write_open(mut plans: Vec<&ScheduledPlan>, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    plans.sort_by_cached_key(|plan| plan.schedule.with(Readiness::Running).next().is_none());
    let (plans, hidden) = plans.split_at(MAX_OPEN_LINES.min(plans.len()));
    // Lists such as `api/TODO.md` and `web/TODO.md` have the same title, so their paths are shown instead.
    let title_of = |plan: &ScheduledPlan| {
        let is_shared = plans.iter().filter(|other| other.title() == plan.title()).count() > 1;
        if is_shared { plan.source.display_path.clone() } else { clipped(plan.title()).into() }
    };
    let title_width = plans.iter().map(|plan| printable(&title_of(plan)).width()).max().unwrap_or(0);
    let progress_width = plans.iter().map(|plan| progress(&plan.schedule).len()).max().unwrap_or(0);
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, "Open"))?;
    for plan in plans {
        let task = [Readiness::Running, Readiness::Ready].into_iter().find_map(|readiness| {
            let task = plan.schedule.with(readiness).next()?;
            Some(format!("{} {}: {}", sections::heading(readiness).to_lowercase(), task.id, task.name))
        });
        let title = padded(&title_of(plan), title_width);
        let detail = task.or_else(|| plan.schedule.note.clone()).unwrap_or_default();
        let line = format!("  {title}  {:>progress_width$}  {detail}", progress(&plan.schedule));
        writeln!(out, "{}", cut(line.trim_end(), terminal.width()))?;
    }
    write_hidden(hidden.len(), terminal, out)?;
    write_claims(&[plans, hidden].concat(), terminal, out)
}

/// Writes a line for each task that another worktree has taken.
fn write_claims(plans: &[&ScheduledPlan], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let tasks = plans.iter().flat_map(|plan| plan.schedule.tasks.iter().map(move |task| (plan, task)));
    let claims = Vec::from_iter(tasks.filter_map(|(plan, task)| Some((plan, task, task.claim.as_ref()?))));
    if claims.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, sections::heading(Readiness::Elsewhere)))?;
    for (plan, task, claim) in claims.iter().take(MAX_CLAIMS) {
        let id = format!("  {}  {}", cut(plan.title(), terminal.width() / 3), printable(&clipped(&task.id)));
        let claim = sections::describe_claim(claim, terminal.width().saturating_sub(id.width() + 2));
        writeln!(out, "{id}  {}", terminal.paint(TextStyle::Dim, claim))?;
    }
    write_hidden(claims.len().saturating_sub(MAX_CLAIMS), terminal, out)
}

/// Ends a list with the number of items that were left out, and a blank line.
fn write_hidden(count: usize, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if count > 0 {
        writeln!(out, "  {}", terminal.paint(TextStyle::Dim, format!("and {count} more; `agentera next` shows all")))?;
    }
    writeln!(out)
}
