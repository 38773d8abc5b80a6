//! Two branches replan at random, and real git joins them with the merge driver. Each task has a hidden identity, which
//! the merge does not match by. The result must be a conflict, or have every status and dependency on the right task.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use regex::{Captures, Regex};
use serde_yaml::Value;

use crate::sandbox::Sandbox;

const SEEDS: u64 = 48;
const REPEATED_NAME: &str = "Test";
const NAMES: [&str; 16] = [
    "Query", "Mail", "Page", "Backup", "Fonts", "Cache", "Export", "Login", "Search", "Billing", "Report", "Upload",
    "Theme", "Audit", "Queue", "Locale",
];

#[derive(Clone, Copy, PartialEq)]
enum FileFormat {
    Yaml,
    Markdown,
}

#[derive(Clone, Copy, PartialEq)]
enum Changes {
    Any,
    /// Tasks with distinct names are only inserted and completed.
    Unambiguous,
}

#[derive(Clone, Debug, PartialEq)]
struct Task {
    name: String,
    is_complete: bool,
    depends_on: BTreeSet<u64>,
}

/// The tasks in order, each with its hidden identity.
#[derive(Clone)]
struct Plan(Vec<(u64, Task)>);

/// Makes random changes. Names and identities are never used twice, except for [`REPEATED_NAME`].
struct Planner {
    random: Rng,
    format: FileFormat,
    changes: Changes,
    names: Vec<&'static str>,
    next_identity: u64,
    /// Without acceptance criteria, only order and neighbours tell two tasks of one name apart.
    has_acceptance: bool,
    has_repeated: bool,
}

impl Planner {
    fn new_task(&mut self, plan: &Plan, may_repeat: bool) -> (u64, Task) {
        let may_repeat = may_repeat && self.changes == Changes::Any;
        let name = if may_repeat && self.random.u8(..3) == 0 { REPEATED_NAME } else { self.names.pop().unwrap() };
        let depends_on = self.random.choice(&plan.0).filter(|_| self.random.bool()).map(|(identity, _)| *identity);
        self.next_identity += 1;
        (
            self.next_identity,
            Task { name: name.into(), is_complete: false, depends_on: depends_on.into_iter().collect() },
        )
    }

    fn change(&mut self, plan: &mut Plan) {
        let at = self.random.usize(..plan.0.len());
        let identity = plan.0[at].0;
        // Nobody can tell a removed "Test" from one that is added in its place, or two that change places.
        let may_leave = plan.0[at].1.name != REPEATED_NAME && plan.0.len() > 2;
        let kind = match self.changes {
            Changes::Any => self.random.u8(..11),
            Changes::Unambiguous => [0, 10][self.random.usize(..2)],
        };
        match kind {
            0 | 1 => {
                // Two inserted tasks of one name can leave a plan looking as if neither had been inserted there.
                let task = self.new_task(plan, self.has_acceptance || !self.has_repeated);
                self.has_repeated |= task.1.name == REPEATED_NAME;
                plan.0.insert(self.random.usize(..=plan.0.len()), task);
            }
            2 if may_leave => plan.remove(identity),
            3 if may_leave => {
                plan.remove(identity);
                let task = self.new_task(plan, false);
                plan.0.insert(at, task);
            }
            4 if may_leave && !plan.0[at].1.name.ends_with("full") => plan.0[at].1.name.push_str(" in full"),
            5 if may_leave => plan.0[at].1.name = self.names.pop().unwrap().into(),
            6 if may_leave || self.has_acceptance => {
                let task = plan.0.remove(at);
                plan.0.insert(self.random.usize(..=plan.0.len()), task);
            }
            7 => {
                // A task only depends on older ones, so that there is no circle.
                let older: Vec<u64> = plan.0.iter().map(|(other, _)| *other).filter(|&it| it < identity).collect();
                plan.0[at].1.depends_on.extend(self.random.choice(older));
            }
            _ => plan.0[at].1.is_complete = true,
        }
    }

    fn text(&self, plan: &Plan) -> String {
        let number = |identity: &u64| plan.0.iter().position(|(other, _)| other == identity).unwrap() + 1;
        if self.format == FileFormat::Markdown {
            let line = |(identity, task): &(u64, Task)| {
                let notes: String =
                    task.depends_on.iter().map(|on| format!(" (depends on T{:03})", number(on))).collect();
                let mark = if task.is_complete { 'x' } else { ' ' };
                // The merge would match by a line below a task, unless that is a label with a colon.
                format!("- [{mark}] T{:03} {}{notes}\n  - identity: {identity}\n", number(identity), task.name)
            };
            return plan.0.iter().map(line).collect();
        }
        let mut text = String::from("header: {level: light, created: 2026-06-02, status: active, title: Loans}\n");
        text += "what: Lend books.\nwhy: Members ask.\nscope: {included: [Loans], excluded: []}\ntasks:\n";
        for (identity, task) in &plan.0 {
            let status = if task.is_complete { "complete" } else { "pending" };
            let depends_on: Vec<usize> = task.depends_on.iter().map(number).collect();
            text += &format!("  - number: {}\n    name: {}\n", number(identity), task.name);
            text += &format!("    depends_on: {depends_on:?}\n    status: {status}\n    identity: {identity}\n");
            if self.has_acceptance {
                text += &format!("    acceptance: [Check {identity} passes]\n");
            }
        }
        text
    }
}

impl Plan {
    fn remove(&mut self, identity: u64) {
        self.0.retain(|(other, _)| *other != identity);
        self.0.iter_mut().for_each(|(_, task)| task.depends_on.retain(|&on| on != identity));
    }

    fn by_identity(&self) -> BTreeMap<u64, Task> {
        self.0.iter().cloned().collect()
    }

    fn read_markdown(text: &str) -> Plan {
        let pattern = Regex::new(r"- \[(.)\] (T\d+) (.*?)( \(depends.*)?\n  - identity: (\d+)").unwrap();
        let rows = Vec::from_iter(pattern.captures_iter(text));
        assert_eq!(2 * rows.len(), text.lines().count(), "{text}");
        let identity = |row: &Captures| row[5].parse().unwrap();
        let task = |row: &Captures| {
            let awaited = rows.iter().filter(|other| row.get(4).is_some_and(|it| it.as_str().contains(&other[2])));
            Task { name: row[3].into(), is_complete: &row[1] == "x", depends_on: awaited.map(identity).collect() }
        };
        Plan(rows.iter().map(|row| (identity(row), task(row))).collect())
    }

    fn read_yaml(text: &str) -> Plan {
        let root: Value = serde_yaml::from_str(text).unwrap();
        let tasks = root["tasks"].as_sequence().unwrap();
        let identity = |task: &Value| task["identity"].as_u64().unwrap();
        let numbered = |number: &Value| identity(tasks.iter().find(|task| task["number"] == *number).unwrap());
        let task = |task: &Value| Task {
            name: task["name"].as_str().unwrap().into(),
            is_complete: task["status"] == "complete",
            depends_on: task["depends_on"].as_sequence().into_iter().flatten().map(numbered).collect(),
        };
        Plan(tasks.iter().map(|it| (identity(it), task(it))).collect())
    }
}

/// What a merge that knew the identities would give. `picked` is the change from its first plan to its second.
fn expected(ours: &Plan, picked: [&Plan; 2]) -> BTreeMap<u64, Task> {
    let (mut merged, [base, theirs]) = (ours.by_identity(), picked.map(Plan::by_identity));
    merged.retain(|identity, _| theirs.contains_key(identity) || !base.contains_key(identity));
    for (identity, their_task) in theirs {
        match (base.get(&identity), merged.get_mut(&identity)) {
            (None, _) => drop(merged.insert(identity, their_task)),
            (Some(old), Some(task)) => {
                task.is_complete |= their_task.is_complete && !old.is_complete;
                if their_task.name != old.name {
                    task.name = their_task.name;
                }
                if their_task.depends_on != old.depends_on {
                    task.depends_on = their_task.depends_on;
                }
            }
            (Some(_), None) => {}
        }
    }
    merged
}

/// Whether the merge was clean.
fn merge_replanned(seed: u64, format: FileFormat, changes: Changes) -> bool {
    let (path, read): (_, fn(&str) -> Plan) = match format {
        FileFormat::Yaml => (".agentera/plan.yaml", Plan::read_yaml),
        FileFormat::Markdown => ("specs/001-loans/tasks.md", Plan::read_markdown),
    };
    let mut random = Rng::with_seed(seed);
    let mut planner = Planner {
        names: NAMES.into(),
        next_identity: 0,
        has_repeated: false,
        has_acceptance: random.bool() && format == FileFormat::Yaml,
        format,
        changes,
        random: random.fork(),
    };
    let mut base = Plan(Vec::new());
    for _ in 0..5 {
        let task = planner.new_task(&base, true);
        base.0.push(task);
    }
    let sandbox = Sandbox::new();
    sandbox.write(path, planner.text(&base));
    sandbox.write(".specify/memory/constitution.md", "");
    let run = |script: &str| assert_eq!(sandbox.shell(script).status, 0, "{script}");
    run(
        "git init -q -b main . && agentera init --merge-driver && git add . && git commit -qm start && git branch topic",
    );
    let [main, topic] = ["main", "topic"].map(|branch| {
        run(&format!("git checkout -q {branch}"));
        let mut commits = vec![base.clone()];
        for _ in 0..2 {
            let mut plan = commits[commits.len() - 1].clone();
            planner.change(&mut plan);
            sandbox.write(path, planner.text(&plan));
            run("git commit -qam change --allow-empty");
            commits.push(plan);
        }
        commits
    });

    let (command, picked_from) = [
        ("git merge -q --no-edit main", 0),
        ("git checkout -q main && git merge -q --no-edit topic", 0),
        ("git rebase -q main", 0),
        ("git checkout -q main && git cherry-pick --keep-redundant-commits topic", 1),
    ][seed as usize % if changes == Changes::Any { 4 } else { 3 }];
    let context = format!(
        "seed {seed}, {command}\n{}\n{}\n{}",
        planner.text(&base),
        planner.text(&main[2]),
        planner.text(&topic[2])
    );
    if sandbox.shell(command).status != 0 {
        assert!(sandbox.read(path).contains("<<<<<<<"), "the merge failed without markers: {context}");
        assert!(changes == Changes::Any, "the merge should be clean: {context}");
        return false;
    }
    let (mut merged, expected) =
        (read(&sandbox.read(path)).by_identity(), expected(&main[2], [&topic[picked_from], &topic[2]]));
    // A task that one side removed, and the other gave a wholly new name, looks like a new task and may stay.
    let has_new_name = |identity: &u64, task: &Task| {
        topic[picked_from].by_identity().get(identity).is_some_and(|old| old.name != task.name)
    };
    merged.retain(|identity, task| expected.contains_key(identity) || !has_new_name(identity, task));
    assert_eq!(merged, expected, "{context}");
    true
}

fn clean_merges(format: FileFormat) -> usize {
    (0..SEEDS).filter(|&seed| merge_replanned(seed, format, Changes::Any)).count()
}

#[test]
fn a_status_or_a_dependency_never_goes_to_another_task() {
    assert!(clean_merges(FileFormat::Yaml) > 0, "no result was compared");
}

#[test]
fn a_tick_or_a_dependency_never_goes_to_another_task_of_a_list() {
    assert!(clean_merges(FileFormat::Markdown) > 0, "no result was compared");
}

/// A cherry-pick is left out, because its commit may change a task that only an earlier commit added.
#[test]
fn inserting_and_completing_tasks_is_never_a_conflict() {
    for seed in 0..SEEDS / 2 {
        merge_replanned(seed, FileFormat::Yaml, Changes::Unambiguous);
    }
}
