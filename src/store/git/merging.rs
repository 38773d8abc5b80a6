//! What a merge of plans and logs asks of git.

use std::env;
use std::path::{Path, PathBuf};

use super::repository::Repository;
use crate::model::error::Result;
use crate::text::paths;

/// The first of these that exists is the default branch.
const DEFAULT_BRANCHES: [&str; 3] = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];

/// The commits that are being merged. While `pre-merge-commit` runs, only the environment names them.
pub(super) fn merge_heads() -> impl Iterator<Item = String> {
    let announced = env::vars_os().filter_map(|(name, _)| Some(name.to_str()?.strip_prefix("GITHEAD_")?.to_owned()));
    announced.chain(["MERGE_HEAD".into()])
}

impl Repository {
    /// The files that a merge or rebase has stopped at.
    pub fn unmerged(&self) -> Result<Vec<PathBuf>> {
        let listed = self.ask(&["ls-files", "--unmerged", "-z"], "")?.unwrap_or_default();
        let path = |row: &str| Some(self.root.join(row.split_once('\t')?.1));
        let mut files: Vec<PathBuf> = String::from_utf8_lossy(&listed).split('\0').filter_map(path).collect();
        files.dedup();
        Ok(files)
    }

    /// The base, our side and their side of an unmerged file, as each would be on disk. One that lacks it is None.
    pub fn stages(&self, path: &Path) -> [Option<Vec<u8>>; 3] {
        [":1", ":2", ":3"].map(|stage| self.checked_out(stage, path))
    }

    pub fn on_default_branch(&self, path: &Path) -> Option<Vec<u8>> {
        let branch = DEFAULT_BRANCHES.into_iter().find(|branch| matches!(self.resolve(branch), Ok(Some(_))))?;
        self.checked_out(branch, path)
    }

    fn checked_out(&self, revision: &str, path: &Path) -> Option<Vec<u8>> {
        self.ask(&["cat-file", "--filters", &format!("{revision}:{}", paths::relative(path, &self.root))], "").ok()?
    }

    /// Sets a key in this clone's configuration. False if it had that value.
    pub fn configure(&self, key: &str, value: &str) -> Result<bool> {
        let is_new = self.line(&["config", "--local", "--get", key])?.as_deref() != Some(value);
        if is_new {
            self.ask(&["config", "--local", "--replace-all", key, value], "")?;
        }
        Ok(is_new)
    }
}
