//! Looks up the facts outside a unit that some findings depend on: commits, other files, and git's ignore rules.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Diagnostic, Source};
use crate::formats::agentera::layout::Mapping;
use crate::formats::agentera::{PLAN, PROGRESS};
use crate::model::Condition;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::git::{Ancestry, Repository};
use crate::store::ignored::Ignored;
use crate::text::paths;
use crate::workspace::select::{Job, Selection};

/// Starts git for the first log in a repository, so that git is ready by the time the log has been parsed.
pub fn start_git(selection: &Selection) -> Option<Ancestry> {
    let has_log = |job: &&Job| job.unit.members.iter().any(|member| *member.kind == PROGRESS);
    selection.jobs.iter().filter(has_log).find_map(|job| job.roots.repository.as_ref()).map(Repository::ancestry)
}

pub struct Conditions {
    stale_commits: HashMap<Repository, HashSet<String>>,
}

impl Conditions {
    /// Asks each repository once about all the commits that the diagnostics name. No other commit counts as stale.
    pub fn new(diagnostics: &[Diagnostic], mut started: Option<Ancestry>) -> Conditions {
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
        Conditions { stale_commits }
    }

    /// Returns a test of whether a diagnostic's condition, if it has one, holds in `snapshot`.
    pub fn hold_in<'a>(&'a self, snapshot: &'a dyn Snapshot) -> impl FnMut(&Diagnostic) -> bool + 'a {
        let mut allowed_missing = HashMap::new();
        move |Diagnostic { finding, location, .. }| {
            let repository = location.source.roots.repository.as_ref();
            match &finding.condition {
                None => true,
                Some(Condition::Absent(path)) => snapshot.kind(path).is_none(),
                Some(Condition::Dangling(paths)) => {
                    is_dangling(&location.source, paths, snapshot, &mut allowed_missing)
                }
                Some(Condition::NotIgnored(path)) => repository.is_some_and(|repository| repository.would_track(path)),
                Some(Condition::StaleCommit(hash)) => repository
                    .and_then(|repository| self.stale_commits.get(repository))
                    .is_some_and(|stale| stale.contains(hash)),
            }
        }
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
    allowed_by_project: &mut HashMap<PathBuf, AllowedMissing>,
) -> bool {
    let Some(root) = source.roots.project.as_ref().filter(|_| !source.path.ends_with(paths::STDIN)) else {
        return false;
    };
    let mut candidates = candidates.iter().map(|candidate| paths::resolve(root, candidate));
    // Under `--staged`, a document that is on the disk but not staged yet counts as present.
    let exists = |path: &Path| Disk.kind(path).is_some() || snapshot.kind(path).is_some();
    if candidates.clone().any(|path| !path.starts_with(root) || exists(&path)) {
        return false;
    }
    let allowed = allowed_by_project.entry(root.clone()).or_insert_with(|| AllowedMissing {
        plan: Mapping::read(root, snapshot).and_then(|mapping| mapping.path(PLAN.name)).ok(),
        ignored: Ignored::below(root),
    });
    !candidates.any(|path| allowed.plan.as_ref() == Some(&path) || allowed.ignored.covers(&path))
}
