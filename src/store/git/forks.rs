//! Where each other worktree parted from ours, and which files either side has moved since.
//!
//! Every path here starts at the root of our own worktree, whichever version of the project it is about.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::changes::Uncommitted;
use super::objects::Objects;
use super::repository::Repository;
use super::tree::GitTree;
use super::worktrees::Worktree;
use crate::model::error::Result;
use crate::text::paths;

/// Git only looks for moves among these files, because it gives up if too many were added and deleted.
const PLAN_FILES: [&str; 4] = ["--", ":(icase)*.md", ":(icase)*.yaml", ":(icase)*.yml"];
const RENAMES: [&str; 4] = ["--find-renames", "--diff-filter=R", "--name-status", "-z"];

/// The history that our worktree shares with the others. A `worktree` is an index into the list that it was made from.
pub struct Forks {
    objects: Arc<Objects>,
    /// Each merge base once, by its hash. Most worktrees share one.
    bases: HashMap<String, MergeBase>,
    forks: Vec<Fork>,
}

struct Fork {
    worktree: Worktree,
    /// The hash of its merge base with us. None if the two have no commit in common.
    base: Option<String>,
    committed: OnceLock<Option<GitTree>>,
    /// The new path of each file that it has moved since the merge base.
    new_paths: OnceLock<HashMap<PathBuf, PathBuf>>,
}

pub struct MergeBase {
    pub commit: String,
    pub files: GitTree,
    repository: Repository,
    /// The old path of each file that we have moved since.
    old_paths: OnceLock<HashMap<PathBuf, PathBuf>>,
}

impl Forks {
    /// Starts two git processes, however many worktrees there are. Each question about moves starts one more, once.
    pub fn find(repository: &Repository, worktrees: &[Worktree]) -> Result<Forks> {
        let objects = Objects::start(repository)?;
        let mut commits = BTreeSet::from_iter(worktrees.iter().filter_map(|worktree| worktree.commit.as_deref()));
        let base_of = merge_bases(repository, &commits).or_else(|_| {
            // One commit that is missing makes git fail for all of them.
            commits.retain(|commit| tree_of(&objects, commit).is_some());
            merge_bases(repository, &commits)
        });
        // Git also fails if our own branch has no commit yet.
        let base_of = base_of.unwrap_or_default();

        let mut bases = HashMap::new();
        for commit in BTreeSet::from_iter(base_of.values()) {
            let Some(files) = tree_of(&objects, commit) else { continue };
            let base =
                MergeBase { commit: commit.clone(), files, repository: repository.clone(), old_paths: OnceLock::new() };
            bases.insert(commit.clone(), base);
        }
        let mut forks = Vec::new();
        for worktree in worktrees {
            forks.push(Fork {
                worktree: worktree.clone(),
                base: worktree.commit.as_deref().and_then(|commit| base_of.get(commit)).cloned(),
                committed: OnceLock::new(),
                new_paths: OnceLock::new(),
            });
        }
        Ok(Forks { objects, bases, forks })
    }

    pub fn base(&self, worktree: usize) -> Option<&MergeBase> {
        self.bases.get(self.forks[worktree].base.as_ref()?)
    }

    /// The files of that worktree's last commit.
    pub fn committed(&self, worktree: usize) -> Option<&GitTree> {
        let fork = &self.forks[worktree];
        fork.committed.get_or_init(|| tree_of(&self.objects, fork.worktree.commit.as_ref()?)).as_ref()
    }

    /// Where that worktree has moved a file of the merge base, in a commit or with `git mv`.
    pub fn new_path(&self, worktree: usize, path_in_base: &Path) -> Option<&Path> {
        let fork = &self.forks[worktree];
        let base = fork.base.as_ref()?;
        let new_paths = fork.new_paths.get_or_init(|| {
            let theirs = Repository { root: fork.worktree.root.clone() };
            let commit = fork.worktree.commit.as_deref().filter(|_| fork.worktree.is_set_aside);
            HashMap::from_iter(renames(&theirs, base, commit, &self.objects.repository.root))
        });
        new_paths.get(path_in_base).map(PathBuf::as_path)
    }
}

impl MergeBase {
    /// Where the merge base has a file that we have moved, in a commit or with `git mv`.
    pub fn old_path(&self, our_path: &Path) -> Option<&Path> {
        let old_paths = self.old_paths.get_or_init(|| {
            let moved = renames(&self.repository, &self.commit, None, &self.repository.root);
            moved.into_iter().map(|(old, new)| (new, old)).collect()
        });
        old_paths.get(our_path).map(PathBuf::as_path)
    }
}

fn tree_of(objects: &Arc<Objects>, commit: &str) -> Option<GitTree> {
    let tree = objects.tree_of(commit).ok()??;
    Some(GitTree::of_commit(objects, &Arc::new(Uncommitted::OnDisk(OnceLock::new())), Some(tree)))
}

/// The old and the new path of each file that was moved between `base` and `commit`, or else the index. Empty if git
/// fails.
fn renames(repository: &Repository, base: &str, commit: Option<&str>, our_root: &Path) -> Vec<(PathBuf, PathBuf)> {
    let arguments = match commit {
        Some(commit) => [&["diff-tree", "-r"][..], &RENAMES, &[base, commit], &PLAN_FILES].concat(),
        None => [&["diff-index", "--cached"][..], &RENAMES, &[base], &PLAN_FILES].concat(),
    };
    let Ok(Some(output)) = repository.ask(&arguments, "") else { return Vec::new() };
    let output = String::from_utf8_lossy(&output);
    let mut fields = output.split('\0');
    let mut moved = Vec::new();
    while let (Some(_status), Some(old), Some(new)) = (fields.next(), fields.next(), fields.next()) {
        moved.push((paths::resolve(our_root, old), paths::resolve(our_root, new)));
    }
    moved
}

/// The merge base of our `HEAD` with each of `commits` that has one.
///
/// `git merge-base` takes one pair of commits. `git rev-parse` takes any number of `A...B`, and prints for each the two
/// commits, and then every merge base with a `^` before it.
fn merge_bases<'a>(repository: &Repository, commits: &BTreeSet<&'a str>) -> Result<HashMap<&'a str, String>> {
    let ranges = Vec::from_iter(commits.iter().map(|commit| format!("HEAD...{commit}")));
    let mut arguments = vec!["rev-parse"];
    arguments.extend(ranges.iter().map(String::as_str));
    // The `--` keeps git from reading a range as the name of a file.
    arguments.push("--");
    let output = repository.line(&arguments)?.unwrap_or_default();
    let mut lines = output.lines().peekable();
    let mut base_of = HashMap::new();
    for &commit in commits {
        lines.nth(1);
        while let Some(line) = lines.next_if(|line| line.starts_with('^')) {
            base_of.entry(commit).or_insert_with(|| line[1..].into());
        }
    }
    Ok(base_of)
}
