//! Looks up the facts that findings depend on. Hashes take one question to git for each repository.

use std::collections::{HashMap, HashSet};

use super::Diagnostic;
use super::dangling::Absences;
use crate::model::Condition;
use crate::model::snapshot::Snapshot;
use crate::store::git::Repository;

pub fn drop_unmet(diagnostics: &mut Vec<Diagnostic>, snapshot: &dyn Snapshot) {
    let mut hashes: HashMap<&Repository, Vec<&str>> = HashMap::new();
    for diagnostic in diagnostics.iter() {
        if let (Some(Condition::StaleCommit(hash)), Some(repository)) =
            (&diagnostic.finding.condition, &diagnostic.location.source.surroundings.repository)
        {
            hashes.entry(repository).or_default().push(hash);
        }
    }
    let stale: HashMap<Repository, HashSet<String>> = hashes
        .into_iter()
        .map(|(repository, hashes)| {
            (repository.clone(), repository.stale(&hashes).into_iter().map(Into::into).collect())
        })
        .collect();

    let mut absences = Absences::default();
    diagnostics.retain(|diagnostic| {
        let repository = diagnostic.location.source.surroundings.repository.as_ref();
        match &diagnostic.finding.condition {
            None => true,
            Some(Condition::Absent(path)) => snapshot.kind(path).is_none(),
            Some(Condition::Dangling(places)) => absences.is_dangling(&diagnostic.location.source, places, snapshot),
            Some(Condition::NotIgnored(path)) => repository.is_some_and(|repository| repository.would_track(path)),
            Some(Condition::StaleCommit(hash)) => {
                repository.and_then(|repository| stale.get(repository)).is_some_and(|stale| stale.contains(hash))
            }
        }
    });
}
