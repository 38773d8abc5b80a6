//! Three agents in three worktrees work a random plan to its end. Each task must be done exactly once, and only after
//! the work that it depends on has reached that worktree.

use std::collections::BTreeSet;
use std::process::Stdio;

use fastrand::Rng;
use serde_json::Value;

use crate::sandbox::{BINARY, Sandbox};

const AGENTS: usize = 3;
const TASKS: usize = 8;
const SEEDS: u64 = 2;
const MOST_ROUNDS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    SingleFile,
    Entities,
    SpecKit,
}

/// The project is in a subfolder of each worktree.
fn project(worktree: &str) -> String {
    format!("{worktree}/app")
}

fn run(sandbox: &Sandbox, worktree: &str, script: &str) -> String {
    let ran = sandbox.shell(&format!("set -e; cd {}; {script}", project(worktree)));
    assert_eq!(ran.status, 0, "`{script}` in {worktree}: {ran:?}");
    ran.stdout
}

/// Task `n` is called `Step n`.
fn write_plan(sandbox: &Sandbox, layout: Layout, dependencies: &[Vec<usize>]) {
    if layout == Layout::SpecKit {
        let line = |(task, needed): (usize, &Vec<usize>)| {
            let needed: String = needed.iter().map(|other| format!("  - Depends on T{:03}\n", other + 1)).collect();
            format!("- [ ] T{:03} [P] Step {task}\n{needed}", task + 1)
        };
        sandbox.write("main/app/.specify/memory/constitution.md", "# Constitution\n");
        let lines: String = dependencies.iter().enumerate().map(line).collect();
        return sandbox.write("main/app/specs/001-steps/tasks.md", format!("# Tasks\n\n{lines}"));
    }
    sandbox.write("main/app/README.md", "# App\n");
    if layout == Layout::Entities {
        let marker = std::fs::read(crate::sandbox::in_package("fixtures/examples/entities/.agentera/state-mode.yaml"));
        sandbox.write("main/app/.agentera/state-mode.yaml", marker.unwrap());
    }
    run(sandbox, "main", "agentera plan new Steps --what Steps. --why Needed. --task 'Step 0'");
    let first: Value = serde_json::from_str(&run(sandbox, "main", "agentera next --format json")).unwrap();
    let mut ids = vec![first["plans"][0]["ready"][0]["id"].as_str().unwrap().to_owned()];
    for (task, needed) in dependencies.iter().enumerate().skip(1) {
        let flags: String = needed.iter().map(|&other| format!(" --depends-on {}", ids[other])).collect();
        let added = run(sandbox, "main", &format!("agentera task add 'Step {task}'{flags} --format json"));
        ids.push(serde_json::from_str::<Value>(&added).unwrap()["task"]["id"].as_str().unwrap().into());
    }
}

/// The agents claim at the same moment. Each gets a task's id and its position in the plan, or None.
fn claim_at_once(sandbox: &Sandbox, agents: &[usize]) -> Vec<Option<(String, usize)>> {
    let start = |agent: &usize| {
        let mut command = sandbox.command(BINARY);
        command.current_dir(sandbox.root.join(project(&format!("agent-{agent}"))));
        command.args(["task", "start", "--next", "--format", "json"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    };
    let children: Vec<_> = agents.iter().map(start).collect();
    let outputs = children.into_iter().map(|child| child.wait_with_output().unwrap());
    let claim = |output: std::process::Output| {
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        if let Some(reason) = answer["refused"].as_str() {
            assert!(reason.starts_with("no task is ready"), "{reason}");
            return None;
        }
        let position = answer["task"]["name"].as_str().unwrap().strip_prefix("Step ").unwrap().parse().unwrap();
        Some((answer["task"]["id"].as_str().unwrap().to_owned(), position))
    };
    outputs.map(claim).collect()
}

fn work_a_plan(layout: Layout, seed: u64) {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(seed));
    let dependencies: Vec<Vec<usize>> =
        (0..TASKS).map(|task| (0..task).filter(|_| random.u8(..5) == 0).collect()).collect();
    write_plan(&sandbox, layout, &dependencies);
    let set_up = "git init -q -b main ..; agentera init --merge-driver; git add ..; git commit -qm plan";
    run(&sandbox, "main", set_up);
    (0..AGENTS).for_each(|agent| _ = run(&sandbox, "main", &format!("git worktree add -q ../../agent-{agent}")));

    let mut held: Vec<Option<(String, usize)>> = vec![None; AGENTS];
    let (mut claimed, mut finished) = (BTreeSet::new(), 0);
    for round in 0.. {
        assert!(round < MOST_ROUNDS, "{layout:?}, seed {seed}: only {finished} tasks were finished");
        let idle = Vec::from_iter((0..AGENTS).filter(|&agent| held[agent].is_none()));
        for (&agent, claim) in idle.iter().zip(claim_at_once(&sandbox, &idle)) {
            if let Some((_, task)) = claim {
                assert!(claimed.insert(task), "{layout:?}, seed {seed}: step {task} was claimed twice");
                let has_work = |other| sandbox.root.join(format!("agent-{agent}/app/work-{other}")).exists();
                assert!(dependencies[task].iter().all(has_work), "{layout:?}, seed {seed}: step {task} began too soon");
            }
            held[agent] = claim;
        }
        // An agent may finish its task, and may or may not exchange work with the main branch afterwards.
        for (agent, held) in held.iter_mut().enumerate() {
            let worktree = format!("agent-{agent}");
            if let Some((id, task)) = held.take_if(|_| random.bool()) {
                let mut script = format!("echo {agent} > work-{task}; agentera task done {id}; ");
                if layout != Layout::SpecKit {
                    script += &format!("agentera log add --type feat --phase build --what 'Step {task}' --intent Go; ");
                }
                run(&sandbox, &worktree, &format!("{script}git add .; git commit -qm 'Step {task}'"));
                finished += 1;
            }
            if random.bool() || finished == TASKS {
                run(&sandbox, "main", &format!("git merge -q --no-edit {worktree}"));
            }
            if held.is_none() && random.bool() {
                run(&sandbox, &worktree, "git merge -q --no-edit main");
            }
        }
        if finished == TASKS {
            break;
        }
    }

    let merge_all = format!("for agent in $(seq 0 {}); do git merge -q --no-edit agent-$agent; done", AGENTS - 1);
    run(&sandbox, "main", &merge_all);
    let status: Value = serde_json::from_str(&run(&sandbox, "main", "agentera status --format json")).unwrap();
    assert_eq!((&status["plans"][0]["done"], &status["summary"]["errors"]), (&TASKS.into(), &0.into()), "{status}");
    if layout != Layout::SpecKit {
        let logged = run(&sandbox, "main", "grep -rh 'what: .*Step [0-9]' .agentera");
        assert_eq!(logged.lines().count(), TASKS, "{logged}");
    }
}

#[test]
fn a_team_does_each_task_of_a_plan_once() {
    (0..SEEDS).for_each(|seed| work_a_plan(Layout::SingleFile, seed));
}

#[test]
fn a_team_does_each_task_of_the_entity_layout_once() {
    (SEEDS..2 * SEEDS).for_each(|seed| work_a_plan(Layout::Entities, seed));
}

#[test]
fn a_team_does_each_task_of_a_markdown_list_once() {
    (2 * SEEDS..3 * SEEDS).for_each(|seed| work_a_plan(Layout::SpecKit, seed));
}
