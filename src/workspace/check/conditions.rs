//! Looks up the facts that findings depend on. Hashes take one question to git for each repository.

use std::collections::{HashMap, HashSet};

use super::Diagnostic;
use super::dangling::MissingPathCache;
use crate::formats::agentera::PROGRESS;
use crate::model::Condition;
use crate::model::snapshot::Snapshot;
use crate::store::git::{Ancestry, Repository};
use crate::workspace::select::{Job, Selection};

/// Starts git for the first log in a repository, so that it is ready by the time the log has been read.
pub fn prepare(selection: &Selection) -> Option<Ancestry> {
    let has_log = |job: &&Job| job.unit.members.iter().any(|member| *member.kind == PROGRESS);
    selection.jobs.iter().filter(has_log).find_map(|job| job.roots.repository.as_ref()).map(Repository::ancestry)
}

pub struct Facts {
    stale: HashMap<Repository, HashSet<String>>,
}

impl Facts {
    /// Any hash that these findings do not name is taken to be sound.
    pub fn about(diagnostics: &[Diagnostic], mut prepared: Option<Ancestry>) -> Facts {
        let mut hashes: HashMap<&Repository, Vec<&str>> = HashMap::new();
        for diagnostic in diagnostics {
            if let (Some(Condition::StaleCommit(hash)), Some(repository)) =
                (&diagnostic.finding.condition, &diagnostic.location.source.roots.repository)
            {
                hashes.entry(repository).or_default().push(hash);
            }
        }
        let ask = |(repository, hashes): (&Repository, Vec<&str>)| {
            let ancestry = prepared.take_if(|ancestry| ancestry.repository == *repository);
            let stale = ancestry.unwrap_or_else(|| repository.ancestry()).stale(&hashes);
            (repository.clone(), stale.into_iter().map(Into::into).collect())
        };
        Facts { stale: hashes.into_iter().map(ask).collect() }
    }

    /// Tells whether a finding stands in one state of the files.
    pub fn judge<'a>(&'a self, snapshot: &'a dyn Snapshot) -> impl FnMut(&Diagnostic) -> bool + 'a {
        let mut absences = MissingPathCache::default();
        move |Diagnostic { finding, location, .. }| {
            let repository = location.source.roots.repository.as_ref();
            match &finding.condition {
                None => true,
                Some(Condition::Absent(path)) => snapshot.kind(path).is_none(),
                Some(Condition::Dangling(places)) => absences.is_dangling(&location.source, places, snapshot),
                Some(Condition::NotIgnored(path)) => repository.is_some_and(|repository| repository.would_track(path)),
                Some(Condition::StaleCommit(hash)) => repository
                    .and_then(|repository| self.stale.get(repository))
                    .is_some_and(|stale| stale.contains(hash)),
            }
        }
    }
}
