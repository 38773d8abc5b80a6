//! Runs the steps of one case. `fixtures/cases/README.md` says what each does.

use std::fmt::Write;

use crate::editor::Editor;
use crate::sandbox::{Sandbox, files_in};

/// What the steps printed and wrote, or else the step that failed.
pub fn transcript(steps: &[String]) -> Result<String, String> {
    let mut run = Run {
        editor: None,
        sandbox: Sandbox::new(),
        file: String::new(),
        transcript: String::new(),
        has_asserted: false,
    };
    let first_day = chrono::Local::now().date_naive();
    for line in steps {
        run.step(line).map_err(|why| format!("{line}\n  {why}\n{}", run.transcript))?;
    }
    let transcript = run.transcript.replace(&*run.sandbox.root.to_string_lossy(), "ROOT");
    let now = format!("({first_day}|{})( [0-9]{{2}}:[0-9]{{2}})?", chrono::Local::now().date_naive());
    let transcript = regex::Regex::new(&now).unwrap().replace_all(&transcript, "NOW").into_owned();
    run.has_asserted.then_some(transcript).ok_or("the case asserts nothing".into())
}

struct Run {
    /// It starts with the first step that needs it.
    editor: Option<Editor>,
    sandbox: Sandbox,
    /// The file that `sub` and `put` change.
    file: String,
    transcript: String,
    has_asserted: bool,
}

impl Run {
    fn step(&mut self, line: &str) -> Result<(), String> {
        let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
        let unescaped = |text: &str| text.replace("\\n", "\n");
        match (verb, verb.parse::<i32>()) {
            ("from", _) => self.sandbox.copy(rest),
            ("cd", _) => self.sandbox.folder = self.sandbox.root.join(rest),
            ("in", _) => self.file = rest.into(),
            ("put", _) => self.sandbox.write(&self.file, unescaped(rest) + "\n"),
            ("|", _) => self.sandbox.write(&self.file, self.sandbox.read(&self.file) + rest + "\n"),
            ("sub", _) => {
                let (old, new) = rest.split_once(" =>").ok_or("there is no =>")?;
                let (old, new) = (unescaped(old), unescaped(new.strip_prefix(' ').unwrap_or(new)));
                let text =
                    Some(self.sandbox.read(&self.file)).filter(|text| text.contains(&old)).ok_or("nothing matches")?;
                self.sandbox.write(&self.file, text.replacen(&old, &new, 1));
            }
            ("sh", _) => {
                let ran = self.sandbox.shell(&format!("set -e; {rest}"));
                (ran.status == 0).then_some(()).ok_or(format!("{ran:?}"))?;
            }
            ("finds", _) => self.finds(rest)?,
            ("editor", _) => self.asks_editor(rest)?,
            (_, Ok(status)) => self.exits(rest, status)?,
            _ => return Err("there is no such step".into()),
        }
        Ok(())
    }

    fn finds(&mut self, words: &str) -> Result<(), String> {
        let (expected, flags) = words.split_once(" with ").unwrap_or((words, ""));
        let ran = self.sandbox.agentera(&format!("check --format json {flags}"));
        for finding in ran.json()["findings"].as_array().unwrap() {
            let text = |key: &str| finding[key].as_str().unwrap_or("-");
            let (name, line, column) = (text("path").rsplit('/').next().unwrap(), &finding["line"], &finding["column"]);
            let fix = finding["fix"].as_str().map(|fix| format!(", {fix} fix")).unwrap_or_default();
            let (rule, subject, field) = (text("rule"), text("subject"), text("field"));
            writeln!(self.transcript, "{name}:{line}:{column} {rule} ({subject}, {field}{fix}): {}", text("message"))
                .unwrap();
            writeln!(self.transcript, "  {}", text("help")).unwrap();
        }
        self.has_asserted = true;
        let found = Some(ran.findings().join(" ")).filter(|found| !found.is_empty()).unwrap_or("nothing".into());
        let is_right = found == expected && ran.status == i32::from(expected.contains("error["));
        is_right.then_some(()).ok_or(format!("found {found}, with status {}", ran.status))
    }

    fn asks_editor(&mut self, step: &str) -> Result<(), String> {
        let lines = self.editor.get_or_insert_with(|| Editor::new(&self.sandbox)).step(step)?;
        writeln!(self.transcript, "> {step}").unwrap();
        for line in lines {
            writeln!(self.transcript, "{}", line.trim_end()).unwrap();
        }
        self.has_asserted = true;
        Ok(())
    }

    fn exits(&mut self, script: &str, status: i32) -> Result<(), String> {
        let before = files_in(&self.sandbox.root);
        let ran = self.sandbox.shell(script);
        write!(self.transcript, "$ {script}\n{}", ran.stdout).unwrap();
        ran.stderr.lines().for_each(|line| writeln!(self.transcript, "! {line}").unwrap());
        for (path, bytes) in
            files_in(&self.sandbox.root).iter().filter(|(path, bytes)| before.get(*path) != Some(bytes))
        {
            let (old, new) =
                (String::from_utf8_lossy(before.get(path).map_or(&[], |old| old)), String::from_utf8_lossy(bytes));
            let diff = similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(0).to_string();
            write!(self.transcript, "wrote {path}\n{diff}").unwrap();
        }
        self.has_asserted = true;
        (ran.status == status).then_some(()).ok_or(format!("{ran:?}"))
    }
}
