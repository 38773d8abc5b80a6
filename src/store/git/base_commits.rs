//! Finds the commits that a check compares with.

use std::collections::HashSet;
use std::fs;
use std::sync::{Arc, OnceLock};

use super::changes::Uncommitted;
use super::objects::{Id, Objects};
use super::repository::Repository;
use super::sparse::LeftOut;
use super::tree::GitTree;
use crate::model::error::{Result, bail};

/// The earlier versions that files are compared with.
#[derive(Clone)]
pub struct BaseCommits {
    /// The commit at which this branch left the base.
    pub fork: Arc<GitTree>,
    /// The other side of a merge. Outside a merge, the base itself if it has moved on since the fork.
    pub tip: Option<Arc<GitTree>>,
    /// The merge base, or the parent of a cherry-picked commit. The change from there to the tip is being merged.
    pub before_tip: Option<Arc<GitTree>>,
    /// The third and later parents of an octopus merge, or the branch of a squashed merge that may have been undone.
    pub more_parents: Vec<Arc<GitTree>>,
    /// Whether a merge, rebase, cherry-pick, revert or `git am` is under way.
    pub is_merging: bool,
}

impl BaseCommits {
    /// The commits to compare the working tree with.
    pub fn of_disk(repository: &Repository, base: &str) -> Result<BaseCommits> {
        BaseCommits::new(&Objects::start(repository)?, &Arc::new(Uncommitted::OnDisk(OnceLock::new())), base)
    }

    /// The index, and the commits to compare it with.
    pub fn with_index(repository: &Repository, base: &str) -> Result<(GitTree, BaseCommits)> {
        let staged = Arc::new(Uncommitted::staged(repository)?);
        let objects = Objects::start(repository)?;
        let commits = BaseCommits::new(&objects, &staged, base)?;
        Ok((GitTree::of_index(&objects, &staged)?, commits))
    }

    fn new(objects: &Arc<Objects>, uncommitted: &Arc<Uncommitted>, base: &str) -> Result<BaseCommits> {
        let left_out = Arc::new(match **uncommitted {
            Uncommitted::OnDisk(_) => LeftOut::of(&objects.repository)?,
            Uncommitted::Staged(_) => LeftOut::default(),
        });
        let tree = |id: Option<Id>| Arc::new(GitTree::of_commit(objects, uncommitted, id).without(left_out.clone()));
        let optional = |id: Option<Id>| id.is_some().then(|| tree(id));
        if base != "HEAD" {
            let [fork, tip] = fork_and_tip(objects, base)?;
            let tip = optional(Some(tip).filter(|tip| *tip != fork));
            return Ok(BaseCommits {
                fork: tree(Some(fork)),
                tip,
                before_tip: None,
                more_parents: Vec::new(),
                is_merging: false,
            });
        }
        // Before the first commit HEAD has no tree, and every file is new.
        let fork = tree(objects.tree_of(base)?);
        let mut merged = related_branches(objects, objects.repository.merge_heads())?;
        let mut maybe_merged = Vec::new();
        for branch in related_branches(objects, squashed_commit(&objects.repository))? {
            if is_squash_under_way(&objects.repository, &branch.tip)? {
                merged.push(branch);
            } else {
                maybe_merged.push(branch);
            }
        }
        let incoming = incoming(objects, merged.first())?;
        let is_merging = incoming.is_some();
        let [tip, before_tip] = incoming.unwrap_or_default().map(optional);
        let others = merged.into_iter().skip(1).chain(maybe_merged);
        let more_parents = others.map(|branch| tree(Some(branch.tip))).collect();
        Ok(BaseCommits { fork, tip, before_tip, more_parents, is_merging })
    }
}

/// A branch that is being merged into HEAD.
struct MergedBranch {
    /// The tree of its newest commit.
    tip: Id,
    merge_base: String,
}

/// Those of `commits` that share history with HEAD. In a subtree merge, the other repository's `.agentera/` is no
/// version of ours, although it has the same path.
fn related_branches(objects: &Objects, commits: impl IntoIterator<Item = String>) -> Result<Vec<MergedBranch>> {
    let mut branches = Vec::new();
    for commit in commits {
        if let Some(tip) = objects.tree_of(&commit)?
            && let Some(merge_base) = objects.repository.line(&["merge-base", "--end-of-options", &commit, "HEAD"])?
        {
            branches.push(MergedBranch { tip, merge_base });
        }
    }
    Ok(branches)
}

fn fork_and_tip(objects: &Objects, base: &str) -> Result<[Id; 2]> {
    let mut merged = Vec::new();
    for commit in objects.repository.merge_heads() {
        if objects.tree_of(&commit)?.is_some() {
            merged.push(commit);
        }
    }
    // Given more commits, git finds the merge base that the merge under way will have once it is committed.
    let mut arguments = vec!["merge-base", "--end-of-options", base, "HEAD"];
    arguments.extend(merged.iter().map(String::as_str));
    let fork = objects.repository.start(&arguments)?;
    let Some(tip) = objects.tree_of(base)? else {
        bail!("--base: `{base}` is not a commit in this clone; fetch it, or check its spelling")
    };
    if objects.tree_of("HEAD")?.is_none() {
        return Ok([tip.clone(), tip]);
    }
    match fork.line()?.map(|commit| objects.tree_of(&commit)).transpose()?.flatten() {
        Some(fork) => Ok([fork, tip]),
        None => bail!("--base: `{base}` and HEAD share no commit here; in a shallow clone, fetch the whole history"),
    }
}

/// None unless git is applying other work. Otherwise the trees after and before that work, where git records them.
fn incoming(objects: &Objects, merged: Option<&MergedBranch>) -> Result<Option<[Option<Id>; 2]>> {
    if let Some(branch) = merged {
        return Ok(Some([Some(branch.tip.clone()), objects.tree_of(&branch.merge_base)?]));
    }
    let state = objects.repository.state_folder();
    // `git am` and a squashed merge leave no reference, and `REBASE_HEAD` can outlive its rebase.
    let is_applying = ["rebase-merge", "rebase-apply", "SQUASH_MSG"].iter().any(|name| state.join(name).exists());
    for (head, is_undone) in [("CHERRY_PICK_HEAD", false), ("REVERT_HEAD", true), ("REBASE_HEAD", false)] {
        if (is_applying || head != "REBASE_HEAD")
            && let Some(tree) = objects.tree_of(head)?
        {
            let parent = objects.tree_of(&format!("{head}^"))?;
            return Ok(Some(if is_undone { [parent, Some(tree)] } else { [Some(tree), parent] }));
        }
    }
    Ok(is_applying.then_some([None, None]))
}

/// The commit that `git merge --squash` merged. Git only names it in the message that it prepares.
fn squashed_commit(repository: &Repository) -> Option<String> {
    let message = fs::read(repository.state_folder().join("SQUASH_MSG")).ok()?;
    let message = String::from_utf8_lossy(&message);
    let commits = message.strip_prefix("Squashed commit of the following:\n\ncommit ")?;
    commits.split_whitespace().next().map(String::from)
}

/// The message of a squash remains if the merge is undone with `git restore`. So a squash only counts if it stopped at
/// a conflict, which git lists in `MERGE_MSG`, or if some file is staged as the branch has it.
fn is_squash_under_way(repository: &Repository, tip: &Id) -> Result<bool> {
    if repository.state_folder().join("MERGE_MSG").exists() {
        return Ok(true);
    }
    Ok(!staged_differences(repository, "HEAD")?.is_subset(&staged_differences(repository, &tip.0)?))
}

/// The paths at which the index differs from `revision`.
fn staged_differences(repository: &Repository, revision: &str) -> Result<HashSet<String>> {
    let listed = repository.ask(&["diff-index", "--cached", "--name-only", "-z", revision, "--"], "")?;
    Ok(String::from_utf8_lossy(&listed.unwrap_or_default()).split_terminator('\0').map(String::from).collect())
}
