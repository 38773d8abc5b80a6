//! The one way that files are written.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::model::error::{Error, Result, refuse};
use crate::text::paths;

const LOCK_PATIENCE: Duration = Duration::from_secs(10);

pub struct Change {
    pub path: PathBuf,
    /// The bytes that were read, or None for a file that is to be made.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
    /// The folder that the file must really lie in. None if the user named it.
    pub confined_to: Option<PathBuf>,
    pub is_executable: bool,
}

impl Change {
    pub fn new(path: &Path, before: Option<Vec<u8>>, after: impl Into<Vec<u8>>, confined_to: Option<&Path>) -> Change {
        Change {
            path: path.into(),
            before,
            after: after.into(),
            confined_to: confined_to.map(Into::into),
            is_executable: false,
        }
    }

    /// Replaces the file whole or not at all, and only if it still is as it was read.
    pub fn write(&self) -> Result<()> {
        let failed = Error::file("write", &self.path);
        survive_size_limit();
        let target = self.real_path().map_err(&failed)?;
        if let Some(folder) = &self.confined_to
            && !target.starts_with(folder.canonicalize().map_err(&failed)?)
        {
            refuse!(
                "{} leads out of the project, to {}; name the file to have it written",
                paths::shown(&self.path),
                target.display()
            );
        }
        let _lock = lock(paths::parent(&target)).map_err(&failed)?;
        // The name is fixed so that the next run clears away what a killed one left.
        let draft = target.with_file_name(format!(".{}.agentera-draft", paths::name(&target)));
        let _ = fs::remove_file(&draft);
        let outcome =
            self.write_draft(&draft, &target).map_err(&failed).and_then(|()| self.put_in_place(&draft, &target));
        let _ = fs::remove_file(&draft);
        outcome
    }

    /// The file behind any symbolic link, so that the link stays one.
    fn real_path(&self) -> io::Result<PathBuf> {
        if self.before.is_some() {
            return self.path.canonicalize();
        }
        fs::create_dir_all(paths::parent(&self.path))?;
        Ok(paths::parent(&self.path).canonicalize()?.join(paths::name(&self.path)))
    }

    fn write_draft(&self, draft: &Path, target: &Path) -> io::Result<()> {
        // Opening for writing honours a read-only file, which a rename alone would replace.
        let original =
            self.before.as_ref().map(|_| OpenOptions::new().write(true).open(target)?.metadata()).transpose()?;
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if self.is_executable { 0o777 } else { 0o666 });
        let mut file = options.write(true).create_new(true).open(draft)?;
        if let Some(original) = original {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, and only root would otherwise take one from its owner.
                let _ = fchown(&file, Some(original.uid()), Some(original.gid()));
            }
            file.set_permissions(original.permissions())?;
        }
        file.write_all(&self.after)?;
        file.sync_all()
    }

    /// Compares last of all, to leave other writers the shortest possible gap.
    fn put_in_place(&self, draft: &Path, target: &Path) -> Result<()> {
        let failed = Error::file("write", &self.path);
        let current = target.symlink_metadata().is_ok().then(|| fs::read(target)).transpose().map_err(&failed)?;
        if current.as_ref() == Some(&self.after) {
            return Ok(());
        }
        if current != self.before {
            refuse!(
                "{} changed after it was read, so it was left as it is; run the command again",
                paths::shown(&self.path)
            );
        }
        fs::rename(draft, target).map_err(&failed)?;
        // Not every system can sync a folder, and the file is whole either way.
        let _ = File::open(paths::parent(target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

/// The system drops the lock with the process, so a killed run blocks nobody.
fn lock(folder: &Path) -> io::Result<File> {
    // Windows cannot lock a folder, so there all runs take turns at one file.
    let handle =
        if cfg!(unix) { File::open(folder)? } else { File::create(std::env::temp_dir().join("agentera.lock"))? };
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match handle.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(5)),
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another run of agentera is still writing there"));
            }
            // Some network file systems have no locks. The comparison before the rename still guards those.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(handle),
        }
    }
}

/// Turns the signal for a file-size limit into a failed write, which can be reported and cleaned up after.
fn survive_size_limit() {
    #[cfg(unix)]
    {
        static REGISTERED: std::sync::Once = std::sync::Once::new();
        REGISTERED
            .call_once(|| drop(signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())));
    }
}
