//! The git hooks that check a commit. One that the user wrote is never changed.

use std::path::{Path, PathBuf};

use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::git::Repository;
use crate::store::writer::FileChange;

/// A merge without conflicts runs only the second.
const NAMES: [&str; 2] = ["pre-commit", "pre-merge-commit"];
const COMMAND: &str = "agentera check --staged --only-new";
/// What release 0.1.0 installed, which refuses every commit of a project with old faults.
const FORMER_COMMAND: &str = "agentera check --staged";
/// Git runs hooks at the top of the repository, from where a project further down has to be searched for.
const SEARCH_BELOW: &str = " .";

pub struct GitHook {
    pub path: PathBuf,
    pub command: String,
    pub state: State,
}

pub enum State {
    Created,
    /// It was as `init` once wrote it.
    Updated,
    RunsCommand,
    /// It runs the check, but not with all its arguments.
    RunsOtherCheck,
    RunsNoCheck,
    NotExecutable,
}

pub fn install(repository: &Repository, root: &Path) -> Result<Vec<(GitHook, Option<FileChange>)>> {
    let folder = repository.hooks_folder()?;
    Ok(NAMES.iter().map(|name| install_one(root, folder.join(name), repository.root != root)).collect())
}

fn script(command: &str) -> String {
    format!("#!/bin/sh\nexec {command}\n")
}

fn install_one(root: &Path, path: PathBuf, is_below_top: bool) -> (GitHook, Option<FileChange>) {
    let is_file = Disk.has_file(&path).unwrap_or(false);
    let present = is_file.then(|| Disk.bytes(&path).ok()).flatten();
    let text = crate::text::decode(present.clone().unwrap_or_default()).0;
    let is_own =
        |ending: &str| [COMMAND, FORMER_COMMAND].iter().any(|&command| text == script(&[command, ending].concat()));
    let command = [COMMAND, if is_below_top || is_own(SEARCH_BELOW) { SEARCH_BELOW } else { "" }].concat();
    let runs = |command: &str| text.lines().any(|line| line_runs(line, command));
    let state = match () {
        _ if !is_file && path.symlink_metadata().is_err() => State::Created,
        _ if is_file && !is_executable(&path) => State::NotExecutable,
        _ if runs(&command) => State::RunsCommand,
        _ if is_own("") || is_own(SEARCH_BELOW) => State::Updated,
        _ if runs(FORMER_COMMAND) => State::RunsOtherCheck,
        _ => State::RunsNoCheck,
    };
    let change = matches!(state, State::Created | State::Updated).then(|| FileChange {
        is_executable: true,
        is_named: true,
        ..FileChange::new(root, &path, present, Some(script(&command).into()))
    });
    (GitHook { path, command, state }, change)
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &Path) -> bool {
    true
}

/// Whether a line of a shell script runs the program with at least these arguments, outside a comment.
fn line_runs(line: &str, command: &str) -> bool {
    let words = line.split([' ', '\t', ';']).take_while(|word| !word.starts_with('#') && *word != "echo");
    let is_program = |word: &str| Path::new(word.trim_matches(['"', '\''])).file_stem() == Some("agentera".as_ref());
    let arguments: Vec<&str> = words.skip_while(|word| !is_program(word)).collect();
    command.split(' ').skip(1).all(|wanted| arguments.contains(&wanted))
}
