//! Writes a file atomically.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use super::lock::Lock;
use super::{disk, git};
use crate::model::error::{Error, Result};
use crate::text::{Secrets, paths};

/// One file before and after. None stands for no file.
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    /// The project that the file belongs to, or else its folder. Its lock covers the file.
    pub root: PathBuf,
    /// Whether the user named the file. Only such a file may be written outside `root`.
    pub is_named: bool,
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has such a mode"))]
    pub is_executable: bool,
    /// The file whose owner and mode a new one takes over.
    pub permissions_from: Option<PathBuf>,
    /// What a diff of it must not show.
    pub secrets: Arc<Secrets>,
}

impl FileChange {
    pub fn new(root: &Path, path: &Path, before: Option<Vec<u8>>, after: Option<Vec<u8>>) -> FileChange {
        let (path, root, secrets) = (path.into(), root.into(), Arc::default());
        FileChange { path, before, after, root, is_named: false, is_executable: false, permissions_from: None, secrets }
    }

    pub fn creating(root: &Path, path: &Path, content: impl Into<Vec<u8>>) -> FileChange {
        FileChange::new(root, path, None, Some(content.into()))
    }

    /// The text before and after, with secrets masked. None unless both are UTF-8.
    pub fn masked_texts(&self) -> Option<(String, String)> {
        let masked = |bytes: &Option<Vec<u8>>| {
            let mut text = String::from_utf8(bytes.clone().unwrap_or_default()).ok()?;
            self.secrets.mask(&mut text);
            Some(text)
        };
        masked(&self.before).zip(masked(&self.after))
    }

    /// Fails if a symbolic link would take the write out of the project.
    pub fn check_inside_project(&self) -> Result<()> {
        let failed = Error::file("write", &self.path);
        let real = self.path.ancestors().find_map(|path| dunce::canonicalize(path).ok()).unwrap_or_default();
        if self.is_named || real.starts_with(dunce::canonicalize(&self.root).map_err(failed)?) {
            return Ok(());
        }
        let predicate = format!("leads out of the project, to {}; name the file to have it written", real.display());
        Err(Error::about(&self.path, predicate))
    }

    /// Fails if a new file would hide one that a sparse checkout leaves out. The next commit would replace that one.
    pub fn check_not_left_out(&self) -> Result<()> {
        if self.before.is_none() && git::is_left_out(&self.root, &self.path)? {
            let predicate = "is outside this sparse checkout; bring it in with `git sparse-checkout add` first";
            return Err(Error::about(&self.path, predicate));
        }
        Ok(())
    }

    /// Writes the file, unless it has changed since it was read.
    pub fn write(&self, _held: &Lock) -> Result<()> {
        disk::retry_while(is_busy, || self.try_write())
    }

    fn try_write(&self) -> Result<()> {
        let failed = Error::file("write", &self.path);
        let target = self.real_path().map_err(&failed)?;
        let temporary =
            self.after.as_ref().map(|bytes| self.write_temporary(&target, bytes)).transpose().map_err(&failed)?;
        // Compared last of all, to leave programs that take no lock the shortest possible gap.
        let current = target.symlink_metadata().is_ok().then(|| fs::read(&target)).transpose().map_err(&failed)?;
        if current == self.after {
            return Ok(());
        }
        if current != self.before {
            let predicate = "changed after it was read, so it was left as it is; run the command again";
            return Err(Error::about(&self.path, predicate));
        }
        match temporary {
            // On Windows, `fs::rename` can replace a file that another program has open, and tempfile's `persist` cannot.
            Some(temporary) => {
                let mut temporary = temporary.into_temp_path();
                fs::rename(&temporary, &target).map_err(&failed)?;
                temporary.disable_cleanup(true);
            }
            None => fs::remove_file(&self.path).map_err(&failed)?,
        }
        // Not every system can sync a folder, and the file is whole either way.
        let _ = File::open(paths::parent(&target)).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// The file behind any symbolic link, so that the link stays one.
    fn real_path(&self) -> io::Result<PathBuf> {
        if self.before.is_some() {
            return self.path.canonicalize();
        }
        fs::create_dir_all(paths::parent(&self.path))?;
        Ok(paths::parent(&self.path).canonicalize()?.join(paths::name(&self.path)))
    }

    /// A synced file beside the target, with its owner and mode. Dropping it removes it.
    fn write_temporary(&self, target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
        ignore_file_size_signal();
        // Opening for writing honours a read-only file, which a rename alone would replace.
        let original = self.before.as_ref().map(|_| OpenOptions::new().write(true).open(target)?.metadata());
        let original = original.or_else(|| self.permissions_from.as_ref().map(fs::metadata));
        // The name is always the same, so that the next run removes a file that a killed run left behind.
        let name = format!(".{}.agentera-draft", if self.before.is_some() { paths::name(target) } else { "new" });
        let _ = fs::remove_file(target.with_file_name(&name));
        // tempfile's own way of opening would mark the file as temporary on Windows, and the mark survives a rename.
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if self.is_executable { 0o777 } else { 0o666 });
        let mut builder = tempfile::Builder::new();
        let temporary =
            builder.prefix(&name).rand_bytes(0).make_in(paths::parent(target), |path| options.open(path))?;
        if let Some(original) = original.transpose()? {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // This keeps the owner when root runs the command. Other users may not change owners, so errors are ignored.
                let _ = fchown(temporary.as_file(), Some(original.uid()), Some(original.gid()));
            }
            temporary.as_file().set_permissions(original.permissions())?;
        }
        temporary.as_file().write_all(bytes)?;
        temporary.as_file().sync_all()?;
        Ok(temporary)
    }
}

/// Windows also denies access when a rename would replace a file that another program has open.
fn is_busy(error: &Error) -> bool {
    let Error::File { source, .. } = error else { return false };
    disk::is_sharing_violation(source) || (cfg!(windows) && source.kind() == io::ErrorKind::PermissionDenied)
}

/// Turns the signal for a file-size limit into a failed write, which can be reported and cleaned up after.
/// The signal would end the process and leave the temporary file. The standard library has no safe way to ignore one.
fn ignore_file_size_signal() {
    #[cfg(unix)]
    {
        static REGISTERED: std::sync::Once = std::sync::Once::new();
        REGISTERED.call_once(|| drop(signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())));
    }
}
