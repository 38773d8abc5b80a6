//! The one way that files are written.

use std::path::{Path, PathBuf};

use crate::model::error::{Error, Result};
use crate::store::lock::Lock;
use crate::store::writer::FileChange;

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

/// Runs an operation and writes its changes.
///
/// The lock of `project` is taken before the operation reads, so that it sees what the last writer wrote. An operation
/// that spans projects passes None, and each project is locked while its files are written.
pub fn commit<T, E: From<Error>>(
    mode: Mode,
    project: Option<&Path>,
    operation: impl FnOnce() -> Result<Planned<T>, E>,
) -> Result<Planned<T>, E> {
    if mode == Mode::Preview {
        return operation();
    }
    let held = project.map(Lock::take).transpose()?;
    let planned = operation()?;
    planned.changes.iter().try_for_each(FileChange::confine)?;
    let mut written: Vec<PathBuf> = Vec::new();
    for change in &planned.changes {
        let outcome = match &held {
            Some(lock) => change.write(lock),
            None => Lock::take(&change.home).and_then(|lock| change.write(&lock)),
        };
        match outcome {
            Ok(()) => written.push(change.path.clone()),
            Err(error) if written.is_empty() => return Err(error.into()),
            Err(error) => return Err(Error::Halfway { written, source: error.into() }.into()),
        }
    }
    Ok(planned)
}
