//! Makes a test of each case in `fixtures/cases/`, and compares what it printed with its part of the script's snapshot.

#[allow(dead_code, reason = "the other test binary uses the rest")]
#[path = "../cli/client.rs"]
mod client;
mod editor;
#[allow(dead_code, reason = "the other test binary uses the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod steps;

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use sandbox::{files_in, in_package};

const FOLDER: &str = "fixtures/cases";

struct Case {
    title: String,
    steps: Vec<String>,
    transcript: OnceLock<Result<String, String>>,
}

impl Case {
    /// The case runs once, though both its own test and the test of the whole snapshot ask.
    fn transcript(&self) -> &Result<String, String> {
        self.transcript.get_or_init(|| steps::transcript(&self.steps))
    }
}

struct Script {
    name: String,
    cases: Vec<Case>,
}

impl Script {
    fn parse(name: &str, text: &str) -> Script {
        let (mut cases, mut prelude) = (Vec::new(), "");
        for block in text.trim().split("\n\n") {
            let Some(case) = block.strip_prefix("= ") else {
                prelude = block;
                continue;
            };
            let (title, steps) = case.split_once('\n').unwrap_or((case, ""));
            let steps = prelude.lines().chain(steps.lines()).filter(|line| !line.starts_with('#'));
            cases.push(Case {
                title: title.into(),
                steps: steps.map(Into::into).collect(),
                transcript: OnceLock::new(),
            });
        }
        Script { name: name.into(), cases }
    }

    /// The part of the snapshot from a case's title to the title of another.
    fn recorded(&self, case: &Case) -> String {
        let snapshot = fs::read_to_string(in_package(&format!("{FOLDER}/{}.snap", self.name))).unwrap_or_default();
        let is_title_of = |line: &str, case: &Case| line.strip_prefix("= ") == Some(&case.title);
        let part = snapshot.lines().skip_while(|line| !is_title_of(line, case)).skip(1);
        let part = part.take_while(|line| !self.cases.iter().any(|other| is_title_of(line, other)));
        part.collect::<Vec<_>>().join("\n")
    }

    fn test_case(&self, case: &Case) -> Result<(), Failed> {
        if self.cases.iter().filter(|other| other.title == case.title).count() > 1 {
            return Err("another case of the script has this title".into());
        }
        let (recorded, printed) = (self.recorded(case), case.transcript().clone()?.replace("\r\n", "\n"));
        let (recorded, printed) = (recorded.trim_end(), printed.trim_end());
        if recorded == printed || env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            return Ok(());
        }
        let diff = similar::TextDiff::from_lines(recorded, printed);
        Err(diff.unified_diff().missing_newline_hint(false).header("snapshot", "now").into())
    }

    /// This notices the parts of cases that are gone, and is where insta rewrites the file.
    fn test_snapshot(&self) -> Result<(), Failed> {
        let mut whole = String::new();
        for case in &self.cases {
            let transcript = case.transcript().as_ref().map_err(|_| format!("the case `{}` fails", case.title))?;
            whole += &format!("= {}\n{transcript}\n", case.title);
        }
        insta::with_settings!({snapshot_path => in_package(FOLDER), prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(self.name.as_str(), whole);
        });
        Ok(())
    }
}

fn main() -> ExitCode {
    let files = files_in(&in_package(FOLDER));
    let named = |suffix| files.keys().filter_map(|file| Some(file.strip_suffix(suffix)?.to_owned())).collect();
    let (scripts, snapshots): (BTreeSet<String>, BTreeSet<String>) = (named(".txt"), named(".snap"));
    let (mut trials, mut last_trials) = (Vec::new(), Vec::new());
    for name in &scripts {
        let script = Arc::new(Script::parse(name, str::from_utf8(&files[&format!("{name}.txt")]).unwrap()));
        for (index, case) in script.cases.iter().enumerate() {
            let script = Arc::clone(&script);
            trials.push(Trial::test(format!("{name}::{}", case.title), move || script.test_case(&script.cases[index])));
        }
        last_trials.push(Trial::test(format!("{name}::(the whole snapshot)"), move || script.test_snapshot()));
    }
    last_trials.push(Trial::test("every snapshot has a script", move || match snapshots.difference(&scripts).next() {
        Some(name) => Err(format!("{name}.snap has none").into()),
        None => Ok(()),
    }));
    // The steps need a Unix shell.
    let trials = trials.into_iter().chain(last_trials).map(|trial| trial.with_ignored_flag(!cfg!(unix)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
