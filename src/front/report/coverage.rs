//! The output of `coverage`, as text, JSON or Markdown.

use std::io::{self, Write};

use serde::Serialize;
use strum::IntoEnumIterator;
use unicode_width::UnicodeWidthStr;

use super::json::Streamed;
use super::markdown::code;
use super::sections::MIN_NAME_WIDTH;
use super::terminal::{Terminal, TextStyle, cut, one_line, padded, wrapped};
use super::write_json;
use crate::formats::coverage::{CoverageState, Covered};
use crate::model::index::Symbol;
use crate::text::words::{clipped, plural, printable};
use crate::workspace::coverage::PlanCoverage;

const STATE_WIDTH: usize = "uncited".len();
/// The share of a line that the tasks may take is one in so many columns.
const TASKS_SHARE: usize = 4;

#[derive(Serialize)]
struct JsonReport<P> {
    version: u32,
    plans: P,
}

#[derive(Serialize)]
struct JsonPlan<'a, R> {
    path: &'a str,
    note: Option<&'a str>,
    requirements: R,
}

#[derive(Serialize)]
struct JsonRequirement<'a> {
    id: &'a str,
    text: &'a str,
    path: &'a str,
    line: usize,
    tasks: Vec<&'a str>,
    state: &'static str,
}

pub fn write_as_json(plans: &[PlanCoverage], out: &mut dyn Write) -> io::Result<()> {
    let plans = plans.iter().map(|plan| {
        let rows = plan.coverage.requirements.iter().zip(&plan.lines);
        let requirements = Streamed(rows.map(|(covered, &line)| requirement_as_json(plan, covered, line)));
        JsonPlan { path: &plan.path, note: plan.coverage.note.as_deref(), requirements }
    });
    write_json(out, &JsonReport { version: 1, plans: Streamed(plans) })
}

fn requirement_as_json<'a>(plan: &'a PlanCoverage, covered: &Covered, line: usize) -> JsonRequirement<'a> {
    let requirement = &plan.index.requirements[covered.requirement];
    JsonRequirement {
        id: &requirement.id,
        text: &requirement.name,
        path: &plan.files[requirement.place.file],
        line,
        tasks: covered.tasks.iter().map(|&task| plan.index.tasks[task].id.as_str()).collect(),
        state: covered.state.into(),
    }
}

/// Among several plans, one whose requirements are all done gets only a line.
pub fn write(plans: &[PlanCoverage], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let width = terminal.width();
    let (done, others): (Vec<_>, Vec<_>) = plans.iter().partition(|plan| plans.len() > 1 && is_done(plan));
    for (number, plan) in others.iter().enumerate() {
        if number > 0 {
            writeln!(out)?;
        }
        write_plan(plan, terminal, width, out)?;
    }
    if !done.is_empty() {
        let gap = if others.is_empty() { "" } else { "\n" };
        writeln!(out, "{gap}{}", terminal.paint(TextStyle::Bold, format!("All done: {}", plural(done.len(), "plan"))))?;
        let names = Vec::from_iter(done.iter().map(|plan| plan.title.as_str()));
        for line in wrapped(&names.join(", "), width - 2) {
            writeln!(out, "  {}", terminal.paint(TextStyle::Dim, line))?;
        }
    }
    if plans.len() > 1 {
        let rows = Vec::from_iter(plans.iter().flat_map(|plan| &plan.coverage.requirements));
        writeln!(out, "\n{} {}", terminal.paint(TextStyle::Bold, "Total"), summary(&rows, terminal))?;
    }
    Ok(())
}

fn is_done(plan: &PlanCoverage) -> bool {
    let rows = &plan.coverage.requirements;
    !rows.is_empty() && rows.iter().all(|row| row.state == CoverageState::Done)
}

fn write_plan(plan: &PlanCoverage, terminal: Terminal, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let rows = &plan.coverage.requirements;
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, cut(&plan.title, width)))?;
    writeln!(out, "{}", terminal.paint(TextStyle::Dim, printable(&plan.path)))?;
    if !rows.is_empty() {
        writeln!(out, "{}", summary(&Vec::from_iter(rows), terminal))?;
    }
    let tasks = Vec::from_iter(rows.iter().map(|row| task_ids(plan, row, width / TASKS_SHARE)));
    let ids = Vec::from_iter(rows.iter().map(|row| clipped(&plan.index.requirements[row.requirement].id)));
    let id_width = ids.iter().map(|id| id.width()).max().unwrap_or(0);
    let tasks_width = tasks.iter().map(|ids| ids.width()).max().unwrap_or(0);
    let text_width = width.saturating_sub(STATE_WIDTH + id_width + tasks_width + 8).max(MIN_NAME_WIDTH);
    for ((row, id), tasks) in rows.iter().zip(ids).zip(tasks) {
        let state = terminal.paint(style_of(row.state), padded(row.state.into(), STATE_WIDTH));
        let text = one_line(plan.index.requirements[row.requirement].bare_name(), text_width);
        let id = padded(&id, id_width);
        if tasks.is_empty() {
            writeln!(out, "  {state}  {id}  {text}")?;
        } else {
            writeln!(out, "  {state}  {id}  {}  {}", padded(&text, text_width), terminal.paint(TextStyle::Dim, tasks))?;
        }
    }
    if let Some(note) = &plan.coverage.note {
        writeln!(out, "{}", wrapped(note, width).join("\n"))?;
    }
    Ok(())
}

fn style_of(state: CoverageState) -> TextStyle {
    match state {
        CoverageState::Done => TextStyle::Green,
        CoverageState::Open => TextStyle::Cyan,
        CoverageState::Uncited => TextStyle::Yellow,
    }
}

fn summary(rows: &[&Covered], terminal: Terminal) -> String {
    let done = rows.iter().filter(|row| row.state == CoverageState::Done).count();
    format!("{}{}", terminal.bar(done, rows.len(), Terminal::WIDE_BAR), counts(rows))
}

/// For example, `3 done, 1 uncited`.
fn counts(rows: &[&Covered]) -> String {
    let mut parts = Vec::new();
    for state in CoverageState::iter() {
        let count = rows.iter().filter(|row| row.state == state).count();
        if count > 0 {
            parts.push(format!("{count} {}", <&str>::from(state)));
        }
    }
    if parts.is_empty() { "no requirements".into() } else { parts.join(", ") }
}

/// The unfinished tasks come first, because they are what is left to do. A finished one has a tick.
fn tasks_of<'a>(plan: &'a PlanCoverage, row: &Covered) -> Vec<&'a Symbol> {
    let mut tasks = Vec::from_iter(row.tasks.iter().map(|&task| &plan.index.tasks[task]));
    tasks.sort_by_key(|task| task.state.is_finished());
    tasks
}

/// Such as `T004 T002✓ +3`.
fn task_ids(plan: &PlanCoverage, row: &Covered, max_columns: usize) -> String {
    let tasks = tasks_of(plan, row);
    let mut text = String::new();
    for (number, task) in tasks.iter().enumerate() {
        let id = clipped(&task.id);
        let room_for_count = if number + 1 < tasks.len() { " +99".len() } else { 0 };
        if number > 0 && text.width() + id.width() + 2 + room_for_count > max_columns {
            return format!("{text} +{}", tasks.len() - number);
        }
        text.extend([
            if number > 0 { " " } else { "" },
            &printable(&id),
            if task.state.is_finished() { "✓" } else { "" },
        ]);
    }
    text
}

pub fn write_markdown(plans: &[PlanCoverage], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "## Coverage")?;
    for plan in plans {
        let rows = &plan.coverage.requirements;
        writeln!(out, "\n### {}\n\n{}: {}.", code(&plan.title), code(&plan.path), counts(&Vec::from_iter(rows)))?;
        if let Some(note) = &plan.coverage.note {
            writeln!(out, "{note}")?;
        }
        if !rows.is_empty() {
            writeln!(out, "\n| State | Id | Requirement | Tasks |\n|---|---|---|---|")?;
        }
        for row in rows {
            let requirement = &plan.index.requirements[row.requirement];
            let tasks = tasks_of(plan, row).into_iter();
            let tasks =
                Vec::from_iter(tasks.map(|task| cell(&task.id) + if task.state.is_finished() { " ✓" } else { "" }));
            let state: &str = row.state.into();
            writeln!(
                out,
                "| {state} | {} | {} | {} |",
                cell(&requirement.id),
                cell(requirement.bare_name()),
                tasks.join(", ")
            )?;
        }
    }
    Ok(())
}

/// A bar ends a table's cell even inside a code span, and a backslash before it would undo its escape.
fn cell(text: &str) -> String {
    code(text).replace("\\|", "\\ |").replace('|', "\\|")
}
