//! A repository, and how git is asked about it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use super::process::Process;
use crate::model::error::{Result, refuse};
use crate::text::paths;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repository {
    pub root: PathBuf,
}

impl Repository {
    pub fn around(path: &Path) -> Option<Repository> {
        path.ancestors().find(|folder| folder.join(".git").exists()).map(|root| Repository { root: root.into() })
    }

    pub fn required_by(flag: &str, path: &Path) -> Result<Repository> {
        match Repository::around(path) {
            Some(repository) => Ok(repository),
            None => refuse!("{flag} needs a git repository, and {} is not in one", path.display()),
        }
    }

    /// Runs at the root, which is what the relative `GIT_DIR` and `GIT_INDEX_FILE` of a hook start from.
    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        // A statically linked program that changes the folder for its child must fork, which is slower than spawning.
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.root).args(arguments).env("GIT_NO_LAZY_FETCH", "1");
        // Git starts sooner with no locale to load.
        command.env("LC_ALL", "C");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(super) fn start(&self, arguments: &[&str]) -> Result<Process> {
        Process::start(arguments[0], &mut self.command(arguments))
    }

    /// The output, or None if git answered "no" with status 1.
    pub(super) fn ask(&self, arguments: &[&str], input: &str) -> Result<Option<Vec<u8>>> {
        self.start(arguments)?.answer(input)
    }

    pub(super) fn line(&self, arguments: &[&str]) -> Result<Option<String>> {
        self.start(arguments)?.line()
    }

    /// Whether no ignore pattern matches the path. If git cannot tell, false.
    pub fn would_track(&self, path: &Path) -> bool {
        matches!(
            self.ask(&["check-ignore", "--no-index", "--quiet", "--", &paths::relative(path, &self.root)], ""),
            Ok(None)
        )
    }

    /// Where git looks for hooks, which `core.hooksPath` and worktrees move.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        Ok(paths::resolve(&self.root, self.line(&["rev-parse", "--git-path", "hooks"])?.unwrap_or_default()))
    }

    /// Where git notes what it is in the middle of. In a worktree or submodule, `.git` is a file that names it.
    pub(super) fn state_folder(&self) -> PathBuf {
        let folder = self.root.join(env::var_os("GIT_DIR").unwrap_or(".git".into()));
        let pointer = folder.is_file().then(|| fs::read_to_string(&folder).ok()).flatten().unwrap_or_default();
        pointer.strip_prefix("gitdir: ").map_or(folder, |target| self.root.join(target.trim_end()))
    }

    /// The git folder that all the repository's worktrees share.
    pub fn common_folder(&self) -> PathBuf {
        let own = self.state_folder();
        fs::read_to_string(own.join("commondir")).map_or(own.clone(), |relative| own.join(relative.trim_end()))
    }
}
