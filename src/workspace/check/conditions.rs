//! Looks up the facts that findings depend on. Hashes take one question to git for each repository.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::{Diagnostic, Source};
use crate::formats::agentera::PLAN;
use crate::formats::agentera::layout::Mapping;
use crate::model::Condition;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::git::Repository;
use crate::text::paths;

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

/// What is known of the projects in which paths have been looked for.
#[derive(Default)]
struct Absences {
    /// Where each keeps its plan, which is absent between plans.
    plans: HashMap<PathBuf, Option<PathBuf>>,
}

impl Absences {
    fn is_dangling(&mut self, source: &Source, places: &[PathBuf], snapshot: &dyn Snapshot) -> bool {
        let Some(root) = source.surroundings.project.as_ref().filter(|_| !source.path.ends_with(paths::STDIN)) else {
            return false;
        };
        let places = places.iter().map(|place| paths::resolve(root, place));
        if places
            .clone()
            .any(|path| !path.starts_with(root) || Disk.kind(&path).or_else(|| snapshot.kind(&path)).is_some())
        {
            return false;
        }
        let locate_plan = || Mapping::read(root, snapshot).and_then(|mapping| mapping.path(PLAN.name)).ok();
        let plan = self.plans.entry(root.clone()).or_insert_with(locate_plan);
        let repository = source.surroundings.repository.as_ref();
        places
            .into_iter()
            .all(|path| Some(&path) != plan.as_ref() && repository.is_none_or(|git| git.would_track(&path)))
    }
}
