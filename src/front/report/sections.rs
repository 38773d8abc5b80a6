//! The lists of tasks and of plans that `next` and `status` share.
//!
//! A project may have a hundred plans, most of them finished, so these are listed in a few lines.

use std::io::{self, Write};
use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use super::terminal::{Terminal, TextStyle, cut, one_line, padded, wrapped};
use crate::model::graph::State;
use crate::model::graph::schedule::{Claim, Readiness, Schedule, ScheduledTask};
use crate::text::words::{self, clipped, plural, printable};
use crate::workspace::schedule::ScheduledPlan;

/// A name keeps this many columns, however long the text beside it is.
pub const MIN_NAME_WIDTH: usize = 24;
/// If more plans than this are finished, only their names are listed.
const MAX_FINISHED_LINES: usize = 10;

/// The tasks of a plan that have one readiness.
pub struct TaskSection<'a> {
    pub schedule: &'a Schedule,
    pub readiness: Readiness,
    /// If there are more tasks than this, the last line counts the rest.
    pub max_tasks: usize,
    /// Whether each task is cut to one line. Otherwise long names wrap.
    pub is_brief: bool,
}

impl TaskSection<'_> {
    /// Writes nothing if there are no such tasks.
    pub fn write(&self, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
        let count = self.schedule.with(self.readiness).count();
        if count == 0 {
            return Ok(());
        }
        writeln!(out, "\n{}", terminal.paint(style_of(self.readiness), heading(self.readiness)))?;

        let id_width = widest(self.schedule, |task| &task.id);
        let width = if self.is_brief { terminal.width() } else { terminal.wrap_width() };
        let room = width.saturating_sub(id_width + 4).max(MIN_NAME_WIDTH);
        let shown = if count > self.max_tasks { self.max_tasks - 1 } else { count };
        for task in self.schedule.with(self.readiness).take(shown) {
            for (index, line) in self.lines(task, room, terminal).iter().enumerate() {
                let id = padded(if index == 0 { &task.id } else { "" }, id_width);
                writeln!(out, "{}", format!("  {id}  {line}").trim_end())?;
            }
        }
        if shown < count {
            writeln!(out, "  {}", terminal.paint(TextStyle::Dim, format!("and {} more", count - shown)))?;
        }
        Ok(())
    }

    /// The task's name, followed by its detail.
    fn lines(&self, task: &ScheduledTask, room: usize, terminal: Terminal) -> Vec<String> {
        // The branch that has a task matters more than the task's name.
        let min_name_width = if task.claim.is_some() { MIN_NAME_WIDTH / 2 } else { MIN_NAME_WIDTH };
        let max_columns =
            if self.is_brief { room.saturating_sub(min_name_width.min(task.name.width()) + 2) } else { usize::MAX };
        let detail = printable(&self.detail(task, max_columns)).into_owned();
        let dim = |text: &str| terminal.paint(TextStyle::Dim, text);
        if detail.is_empty() {
            return if self.is_brief { vec![one_line(&task.name, room)] } else { wrapped(&task.name, room) };
        }
        if self.is_brief {
            let name = one_line(&task.name, room.saturating_sub(detail.width() + 2).max(min_name_width));
            return vec![format!("{name}  {}", dim(&cut(&detail, room.saturating_sub(name.width() + 2))))];
        }
        let mut lines = wrapped(&task.name, room);
        match lines.last_mut() {
            Some(last) if last.width() + 2 + detail.width() <= room => *last += &format!("  {}", dim(&detail)),
            _ => lines.extend(wrapped(&detail, room).iter().map(|line| dim(line))),
        }
        lines
    }

    /// Why the task is in this section.
    fn detail(&self, task: &ScheduledTask, max_columns: usize) -> String {
        if let Some(claim) = &task.claim {
            return describe_claim(claim, max_columns);
        }
        match self.readiness {
            Readiness::Ready if task.is_optional => "optional".into(),
            // A format may have its own word, such as "deferred".
            Readiness::Blocked if task.status != State::Blocked.word() => task.status.into(),
            Readiness::Waiting if self.schedule.waits_on(task).next().is_some() => {
                format!("on {}", words::list(self.schedule.awaited_labels(task), "and"))
            }
            _ => String::new(),
        }
    }
}

/// Such as "running on export, 5 minutes ago". A long branch name is cut to fit, so that the age stays visible.
pub fn describe_claim(claim: &Claim, max_columns: usize) -> String {
    let state = match claim.state {
        State::Running => "running",
        State::Blocked => "blocked",
        _ => "finished",
    };
    let place = match &claim.branch {
        Some(branch) => format!("on {branch}"),
        None => format!("in {}", claim.worktree.display()),
    };
    let age = claim.written.map(|written| format!(", {}", ago(written.elapsed().unwrap_or_default())));
    let age = age.unwrap_or_default();
    cut(&format!("{state} {place}"), max_columns.saturating_sub(age.len())) + &age
}

fn ago(age: Duration) -> String {
    let minutes = age.as_secs() as usize / 60;
    match minutes {
        0 => "just now".into(),
        1..120 => format!("{} ago", plural(minutes, "minute")),
        120..2880 => format!("{} ago", plural(minutes / 60, "hour")),
        _ => format!("{} ago", plural(minutes / (24 * 60), "day")),
    }
}

/// In lower case, this is also the section's key in JSON.
pub fn heading(readiness: Readiness) -> &'static str {
    match readiness {
        Readiness::Finished => "Finished",
        Readiness::Running => "Running",
        Readiness::Elsewhere => "Elsewhere",
        Readiness::Ready => "Ready",
        Readiness::Queued => "Queued",
        Readiness::Blocked => "Blocked",
        Readiness::Waiting => "Waiting",
        Readiness::Idle => "Idle",
    }
}

pub fn style_of(readiness: Readiness) -> TextStyle {
    match readiness {
        Readiness::Ready => TextStyle::Green,
        Readiness::Running | Readiness::Elsewhere => TextStyle::Cyan,
        Readiness::Blocked => TextStyle::Red,
        Readiness::Queued | Readiness::Waiting => TextStyle::Yellow,
        Readiness::Finished | Readiness::Idle => TextStyle::Dim,
    }
}

/// The width of a column that holds this text of every task.
pub fn widest(schedule: &Schedule, text: impl Fn(&ScheduledTask) -> &str) -> usize {
    schedule.tasks.iter().map(|task| printable(&clipped(text(task))).width()).max().unwrap_or(0)
}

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
