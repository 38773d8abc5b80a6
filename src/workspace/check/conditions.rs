//! Looks up the facts outside a unit that some findings depend on: commits, other files, and git's ignore rules.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Diagnostic, Source};
use crate::finding::Condition;
use crate::formats;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Ignored;
use crate::store::git::{Ancestry, Repository};
use crate::text::paths;
use crate::workspace::select::{Job, Selection};

/// Starts git for the first log in a repository, so that git is ready by the time the log has been parsed.
pub fn start_git(selection: &Selection) -> Option<Ancestry> {
    let has_log = |job: &&Job| matches!(&job.unit.members[..], [log] if log.kind.has_cycles);
    selection.jobs.iter().filter(has_log).find_map(|job| job.roots.repository.as_ref()).map(Repository::ancestry)
}

pub struct Conditions {
    /// The working tree. A file that is only there counts as present, even if another snapshot is being checked.
    disk: &'static dyn Snapshot,
    stale_commits: HashMap<Repository, HashSet<String>>,
}

impl Conditions {
    /// Asks each repository once about all the commits that the diagnostics name. No other commit counts as stale.
    pub fn new(disk: &'static dyn Snapshot, diagnostics: &[Diagnostic], mut started: Option<Ancestry>) -> Conditions {
        let mut hashes: HashMap<&Repository, Vec<&str>> = HashMap::new();
        for Diagnostic { finding, location, .. } in diagnostics {
            if let Some(Condition::StaleCommit(hash)) = &finding.condition
                && let Some(repository) = &location.source.roots.repository
            {
                hashes.entry(repository).or_default().push(hash);
            }
        }
        let mut stale_commits = HashMap::new();
        for (repository, hashes) in hashes {
            let ancestry = started.take_if(|ancestry| ancestry.repository == *repository);
            let stale = ancestry.unwrap_or_else(|| repository.ancestry()).stale(&hashes);
            stale_commits.insert(repository.clone(), stale.into_iter().map(Into::into).collect());
        }
        Conditions { disk, stale_commits }
    }

    /// Returns a test of whether a diagnostic's condition, if it has one, holds in `snapshot`.
    pub fn hold_in<'a>(&'a self, snapshot: &'a dyn Snapshot) -> impl FnMut(&Diagnostic) -> bool + 'a {
        let (mut allowed_missing, mut project_files) = (HashMap::new(), HashMap::new());
        move |Diagnostic { finding, location, .. }| {
            let repository = location.source.roots.repository.as_ref();
            match &finding.condition {
                None => true,
                Some(Condition::Absent(path)) => snapshot.kind(path).is_none(),
                Some(Condition::Dangling(paths)) => {
                    is_dangling(&location.source, paths, snapshot, self.disk, &mut allowed_missing)
                }
                Some(Condition::FilesMissing(files)) => {
                    let source = &location.source;
                    let repository_root = repository.map(|repository| repository.root.as_path());
                    let root =
                        source.roots.project.as_deref().or(repository_root).unwrap_or(paths::parent(&source.path));
                    let known = project_files.entry(root.to_owned()).or_insert_with(|| ProjectFiles::new(root));
                    !files.iter().any(|file| known.has(file, source, self.disk))
                }
                Some(Condition::NotIgnored(path)) => repository.is_some_and(|repository| repository.would_track(path)),
                Some(Condition::StaleCommit(hash)) => repository
                    .and_then(|repository| self.stale_commits.get(repository))
                    .is_some_and(|stale| stale.contains(hash)),
            }
        }
    }
}

/// Looks for the files that the tasks of one project name. The slower ways to look are prepared on first use.
struct ProjectFiles {
    root: PathBuf,
    ignored: Option<Ignored>,
    /// The names of the files that git tracks. The inner None means that git could not list them.
    tracked: Option<Option<HashSet<String>>>,
    /// The paths of the other files on the disk, by name.
    on_disk: Option<HashMap<String, Vec<PathBuf>>>,
}

impl ProjectFiles {
    fn new(root: &Path) -> ProjectFiles {
        ProjectFiles { root: root.into(), ignored: None, tracked: None, on_disk: None }
    }

    /// A task often gives a path from a package's folder, so a file of that name in any folder will do.
    fn has(&mut self, file: &Path, list: &Source, disk: &dyn Snapshot) -> bool {
        let (path, name) = (paths::resolve(&self.root, file), paths::name(file));
        let beside_list = paths::resolve(paths::parent(&list.path), file);
        if disk.kind(&path).is_some() || disk.kind(&beside_list).is_some() {
            return true;
        }
        if let Some(repository) = &list.roots.repository {
            let tracked = self.tracked.get_or_insert_with(|| repository.tracked_file_names().ok());
            if tracked.as_ref().is_none_or(|names| names.contains(name)) {
                return true;
            }
        }
        if self.ignored.get_or_insert_with(|| Ignored::below(&self.root)).covers(&path) {
            return true;
        }
        // A file that was just written is not tracked yet.
        let on_disk = self.on_disk.get_or_insert_with(|| {
            let mut by_name: HashMap<String, Vec<PathBuf>> = HashMap::new();
            let files = match &list.roots.repository {
                Some(repository) => repository.untracked_files(&self.root),
                None => {
                    disk.search(&self.root, &[""]).unwrap_or_default().into_iter().map(|entry| entry.path).collect()
                }
            };
            for path in files.iter() {
                by_name.entry(paths::name(path).into()).or_default().push(path.clone());
            }
            by_name
        });
        on_disk.get(name).is_some_and(|found| found.iter().any(|path| path.ends_with(file)))
    }
}

/// The paths of one project that a file may name although nothing is there.
struct AllowedMissing {
    /// The plan's file does not exist between archiving one plan and starting the next.
    plan: Option<PathBuf>,
    ignored: Ignored,
}

/// Whether all the `candidates`, which are relative to the project of `source`, are missing without a good reason.
fn is_dangling(
    source: &Source,
    candidates: &[PathBuf],
    snapshot: &dyn Snapshot,
    disk: &dyn Snapshot,
    allowed_by_project: &mut HashMap<PathBuf, AllowedMissing>,
) -> bool {
    let Some(root) = source.roots.project.as_ref().filter(|_| !source.path.ends_with(paths::STDIN)) else {
        return false;
    };
    let mut candidates = candidates.iter().map(|candidate| paths::resolve(root, candidate));
    let exists = |path: &Path| disk.kind(path).is_some() || snapshot.kind(path).is_some();
    if candidates.clone().any(|path| !path.starts_with(root) || exists(&path)) {
        return false;
    }
    let allowed = allowed_by_project.entry(root.clone()).or_insert_with(|| AllowedMissing {
        plan: formats::own_plan_path(root, snapshot),
        ignored: Ignored::below(root),
    });
    !candidates.any(|path| allowed.plan.as_ref() == Some(&path) || allowed.ignored.covers(&path))
}
