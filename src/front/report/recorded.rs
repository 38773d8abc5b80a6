//! The output of the `task`, `log` and `plan` commands.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::terminal::{Terminal, wrapped};
use crate::formats::recording::{RecordRequest, Recorded, RecordedItem, TaskDetails, TaskSummary, status_of};
use crate::model::graph::State;
use crate::text::words::printable;
use crate::workspace::Workspace;
use crate::workspace::write::Planned;

const MAX_PLANS_LISTED: usize = 20;

pub fn write(
    workspace: &Workspace,
    request: &RecordRequest,
    done: &Planned<Recorded>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (path, has_changed) = (workspace.display_path(&done.result.path), !done.changes.is_empty());
    let summary = match (&done.result.item, request) {
        (RecordedItem::Task(details), _) => task_summary(request, details, has_changed),
        (RecordedItem::Cycle { id }, _) => format!("Added cycle {id} to {path}."),
        (RecordedItem::Plan, RecordRequest::NewPlan(_)) => format!("Created {path}."),
        (RecordedItem::Plan, _) if has_changed => {
            format!("Archived the plan in {path}. Start the next one with `agentera plan new`.")
        }
        (RecordedItem::Plan, _) => format!("The plan in {path} is already archived."),
    };
    write_wrapped("", &summary, out)?;
    done.result.note.iter().try_for_each(|note| write_wrapped("", note, out))?;
    if let RecordedItem::Task(details) = &done.result.item {
        writeln!(out, "Plan: {}", printable(&workspace.display_path(&details.plan)))?;
        if matches!(request, RecordRequest::ShowTask { .. }) || details.task.state == State::Running {
            write_task_details(details, out)?;
        }
    }
    Ok(())
}

/// Writes why a command wrote nothing. `label` is `refused` or `error`.
pub fn write_reason(label: &str, reason: &str, details: &[String], out: &mut dyn Write) -> io::Result<()> {
    write_wrapped("", &format!("{label}: {reason}"), out)?;
    details.iter().try_for_each(|line| write_indented(0, line, out))
}

/// The reason and the details for a command that fits several plans.
pub fn several_plans(workspace: &Workspace, plans: &[PathBuf]) -> (String, Vec<String>) {
    let mut lines = Vec::from_iter(plans.iter().map(|plan| format!("  {}", workspace.display_path(plan))));
    lines.sort();
    if lines.len() > MAX_PLANS_LISTED {
        lines.truncate(MAX_PLANS_LISTED);
        lines.push(format!("  and {} more", plans.len() - MAX_PLANS_LISTED));
    }
    (format!("{} plans fit; name one with `--plan`", plans.len()), lines)
}

fn task_summary(request: &RecordRequest, details: &TaskDetails, has_changed: bool) -> String {
    let TaskSummary { id, name, state } = &details.task;
    let (optional, state) = (if details.is_optional { " (optional)" } else { "" }, state.word());
    match request {
        RecordRequest::AddTask(_) => format!("Added task {id}: {name}"),
        RecordRequest::ShowTask { .. } => format!("Task {id}{optional} is {state}: {name}"),
        _ if has_changed => format!("Task {id}{optional} is now {state}: {name}"),
        _ => format!("Task {id}{optional} is already {state}: {name}"),
    }
}

/// What an agent needs to do the task.
fn write_task_details(details: &TaskDetails, out: &mut dyn Write) -> io::Result<()> {
    if !details.depends_on.is_empty() {
        writeln!(out, "\nDepends on")?;
    }
    for TaskSummary { id, name, state } in &details.depends_on {
        write_wrapped(&format!("  {}  ", printable(id)), &format!("{name} ({})", state.word()), out)?;
    }
    if !details.other_lines.is_empty() {
        writeln!(out, "\nDetails")?;
    }
    for line in &details.other_lines {
        write_indented(2, line, out)?;
    }
    if !details.acceptance.is_empty() {
        writeln!(out, "\nAcceptance criteria")?;
    }
    for criterion in &details.acceptance {
        for (index, line) in criterion.lines().enumerate() {
            write_wrapped(if index == 0 { "  - " } else { "    " }, line, out)?;
        }
    }
    Ok(())
}

/// Adds `indent` to the line's own indentation.
fn write_indented(indent: usize, line: &str, out: &mut dyn Write) -> io::Result<()> {
    let text = line.trim_start_matches(' ');
    write_wrapped(&" ".repeat(indent + line.len() - text.len()), text, out)
}

/// Writes `text` after `prefix`, and indents any further lines by as much.
fn write_wrapped(prefix: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    const MIN_WIDTH: usize = 20;
    let width = Terminal::PLAIN.wrap_width().saturating_sub(prefix.len()).max(MIN_WIDTH);
    let indent = format!("\n{}", " ".repeat(prefix.len()));
    writeln!(out, "{}", format!("{prefix}{}", wrapped(text, width).join(&indent)).trim_end())
}

pub fn as_json(workspace: &Workspace, recorded: &Recorded) -> Value {
    let mut json = json!({"version": 1, "path": workspace.display_path(&recorded.path)});
    match &recorded.item {
        RecordedItem::Task(details) => {
            json["plan"] = workspace.display_path(&details.plan).into();
            json["task"] = json!({
                "id": details.task.id,
                "name": details.task.name,
                "status": status_of(details.task.state),
                "depends_on": Vec::from_iter(details.depends_on.iter().map(|dependency| &dependency.id)),
                "acceptance": details.acceptance,
                "optional": details.is_optional,
                "details": details.other_lines,
            });
        }
        RecordedItem::Cycle { id } => json["cycle"] = json!({"id": id}),
        RecordedItem::Plan => {}
    }
    json["note"] = recorded.note.clone().into();
    json
}
