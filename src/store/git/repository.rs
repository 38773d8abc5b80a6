//! Questions to git. A process costs more than a whole check, so each question is asked for all its items at once.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::model::error::{Error, Result, refuse};
use crate::text::paths;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repository {
    pub root: PathBuf,
}

fn is_root(folder: &Path) -> bool {
    folder.join(".git").exists()
}

impl Repository {
    pub fn around(path: &Path) -> Option<Repository> {
        path.ancestors().find(|folder| is_root(folder)).map(|root| Repository { root: root.into() })
    }

    pub fn required_by(flag: &str, path: &Path) -> Result<Repository> {
        match Repository::around(path) {
            Some(repository) => Ok(repository),
            None => refuse!("{flag} needs a git repository, and {} is not in one", path.display()),
        }
    }

    /// Runs at the root, which is what the relative `GIT_DIR` and `GIT_INDEX_FILE` of a hook start from.
    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(&self.root).env("GIT_NO_LAZY_FETCH", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The output, or None if git answered "no" with status 1.
    pub(super) fn ask(&self, arguments: &[&str], input: &str) -> Result<Option<Vec<u8>>> {
        let failure = |message: String| Error::Git { command: arguments[0].into(), message };
        let mut child =
            self.command(arguments).spawn().map_err(|error| failure(format!("cannot start git: {error}")))?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        let output = std::thread::scope(|scope| {
            // If git stops reading, its exit status tells why.
            stdin.map(|mut stdin| scope.spawn(move || stdin.write_all(input.as_bytes())));
            child.wait_with_output().map_err(|error| failure(error.to_string()))
        })?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) => Ok(None),
            _ => Err(failure(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().into())),
        }
    }

    pub(super) fn line(&self, arguments: &[&str]) -> Result<Option<String>> {
        Ok(self.ask(arguments, "")?.map(|output| String::from_utf8_lossy(&output).trim_end().into()))
    }

    /// The full hash of the commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// Those of `hashes` that name a commit in this clone which HEAD cannot reach. If git cannot tell, none.
    pub fn stale<'a>(&self, hashes: &[&'a str]) -> HashSet<&'a str> {
        // `^HEAD` stands before `--ignore-missing`, so that a repository with no commit fails instead of matching all.
        // A merge under way is about to make its other side reachable.
        let input = format!("{}\n^MERGE_HEAD\n", hashes.join("\n"));
        let listed = self
            .ask(&["rev-list", "^HEAD", "--ignore-missing", "--stdin", "--"], &input)
            .ok()
            .flatten()
            .unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let unreachable: BTreeSet<&str> = listed.lines().collect();
        if unreachable.is_empty()
            || self.line(&["rev-parse", "--is-shallow-repository"]).ok().flatten().as_deref() != Some("false")
        {
            return HashSet::new();
        }
        let is_listed = |hash: &&str| {
            let hash = hash.to_ascii_lowercase();
            unreachable.range(hash.as_str()..).next().is_some_and(|full| full.starts_with(&hash))
        };
        hashes.iter().copied().filter(is_listed).collect()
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

    /// Whether no ignore pattern matches the path. If git cannot tell, false.
    pub fn would_track(&self, path: &Path) -> bool {
        matches!(
            self.ask(&["check-ignore", "--no-index", "--quiet", "--", &paths::relative(path, &self.root)], ""),
            Ok(None)
        )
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

    /// Where git looks for hooks, which `core.hooksPath` and worktrees move.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        Ok(paths::resolve(&self.root, self.line(&["rev-parse", "--git-path", "hooks"])?.unwrap_or_default()))
    }
}
