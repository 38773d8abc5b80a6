//! Inputs too large or too odd to keep as files.

use std::io::Read;
use std::process::Stdio;

use crate::sandbox::{BINARY, Sandbox};

const PLAN: &str = ".agentera/plan.yaml";
const HEAD: &str = "header: {level: light, created: 2026-06-02, status: active, title: t}\nwhat: a\nwhy: b\n\
                    scope: {included: [c], excluded: []}\n";

fn findings(path: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write(path, bytes);
    let pretty = sandbox.agentera(&format!("check {path}"));
    assert_eq!((pretty.status, &*pretty.stderr), (1, ""));
    assert!(pretty.stdout.len() < 20_000, "the report has {} bytes", pretty.stdout.len());
    sandbox.agentera(&format!("check --format json --quiet {path}")).findings()
}

fn chain(tasks: usize, dependency: impl Fn(usize) -> usize) -> String {
    let task =
        |number| format!("- {{number: {number}, name: n, status: pending, depends_on: [{}]}}\n", dependency(number));
    format!("{HEAD}tasks:\n{}", (1..=tasks).map(task).collect::<String>())
}

#[test]
fn binary_data() {
    assert_eq!(findings(PLAN, Vec::from_iter((0..=255).cycle().take(4096))), ["error[encoding]"]);
}

#[test]
fn too_many_bytes() {
    assert_eq!(findings(PLAN, vec![b'#'; (16 << 20) + 1]), ["error[limit-exceeded]"]);
}

#[test]
fn deep_nesting() {
    for (path, text) in [
        (PLAN, "[".repeat(100_000)),
        (PLAN, "- ".repeat(100_000)),
        ("a.json", "[".repeat(100_000) + &"]".repeat(100_000)),
    ] {
        assert_eq!(findings(path, text), ["error[limit-exceeded]"]);
    }
}

#[test]
fn aliases_that_multiply() {
    let level = |level: usize| format!("k{level}: &k{level} [{}]\n", format!("*k{}, ", level - 1).repeat(10));
    assert_eq!(
        findings(PLAN, format!("k0: &k0 text\n{}", (1..12).map(level).collect::<String>())),
        ["error[limit-exceeded]"]
    );
}

#[test]
fn a_megabyte_on_one_line() {
    let text = format!("{HEAD}tasks: [{{number: 1, name: {}, status: later}}]", "é".repeat(500_000));
    assert_eq!(findings(PLAN, text), ["error[invalid-value]"]);
}

#[test]
fn fields_are_found_among_very_many_keys() {
    let keys: String = (0..20_000).map(|number| format!("{}{number}: 1\n", ["a", "task", "z"][number % 3])).collect();
    assert_eq!(findings(PLAN, keys + &chain(1, |_| 1)), ["error[circular-dependency]"]);
}

#[test]
fn a_long_ring_in_either_direction_overflows_no_stack() {
    const TASKS: usize = 30_000;
    for text in [chain(TASKS, |number| number % TASKS + 1), chain(TASKS, |number| (number + TASKS - 2) % TASKS + 1)] {
        assert_eq!(findings(PLAN, text), ["error[circular-dependency]"]);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write(PLAN, chain(3_000, |_| 9_999));
    let mut command = sandbox.command(BINARY);
    let mut child =
        command.args(["check", "--format", "json"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn many_files_are_reported_in_the_order_of_their_paths() {
    let sandbox = Sandbox::new();
    let paths: Vec<String> = (10..60).map(|number| format!("plan-{number}.yaml")).collect();
    for (path, tasks) in paths.iter().zip((1..=50).rev()) {
        sandbox.write(path, chain(tasks, |number| number % tasks + 1));
    }
    let report = sandbox.agentera("check --format json .").json();
    let reported = report["findings"].as_array().unwrap().iter().map(|finding| finding["path"].as_str().unwrap());
    assert_eq!(Vec::from_iter(reported), paths);
}

#[test]
fn sarif_stays_within_githubs_limits_and_keeps_the_errors() {
    let sarif = |plan: String| {
        let sandbox = Sandbox::new();
        sandbox.write(PLAN, plan);
        let ran = sandbox.agentera("check --format sarif");
        (ran.json()["runs"][0].take(), ran.stderr)
    };
    let (ring, _) = sarif(chain(1001, |number| number % 1001 + 1));
    let cycle = ring["results"].as_array().unwrap().iter().find(|result| result["ruleId"] == "circular-dependency");
    assert_eq!(cycle.unwrap()["relatedLocations"].as_array().unwrap().len(), 1000);
    for rule in ring["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(rule["fullDescription"]["text"].as_str().unwrap().len() <= 1024, "{}", rule["id"]);
    }

    // The warning about the first key comes before every error.
    let (many, stderr) = sarif(format!("colour: red\n{}", chain(25_000, |_| 99_999)));
    let results = many["results"].as_array().unwrap();
    assert_eq!(results.len(), 25_000);
    assert!(results.iter().all(|result| result["level"] == "error"));
    assert!(stderr.contains("only the 25000 most severe"), "{stderr}");
}
