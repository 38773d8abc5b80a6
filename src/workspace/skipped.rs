//! The specs, features and changes that `status` and `next` cannot show. They are named, so that none is missed in silence.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Workspace;
use super::schedule::Plans;
use super::select::Selection;
use crate::formats::{self, Finder};
use crate::model::snapshot::Snapshot;
use crate::text::{PathSet, paths};

pub struct Skipped {
    /// A folder without tasks, or the file that has errors. It is the path that is shown.
    pub path: String,
    pub reason: SkipReason,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum SkipReason {
    Errors,
    NoTasks,
}

/// The paths at which, or below which, there should be a list with tasks.
pub fn expected_plans(selection: &Selection, snapshot: &dyn Snapshot) -> PathSet {
    let mut expected = PathSet::default();
    for job in selection.jobs.iter().filter(|job| job.unit.is_list()) {
        let main = job.unit.plan_member().unwrap_or(&job.unit.members[0]);
        expected.extend([formats::path_of_plan(main).to_path_buf()]);
    }
    let finder = Finder::new(snapshot, None);
    for (root, folder) in &selection.searched {
        for format in formats::ALL.iter().filter(|format| format.info().is_used_in(root, snapshot)) {
            let is_unknown = |plan: &Path| plan.starts_with(folder) && !expected.touches(plan);
            let others = format.plan_folders(root, &finder, &is_unknown);
            expected.extend(others);
        }
    }
    expected
}

/// Those of the `expected` plans that are not shown, after the files with errors.
pub fn among(workspace: &Workspace, expected: PathSet, plans: &Plans) -> Vec<Skipped> {
    let mut skipped = Vec::new();
    for path in &plans.invalid_files {
        skipped.push(Skipped { path: workspace.display_path(path), reason: SkipReason::Errors });
    }
    let files = plans.shown.iter().map(|plan| &plan.source.path).chain(&plans.invalid_files);
    let known: HashSet<_> = files.flat_map(|file| [file.as_path(), paths::parent(file)]).collect();
    let missing: Vec<&PathBuf> = expected.iter().filter(|path| !known.contains(path.as_path())).collect();
    skipped.extend(
        missing.into_iter().map(|path| Skipped { path: workspace.display_path(path), reason: SkipReason::NoTasks }),
    );
    skipped
}
