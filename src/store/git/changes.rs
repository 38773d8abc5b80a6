//! Asks git which paths have changed: in the index, in the working tree, or between two commits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use super::objects::{Id, Object};
use super::process::Process;
use super::repository::Repository;
use crate::model::error::Result;
use crate::text::paths;

/// A file that was added, edited or deleted, or a folder in which git tracks nothing.
#[derive(Clone)]
pub struct ChangedPath {
    pub path: PathBuf,
    pub change: Change,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Ignored,
    /// There may be thousands, and none of them is a folder that would have to be looked into.
    UntrackedFile,
    Other,
}

impl ChangedPath {
    pub fn new(path: PathBuf) -> ChangedPath {
        ChangedPath { path, change: Change::Other }
    }
}

/// The new object at each path, or None if it is deleted. Paths start at the root, and use `/`.
pub type Diff = BTreeMap<String, Option<Object>>;

/// How the files that are being checked differ from HEAD.
pub enum Uncommitted {
    /// The index is being checked. Its diff is read when it is first needed, while git computes it in the background.
    Staged(LazyLock<Result<Diff>, Box<dyn FnOnce() -> Result<Diff> + Send>>),
    /// The working tree is being checked. Most runs never need its status.
    OnDisk(OnceLock<Result<Vec<ChangedPath>>>),
}

const DIFF_FORMAT: [&str; 5] = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

impl Uncommitted {
    /// Like a commit, this leaves out the files that `git add -N` has only announced.
    pub fn staged(repository: &Repository) -> Result<Uncommitted> {
        let git = repository.start(&[&["diff", "--cached"][..], &DIFF_FORMAT].concat())?;
        Ok(Uncommitted::Staged(LazyLock::new(Box::new(|| read_diff(git)))))
    }

    pub fn paths(&self, repository: &Repository) -> Result<Vec<ChangedPath>> {
        match self {
            Uncommitted::Staged(diff) => Ok(paths_of(repository, diff.as_ref().map_err(Clone::clone)?)),
            Uncommitted::OnDisk(changed) => changed.get_or_init(|| status(repository)).clone(),
        }
    }
}

pub fn between_trees(repository: &Repository, old: &Id, new: &Id) -> Result<Vec<ChangedPath>> {
    let git = repository.start(&[&["diff-tree", "-r"][..], &DIFF_FORMAT, &[&old.0, &new.0]].concat())?;
    Ok(paths_of(repository, &read_diff(git)?))
}

fn paths_of(repository: &Repository, diff: &Diff) -> Vec<ChangedPath> {
    diff.keys().map(|path| ChangedPath::new(paths::resolve(&repository.root, path))).collect()
}

fn read_diff(git: Process) -> Result<Diff> {
    let output = git.answer("")?.unwrap_or_default();
    let output = String::from_utf8_lossy(&output);
    let (mut fields, mut diff) = (output.split('\0'), Diff::new());
    while let (Some(details), Some(path)) = (fields.next(), fields.next()) {
        let [_, mode, _, id, status] = details.split(' ').collect::<Vec<_>>()[..] else { continue };
        let object = match status {
            "D" => None,
            "U" => Some(Object::Unmerged),
            _ => Some(Object::new(mode.as_bytes(), Id(id.into()))),
        };
        diff.insert(path.into(), object);
    }
    Ok(diff)
}

/// The paths that are modified, untracked or ignored. Git does not enter an ignored folder such as `node_modules`.
fn status(repository: &Repository) -> Result<Vec<ChangedPath>> {
    let which = ["--untracked-files=normal", "--ignored=matching", "--ignore-submodules=none"];
    let index = repository.start(&["ls-files", "-v", "-z"])?;
    // In a submodule git runs a plain `status`, which gets the setting but not the flags.
    let status = ["-c", "status.showUntrackedFiles=normal", "status", "--porcelain", "-z", "--no-renames"];
    let output = Process::start("status", repository.command(&[&status[..], &which].concat()))?.answer("")?;
    let changed_path = |row: &str| {
        let (state, path) = row.split_at_checked("XY ".len())?;
        let change = match state {
            "!! " => Change::Ignored,
            "?? " if !path.ends_with('/') => Change::UntrackedFile,
            _ => Change::Other,
        };
        Some(ChangedPath { path: paths::resolve(&repository.root, path), change })
    };
    let output = output.unwrap_or_default();
    let mut changed: Vec<_> = String::from_utf8_lossy(&output).split('\0').filter_map(changed_path).collect();
    changed.extend(hidden_from_status(repository, index)?);
    Ok(changed)
}

/// The files that are marked `assume-unchanged` or `skip-worktree`. Git reports no change in them, so they all count as
/// changed, except those that a sparse checkout leaves out. `index` is a run of `git ls-files -v`.
fn hidden_from_status(repository: &Repository, index: Process) -> Result<Vec<ChangedPath>> {
    let hidden_path = |row: &str| {
        let (tag, path) = row.split_once(' ').filter(|(tag, _)| matches!(*tag, "h" | "s" | "S"))?;
        let path = paths::resolve(&repository.root, path);
        (tag == "h" || path.exists()).then_some(ChangedPath::new(path))
    };
    Ok(String::from_utf8_lossy(&index.answer("")?.unwrap_or_default()).split('\0').filter_map(hidden_path).collect())
}
