//! Random work on two branches, merged or rebased by real git with the driver, and read back by serde_yaml.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_yaml::Value;

use crate::sandbox::Sandbox;

const PLAN: &str = ".agentera/plan.yaml";
const LOG: &str = ".agentera/progress.yaml";

#[derive(Clone, Debug)]
enum Work {
    Cycle,
    Task { waits_on: Vec<Index> },
    Block(Index),
}

fn work() -> impl Strategy<Value = Vec<Work>> {
    let step = prop_oneof![
        3 => Just(Work::Cycle),
        2 => prop::collection::vec(any::<Index>(), 0..3).prop_map(|waits_on| Work::Task { waits_on }),
        1 => any::<Index>().prop_map(Work::Block),
    ];
    prop::collection::vec(step, 1..6)
}

/// What the record must hold, whatever the numbers.
#[derive(Debug, Default, PartialEq)]
struct Record {
    /// How often each cycle is there, in full or as a row.
    cycles: BTreeMap<String, usize>,
    /// For each name, the tasks that have it: whether each is blocked, and the names that it waits on.
    tasks: BTreeMap<String, Vec<(bool, Vec<String>)>>,
}

fn items(sandbox: &Sandbox, path: &str, key: &str) -> Vec<Value> {
    let root: Value = serde_yaml::from_str(sandbox.read(path).trim_start_matches('\u{feff}')).unwrap();
    root[key].as_sequence().cloned().unwrap_or_default()
}

fn record(sandbox: &Sandbox) -> Record {
    let (mut record, tasks) = (Record::default(), items(sandbox, PLAN, "tasks"));
    for entry in ["cycles", "archive"].into_iter().flat_map(|key| items(sandbox, LOG, key)) {
        let text = entry["what"].as_str().or(entry["summary"].as_str()).unwrap();
        *record.cycles.entry(text.rsplit(": ").next().unwrap().into()).or_default() += 1;
    }
    let name = |task: &Value| task["name"].as_str().unwrap().to_owned();
    for task in &tasks {
        let number = |on: &Value| on.as_u64().or_else(|| on.as_str()?.parse().ok()).unwrap();
        let named = |on| name(tasks.iter().find(|task| task["number"] == number(on)).unwrap());
        let waits_on = task["depends_on"].as_sequence().into_iter().flatten().map(named).collect();
        record.tasks.entry(name(task)).or_default().push((task["status"] == "blocked", waits_on));
    }
    record
}

fn run(sandbox: &Sandbox, script: &str) {
    let ran = sandbox.shell(script);
    assert_eq!(ran.status, 0, "{script}: {ran:?}\n{}\n{}", sandbox.read(PLAN), sandbox.read(LOG));
}

/// Commits each step on a new branch.
fn perform(sandbox: &Sandbox, branch: &str, steps: &[Work]) -> Record {
    run(sandbox, &format!("git checkout -q -B {branch} start"));
    for (count, step) in steps.iter().enumerate() {
        let tasks = items(sandbox, PLAN, "tasks").len();
        let command = match step {
            Work::Cycle => format!("log add --type feat --phase build --what '{branch} {count}' --intent Test"),
            Work::Task { waits_on } => {
                let flags = waits_on.iter().map(|on| format!(" --depends-on {}", on.index(tasks) + 1));
                format!("task add '{branch} {count}' --acceptance Done{}", flags.collect::<String>())
            }
            Work::Block(task) => format!("task block {}", task.index(tasks) + 1),
        };
        run(sandbox, &format!("agentera {command} && git commit -qam step --allow-empty"));
    }
    record(sandbox)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        max_shrink_iters: 16,
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_cycle_task_and_dependency_of_both_branches_is_there_once(
        on_main in work(),
        on_topic in work(),
        line_break in select(&["\n", "\r\n"][..]),
        joining in select(&["checkout -q main && git merge -q --no-edit topic", "merge -q --no-edit main", "rebase -q main"][..]),
    ) {
        let sandbox = Sandbox::from("examples/sound");
        [PLAN, LOG].into_iter().for_each(|path| sandbox.write(path, sandbox.read(path).replace('\n', line_break)));
        // With nine cycles in full, a branch that adds two compacts one.
        run(&sandbox, "for n in 1 2 3 4 5 6 7; do agentera log add --type fix --phase build --what \"old $n\" --intent Test; done");
        run(&sandbox, "git init -q -b main . && agentera init --merge-driver && git add . && git commit -qm start && git tag start");
        let (main, mut expected) = (perform(&sandbox, "main", &on_main), perform(&sandbox, "topic", &on_topic));
        expected.cycles.extend(main.cycles);
        for (name, tasks) in main.tasks {
            expected.tasks.entry(name).or_insert(tasks.clone())[0].0 |= tasks[0].0;
        }

        run(&sandbox, &format!("git {joining} && agentera check --base main"));
        prop_assert_eq!(record(&sandbox), expected);
    }
}
