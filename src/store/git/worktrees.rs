//! The other worktrees of a repository, as `git worktree list` names them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::process::Process;
use super::repository::Repository;
use crate::model::error::Result;

/// The folders in which git keeps a stopped rebase, one for each of its backends.
const REBASE_FOLDERS: [&str; 2] = ["rebase-merge", "rebase-apply"];

#[derive(Clone, Default)]
pub struct Worktree {
    pub root: PathBuf,
    /// None if its `HEAD` is detached.
    pub branch: Option<String>,
    /// None if its branch has no commit yet.
    pub(super) commit: Option<String>,
    /// Whether this stands for the work that a stopped rebase has set aside. Only `commit` has those files.
    pub is_set_aside: bool,
}

/// A list that git writes in the background, until it is first read.
pub type WorktreeList = LazyLock<Vec<Worktree>, Box<dyn FnOnce() -> Vec<Worktree> + Send>>;

/// Every worktree but our own, with the main one first. One that is missing is left out. One with a stopped rebase is
/// listed twice: as it is on the disk, and as it was before the rebase. Empty if git fails.
pub fn list_other_worktrees(ours: Option<&Repository>) -> WorktreeList {
    // Git creates this folder for the first linked worktree. Most repositories have none, and so need no process.
    let Some(ours) = ours.filter(|ours| ours.common_folder().join("worktrees").is_dir()).cloned() else {
        return LazyLock::new(Box::new(Vec::new));
    };
    let git = ours.start(&["worktree", "list", "--porcelain", "-z"]);
    LazyLock::new(Box::new(move || git.and_then(|git| read_listing(git, &ours)).unwrap_or_default()))
}

fn read_listing(git: Process, ours: &Repository) -> Result<Vec<Worktree>> {
    let listing = git.answer("")?.unwrap_or_default();
    let our_root = ours.root.canonicalize().ok();
    let mut worktrees = Vec::new();
    for record in String::from_utf8_lossy(&listing).split_terminator("\0\0") {
        let Some(mut worktree) = parse(record) else { continue };
        if worktree.root.canonicalize().ok() == our_root {
            continue;
        }
        if let Some(set_aside) = set_aside_by_rebase(&worktree) {
            worktree.branch.clone_from(&set_aside.branch);
            worktrees.push(set_aside);
        }
        worktrees.push(worktree);
    }
    Ok(worktrees)
}

/// None for a bare repository, and for a worktree that is missing or has a damaged `HEAD`.
fn parse(record: &str) -> Option<Worktree> {
    let mut worktree = Worktree::default();
    for line in record.split('\0') {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("worktree", path) => worktree.root = path.into(),
            ("HEAD", commit) if commit.contains(|digit| digit != '0') => worktree.commit = Some(commit.into()),
            ("branch", name) => worktree.branch = branch_name(name),
            ("bare", _) => return None,
            _ => {}
        }
    }
    if worktree.commit.is_none() && worktree.branch.is_none() {
        return None;
    }
    worktree.root = checkout_at(&worktree.root)?;
    Some(worktree)
}

/// For the main worktree of a submodule, git lists its git folder, such as `.git/modules/api`.
fn checkout_at(listed: &Path) -> Option<PathBuf> {
    if Repository::at(listed).is_some() {
        return Some(listed.into());
    }
    if !listed.join("HEAD").is_file() {
        return None;
    }
    let git_folder = Repository { root: listed.into() };
    Some(git_folder.line(&["rev-parse", "--show-toplevel"]).ok()??.into())
}

/// A rebase detaches `HEAD`, and the files lack the commits that it has not applied yet.
fn set_aside_by_rebase(worktree: &Worktree) -> Option<Worktree> {
    if worktree.branch.is_some() {
        return None;
    }
    let folder = rebase_folder(&Repository { root: worktree.root.clone() })?;
    // Under `--autostash`, the first is a commit on top of the second that has the uncommitted changes.
    let commit = read_line(&folder.join("autostash")).or_else(|| read_line(&folder.join("orig-head")))?;
    let branch = read_line(&folder.join("head-name")).and_then(|name| branch_name(&name));
    Some(Worktree { root: worktree.root.clone(), branch, commit: Some(commit), is_set_aside: true })
}

fn rebase_folder(repository: &Repository) -> Option<PathBuf> {
    let git_folder = repository.state_folder();
    REBASE_FOLDERS.iter().map(|name| git_folder.join(name)).find(|folder| folder.is_dir())
}

/// The branch that is checked out in our own worktree. None if `HEAD` is detached.
pub fn current_branch(repository: &Repository) -> Option<String> {
    branch_name(&repository.line(&["symbolic-ref", "--quiet", "HEAD"]).ok()??)
}

fn branch_name(reference: &str) -> Option<String> {
    reference.strip_prefix("refs/heads/").map(Into::into)
}

fn read_line(path: &Path) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim_end().into())
}
