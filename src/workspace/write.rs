//! Writes the changes of an operation. Every command that writes goes through [`run_and_write`].

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::model::error::{Error, Result};
use crate::store::lock::Lock;
use crate::store::writer::FileChange;

/// Each lock keeps a file open, and macOS allows a process 256 of those by default.
const MAX_LOCKS: usize = 128;

/// What an operation found, and the changes that it wants, in the order in which they are to be made.
pub struct Planned<T> {
    pub result: T,
    pub changes: Vec<FileChange>,
}

impl<T> Planned<T> {
    pub fn unchanged(result: T) -> Self {
        Planned { result, changes: Vec::new() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Preview,
    Write,
}

impl Mode {
    pub fn writing_if(is_writing: bool) -> Mode {
        if is_writing { Mode::Write } else { Mode::Preview }
    }
}

/// The files that this run has written. If the run fails later, it names them, so that the caller does not repeat it.
pub fn written_files() -> MutexGuard<'static, Vec<PathBuf>> {
    static WRITTEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    WRITTEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs an operation and writes its changes.
///
/// The lock of `project` is taken before the operation reads, so that it sees what the last writer wrote.
pub fn run_and_write<T, E: From<Error>>(
    mode: Mode,
    project: Option<&Path>,
    mut operation: impl FnMut() -> Result<Planned<T>, E>,
) -> Result<Planned<T>, E> {
    if mode == Mode::Preview {
        return operation();
    }
    let (planned, held) = run_with_locks(project, operation)?;
    planned.changes.iter().try_for_each(FileChange::check_inside_project)?;
    planned.changes.iter().try_for_each(FileChange::check_not_left_out)?;
    for change in &planned.changes {
        match &held {
            Some(lock) => change.write(lock)?,
            None => change.write(&Lock::take([change.root.as_path()])?)?,
        }
        written_files().push(change.path.clone());
    }
    Ok(planned)
}

/// An operation such as `--fix` may turn out to change projects that it has not locked. It is then run again with their
/// locks too. If there are too many of them, no lock is returned, and each project is locked only while it is written.
fn run_with_locks<T, E: From<Error>>(
    project: Option<&Path>,
    mut operation: impl FnMut() -> Result<Planned<T>, E>,
) -> Result<(Planned<T>, Option<Lock>), E> {
    let mut projects: BTreeSet<PathBuf> = project.into_iter().map(Into::into).collect();
    loop {
        let lock = Lock::take(projects.iter().map(PathBuf::as_path))?;
        let planned = operation()?;
        let roots: BTreeSet<&PathBuf> = planned.changes.iter().map(|change| &change.root).collect();
        let unlocked: Vec<PathBuf> =
            roots.into_iter().filter(|root| !projects.contains(*root) && !lock.covers(root)).cloned().collect();
        if unlocked.is_empty() {
            return Ok((planned, Some(lock)));
        }
        projects.extend(unlocked);
        if projects.len() > MAX_LOCKS {
            return Ok((planned, None));
        }
    }
}
