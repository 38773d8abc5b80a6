//! Keeps two runs from writing in one project at the same time.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::model::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(2);

/// Held until it is dropped. The system drops it with the process, so a killed run blocks nobody.
pub struct Lock {
    _handle: File,
}

impl Lock {
    pub fn take(folder: &Path) -> Result<Lock> {
        // Windows cannot lock a folder, so there all runs take turns at one file.
        let handle =
            if cfg!(unix) { File::open(folder) } else { File::create(std::env::temp_dir().join("agentera.lock")) };
        let (handle, deadline) = (handle.map_err(Error::file("lock", folder))?, Instant::now() + PATIENCE);
        loop {
            match handle.try_lock() {
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(PAUSE),
                Err(TryLockError::WouldBlock) => {
                    return Err(Error::about(folder, "is locked by another run of agentera that is still writing"));
                }
                // Some network file systems have no locks. The comparison before each write still guards those.
                Ok(()) | Err(TryLockError::Error(_)) => return Ok(Lock { _handle: handle }),
            }
        }
    }
}
