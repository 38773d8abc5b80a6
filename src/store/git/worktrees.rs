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
    /// Every worktree but our own, with the main one first. One whose folder is missing is left out.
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
        worktrees.retain(|worktree| worktree.git_folder != our_folder);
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
    /// Starts at most two git processes, however many worktrees there are.
    pub fn find(repository: &Repository, worktrees: &[Worktree]) -> Result<MergeBases> {
        let objects = Objects::start(repository)?;
        let Some(ours) = objects.commit_of("HEAD")? else { return Ok(MergeBases::default()) };
        let heads = worktrees.iter().map(|worktree| objects.commit_of(&worktree.head)).collect::<Result<Vec<_>>>()?;
        let others: BTreeSet<&str> = heads.iter().flatten().map(String::as_str).filter(|head| *head != ours).collect();
        let mut base_of = merge_bases(repository, &ours, others)?;
        base_of.insert(ours.clone(), ours);

        let commits = Vec::from_iter(BTreeSet::from_iter(base_of.values()));
        let index_of_base = |head: &Option<String>| commits.binary_search(&base_of.get(head.as_ref()?)?).ok();
        let uncommitted = Arc::new(Uncommitted::OnDisk(OnceLock::new()));
        let tree = |commit: &&String| Ok(GitTree::of_commit(&objects, &uncommitted, objects.tree_of(commit)?));
        Ok(MergeBases {
            trees: commits.iter().map(tree).collect::<Result<_>>()?,
            of_worktree: heads.iter().map(index_of_base).collect(),
        })
    }
}

/// `git merge-base` takes one pair of commits. `git rev-parse` takes any number of `A...B`, and prints for each
/// `B`, `A`, and then every merge base with a `^` before it.
fn merge_bases(repository: &Repository, ours: &str, others: BTreeSet<&str>) -> Result<HashMap<String, String>> {
    let mut base_of = HashMap::new();
    if others.is_empty() {
        return Ok(base_of);
    }
    let ranges: Vec<String> = others.iter().map(|other| format!("{ours}...{other}")).collect();
    let arguments: Vec<&str> = ["rev-parse"].into_iter().chain(ranges.iter().map(String::as_str)).collect();
    let output = repository.line(&arguments)?.unwrap_or_default();
    let mut other = "";
    for line in output.lines().filter(|&line| line != ours) {
        match line.strip_prefix('^') {
            Some(base) => _ = base_of.entry(other.into()).or_insert(base.into()),
            None => other = line,
        }
    }
    Ok(base_of)
}
