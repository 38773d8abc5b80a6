//! The output of `next` and `graph`: text, JSON, Mermaid and Graphviz.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use serde_json::{Value, json};

use super::sections::{self, MIN_NAME_WIDTH, TaskSection, open_and_finished, progress, widest, write_finished};
use super::terminal::{Terminal, TextStyle, cut, padded, wrapped};
use super::{Report, write_json};
use crate::formats::recording::status_of;
use crate::model::graph::schedule::{Readiness, Schedule, ScheduledTask};
use crate::text::words::{self, clipped, plural, printable};
use crate::workspace::schedule::ScheduledPlan;
use crate::workspace::skipped::Skipped;

const SECTIONS: [Readiness; 6] = [
    Readiness::Ready,
    Readiness::Queued,
    Readiness::Running,
    Readiness::Elsewhere,
    Readiness::Blocked,
    Readiness::Waiting,
];
/// How many waiting tasks each plan lists when several plans are open.
const MAX_WAITING: usize = 4;
/// The columns that `graph` tries to keep free for a task's dependencies.
const DEPENDENCIES_WIDTH: usize = 20;
/// Mermaid refuses a diagram that is over either of these limits, and the diagram cannot raise them.
const MAX_MERMAID_EDGES: usize = 500;
const MAX_MERMAID_CHARACTERS: usize = 50_000;

/// If a plan has errors, the document is the report of those errors, with the other plans added.
pub fn write_next_as_json(
    plans: &[ScheduledPlan],
    skipped: &[Skipped],
    errors: &Report,
    out: &mut dyn Write,
) -> io::Result<()> {
    let plans = Value::from_iter(plans.iter().map(plan_as_json));
    let skipped = skipped_as_json(skipped);
    if errors.fails() {
        super::json::write(errors, Some(json!({"plans": plans, "skipped": skipped})), out)
    } else {
        write_json(out, &json!({"version": 1, "plans": plans, "skipped": skipped}))
    }
}

pub(super) fn skipped_as_json(skipped: &[Skipped]) -> Value {
    skipped.iter().map(|it| json!({"path": it.path, "reason": <&str>::from(it.reason)})).collect()
}

pub(super) fn plan_as_json(ScheduledPlan { source, schedule }: &ScheduledPlan) -> Value {
    let mut plan = json!({"path": source.display_path, "kind": source.kind.name, "title": schedule.title});
    for readiness in SECTIONS {
        let tasks = schedule.with(readiness).map(|task| task_as_json(schedule, task));
        plan[sections::heading(readiness).to_lowercase()] = tasks.collect();
    }
    let ids = |wave: &Vec<usize>| Value::from_iter(wave.iter().map(|&index| schedule.tasks[index].id.as_str()));
    plan["waves"] = schedule.waves().iter().map(ids).collect();
    plan["route"] = schedule.route.clone().into();
    plan["note"] = schedule.note.clone().into();
    plan["done"] = schedule.with(Readiness::Finished).count().into();
    plan["total"] = schedule.tasks.len().into();
    plan
}

fn task_as_json(schedule: &Schedule, task: &ScheduledTask) -> Value {
    let mut json = json!({"id": task.id, "name": task.name});
    if task.readiness == Readiness::Waiting {
        json["on"] = schedule.waits_on(task).map(|(id, _)| id).collect();
    }
    if let Some(claim) = &task.claim {
        json["status"] = status_of(claim.state).into();
        json["worktree"] = claim.worktree.to_string_lossy().into();
        json["branch"] = claim.branch.clone().into();
    }
    if task.is_optional {
        json["optional"] = true.into();
    }
    json
}

pub fn write_next(plans: &[ScheduledPlan], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let are_several_open = open_and_finished(plans).0.len() > 1;
    write_each_plan(plans, terminal, out, |schedule, out| {
        if !schedule.has_status && schedule.goes_wave_by_wave {
            return write_first_wave(schedule, terminal, out);
        }
        if !schedule.has_status {
            return write_waves(schedule, terminal, out);
        }
        for readiness in SECTIONS {
            let max_tasks = if are_several_open && readiness == Readiness::Waiting { MAX_WAITING } else { usize::MAX };
            TaskSection { schedule, readiness, max_tasks, is_brief: false }.write(terminal, out)?;
        }
        Ok(())
    })
}

pub fn write_graph(plans: &[ScheduledPlan], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    write_each_plan(plans, terminal, out, |schedule, out| write_waves(schedule, terminal, out))
}

/// Writes the open plans in full, and then the finished ones in brief.
fn write_each_plan(
    plans: &[ScheduledPlan],
    terminal: Terminal,
    out: &mut dyn Write,
    write_tasks: impl Fn(&Schedule, &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if plans.is_empty() {
        return writeln!(out, "No plan is open.");
    }
    let (open, finished) = open_and_finished(plans);
    for (index, plan) in open.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        let progress = format!(" ({})", progress(&plan.schedule));
        let title = cut(plan.title(), terminal.wrap_width().saturating_sub(progress.len()));
        writeln!(out, "{}{progress}", terminal.paint(TextStyle::Bold, title))?;
        writeln!(out, "{}", terminal.paint(TextStyle::Dim, printable(&plan.source.display_path)))?;
        write_tasks(&plan.schedule, out)?;
        if let Some(note) = note(&plan.schedule) {
            writeln!(out, "\n{}", wrapped(&note, terminal.wrap_width()).join("\n"))?;
        }
    }
    if !open.is_empty() && !finished.is_empty() {
        writeln!(out)?;
    }
    write_finished(&finished, terminal, out)
}

/// The text that follows a plan's tasks.
pub(super) fn note(schedule: &Schedule) -> Option<String> {
    match (&schedule.route, &schedule.note) {
        (Some(route), Some(note)) => Some(format!("Next: {route}. {note}")),
        (Some(route), None) => Some(format!("Next: {route}.")),
        (None, note) => note.clone(),
    }
}

fn write_first_wave(schedule: &Schedule, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let waves = schedule.waves();
    let Some((first, later)) = waves.split_first() else { return Ok(()) };
    let id_width = widest(schedule, |task| &task.id);
    let room = terminal.width().saturating_sub(id_width + 4).max(MIN_NAME_WIDTH);
    writeln!(out, "\nWave 1")?;
    for task in first.iter().map(|&index| &schedule.tasks[index]) {
        writeln!(out, "{}", format!("  {}  {}", padded(&task.id, id_width), cut(&task.name, room)).trim_end())?;
    }
    if !later.is_empty() {
        let (tasks, waves) = (plural(schedule.tasks.len() - first.len(), "task"), plural(later.len(), "more wave"));
        writeln!(out, "{}", terminal.paint(TextStyle::Dim, format!("Then {tasks} in {waves}; see `agentera graph`.")))?;
    }
    Ok(())
}

/// Writes a table with a row for each task: a mark, its id, its status, its name and its dependencies.
fn write_waves(schedule: &Schedule, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let id_width = widest(schedule, |task| &task.id);
    let status_width = if schedule.has_status { widest(schedule, |task| task.status) + 2 } else { 0 };
    let name_start = "  * ".len() + id_width + 2 + status_width;
    let room = terminal.width().saturating_sub(name_start);
    let longest_name = room.saturating_sub(DEPENDENCIES_WIDTH + 2).max(MIN_NAME_WIDTH.min(room));
    let name_width = widest(schedule, |task| &task.name).min(longest_name);
    // In a narrow terminal, or beside long ids, the dependencies start on the next line.
    let are_dependencies_beside = name_width + 2 + DEPENDENCIES_WIDTH <= room;
    let indent = if are_dependencies_beside { name_start + name_width + 2 } else { 6 };

    let chain = schedule.longest_chain();
    for (wave, tasks) in schedule.waves().iter().enumerate() {
        writeln!(out, "{}Wave {}", if wave == 0 { "\n" } else { "" }, wave + 1)?;
        for &index in tasks {
            let task = &schedule.tasks[index];
            let mark = if chain.len() > 1 && chain.get(wave) == Some(&index) { "*" } else { " " };
            let status = if schedule.has_status { padded(task.status, status_width) } else { String::new() };
            let status = terminal.paint(sections::style_of(task.readiness), status);
            let name = padded(&cut(&task.name, name_width), name_width);
            let mut row = format!("  {mark} {}  {status}{name}", padded(&task.id, id_width));

            let dependencies = words::list(task.dependencies.iter().map(|&other| &schedule.tasks[other].id), "and");
            if !dependencies.is_empty() {
                let lines = wrapped(&format!("after {dependencies}"), terminal.width() - indent);
                for (number, line) in lines.iter().enumerate() {
                    let is_beside = number == 0 && are_dependencies_beside;
                    row += &if is_beside { "  ".into() } else { format!("\n{:indent$}", "") };
                    row += &terminal.paint(TextStyle::Dim, line);
                }
            }
            row.lines().try_for_each(|line| writeln!(out, "{}", line.trim_end()))?;
        }
    }
    if chain.len() > 1 {
        writeln!(out, "\n* marks the longest chain, of {}.", plural(chain.len(), "step"))?;
    }
    Ok(())
}

/// A node's two lines of text. Nodes get generated names, so that a task's text is only ever a label.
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

pub struct Mermaid {
    pub text: String,
    edges: usize,
}

impl Mermaid {
    /// Says which of Mermaid's limits the diagram is over.
    pub fn excess(&self) -> Option<String> {
        if self.edges > MAX_MERMAID_EDGES {
            return Some(format!("{} edges (the limit is {MAX_MERMAID_EDGES})", self.edges));
        }
        let characters = self.text.encode_utf16().count();
        if characters > MAX_MERMAID_CHARACTERS {
            return Some(format!("{characters} characters (the limit is {MAX_MERMAID_CHARACTERS})"));
        }
        None
    }

    fn add_line(&mut self, line: &str) {
        self.text.push_str(line);
        self.text.push('\n');
    }

    fn add_edge(&mut self, from: &str, to: &str, is_longest: bool) {
        self.add_line(&format!("    {from} {} {to}", if is_longest { "==>" } else { "-->" }));
        self.edges += 1;
    }

    /// Draws the edges of one plan. Those to a task in `junctions` go through its junction.
    fn add_edges(&mut self, plan: usize, schedule: &Schedule, junctions: &HashMap<usize, usize>) {
        let mut joined: BTreeMap<(String, String), bool> = BTreeMap::new();
        for (from, to, is_longest) in edges(schedule) {
            let dependency = format!("p{plan}t{from}");
            let task = format!("p{plan}t{to}");
            let Some(junction) = junctions.get(&to) else {
                self.add_edge(&dependency, &task, is_longest);
                continue;
            };
            let junction = format!("p{plan}j{junction}((\" \"))");
            *joined.entry((dependency, junction.clone())).or_default() |= is_longest;
            *joined.entry((junction, task)).or_default() |= is_longest;
        }
        for ((from, to), is_longest) in joined {
            self.add_edge(&from, &to, is_longest);
        }
    }
}

/// Gives the tasks that have the same dependencies one junction, if that saves edges. Ten tasks that each wait for the
/// same ten then need 20 edges and not 100. A junction has the index of its first task.
fn junctions(schedule: &Schedule) -> HashMap<usize, usize> {
    let mut groups: HashMap<&[usize], Vec<usize>> = HashMap::new();
    for (index, task) in schedule.tasks.iter().enumerate() {
        groups.entry(&task.dependencies).or_default().push(index);
    }
    let mut junctions = HashMap::new();
    for (dependencies, tasks) in groups {
        if dependencies.len() * tasks.len() > dependencies.len() + tasks.len() {
            junctions.extend(tasks.iter().map(|&task| (task, tasks[0])));
        }
    }
    junctions
}

pub fn mermaid(plans: &[ScheduledPlan]) -> Mermaid {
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
    let dependencies: usize = plans.iter().map(|plan| edges(&plan.schedule).count()).sum();
    let mut diagram = Mermaid { text: "flowchart TD\n".into(), edges: 0 };
    for (plan, ScheduledPlan { source, schedule }) in plans.iter().enumerate() {
        let title = if schedule.title.is_empty() { &source.display_path } else { &schedule.title };
        diagram.add_line(&format!("  subgraph p{plan}[\"{}\"]\n    direction TB", escape(&printable(title))));
        for (index, task) in schedule.tasks.iter().enumerate() {
            diagram.add_line(&format!("    p{plan}t{index}[\"{}\"]", label(schedule, task, escape, "<br>")));
            diagram.add_line(&format!("    style p{plan}t{index} fill:{},color:#000", fill(task.readiness)));
        }
        let junctions = if dependencies > MAX_MERMAID_EDGES { junctions(schedule) } else { HashMap::new() };
        diagram.add_edges(plan, schedule, &junctions);
        diagram.add_line("  end");
    }
    diagram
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
