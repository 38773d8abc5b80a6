//! The revisions that a check compares with.

use super::repository::Repository;
use super::tree::GitTree;
use crate::model::error::{Result, refuse};

/// The earlier states that files are compared with.
pub struct History {
    /// Where this branch left the base.
    pub fork: GitTree,
    /// The base itself, if it has moved on since; or what is being merged into it.
    pub tip: Option<GitTree>,
    pub is_merging: bool,
}

impl Repository {
    pub fn history(&self, base: &str) -> Result<History> {
        let tree = |commit: Option<&str>| GitTree::revision(self, commit);
        let tip = self.resolve(base)?;
        if base == "HEAD" {
            // Before the first commit there is nothing to compare with, which is no fault.
            let fork = tree(tip.as_deref())?;
            let incoming = self.resolve("MERGE_HEAD")?.map(|commit| tree(Some(&commit))).transpose()?;
            return Ok(History { fork, is_merging: incoming.is_some(), tip: incoming });
        }
        let Some(tip) = tip else {
            refuse!("--base: `{base}` is not a commit in this clone; fetch it, or check its spelling")
        };
        let fork =
            if self.resolve("HEAD")?.is_some() { self.line(&["merge-base", &tip, "HEAD"])? } else { Some(tip.clone()) };
        let Some(fork) = fork else {
            refuse!("--base: `{base}` and HEAD share no commit here; in a shallow clone, fetch the whole history")
        };
        Ok(History {
            fork: tree(Some(&fork))?,
            tip: if tip == fork { None } else { Some(tree(Some(&tip))?) },
            is_merging: false,
        })
    }
}
