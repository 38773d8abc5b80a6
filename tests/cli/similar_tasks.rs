//! Two branches replan tasks whose names are nearly the same. The merge must be a conflict, or exactly what a model that
//! knows each task's history gives.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use regex::Regex;
use serde_yaml::Value;

use crate::sandbox::Sandbox;

const SEEDS: u64 = 150;
const REPEATED_NAME: &str = "Write the tests";
const VERBS: [&str; 2] = ["Add", "Remove"];
const OBJECTS: [&str; 4] = ["login", "logout", "sync", "async"];
const ENDINGS: [&str; 4] = ["", " page", " page tests", " to the web app"];

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Yaml,
    SpecKit,
    Kiro,
}

/// Tells the tasks of the model apart. A renamed task gets a new key, because it may be other work.
type Key = usize;

#[derive(Clone)]
struct Task {
    key: Key,
    /// The key before any rename.
    first_key: Key,
    number: usize,
    name: String,
    /// A line of the task's own, which shows where each of several tasks of one name has gone.
    note: Option<usize>,
    is_done: bool,
    depends_on: BTreeSet<Key>,
}

type Plan = Vec<Task>;

struct Planner {
    random: Rng,
    unused_names: Vec<String>,
    last_key: Key,
    has_notes: bool,
}

impl Planner {
    fn new(seed: u64) -> Planner {
        let mut random = Rng::with_seed(seed);
        let mut unused_names = Vec::new();
        for verb in VERBS {
            for object in OBJECTS {
                unused_names.extend(ENDINGS.map(|ending| format!("{verb} {object}{ending}")));
            }
        }
        random.shuffle(&mut unused_names);
        Planner { has_notes: random.bool(), random, unused_names, last_key: 0 }
    }

    fn insert(&mut self, plan: &mut Plan, is_repeated: bool) {
        self.last_key += 1;
        let mut task = Task {
            key: self.last_key,
            first_key: self.last_key,
            number: plan.iter().map(|task| task.number).max().unwrap_or(0) + 1,
            name: if is_repeated { REPEATED_NAME.into() } else { self.unused_names.pop().unwrap() },
            note: if self.has_notes { Some(self.last_key) } else { None },
            is_done: false,
            depends_on: BTreeSet::new(),
        };
        if self.random.bool() {
            task.depends_on.extend(self.random.choice(plan.iter()).map(|other| other.key));
        }
        plan.insert(self.random.usize(..=plan.len()), task);
    }

    fn rename(&mut self, plan: &mut Plan, at: usize) {
        self.last_key += 1;
        let old_key = std::mem::replace(&mut plan[at].key, self.last_key);
        plan[at].name = match self.random.bool() {
            true => format!("{} step{}", plan[at].name, self.last_key),
            false => self.unused_names.pop().unwrap(),
        };
        for task in plan {
            if task.depends_on.remove(&old_key) {
                task.depends_on.insert(self.last_key);
            }
        }
    }

    fn base(&mut self) -> Plan {
        let mut plan = Plan::new();
        for index in 0..6 {
            let is_repeated = index >= 3 && self.random.bool();
            self.insert(&mut plan, is_repeated);
        }
        renumber(&mut plan);
        plan
    }

    /// Ticks a task, or gives it a dependency.
    fn work(&mut self, plan: &mut Plan) {
        let at = self.random.usize(..plan.len());
        let other = plan[self.random.usize(..plan.len())].key;
        let task = &mut plan[at];
        if other < task.key && self.random.bool() {
            task.depends_on.insert(other);
        } else {
            task.is_done = true;
        }
    }

    /// Leaves the tasks of the repeated name alone. If two of them changed places, no file could show it.
    fn replan(&mut self, plan: &mut Plan) {
        let at = self.random.usize(..plan.len());
        match self.random.u8(..8) {
            0 | 1 => self.insert(plan, false),
            2 if plan[at].name != REPEATED_NAME => remove(plan, at),
            3 if plan[at].name != REPEATED_NAME => self.rename(plan, at),
            4 if plan[at].name != REPEATED_NAME => {
                let task = plan.remove(at);
                plan.insert(self.random.usize(..=plan.len()), task);
            }
            _ => self.work(plan),
        }
    }

    /// Adds or removes one task of the repeated name. A move beside it could make the file look as if it were another.
    fn change_repeated(&mut self, plan: &mut Plan) {
        let repeated: Vec<usize> = (0..plan.len()).filter(|&at| plan[at].name == REPEATED_NAME).collect();
        match self.random.choice(repeated) {
            Some(at) if self.random.bool() => remove(plan, at),
            _ => self.insert(plan, true),
        }
        self.work(plan);
    }

    fn branch(&mut self, base: &Plan, format: Format, changes_repeated: bool) -> Plan {
        let mut plan = base.clone();
        if changes_repeated {
            self.change_repeated(&mut plan);
        } else {
            for _ in 0..self.random.u8(1..=3) {
                self.replan(&mut plan);
            }
        }
        if format == Format::Yaml || self.random.bool() {
            renumber(&mut plan);
        }
        plan
    }
}

fn renumber(plan: &mut Plan) {
    for (index, task) in plan.iter_mut().enumerate() {
        task.number = index + 1;
    }
}

fn remove(plan: &mut Plan, at: usize) {
    let key = plan.remove(at).key;
    for task in plan {
        task.depends_on.remove(&key);
    }
}

fn find(plan: &Plan, key: Key) -> Option<&Task> {
    plan.iter().find(|task| task.key == key)
}

impl Format {
    fn path(self) -> &'static str {
        match self {
            Format::Yaml => ".agentera/plan.yaml",
            Format::SpecKit => "specs/001-app/tasks.md",
            Format::Kiro => ".kiro/specs/app/tasks.md",
        }
    }

    fn id(self, task: &Task) -> String {
        if self == Format::SpecKit { format!("T{:03}", task.number) } else { task.number.to_string() }
    }

    fn write(self, plan: &Plan) -> String {
        let mut text = String::from(match self {
            Format::Yaml => {
                "header: {level: light, created: 2026-06-02, status: active, title: App}\nwhat: An app.\n\
                 why: Members ask.\nscope: {included: [App], excluded: []}\ntasks:\n"
            }
            _ => "# Tasks\n\n",
        });
        for task in plan {
            let awaited: Vec<String> = task.depends_on.iter().map(|&key| self.id(find(plan, key).unwrap())).collect();
            text += &self.write_task(task, &awaited.join(", "));
        }
        text
    }

    fn write_task(self, task: &Task, awaited: &str) -> String {
        let Task { name, note, is_done, .. } = task;
        let id = self.id(task);
        if self == Format::Yaml {
            let status = if *is_done { "complete" } else { "pending" };
            let note = note.map(|note| format!("    note: {note}\n")).unwrap_or_default();
            return format!(
                "  - number: {id}\n    name: {name}\n    depends_on: [{awaited}]\n    status: {status}\n{note}"
            );
        }
        let mark = if *is_done { 'x' } else { ' ' };
        let dot = if self == Format::Kiro { "." } else { "" };
        let dependencies = match self {
            _ if awaited.is_empty() => String::new(),
            Format::Kiro => format!("\n  - _Depends: {awaited}_"),
            _ => format!(" (depends on {awaited})"),
        };
        let note = note.map(|note| format!("  - note: n{note}\n")).unwrap_or_default();
        format!("- [{mark}] {id}{dot} {name}{dependencies}\n{note}")
    }

    /// The tasks have their numbers as keys.
    fn read(self, text: &str) -> Plan {
        if self == Format::Yaml { read_yaml(text) } else { read_markdown(text) }
    }
}

fn read_yaml(text: &str) -> Plan {
    let root: Value = serde_yaml::from_str(text).unwrap();
    let mut plan = Plan::new();
    for task in root["tasks"].as_sequence().unwrap() {
        let number = integer(&task["number"]).unwrap();
        plan.push(Task {
            key: number,
            first_key: number,
            number,
            name: task["name"].as_str().unwrap().into(),
            note: integer(&task["note"]),
            is_done: task["status"] == "complete",
            depends_on: task["depends_on"].as_sequence().into_iter().flatten().filter_map(integer).collect(),
        });
    }
    plan
}

fn integer(value: &Value) -> Option<usize> {
    value.as_u64().map(|number| number as usize)
}

fn read_markdown(text: &str) -> Plan {
    let pattern = Regex::new(
        r"- \[(.)\] T?(\d+)\.? ([\w ]+)(?:\(depends on (.*)\))?\n(?:  - _Depends: (.*)_\n)?(?:  - note: n(\d+)\n)?",
    )
    .unwrap();
    assert_eq!(pattern.replace_all(text, ""), "# Tasks\n\n", "lines that belong to no task:\n{text}");
    let mut plan = Plan::new();
    for task in pattern.captures_iter(text) {
        let number = task[2].parse().unwrap();
        let awaited = task.get(4).or(task.get(5)).into_iter().flat_map(|ids| ids.as_str().split(", "));
        plan.push(Task {
            key: number,
            first_key: number,
            number,
            name: task[3].trim_end().into(),
            note: task.get(6).map(|note| note.as_str().parse().unwrap()),
            is_done: &task[1] == "x",
            depends_on: awaited.map(|id| id.trim_start_matches('T').parse().unwrap()).collect(),
        });
    }
    plan
}

/// None if no result is right, because one side removed or renamed a task that the other changed or came to depend on.
fn expected(base: &Plan, ours: &Plan, theirs: &Plan) -> Option<Plan> {
    let mut merged = BTreeMap::new();
    for (side, other_side) in [(ours, theirs), (theirs, ours)] {
        for task in side {
            match (find(base, task.key), find(other_side, task.key)) {
                (None, _) => merged.insert(task.key, task.clone()),
                (Some(old), Some(other)) => merged.insert(task.key, merged_task(old, task, other)),
                (Some(old), None) if is_changed(old, task, side) => return None,
                (Some(_), None) => continue,
            };
        }
    }
    let mut plan: Plan = merged.values().cloned().collect();
    for task in &mut plan {
        let gone: Vec<Key> = task.depends_on.iter().copied().filter(|key| !merged.contains_key(key)).collect();
        for key in gone {
            // Each side renamed one end of a dependency that the base had already.
            find(base, task.first_key)?.depends_on.get(&key)?;
            task.depends_on.remove(&key);
            task.depends_on.insert(merged.values().find(|other| other.first_key == key)?.key);
        }
    }
    Some(plan)
}

/// Whether a side has ticked a task or given it a dependency.
fn is_changed(old: &Task, task: &Task, side: &Plan) -> bool {
    let mut awaited = task.depends_on.iter().filter_map(|&key| find(side, key));
    task.is_done || awaited.any(|other| !old.depends_on.contains(&other.first_key))
}

fn merged_task(old: &Task, ours: &Task, theirs: &Task) -> Task {
    let kept = &ours.depends_on & &theirs.depends_on;
    let added = &(&ours.depends_on | &theirs.depends_on) - &old.depends_on;
    Task { is_done: ours.is_done || theirs.is_done, depends_on: &kept | &added, ..ours.clone() }
}

/// What a plan says, apart from its order and its numbers.
fn meaning(plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    for task in plan {
        let mut awaited: Vec<_> = task.depends_on.iter().map(|&key| find(plan, key).map(described)).collect();
        awaited.sort();
        lines.push(format!("{} after {awaited:?}", described(task)));
    }
    lines.sort();
    lines
}

fn described(task: &Task) -> String {
    format!("{}, note {:?}, done {}", task.name, task.note, task.is_done)
}

/// Whether the merge was clean.
fn assert_right_or_conflict(sandbox: &Sandbox, format: Format, seed: u64) -> bool {
    let mut planner = Planner::new(seed);
    let base = planner.base();
    let ours = planner.branch(&base, format, seed % 6 == 1);
    let theirs = planner.branch(&base, format, seed % 6 == 2);
    let mut context = format!("seed {seed}\n");
    for (file, plan) in [("base", &base), ("ours", &ours), ("theirs", &theirs)] {
        sandbox.write(file, format.write(plan));
        context += &format!("{file}:\n{}", format.write(plan));
    }
    sandbox.write(format.path(), format.write(&ours));

    let ran = sandbox.agentera(&format!("merge base ours theirs {}", format.path()));
    let text = sandbox.read("ours");
    context += &format!("merged:\n{text}{ran:?}");
    if ran.status != 0 {
        assert!(ran.status == 1 && text.contains("<<<<<<<"), "the merge failed without a conflict: {context}");
        return false;
    }
    let merged = format.read(&text);
    let numbers: BTreeSet<usize> = merged.iter().map(|task| task.number).collect();
    assert_eq!(numbers.len(), merged.len(), "two tasks have one id: {context}");
    assert_eq!(Some(meaning(&merged)), expected(&base, &ours, &theirs).as_ref().map(meaning), "{context}");
    true
}

fn assert_every_merge_is_right_or_a_conflict(format: Format) {
    let sandbox = Sandbox::new();
    sandbox.write(".specify/memory/constitution.md", "");
    let mut has_compared = false;
    for seed in 0..SEEDS {
        has_compared |= assert_right_or_conflict(&sandbox, format, seed);
    }
    assert!(has_compared, "every merge was a conflict");
}

#[test]
fn a_merged_plan_is_right_or_a_conflict() {
    assert_every_merge_is_right_or_a_conflict(Format::Yaml);
}

#[test]
fn a_merged_spec_kit_list_is_right_or_a_conflict() {
    assert_every_merge_is_right_or_a_conflict(Format::SpecKit);
}

#[test]
fn a_merged_kiro_list_is_right_or_a_conflict() {
    assert_every_merge_is_right_or_a_conflict(Format::Kiro);
}
