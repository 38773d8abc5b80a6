//! The task graph for Mermaid and Graphviz. Nodes get made-up names, so a task's own text is only ever a label.

use std::io::{self, Write};

use super::agenda::Plans;
use crate::model::graph::agenda::{Agenda, Item, Standing};
use crate::text::words::{clipped, printable};

/// A node's two lines of text.
fn label(agenda: &Agenda, item: &Item, escape: fn(&str) -> String, line_break: &str) -> String {
    let name = if item.name.is_empty() { item.id.clone() } else { format!("{}: {}", item.id, clipped(&item.name)) };
    let status = if agenda.has_status { format!("{line_break}{}", item.status) } else { String::new() };
    escape(&printable(&name)) + &status
}

fn fill(standing: Standing) -> &'static str {
    match standing {
        Standing::Finished => "#e4e4e4",
        Standing::Running => "#cfe6ff",
        Standing::Ready => "#d2f2d2",
        Standing::Blocked => "#ffd6d6",
        Standing::Queued | Standing::Waiting | Standing::Idle => "#ffffff",
    }
}

/// Each edge in the order of work, and whether it is on the longest chain.
fn edges(agenda: &Agenda) -> impl Iterator<Item = (usize, usize, bool)> {
    let chain = agenda.longest_chain();
    let edges = agenda
        .items
        .iter()
        .enumerate()
        .flat_map(|(to, item)| item.dependencies.iter().map(move |&from| (from, to, item.wave)));
    edges.map(move |(from, to, wave)| (from, to, chain.get(wave - 2..wave) == Some(&[from, to])))
}

pub fn write_mermaid(plans: &Plans, out: &mut dyn Write) -> io::Result<()> {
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
    for (plan, (source, agenda)) in plans.iter().enumerate() {
        let title = if agenda.title.is_empty() { &source.shown } else { &agenda.title };
        writeln!(out, "  subgraph p{plan}[\"{}\"]\n    direction TB", escape(&printable(title)))?;
        for (index, item) in agenda.items.iter().enumerate() {
            writeln!(out, "    p{plan}t{index}[\"{}\"]", label(agenda, item, escape, "<br>"))?;
            writeln!(out, "    style p{plan}t{index} fill:{},color:#000", fill(item.standing))?;
        }
        for (from, to, is_longest) in edges(agenda) {
            writeln!(out, "    p{plan}t{from} {} p{plan}t{to}", if is_longest { "==>" } else { "-->" })?;
        }
        writeln!(out, "  end")?;
    }
    Ok(())
}

pub fn write_dot(plans: &Plans, out: &mut dyn Write) -> io::Result<()> {
    fn escape(text: &str) -> String {
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    }
    writeln!(out, "digraph plans {{\n  node [shape=box, style=\"rounded,filled\"];")?;
    for (plan, (source, agenda)) in plans.iter().enumerate() {
        let title = if agenda.title.is_empty() { &source.shown } else { &agenda.title };
        writeln!(out, "  subgraph cluster_{plan} {{\n    label=\"{}\";", escape(&printable(title)))?;
        for wave in agenda.waves() {
            writeln!(out, "    {{\n      rank=same;")?;
            for index in wave {
                let item = &agenda.items[index];
                writeln!(
                    out,
                    "      p{plan}t{index} [label=\"{}\", fillcolor=\"{}\"];",
                    label(agenda, item, escape, "\\n"),
                    fill(item.standing)
                )?;
            }
            writeln!(out, "    }}")?;
        }
        for (from, to, is_longest) in edges(agenda) {
            writeln!(out, "    p{plan}t{from} -> p{plan}t{to}{};", if is_longest { " [penwidth=3]" } else { "" })?;
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}
