//! Finds the commits that a check compares with.

use std::fs;
use std::sync::{Arc, OnceLock};

use super::changes::Uncommitted;
use super::objects::{Id, Objects};
use super::repository::Repository;
use super::tree::GitTree;
use crate::model::error::{Result, bail};

/// The earlier versions that files are compared with.
pub struct BaseCommits {
    /// The commit at which this branch left the base.
    pub fork: GitTree,
    /// The other side of a merge. Outside a merge, the base itself if it has moved on since the fork.
    pub tip: Option<GitTree>,
    /// The merge base, or the parent of a cherry-picked commit. The change from there to the tip is being merged.
    pub before_tip: Option<GitTree>,
    /// The third and later parents of an octopus merge, or the branch of a squashed merge.
    pub more_parents: Vec<GitTree>,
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
        let tree = |id: Option<Id>| GitTree::of_commit(objects, uncommitted, id);
        let optional = |id: Option<Id>| id.is_some().then(|| tree(id));
        let merged = merged_commits(objects)?;
        if base != "HEAD" {
            let [fork, tip] = fork_and_tip(objects, base, &merged)?;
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
        let (fork, incoming) = (tree(objects.tree_of(base)?), incoming(objects, merged.first())?);
        let is_merging = incoming.is_some();
        let [tip, before_tip] = incoming.unwrap_or_default().map(optional);
        let more_parents = merged.into_iter().skip(1).map(|(_, id)| id).chain(squashed_tree(objects)?);
        let more_parents = more_parents.map(|id| tree(Some(id))).collect();
        Ok(BaseCommits { fork, tip, before_tip, more_parents, is_merging })
    }
}

/// The commits that are being merged into HEAD, each with its tree.
fn merged_commits(objects: &Objects) -> Result<Vec<(String, Id)>> {
    let mut found = Vec::new();
    for commit in objects.repository.merge_heads() {
        found.extend(objects.tree_of(&commit)?.map(|tree| (commit, tree)));
    }
    Ok(found)
}

fn fork_and_tip(objects: &Objects, base: &str, merged: &[(String, Id)]) -> Result<[Id; 2]> {
    // Given more commits, git finds the merge base that the merge under way will have once it is committed.
    let mut arguments = vec!["merge-base", "--end-of-options", base, "HEAD"];
    arguments.extend(merged.iter().map(|(commit, _)| commit.as_str()));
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
fn incoming(objects: &Objects, merged: Option<&(String, Id)>) -> Result<Option<[Option<Id>; 2]>> {
    if let Some((commit, tree)) = merged {
        let ancestor = objects.repository.line(&["merge-base", "--end-of-options", commit, "HEAD"])?;
        return Ok(Some([Some(tree.clone()), ancestor.map(|commit| objects.tree_of(&commit)).transpose()?.flatten()]));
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

/// The tree that `git merge --squash` is merging. Git only names its commit in the message that it prepares. That message
/// remains if the merge is undone with `git restore`, so the result must not be expected to have this tree's entries.
fn squashed_tree(objects: &Objects) -> Result<Option<Id>> {
    let message = fs::read(objects.repository.state_folder().join("SQUASH_MSG")).unwrap_or_default();
    let message = String::from_utf8_lossy(&message);
    let commits = message.strip_prefix("Squashed commit of the following:\n\ncommit ");
    commits.and_then(|commits| commits.split_whitespace().next()).map_or(Ok(None), |newest| objects.tree_of(newest))
}
