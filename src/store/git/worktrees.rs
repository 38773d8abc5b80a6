//! The other worktrees of a repository.
//!
//! They are listed from the files that `gitrepository-layout(5)` describes. That saves a process on every claim, and
//! one damaged worktree cannot hide the others, as it does from `git worktree list`.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::changes::Uncommitted;
use super::objects::Objects;
use super::repository::Repository;
use super::tree::GitTree;
use crate::model::error::Result;
use crate::text::paths;

pub struct Worktree {
    pub root: PathBuf,
    /// The root of the worktree that this program runs in.
    our_root: PathBuf,
    /// The folder that holds its `HEAD`.
    git_folder: PathBuf,
    /// The name by which any worktree can refer to that `HEAD`, such as `worktrees/topic/HEAD`.
    head: String,
}

impl Worktree {
    /// Every worktree but our own, with the main one first. One that is missing or damaged is left out.
    pub fn others(ours: &Repository) -> Vec<Worktree> {
        let Ok(common) = ours.common_folder().canonicalize() else { return Vec::new() };
        let Ok(entries) = fs::read_dir(common.join("worktrees")) else { return Vec::new() };
        let worktree = |root, git_folder, head| Worktree { root, our_root: ours.root.clone(), git_folder, head };
        let mut worktrees = Vec::new();
        for git_folder in entries.flatten().map(|entry| entry.path()) {
            let head = format!("worktrees/{}/HEAD", paths::name(&git_folder));
            worktrees.extend(linked_root(&git_folder).map(|root| worktree(root, git_folder, head)));
        }
        worktrees.extend(main_root(&common).map(|root| worktree(root, common, "main-worktree/HEAD".into())));
        worktrees.sort_by(|a, b| a.head.cmp(&b.head));
        let our_folder = ours.state_folder().canonicalize().unwrap_or_default();
        worktrees.retain(|worktree| worktree.git_folder != our_folder && has_valid_head(&worktree.git_folder));
        worktrees
    }

    /// None if its `HEAD` is detached.
    pub fn branch(&self) -> Option<String> {
        branch_in(&self.git_folder, &self.root)
    }

    /// Where this worktree has its copy of one of our files.
    pub fn path_of(&self, our_path: &Path) -> PathBuf {
        self.root.join(our_path.strip_prefix(&self.our_root).unwrap_or(our_path))
    }
}

fn has_valid_head(git_folder: &Path) -> bool {
    let head = fs::read_to_string(git_folder.join("HEAD")).unwrap_or_default();
    head.starts_with("ref: ") || (head.len() >= 40 && head.trim_end().bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// `git_folder` is one of the folders in `.git/worktrees/`.
fn linked_root(git_folder: &Path) -> Option<PathBuf> {
    let dot_git = paths::resolve(git_folder, fs::read_to_string(git_folder.join("gitdir")).ok()?.trim_end());
    dot_git.exists().then(|| paths::parent(&dot_git).into())
}

/// A submodule's git folder is not inside its main worktree, so its configuration names that folder.
fn main_root(common: &Path) -> Option<PathBuf> {
    if common.ends_with(".git") {
        return Some(paths::parent(common).into());
    }
    let config = fs::read_to_string(common.join("config")).ok()?;
    let written = config.lines().find_map(|line| line.trim().strip_prefix("worktree = "))?;
    Some(paths::resolve(common, written))
}

/// The branch that is checked out in our own worktree. None if `HEAD` is detached.
pub fn current_branch(repository: &Repository) -> Option<String> {
    branch_in(&repository.state_folder(), &repository.root)
}

fn branch_in(git_folder: &Path, root: &Path) -> Option<String> {
    let head = fs::read_to_string(git_folder.join("HEAD")).ok()?;
    let branch = match head.trim_end().strip_prefix("ref: refs/heads/")? {
        // With reftable storage the file is a placeholder, and only git knows the branch.
        ".invalid" => Repository { root: root.into() }.line(&["branch", "--show-current"]).ok()??,
        branch => branch.into(),
    };
    Some(branch).filter(|branch| !branch.is_empty())
}

/// The merge base of our `HEAD` with that of each other worktree.
#[derive(Default)]
pub struct MergeBases {
    /// The files of each distinct merge base. Most worktrees share one.
    pub trees: Vec<GitTree>,
    /// For each worktree, an index into `trees`. None if the two have no commit in common.
    pub of_worktree: Vec<Option<usize>>,
}

impl MergeBases {
    /// Starts two git processes, however many worktrees there are, and a third if one of them has no commit.
    pub fn find(repository: &Repository, worktrees: &[Worktree]) -> Result<MergeBases> {
        let objects = Objects::start(repository)?;
        let mut heads = Vec::from_iter(worktrees.iter().map(|worktree| worktree.head.as_str()));
        let base_of = merge_bases(repository, &heads).or_else(|_| {
            // One `HEAD` that names no commit makes git fail for all of them.
            heads.retain(|head| objects.tree_of(head).is_ok_and(|tree| tree.is_some()));
            merge_bases(repository, &heads)
        })?;

        let commits = Vec::from_iter(BTreeSet::from_iter(base_of.values()));
        let index_of_base = |worktree: &Worktree| commits.binary_search(&base_of.get(&*worktree.head)?).ok();
        let uncommitted = Arc::new(Uncommitted::OnDisk(OnceLock::new()));
        let tree = |commit: &&String| Ok(GitTree::of_commit(&objects, &uncommitted, objects.tree_of(commit)?));
        Ok(MergeBases {
            trees: commits.iter().map(tree).collect::<Result<_>>()?,
            of_worktree: worktrees.iter().map(index_of_base).collect(),
        })
    }
}

/// The merge base of our `HEAD` with each of `heads` that has one.
///
/// `git merge-base` takes one pair of commits. `git rev-parse` takes any number of `A...B`, and prints for each the two
/// commits, and then every merge base with a `^` before it.
fn merge_bases<'a>(repository: &Repository, heads: &[&'a str]) -> Result<HashMap<&'a str, String>> {
    let ranges = Vec::from_iter(heads.iter().map(|head| format!("HEAD...{head}")));
    // The `--` keeps git from reading a range as the name of a file.
    let arguments = Vec::from_iter(["rev-parse"].into_iter().chain(ranges.iter().map(String::as_str)).chain(["--"]));
    let output = repository.line(&arguments)?.unwrap_or_default();
    let (mut lines, mut base_of) = (output.lines().peekable(), HashMap::new());
    for &head in heads {
        lines.nth(1);
        while let Some(line) = lines.next_if(|line| line.starts_with('^')) {
            base_of.entry(head).or_insert_with(|| line[1..].into());
        }
    }
    Ok(base_of)
}
