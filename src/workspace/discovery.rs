//! Finds the files of one project, in all its formats.

use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::changes::PathSet;
use super::config::task_lists::{self, ListSetting};
use crate::formats::{self, Format, Unit};
use crate::model::error::{Error, Result};
use crate::model::snapshot::{DirEntry, FileKind, Snapshot};

/// Returns the units of the project at `root`, and the errors for the files that could not be read.
///
/// With a `focus`, it may leave out the units that have no file in it.
pub fn discover(
    root: &Path,
    snapshot: &dyn Snapshot,
    lists: &[ListSetting],
    focus: Option<&PathSet>,
) -> (Vec<Unit>, Vec<Error>) {
    let focus = focus.filter(|focus| !focus.includes(root));
    let is_in_focus = |format: &dyn Format, marker: &Path| {
        let Some(focus) = focus.filter(|_| !format.info().has_unit_per_folder) else { return true };
        focus.touches(marker) || format.files_elsewhere(root, snapshot).iter().any(|path| focus.touches(path))
    };
    let (errors, mut units, mut failures) = (Mutex::default(), Vec::new(), Vec::new());
    for &format in formats::ALL {
        let Some(marker) = format.info().marker.map(|marker| root.join(marker)) else { continue };
        if snapshot.kind(&marker).is_some() && is_in_focus(format, &marker) {
            let focus = focus.filter(|_| format.info().has_unit_per_folder);
            match format.discover(root, &DiscoveryView { snapshot, focus, errors: &errors }) {
                Ok(found) => units.extend(found),
                Err(failure) => failures.push(failure),
            }
        }
    }
    failures.extend(
        task_lists::add_units(root, lists, &DiscoveryView { snapshot, focus, errors: &errors }, &mut units).err(),
    );
    let mut errors: Vec<Error> = errors.into_inner().unwrap_or_else(PoisonError::into_inner);
    errors.append(&mut failures);
    (units, errors)
}

/// A snapshot that hides the folders outside the focus, and that collects errors so that the search goes on.
struct DiscoveryView<'a> {
    snapshot: &'a dyn Snapshot,
    focus: Option<&'a PathSet>,
    errors: &'a Mutex<Vec<Error>>,
}

impl Snapshot for DiscoveryView<'_> {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        self.snapshot.kind(path)
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>> {
        let Some(focus) = self.focus.filter(|focus| !focus.includes(folder)) else {
            return self.snapshot.entries(folder);
        };
        let names = focus.names_in(folder);
        let mut entries = if names.is_empty() { Vec::new() } else { self.snapshot.entries(folder)? };
        entries
            .retain(|it| it.kind != FileKind::Folder || it.path.file_name().is_some_and(|name| names.contains(name)));
        Ok(entries)
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.snapshot.bytes(path)
    }

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        self.snapshot.leads_out_of(folder, path)
    }

    fn report_error(&self, error: Error) -> Result<()> {
        self.errors.lock().unwrap_or_else(PoisonError::into_inner).push(error);
        Ok(())
    }
}
