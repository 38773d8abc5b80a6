//! Questions about the commits that a log names, each asked for all of them at once.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::merging::merge_heads;
use super::process::Process;
use super::repository::Repository;
use crate::model::error::Result;

/// A git that stands ready to say which commits HEAD cannot reach.
pub struct Ancestry {
    pub repository: Repository,
    process: Result<Process>,
}

impl Ancestry {
    /// Those of `hashes` that name a commit in this clone which HEAD cannot reach. If git cannot tell, none.
    pub fn stale<'a>(self, hashes: &[&'a str]) -> HashSet<&'a str> {
        // A merge under way is about to make its other side reachable.
        let merged: String = merge_heads().map(|head| format!("^{head}\n")).collect();
        let listed = self.process.and_then(|git| git.answer(&format!("{}\n{merged}", hashes.join("\n"))));
        let listed = listed.ok().flatten().unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let unreachable: BTreeSet<&str> = listed.lines().collect();
        let is_shallow = || self.repository.line(&["rev-parse", "--is-shallow-repository"]).ok().flatten();
        if unreachable.is_empty() || is_shallow().as_deref() != Some("false") {
            return HashSet::new();
        }
        let is_listed = |hash: &&str| {
            let hash = hash.to_ascii_lowercase();
            unreachable.range(hash.as_str()..).next().is_some_and(|full| full.starts_with(&hash))
        };
        hashes.iter().copied().filter(is_listed).collect()
    }
}

impl Repository {
    pub fn ancestry(&self) -> Ancestry {
        // `^HEAD` stands before `--ignore-missing`, so that a repository with no commit fails instead of matching all.
        let process = self.start(&["rev-list", "^HEAD", "--ignore-missing", "--stdin", "--"]);
        Ancestry { repository: self.clone(), process }
    }

    /// The full hash of the commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// Those of `hashes` that name a commit in this clone. If git cannot tell, none.
    pub fn known<'a>(&self, hashes: &[&'a str]) -> HashSet<&'a str> {
        let input: String = hashes.iter().map(|hash| format!("{hash}^{{commit}}\n")).collect();
        let answers = self.ask(&["cat-file", "--batch-check=%(objecttype)"], &input).ok().flatten().unwrap_or_default();
        hashes
            .iter()
            .zip(answers.split(|&byte| byte == b'\n'))
            .filter(|(_, answer)| answer == b"commit")
            .map(|(&hash, _)| hash)
            .collect()
    }

    /// For each of these stale commits, its one twin in HEAD's history: a rebase keeps the subject and the author date.
    pub fn twins<'a>(&self, stale: &[&'a str]) -> Result<HashMap<&'a str, String>> {
        let described = |arguments: &[&str], input: &str| -> Result<Vec<(String, String)>> {
            let command = [&["rev-list", "--no-commit-header", "--format=%H %at %s"], arguments, &["--"]].concat();
            let listed = self.ask(&command, input)?.unwrap_or_default();
            let row = |line: &str| line.split_once(' ').map(|(hash, work)| (hash.into(), work.into()));
            Ok(String::from_utf8_lossy(&listed).lines().filter_map(row).collect())
        };
        let originals: BTreeMap<_, _> = described(&["--no-walk", "--stdin"], &stale.join("\n"))?.into_iter().collect();
        let mut by_work: HashMap<String, Vec<String>> = HashMap::new();
        described(&["HEAD"], "")?.into_iter().for_each(|(hash, work)| by_work.entry(work).or_default().push(hash));
        let twin = |&hash: &&'a str| match &by_work.get(originals.range(hash.to_ascii_lowercase()..).next()?.1)?[..] {
            [only] => Some((hash, only.clone())),
            _ => None,
        };
        stale.iter().filter_map(twin).map(|(hash, twin)| Ok((hash, self.abbreviate(&twin)?))).collect()
    }

    pub fn is_ancestor_of_head(&self, commit: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", commit, "HEAD"], "")?.is_some())
    }

    pub fn abbreviate(&self, commit: &str) -> Result<String> {
        Ok(self.line(&["rev-parse", "--short=12", commit])?.unwrap_or_else(|| commit.into()))
    }
}
