//! Makes runs that write take turns. All the worktrees of a repository share one lock, so that two agents never claim
//! one task. Outside git, each project has its own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::git::Repository;
use crate::model::error::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(30);
const RETRY_INTERVAL: Duration = Duration::from_millis(2);

/// Held until it is dropped. The system releases it when the process ends, so a killed run blocks nobody.
pub struct Lock {
    handles: BTreeMap<PathBuf, File>,
}

impl Lock {
    /// Waits for the locks that cover these projects. Every run takes them in the same order, so that no two runs wait
    /// for each other. For the same reason, a run must not call this while it holds a lock.
    pub fn take<'a>(projects: impl IntoIterator<Item = &'a Path>) -> Result<Lock> {
        let folders: BTreeSet<PathBuf> = projects.into_iter().map(folder_to_lock).collect();
        let handles = folders.into_iter().map(|folder| wait_for(&folder).map(|handle| (folder, handle)));
        Ok(Lock { handles: handles.collect::<Result<_>>()? })
    }

    pub fn covers(&self, project: &Path) -> bool {
        self.handles.contains_key(&folder_to_lock(project))
    }
}

fn folder_to_lock(project: &Path) -> PathBuf {
    let project = project.canonicalize().unwrap_or_else(|_| project.into());
    let git_folder = Repository::around(&project).and_then(|repository| repository.common_folder().canonicalize().ok());
    git_folder.unwrap_or(project)
}

fn wait_for(folder: &Path) -> Result<File> {
    let deadline = Instant::now() + TIMEOUT;
    while Instant::now() < deadline {
        if let Some(handle) = try_lock(folder).map_err(Error::file("lock", folder))? {
            return Ok(handle);
        }
        std::thread::sleep(RETRY_INTERVAL);
    }
    Err(Error::about(folder, "is locked by another run of agentera that is still writing"))
}

/// Returns None if another run has the lock. Locking the folder itself needs no file and no permission to write.
#[cfg(not(windows))]
fn try_lock(folder: &Path) -> io::Result<Option<File>> {
    let handle = File::open(folder)?;
    match handle.try_lock() {
        Err(std::fs::TryLockError::WouldBlock) => Ok(None),
        // Some network file systems have no locks. There, a write still fails if the file changed after it was read.
        Ok(()) | Err(std::fs::TryLockError::Error(_)) => Ok(Some(handle)),
    }
}

/// Returns None if another run has the lock. Windows cannot lock a folder, so the lock is a file in it that only one
/// process can open, and that the system deletes when it is closed.
#[cfg(windows)]
fn try_lock(folder: &Path) -> io::Result<Option<File>> {
    use std::os::windows::fs::OpenOptionsExt;

    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    const RETRIES_WHILE_DELETING: usize = 100;

    let mut options = File::options();
    options.write(true).create(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    let mut retries = 0;
    loop {
        match options.open(folder.join(".agentera.lock")) {
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => return Ok(None),
            // Access is also denied for a moment while the system deletes the previous run's file.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && retries < RETRIES_WHILE_DELETING => {
                retries += 1;
                std::thread::sleep(RETRY_INTERVAL);
            }
            opened => return opened.map(Some),
        }
    }
}
