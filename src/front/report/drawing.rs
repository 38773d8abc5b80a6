//! The task graph for Mermaid and Graphviz. Nodes get generated names, so that a task's text is only ever a label.

use std::io::{self, Write};

use crate::model::graph::schedule::{Readiness, Schedule, ScheduledTask};
use crate::text::words::{clipped, printable};
use crate::workspace::schedule::ScheduledPlan;

/// A node's two lines of text.
fn label(schedule: &Schedule, task: &ScheduledTask, escape: fn(&str) -> String, line_break: &str) -> String {
    let name = if task.name.is_empty() { task.id.clone() } else { format!("{}: {}", task.id, clipped(&task.name)) };
    let status = if schedule.has_status { format!("{line_break}{}", task.status) } else { String::new() };
    escape(&printable(&name)) + &status
}

fn fill(readiness: Readiness) -> &'static str {
    match readiness {
        Readiness::Finished => "#e4e4e4",
        Readiness::Running | Readiness::Elsewhere => "#cfe6ff",
        Readiness::Ready => "#d2f2d2",
        Readiness::Blocked => "#ffd6d6",
        Readiness::Queued | Readiness::Waiting | Readiness::Idle => "#ffffff",
    }
}

/// Each edge, from a dependency to the task that waits on it, and whether it is on the longest chain.
fn edges(schedule: &Schedule) -> impl Iterator<Item = (usize, usize, bool)> {
    let chain = schedule.longest_chain();
    let edges = schedule
        .tasks
        .iter()
        .enumerate()
        .flat_map(|(to, task)| task.dependencies.iter().map(move |&from| (from, to, task.wave)));
    edges.map(move |(from, to, wave)| (from, to, chain.get(wave - 2..wave) == Some(&[from, to])))
}

pub fn write_mermaid(plans: &[ScheduledPlan], out: &mut dyn Write) -> io::Result<()> {
    fn escape(text: &str) -> String {
        let mut escaped = String::new();
        for c in text.chars() {
            // Even inside quotes, Mermaid takes `direction LR` for a statement.
            let is_syntax = (c.is_ascii_punctuation() && !".,'-/?".contains(c))
                || (c.is_whitespace() && escaped.ends_with("direction"));
            if is_syntax { escaped += &format!("#{};", u32::from(c)) } else { escaped.push(c) }
        }
        escaped
    }
    writeln!(out, "flowchart TD")?;
    for (plan, ScheduledPlan { source, schedule }) in plans.iter().enumerate() {
        let title = if schedule.title.is_empty() { &source.display_path } else { &schedule.title };
        writeln!(out, "  subgraph p{plan}[\"{}\"]\n    direction TB", escape(&printable(title)))?;
        for (index, task) in schedule.tasks.iter().enumerate() {
            writeln!(out, "    p{plan}t{index}[\"{}\"]", label(schedule, task, escape, "<br>"))?;
            writeln!(out, "    style p{plan}t{index} fill:{},color:#000", fill(task.readiness))?;
        }
        for (from, to, is_longest) in edges(schedule) {
            writeln!(out, "    p{plan}t{from} {} p{plan}t{to}", if is_longest { "==>" } else { "-->" })?;
        }
        writeln!(out, "  end")?;
    }
    Ok(())
}

pub fn write_dot(plans: &[ScheduledPlan], out: &mut dyn Write) -> io::Result<()> {
    fn escape(text: &str) -> String {
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    }
    writeln!(out, "digraph plans {{\n  node [shape=box, style=\"rounded,filled\"];")?;
    for (plan, ScheduledPlan { source, schedule }) in plans.iter().enumerate() {
        let title = if schedule.title.is_empty() { &source.display_path } else { &schedule.title };
        writeln!(out, "  subgraph cluster_{plan} {{\n    label=\"{}\";", escape(&printable(title)))?;
        for wave in schedule.waves() {
            writeln!(out, "    {{\n      rank=same;")?;
            for index in wave {
                let task = &schedule.tasks[index];
                writeln!(
                    out,
                    "      p{plan}t{index} [label=\"{}\", fillcolor=\"{}\"];",
                    label(schedule, task, escape, "\\n"),
                    fill(task.readiness)
                )?;
            }
            writeln!(out, "    }}")?;
        }
        for (from, to, is_longest) in edges(schedule) {
            writeln!(out, "    p{plan}t{from} -> p{plan}t{to}{};", if is_longest { " [penwidth=3]" } else { "" })?;
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}
