//! The states of a repository that a check reads and compares with.

use std::sync::Arc;

use super::index;
use super::merging::merge_heads;
use super::objects::{Id, Objects};
use super::repository::Repository;
use super::tree::GitTree;
use crate::model::error::{Result, refuse};

/// The earlier states that files are compared with.
pub struct History {
    /// Where this branch left the base.
    pub fork: GitTree,
    /// The base itself, if it has moved on since; or what is being merged into it.
    pub tip: Option<GitTree>,
    /// The change from this state to the tip is being merged: the merge base, or a cherry-picked commit's parent.
    pub before_tip: Option<GitTree>,
    /// Whether git is bringing in other work, by any of its commands.
    pub is_merging: bool,
}

impl Repository {
    pub fn history(&self, base: &str) -> Result<History> {
        History::new(&Objects::start(self)?, base)
    }

    /// The index, with the history to compare it with.
    pub fn staged(&self, base: &str) -> Result<(GitTree, History)> {
        // The reader goes first, as it is asked first.
        let (objects, diff) = (Objects::start(self)?, index::start_diff(self)?);
        let history = History::new(&objects, base)?;
        Ok((GitTree::new(&objects, objects.tree_of("HEAD")?, Some(diff)), history))
    }
}

impl History {
    fn new(objects: &Arc<Objects>, base: &str) -> Result<History> {
        let (fork, tip, before_tip, is_merging) = match base {
            // Before the first commit there is nothing to compare with, which is no fault.
            "HEAD" => match incoming(objects)? {
                Some([tip, before_tip]) => (objects.tree_of(base)?, tip, before_tip, true),
                None => (objects.tree_of(base)?, None, None, false),
            },
            _ => {
                let [fork, tip] = fork_and_tip(objects, base)?;
                (Some(fork.clone()), Some(tip).filter(|tip| *tip != fork), None, false)
            }
        };
        let [tip, before_tip] = [tip, before_tip].map(|tree| Some(GitTree::new(objects, Some(tree?), None)));
        Ok(History { fork: GitTree::new(objects, fork, None), tip, before_tip, is_merging })
    }
}

fn fork_and_tip(objects: &Objects, base: &str) -> Result<[Id; 2]> {
    let fork = objects.repository.start(&["merge-base", "--end-of-options", base, "HEAD"])?;
    let Some(tip) = objects.tree_of(base)? else {
        refuse!("--base: `{base}` is not a commit in this clone; fetch it, or check its spelling")
    };
    if objects.tree_of("HEAD")?.is_none() {
        return Ok([tip.clone(), tip]);
    }
    match fork.line()?.map(|commit| objects.tree_of(&commit)).transpose()?.flatten() {
        Some(fork) => Ok([fork, tip]),
        None => refuse!("--base: `{base}` and HEAD share no commit here; in a shallow clone, fetch the whole history"),
    }
}

/// If git is bringing in other work: the trees after and before that work, as far as git names them.
fn incoming(objects: &Objects) -> Result<Option<[Option<Id>; 2]>> {
    for head in merge_heads() {
        if let Some(tree) = objects.tree_of(&head)? {
            let ancestor = objects.repository.line(&["merge-base", "--end-of-options", &head, "HEAD"])?;
            return Ok(Some([Some(tree), ancestor.map(|commit| objects.tree_of(&commit)).transpose()?.flatten()]));
        }
    }
    let state = objects.repository.state_folder();
    // `git am` and a squashed merge name no commit, and `REBASE_HEAD` can outlive its rebase.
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
