//! Finds the files of one project, in all its formats.

use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::config::task_lists::{self, ListSetting};
use crate::formats::{self, Unit};
use crate::model::error::{Error, Result};
use crate::model::snapshot::{DirEntry, FileKind, Snapshot};

/// The units that were found, and the troubles met on the way. Trouble with one file hides no other.
pub fn survey(root: &Path, snapshot: &dyn Snapshot, lists: &[ListSetting]) -> (Vec<Unit>, Vec<Error>) {
    let survey = Survey { snapshot, file_errors: Mutex::default() };
    let (mut units, mut failures) = (Vec::new(), Vec::new());
    for format in formats::ALL {
        if format.marker().is_some_and(|marker| snapshot.kind(&root.join(marker)).is_some()) {
            match format.discover(root, &survey) {
                Ok(found) => units.extend(found),
                Err(failure) => failures.push(failure),
            }
        }
    }
    failures.extend(task_lists::add_units(root, lists, &survey, &mut units).err());
    let mut file_errors = survey.file_errors.into_inner().unwrap_or_else(PoisonError::into_inner);
    file_errors.append(&mut failures);
    (units, file_errors)
}

/// A snapshot that notes trouble with one file, so that the search for the others goes on.
struct Survey<'a> {
    snapshot: &'a dyn Snapshot,
    file_errors: Mutex<Vec<Error>>,
}

impl Snapshot for Survey<'_> {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        self.snapshot.kind(path)
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>> {
        self.snapshot.entries(folder)
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.snapshot.bytes(path)
    }

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        self.snapshot.leads_out_of(folder, path)
    }

    fn report_error(&self, trouble: Error) -> Result<()> {
        self.file_errors.lock().unwrap_or_else(PoisonError::into_inner).push(trouble);
        Ok(())
    }
}
