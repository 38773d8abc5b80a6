//! Finds the files of one project, in all its formats.

use std::path::Path;

use super::config::task_lists::{self, ListSetting};
use crate::formats::{self, Finder, Format, Unit};
use crate::model::error::Error;
use crate::model::snapshot::Snapshot;
use crate::text::PathSet;

/// Returns the units of the project at `root`, and the errors for the files that could not be read.
///
/// With a `focus`, it may leave out the units that have no file in it.
pub fn discover(
    root: &Path,
    snapshot: &dyn Snapshot,
    lists: &[ListSetting],
    focus: Option<&PathSet>,
) -> (Vec<Unit>, Vec<Error>) {
    let finder = Finder::new(snapshot, focus.filter(|focus| !focus.includes(root)));
    let mut units = Vec::new();
    for &format in formats::ALL {
        if format.info().is_used_in(root, snapshot) && may_be_in_focus(format, root, &finder) {
            units.extend(format.discover(root, &finder));
        }
    }
    task_lists::add_units(root, lists, &finder, &mut units);
    (units, finder.into_errors())
}

fn may_be_in_focus(format: &dyn Format, root: &Path, finder: &Finder) -> bool {
    let info = format.info();
    let Some(focus) = finder.focus else { return true };
    info.follows_focus
        || info.markers.iter().any(|marker| focus.touches(&root.join(marker)))
        || format.files_elsewhere(root, finder.snapshot).iter().any(|path| focus.touches(path))
}
