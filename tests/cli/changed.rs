//! `--changed` must report the same new errors as a check of everything, whatever the change is.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::sandbox::{Sandbox, files_in, in_package};

/// The example projects, each with the folder that it is copied to.
const PROJECTS: [(&str, &str); 7] = [
    ("sound", ""),
    ("speckit", ""),
    ("kiro", ""),
    ("sound", "apps/web"),
    ("artifacts", "apps/api"),
    ("erpaval", "apps/api"),
    ("records", "apps/store"),
];

const OTHER_FILES: [(&str, &str); 5] = [
    ("docs/plans/launch.md", "# Launch\n\n- [x] 1. Book the hall\n- [ ] 2. Print flyers\n- [ ] 2. Hang them\n"),
    ("docs/journal.yaml", "cycles:\n  - number: one\n"),
    ("notes/plan-old.yaml", "what: An idea.\ntasks: []\n"),
    ("openspec/changes/dark-mode/tasks.md", "## 1. Theme\n\n- [x] 1.1 Pick colours\n- [ ] 1.2 Add a switch\n"),
    ("src/main.rs", "fn main() {}\n"),
];

/// Each replaces a text in a file that has it. Most add an error, and some fix one.
const REPLACEMENTS: [(&str, &str); 12] = [
    ("depends_on: [1]", "depends_on: [9]"),
    ("depends_on: [9]", "depends_on: [1]"),
    ("number: 2", "number: 3"),
    ("status: ", "status: un"),
    ("phase: build", "phase: guess"),
    ("T002", "T001"),
    ("FR-001**", "FR-009**"),
    ("_Requirements: 1.1", "_Requirements: 7.1"),
    ("Requirement 1", "Requirement 5"),
    ("] 1.2", "] 1.1"),
    ("- [x]", "- [ ]"),
    ("\n\n", "\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"),
];

const FOLDER_MOVES: [(&str, &str); 6] = [
    ("apps/web", "apps/site"),
    ("apps/store", "store"),
    ("specs/002-berth-booking", "specs/003-berths"),
    (".kiro/specs/seed-swap", ".kiro/specs/done/seed-swap"),
    (".specify", "specify-off"),
    ("specify-off", ".specify"),
];

const SETTINGS: [(&str, &str); 10] = [
    (".agentera/check.yaml", "task_lists: [{path: \"docs/plans/*.md\"}]\n"),
    (".agentera/check.yaml", "edition: \"2026-09\"\nrules: {status-regressed: error, entry-lost: error}\n"),
    (".agentera/check.yaml", "rules: {unused-ignore: error}\nignore: [{rule: unknown-dependency}]\n"),
    ("apps/api/.agentera/check.yaml", "rules: {dangling-reference: error, unknown-reference: error}\n"),
    ("apps/web/.agentera/check.yaml", "rules: {invalid-value: off}\n"),
    (".agentera/docs.yaml", "mapping:\n  - {artifact: progress, path: docs/journal.yaml}\n"),
    (".agentera/docs.yaml", "mapping: []\n"),
    ("apps/web/.agentera/state-mode.yaml", "schemaVersion: agentera.stateMode.v1\nmode: entities\n"),
    (".gitignore", "specs/\napps/web/.agentera/\n"),
    (".agentera/archive/plan-first.yaml", "<<<<<<< HEAD\nwhat: a\n=======\nwhat: b\n>>>>>>> topic\n"),
];

#[derive(Clone, Debug)]
enum Step {
    Replace(Index, (&'static str, &'static str)),
    Delete(Index),
    /// Keeps only the first line of a file.
    Truncate(Index),
    /// Moves a file into the folder of another.
    MoveFile(Index, Index),
    MoveFolder((&'static str, &'static str)),
    Write((&'static str, &'static str)),
    Stage,
    Commit,
}

fn steps(most: usize) -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        6 => (any::<Index>(), select(&REPLACEMENTS[..])).prop_map(|(file, texts)| Step::Replace(file, texts)),
        2 => any::<Index>().prop_map(Step::Delete),
        1 => any::<Index>().prop_map(Step::Truncate),
        1 => (any::<Index>(), any::<Index>()).prop_map(|(file, other)| Step::MoveFile(file, other)),
        2 => select(&FOLDER_MOVES[..]).prop_map(Step::MoveFolder),
        3 => select(&SETTINGS[..]).prop_map(Step::Write),
        1 => Just(Step::Stage),
        1 => Just(Step::Commit),
    ];
    prop::collection::vec(step, 1..most)
}

fn run(sandbox: &Sandbox, script: &str) {
    let ran = sandbox.shell(script);
    assert_eq!(ran.status, 0, "{script}: {ran:?}");
}

fn apply(sandbox: &Sandbox, step: &Step) {
    let mut files = files_in(&sandbox.root);
    files.retain(|path, _| !path.starts_with(".git"));
    let (all, at) = (Vec::from_iter(files.keys().map(String::as_str)), |path: &str| sandbox.root.join(path));
    match step {
        Step::Replace(file, (old, new)) => {
            let having: Vec<_> = all.iter().filter(|path| sandbox.read(path).contains(old)).collect();
            if !having.is_empty() {
                let path = having[file.index(having.len())];
                sandbox.write(path, sandbox.read(path).replacen(old, new, 1));
            }
        }
        Step::Delete(file) => fs::remove_file(at(all[file.index(all.len())])).unwrap(),
        Step::Truncate(file) => {
            let path = all[file.index(all.len())];
            sandbox.write(path, format!("{}\n", sandbox.read(path).lines().next().unwrap_or_default()));
        }
        Step::MoveFile(file, other) => {
            let path = Path::new(all[file.index(all.len())]);
            fs::rename(
                sandbox.root.join(path),
                at(all[other.index(all.len())]).with_file_name(path.file_name().unwrap()),
            )
            .unwrap();
        }
        Step::MoveFolder((old, new)) if at(old).exists() && !at(new).exists() => {
            fs::create_dir_all(at(new).parent().unwrap()).unwrap();
            fs::rename(at(old), at(new)).unwrap();
        }
        Step::MoveFolder(_) => {}
        Step::Write((path, text)) => sandbox.write(path, text),
        Step::Stage => run(sandbox, "git add -A"),
        Step::Commit => run(sandbox, "git add -A && git commit -q --allow-empty -m step"),
    }
}

/// The new errors, and the number of files that were checked. None if the check could not run.
fn new_errors(sandbox: &Sandbox, flags: &str) -> Option<(Vec<String>, usize)> {
    let ran = sandbox.agentera(&format!("check --only-new --quiet --format json {flags} ."));
    let report = (ran.status != 2).then(|| ran.json())?;
    let errors = report["findings"].as_array()?.iter().filter(|finding| finding["severity"] == "error");
    let described = errors.map(|it| format!("{}:{} {} {}", it["path"], it["line"], it["rule"], it["message"]));
    Some((described.collect(), report["files"].as_array()?.len()))
}

fn assert_same_errors(sandbox: &Sandbox, flags: &str) {
    // A broken configuration stops a full check, but `--changed` only reads it if its project has changed.
    let Some((expected, all_files)) = new_errors(sandbox, flags) else { return };
    let (found, changed_files) = new_errors(sandbox, &format!("{flags} --changed")).expect("the check runs");
    assert_eq!(found, expected, "with {flags}");
    assert!(changed_files <= all_files);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(24, |cases| cases.parse().unwrap()),
        max_shrink_iters: 32,
        rng_seed: RngSeed::Fixed(24),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn changed_reports_the_same_new_errors(before in steps(5), after in steps(8)) {
        let sandbox = Sandbox::new();
        for (example, folder) in PROJECTS {
            for (path, bytes) in files_in(&in_package(&format!("fixtures/examples/{example}"))) {
                sandbox.write(Path::new(folder).join(path).to_str().unwrap(), bytes);
            }
        }
        OTHER_FILES.iter().for_each(|(path, text)| sandbox.write(path, text));
        run(&sandbox, "git init -q");
        before.iter().chain([&Step::Commit]).for_each(|step| apply(&sandbox, step));
        run(&sandbox, "git tag base");
        after.iter().for_each(|step| apply(&sandbox, step));

        assert_same_errors(&sandbox, "--base base");
        apply(&sandbox, &Step::Stage);
        assert_same_errors(&sandbox, "--staged");
        assert_same_errors(&sandbox, "--staged --base base");
    }
}
