//! Looks up the facts that findings depend on, with one question to git for each repository.

use std::collections::{HashMap, HashSet};

use super::Diagnostic;
use crate::finding::Condition;
use crate::project::git::Repository;

pub fn drop_unmet(diagnostics: &mut Vec<Diagnostic>) {
    let mut hashes: HashMap<&Repository, Vec<&str>> = HashMap::new();
    for diagnostic in diagnostics.iter() {
        if let (Some(Condition::StaleCommit(hash)), Some(repository)) =
            (&diagnostic.finding.condition, &diagnostic.location.source.setting.repository)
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

    diagnostics.retain(|diagnostic| {
        let repository = diagnostic.location.source.setting.repository.as_ref();
        match &diagnostic.finding.condition {
            None => true,
            Some(Condition::StaleCommit(hash)) => {
                repository.and_then(|repository| stale.get(repository)).is_some_and(|stale| stale.contains(hash))
            }
        }
    });
}
