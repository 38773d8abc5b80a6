//! Several agents that record work at once, and texts that must come back as they were given.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_yaml::Value;

use crate::sandbox::Sandbox;

const LOG: &str = ".agentera/progress.yaml";
const ADD_CYCLE: [&str; 8] = ["log", "add", "--type", "fix", "--phase", "build", "--intent", "Mend it"];
const AGENTS: usize = 8;

/// Starts one process for each list of arguments before it waits for any, and returns the distinct ids that they got.
fn ids_at_once(sandbox: &Sandbox, entry: &str, arguments: impl Fn(usize) -> Vec<String>) -> BTreeSet<String> {
    let start = |agent| {
        let mut command = sandbox.command(env!("CARGO_BIN_EXE_agentera"));
        command.args(arguments(agent)).args(["--format", "json"]).stdout(Stdio::piped()).spawn().unwrap()
    };
    let children: Vec<_> = (0..AGENTS).map(start).collect();
    let outputs = children.into_iter().map(|child| child.wait_with_output().unwrap());
    let answers = outputs.inspect(|output| assert!(output.status.success(), "{output:?}"));
    answers
        .map(|output| serde_json::from_slice::<Value>(&output.stdout).unwrap()[entry]["id"].as_str().unwrap().into())
        .collect()
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

#[test]
fn agents_that_run_at_once_lose_and_double_nothing() {
    for fixture in ["examples/sound", "examples/entities"] {
        let sandbox = Sandbox::from(fixture);
        let ready = || sandbox.agentera("next --format json").json()["plans"][0]["ready"].as_array().unwrap().len();
        let ready_before = ready();
        let task = |agent| owned(&["task", "add", &format!("Step {agent}"), "--acceptance", "GIVEN a WHEN b THEN c"]);
        assert_eq!(ids_at_once(&sandbox, "task", task).len(), AGENTS);
        assert_eq!(ready(), ready_before + AGENTS);

        assert_eq!(ids_at_once(&sandbox, "task", |_| owned(&["task", "start", "--next"])).len(), AGENTS);
        assert_eq!(ready(), ready_before);

        let cycle = |agent| owned(&[&ADD_CYCLE[..], &["--what", &format!("Work {agent}")]].concat());
        assert_eq!(ids_at_once(&sandbox, "cycle", cycle).len(), AGENTS);
        let files = crate::sandbox::files_in(&sandbox.root);
        let text = String::from_utf8(files.into_values().flatten().collect()).unwrap();
        assert!((0..AGENTS).all(|agent| text.matches(&format!("Work {agent}")).count() == 1), "{text}");
        assert_eq!(sandbox.agentera("check --format json").findings(), ["advisory[orphan-task]"; AGENTS]);
    }
}

#[test]
fn any_text_comes_back_as_it_was_given() {
    let texts = [
        "a #1: `b` it's \"c\" \\n",
        "- no",
        "0123456",
        "1e3",
        "Off",
        "~",
        "2026-06-04",
        "two\r\n  lines\n",
        " padded\t",
        "図書 🧾\u{85}\u{2028}\u{1b}",
        "a\n---\ncycles: []",
        "*a &b !c",
        "a, [b]: {c}:",
    ];
    for log in ["cycles: []\n", "cycles: [{number: 1, what: a}]", "cycles:\r\n- number: 1\r\n  what: 'a'\r\n"] {
        let sandbox = Sandbox::new();
        sandbox.write(LOG, log);
        for text in texts {
            let mut command = sandbox.command(env!("CARGO_BIN_EXE_agentera"));
            let output = command.args(ADD_CYCLE).arg(format!("--what={text}")).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            let written: Value = serde_yaml::from_str(&sandbox.read(LOG)).unwrap();
            assert_eq!(written["cycles"][0]["what"].as_str(), Some(text));
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_cannot_print_says_which_file_it_wrote() {
    const PLAN: &str = ".agentera/plan.yaml";
    let add_cycle = format!("{} --what Mended", ADD_CYCLE[..7].join(" ") + " Mend");
    let commands = [(&*add_cycle, LOG), ("task done 2", PLAN), ("check --fix", PLAN), ("init", ".agentera/check.yaml")];
    for (command, path) in commands {
        let sandbox = Sandbox::from("examples/sound");
        sandbox.write(PLAN, sandbox.read(PLAN).replace("status: complete", "status: Complete"));
        let ran = sandbox.shell(&format!("agentera {command} > /dev/full"));
        assert_eq!(ran.status, 2, "{ran:?}");
        assert!(ran.stderr.ends_with(&format!("Already written: {path}\n")), "{ran:?}");
    }
}
