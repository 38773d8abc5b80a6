//! A repository, and the questions that git is asked about it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use super::process::Process;
use crate::model::error::{Result, bail};
use crate::text::{PathSet, paths};

/// Git sets these for a hook. They describe the repository that the hook runs in, and would mislead git in any other.
const REPOSITORY_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// Some editors set one of these for every hook. Git refuses to combine them with literal paths.
const PATHSPEC_VARIABLES: [&str; 3] = ["GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

/// The default branch is the first of these that exists, unless `origin/HEAD` names one.
const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];
/// Each version takes a git process, so only those of the most recently changed branches are read.
const MAX_PUSHED_VERSIONS: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repository {
    pub root: PathBuf,
}

// Finding a repository and its folders.
impl Repository {
    pub fn at(folder: &Path) -> Option<Repository> {
        folder.join(".git").exists().then(|| Repository { root: folder.into() })
    }

    pub fn around(path: &Path) -> Option<Repository> {
        path.ancestors().find_map(Repository::at)
    }

    pub fn required_by(flag: &str, path: &Path) -> Result<Repository> {
        match Repository::around(path) {
            Some(repository) => Ok(repository),
            None => bail!("{flag} needs a git repository, and {} is not in one", path.display()),
        }
    }

    /// The path by which a code host knows a file. It has no symbolic links, and starts at the superproject's root if
    /// the file is in a submodule.
    pub fn hosted_path(&self, path: &Path) -> String {
        let mut top = self.clone();
        while let Some(outer) = top.superproject() {
            top = outer;
        }
        match (path.canonicalize(), top.root.canonicalize()) {
            (Ok(path), Ok(root)) if path.starts_with(&root) => paths::relative(&path, &root),
            _ => paths::relative(path, &top.root),
        }
    }

    /// The repository around this one, if this one is its submodule or the command was started there.
    fn superproject(&self) -> Option<Repository> {
        let outer = Repository::around(self.root.parent()?)?;
        let declaration = format!("path = {}", paths::relative(&self.root, &outer.root));
        let modules = fs::read_to_string(outer.root.join(".gitmodules")).unwrap_or_default();
        (modules.lines().any(|line| line.trim() == declaration) || outer.has_working_directory()).then_some(outer)
    }

    fn has_working_directory(&self) -> bool {
        let current = env::current_dir().ok().and_then(|folder| Repository::around(&folder));
        current.is_some_and(|it| it == *self || it.root.canonicalize().ok() == self.root.canonicalize().ok())
    }

    /// Whether git's environment variables are set for another repository, as in a hook that checks a submodule.
    fn has_foreign_environment(&self) -> bool {
        REPOSITORY_VARIABLES.iter().any(|name| env::var_os(name).is_some()) && !self.has_working_directory()
    }

    /// The git folder of this worktree, where git records a merge or rebase that is under way. In a linked worktree or
    /// a submodule, `.git` is a file that names it.
    pub(super) fn state_folder(&self) -> PathBuf {
        let named = env::var_os("GIT_DIR").filter(|_| !self.has_foreign_environment());
        let folder = self.root.join(named.unwrap_or(".git".into()));
        let pointer = folder.is_file().then(|| fs::read_to_string(&folder).ok()).flatten().unwrap_or_default();
        pointer.strip_prefix("gitdir: ").map_or(folder, |target| self.root.join(target.trim_end()))
    }

    /// The git folder that all the repository's worktrees share.
    pub fn common_folder(&self) -> PathBuf {
        let own = self.state_folder();
        fs::read_to_string(own.join("commondir")).map_or(own.clone(), |relative| own.join(relative.trim_end()))
    }

    /// Files and folders of which one changes when `HEAD` moves, a merge starts or ends, or another worktree comes, goes
    /// or commits. Git changes each of its files by renaming a new one, which changes the folder.
    pub fn paths_that_follow_head(&self) -> Vec<PathBuf> {
        let (own, common) = (self.state_folder(), self.common_folder());
        let mut paths = vec![own.join("logs/HEAD"), own, common.join("worktrees"), common.clone()];
        paths.extend(fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path()));
        paths
    }

    /// The folder in which git looks for hooks. `core.hooksPath` can move it.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        Ok(paths::resolve(&self.root, self.line(&["rev-parse", "--git-path", "hooks"])?.unwrap_or_default()))
    }
}

// Running git.
impl Repository {
    /// Git runs at the root, because a hook's `GIT_DIR` and `GIT_INDEX_FILE` are relative to it.
    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.root).args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A question must not fetch objects or rewrite the index. Git also starts faster without a locale to load.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_OPTIONAL_LOCKS", "0").env("LC_ALL", "C");
        let foreign: &[&str] = if self.has_foreign_environment() { &REPOSITORY_VARIABLES } else { &[] };
        for name in PATHSPEC_VARIABLES.iter().chain(&["GIT_LITERAL_PATHSPECS"]).chain(foreign) {
            command.env_remove(name);
        }
        command
    }

    pub(super) fn start(&self, arguments: &[&str]) -> Result<Process> {
        Process::start(arguments[0], self.command(arguments))
    }

    /// Git's output, or None if it answered "no" by exiting with status 1.
    pub(super) fn ask(&self, arguments: &[&str], input: &str) -> Result<Option<Vec<u8>>> {
        self.start(arguments)?.answer(input)
    }

    /// The names of all tracked files, without their folders.
    pub fn tracked_file_names(&self) -> Result<HashSet<String>> {
        let listing = self.ask(&["ls-files", "-z"], "")?.unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        Ok(listing.split('\0').filter_map(|path| path.rsplit('/').next()).map(Into::into).collect())
    }

    /// The files below `folder` that git neither tracks nor ignores.
    pub fn untracked_files(&self, folder: &Path) -> PathSet {
        self.list_files(&["--others"], folder).paths()
    }

    fn list_files(&self, which: &[&str], folder: &Path) -> FileListing {
        let folder = format!(":(literal)./{}", paths::relative(folder, &self.root));
        let process = self.start(&[&["ls-files", "-z", "--exclude-standard"], which, &["--", &folder]].concat());
        FileListing { root: self.root.clone(), process }
    }

    pub(super) fn line(&self, arguments: &[&str]) -> Result<Option<String>> {
        self.start(arguments)?.line()
    }
}

// Files and settings.
impl Repository {
    /// Whether no ignore pattern matches the path. False if git fails.
    pub fn would_track(&self, path: &Path) -> bool {
        let path = paths::relative(path, &self.root);
        matches!(self.ask(&["check-ignore", "--no-index", "--quiet", "--", &path], ""), Ok(None))
    }

    /// The files in the index that are below `folder`. All paths are relative to the root.
    pub(super) fn indexed_files(&self, folder: &str) -> Result<String> {
        let listed = self.ask(&["ls-files", "-z", "--", &format!(":(literal)./{folder}")], "")?.unwrap_or_default();
        Ok(String::from_utf8(listed).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }

    /// Starts to list the tracked files below `folder` that match an ignore pattern. Git ignores none of them.
    pub fn tracked_though_ignored(&self, folder: &Path) -> FileListing {
        self.list_files(&["--cached", "--ignored"], folder)
    }

    /// The files that have a conflict in a merge or rebase.
    pub fn unmerged(&self) -> Result<Vec<PathBuf>> {
        let listed = self.ask(&["ls-files", "--unmerged", "-z"], "")?.unwrap_or_default();
        let path = |row: &str| Some(self.root.join(row.split_once('\t')?.1));
        let mut files: Vec<PathBuf> = String::from_utf8_lossy(&listed).split('\0').filter_map(path).collect();
        files.dedup();
        Ok(files)
    }

    /// The base, our side and their side of an unmerged file. A side that does not have the file is None.
    pub fn stages(&self, path: &Path) -> [Option<Vec<u8>>; 3] {
        [":1", ":2", ":3"].map(|stage| self.checked_out(stage, path))
    }

    /// The file as git's merge left it, with its conflict markers. Git records this since version 2.34.
    pub fn as_git_merged(&self, path: &Path) -> Option<Vec<u8>> {
        self.checked_out("AUTO_MERGE", path)
    }

    /// The versions of a file whose numbers others may rely on, in order of precedence: that of the remote's default
    /// branch, that of the local default branch, and those of the other pushed branches.
    pub fn published_versions(&self, path: &Path) -> [Vec<Vec<u8>>; 3] {
        let format = "--format=%(refname) %(symref) %(upstream)";
        let listed = self.line(&["for-each-ref", "--sort=-committerdate", format, "refs/heads", "refs/remotes"]);
        let listed = listed.ok().flatten().unwrap_or_default();
        let branches: Vec<Vec<&str>> = listed.lines().map(|line| line.split(' ').collect()).collect();
        let column = |name: &str, index: usize| {
            let branch = branches.iter().find(|columns| columns[0] == name)?;
            branch.get(index).copied().filter(|value| !value.is_empty())
        };
        let remote_head = column("refs/remotes/origin/HEAD", 1);
        let local_names =
            remote_head.and_then(|name| name.strip_prefix("refs/remotes/origin/")).into_iter().chain(USUAL_DEFAULTS);
        let local = local_names.into_iter().find_map(|name| column(&format!("refs/heads/{name}"), 0));
        let on_origin =
            || USUAL_DEFAULTS.into_iter().find_map(|name| column(&format!("refs/remotes/origin/{name}"), 0));
        // The remote may have another name than `origin`.
        let remote = remote_head.or_else(on_origin).or_else(|| column(local?, 2));

        let pushed = branches.iter().map(|columns| columns[0]).filter(|name| name.starts_with("refs/remotes/"));
        [Vec::from_iter(remote), Vec::from_iter(local), self.with_distinct_versions(pushed.collect(), path)]
            .map(|names| names.into_iter().filter_map(|name| self.checked_out(name, path)).collect())
    }

    /// The first few branches that each have another version of the file. One git process answers for all of them.
    fn with_distinct_versions<'a>(&self, branches: Vec<&'a str>, path: &Path) -> Vec<&'a str> {
        let path = paths::relative(path, &self.root);
        let names: String = branches.iter().map(|branch| format!("{branch}:{path}\n")).collect();
        let ids = self.ask(&["cat-file", "--batch-check=%(objectname)"], &names).ok().flatten().unwrap_or_default();
        let (ids, mut seen) = (String::from_utf8_lossy(&ids), HashSet::new());
        let distinct =
            branches.into_iter().zip(ids.lines()).filter(|(_, id)| !id.ends_with("missing") && seen.insert(*id));
        distinct.map(|(branch, _)| branch).take(MAX_PUSHED_VERSIONS).collect()
    }

    /// A file of a revision, as a checkout would write it.
    pub fn checked_out(&self, revision: &str, path: &Path) -> Option<Vec<u8>> {
        self.ask(&["cat-file", "--filters", &format!("{revision}:{}", paths::relative(path, &self.root))], "").ok()?
    }

    /// The value that git's attributes give each file: a word, or `set`, `unset` or `unspecified`.
    pub fn attribute(&self, name: &str, files: &[PathBuf]) -> Result<Vec<String>> {
        let input: String = files.iter().map(|file| paths::relative(file, &self.root) + "\0").collect();
        let output = self.ask(&["check-attr", "-z", "--stdin", name], &input)?.unwrap_or_default();
        // Git prints the path, the name and the value for each file.
        Ok(String::from_utf8_lossy(&output).split('\0').skip(2).step_by(3).map(Into::into).collect())
    }

    /// The value of a key in this clone's configuration.
    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        self.line(&["config", "--local", "--get", key])
    }

    /// Sets a key in this clone's configuration. False if it already had that value.
    pub fn configure(&self, key: &str, value: &str) -> Result<bool> {
        let is_new = self.setting(key)?.as_deref() != Some(value);
        if is_new {
            self.ask(&["config", "--local", "--replace-all", key, value], "")?;
        }
        Ok(is_new)
    }
}

// Commits.
impl Repository {
    /// The full hash of the commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// The commits that are being merged. While `pre-merge-commit` runs, only the environment names them.
    pub(super) fn merge_heads(&self) -> Vec<String> {
        if let Ok(listed) = fs::read_to_string(self.state_folder().join("MERGE_HEAD")) {
            return listed.lines().map(Into::into).collect();
        }
        env::vars_os().filter_map(|(name, _)| Some(name.to_str()?.strip_prefix("GITHEAD_")?.to_owned())).collect()
    }

    pub fn abbreviate(&self, commit: &str) -> Result<String> {
        Ok(self.line(&["rev-parse", "--short=12", commit])?.unwrap_or_else(|| commit.into()))
    }

    pub fn is_ancestor_of_head(&self, commit: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", commit, "HEAD"], "")?.is_some())
    }

    /// Those of `hashes` that name a commit in this clone. Empty if git fails.
    pub fn known<'a>(&self, hashes: &[&'a str]) -> HashSet<&'a str> {
        let input: String = hashes.iter().map(|hash| format!("{hash}^{{commit}}\n")).collect();
        let answers = self.ask(&["cat-file", "--batch-check=%(objecttype)"], &input).ok().flatten().unwrap_or_default();
        let types = answers.split(|&byte| byte == b'\n');
        hashes.iter().zip(types).filter(|(_, object_type)| object_type == b"commit").map(|(&hash, _)| hash).collect()
    }

    /// For each stale commit, the copy that a rebase left in HEAD's history: the only commit there with the same
    /// subject and author date.
    pub fn rebased_copies<'a>(&self, stale: &[&'a str]) -> Result<HashMap<&'a str, String>> {
        let originals: BTreeMap<_, _> =
            self.dates_and_subjects(&["--no-walk", "--stdin"], &stale.join("\n"))?.into_iter().collect();
        let mut in_history: HashMap<String, Vec<String>> = HashMap::new();
        for (hash, date_and_subject) in self.dates_and_subjects(&["HEAD"], "")? {
            in_history.entry(date_and_subject).or_default().push(hash);
        }
        let mut copies = HashMap::new();
        for &hash in stale {
            let original = originals.range(hash.to_ascii_lowercase()..).next();
            if let Some([only]) = original.and_then(|(_, described)| in_history.get(described)).map(Vec::as_slice) {
                copies.insert(hash, self.abbreviate(only)?);
            }
        }
        Ok(copies)
    }

    /// The hash of each commit that `git rev-list` selects, with its author date and subject.
    fn dates_and_subjects(&self, arguments: &[&str], input: &str) -> Result<Vec<(String, String)>> {
        let command = [&["rev-list", "--format=%H %at %s"], arguments, &["--"]].concat();
        let listed = self.ask(&command, input)?.unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        // Each commit also gets a header line, which only git 2.33 and later can leave out.
        let rows = listed.lines().filter_map(|line| line.split_once(' ')).filter(|(hash, _)| *hash != "commit");
        Ok(rows.map(|(hash, described)| (hash.into(), described.into())).collect())
    }

    pub fn ancestry(&self) -> Ancestry {
        // `^HEAD` comes before `--ignore-missing`, so that git fails in a repository with no commit.
        let process = self.start(&["rev-list", "^HEAD", "--ignore-missing", "--stdin", "--"]);
        Ancestry { repository: self.clone(), process }
    }
}

/// A running `git ls-files`.
pub struct FileListing {
    root: PathBuf,
    process: Result<Process>,
}

impl FileListing {
    /// Empty if git fails.
    pub fn paths(self) -> PathSet {
        let listed = self.process.and_then(|git| git.answer("")).ok().flatten().unwrap_or_default();
        String::from_utf8_lossy(&listed).split_terminator('\0').map(|path| paths::resolve(&self.root, path)).collect()
    }
}

/// A running git that waits to be asked which commits HEAD cannot reach.
pub struct Ancestry {
    pub repository: Repository,
    process: Result<Process>,
}

impl Ancestry {
    /// Those of `hashes` that name a commit in this clone which HEAD cannot reach. Empty if git cannot tell.
    pub fn stale<'a>(self, hashes: &[&'a str]) -> HashSet<&'a str> {
        // A merge that is under way is about to make its other side reachable.
        let merged: String = self.repository.merge_heads().iter().map(|head| format!("^{head}\n")).collect();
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
