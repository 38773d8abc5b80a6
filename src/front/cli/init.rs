//! `agentera init`

use std::path::Path;

use clap::Args;
use strum::IntoEnumIterator;

use super::{Status, log_file};
use crate::formats::agentera::{PLAN, PROGRESS, layout};
use crate::front::report::terminal::print;
use crate::model::Level;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::store::disk::Disk;
use crate::store::git::Repository;
use crate::store::writer::Change;
use crate::text::paths;
use crate::text::words::printable;
use crate::workspace::check::{self, Options};
use crate::workspace::config::{self, Config};
use crate::workspace::select::{Selection, Selector};

/// Set a project up: starter files if it has none, or else its configuration. Overwrites nothing
#[derive(Args)]
#[command(after_help = "Example:\n  agentera init --git-hook")]
pub struct Arguments {
    /// Also install a pre-commit hook
    #[arg(long)]
    git_hook: bool,
}

const STARTER_PLAN: &str = "\
header:
  level: light
  created: \"TODAY\"
  status: active
  title: \"Plan: Name the work\"
what: Say what will be built.
why: Say why it is needed.
scope:
  included:
    - Name something that the plan covers
  excluded: []
tasks:
  - number: 1
    name: Name the first step
    depends_on: []
    status: pending
    acceptance:
      - GIVEN a state WHEN something happens THEN a result can be seen
";
const STARTER_LOG: &str = "cycles: []\narchive: []\n";

pub fn run(arguments: Arguments) -> Result<Status> {
    let root = log_file::project_root("init", None)?;
    let repository = arguments.git_hook.then(|| Repository::required_by("--git-hook", &root)).transpose()?;
    let mut selector = Selector::new(&Disk);
    selector.project(&root)?;
    let selection = selector.finish();
    let kinds = || selection.members().map(|member| member.kind);

    if kinds().any(|kind| *kind == PLAN || *kind == PROGRESS) {
        configure(&root, &selection)?;
    } else if kinds().any(|kind| kind.schema.is_some()) {
        say("This project's files need no set-up.")?;
    } else {
        let plan = STARTER_PLAN.replace("TODAY", &chrono::Local::now().date_naive().to_string());
        for (kind, text) in [(&PLAN, plan.as_str()), (&PROGRESS, STARTER_LOG)] {
            create(&Change::new(&layout::locate(&root, &Disk, kind)?, None, text, Some(&root)), "")?;
        }
    }
    repository.map(|repository| install_hook(&repository, &root)).transpose()?;
    say("Next, run `agentera check`.")?;
    Ok(Status::Passed)
}

fn say(line: &str) -> Result<()> {
    Ok(print(|out| writeln!(out, "{}", printable(line)))?)
}

fn create(change: &Change, detail: &str) -> Result<()> {
    change.write()?;
    say(&format!("Created {}{detail}.", paths::shown(&change.path)))
}

/// Chooses the earliest edition under which the files have the fewest faults.
fn configure(root: &Path, selection: &Selection) -> Result<()> {
    let faults = |edition| {
        let outcome = check::check(&Disk, selection, Options { edition: Some(edition), ..Options::default() })?;
        Ok((outcome.count(Level::Error), outcome.count(Level::Warning), edition))
    };
    let (.., needed) = Edition::iter().map(faults).collect::<Result<Vec<_>>>()?.into_iter().min().unwrap_or_default();
    let (path, line) = (root.join(config::FILE), format!("edition: \"{}\"", needed.name()));
    match Config::load(&Disk, Some(root), None)? {
        Config { source: None, .. } => {
            create(&Change::new(&path, None, format!("{line}\n"), Some(root)), &format!(" with `{line}`"))
        }
        Config { edition, .. } if edition < needed => {
            say(&format!("Left {} as it is, but the files need `{line}` in it.", paths::shown(&path)))
        }
        _ => say(&format!("Left {} as it is.", paths::shown(&path))),
    }
}

fn install_hook(repository: &Repository, root: &Path) -> Result<()> {
    let path = repository.hooks_folder()?.join("pre-commit");
    // Git runs hooks at the top of the repository, from where a project further down has to be searched for.
    let command = if repository.root == root { "agentera check --staged" } else { "agentera check --staged ." };
    if path.symlink_metadata().is_err() {
        let hook =
            Change { is_executable: true, ..Change::new(&path, None, format!("#!/bin/sh\nexec {command}\n"), None) };
        return create(&hook, &format!(", which runs `{command}`. It needs `agentera` on the PATH"));
    }
    match std::fs::read_to_string(&path).is_ok_and(|script| script.contains(command)) {
        true => say(&format!("Left {} as it is: it already runs `{command}`.", paths::shown(&path))),
        false => say(&format!(
            "Installed no hook, because {} exists. Add this line to it: {command} || exit 1",
            paths::shown(&path)
        )),
    }
}
