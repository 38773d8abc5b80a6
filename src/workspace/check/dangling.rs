//! Decides whether a path that a file names leads nowhere.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Source;
use crate::formats::agentera::PLAN;
use crate::formats::agentera::layout::Mapping;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::ignored::Ignored;
use crate::text::paths;

/// The reasons that a path may have to be absent, by project. They are looked up when the first one is.
#[derive(Default)]
pub struct MissingPathCache(HashMap<PathBuf, AllowedMissing>);

struct AllowedMissing {
    /// There is no plan between one plan and the next.
    plan: Option<PathBuf>,
    ignored: Ignored,
}

impl MissingPathCache {
    /// `places` start from the project of `source`.
    pub fn is_dangling(&mut self, source: &Source, places: &[PathBuf], snapshot: &dyn Snapshot) -> bool {
        let Some(root) = source.roots.project.as_ref().filter(|_| !source.path.ends_with(paths::STDIN)) else {
            return false;
        };
        let mut places = places.iter().map(|place| paths::resolve(root, place));
        // A document that is not staged yet is there all the same.
        let exists = |path: &Path| Disk.kind(path).is_some() || snapshot.kind(path).is_some();
        if places.clone().any(|path| !path.starts_with(root) || exists(&path)) {
            return false;
        }
        let excuses = self.0.entry(root.clone()).or_insert_with(|| AllowedMissing {
            plan: Mapping::read(root, snapshot).and_then(|mapping| mapping.path(PLAN.name)).ok(),
            ignored: Ignored::below(root),
        });
        !places.any(|path| excuses.plan.as_ref() == Some(&path) || excuses.ignored.covers(&path))
    }
}
