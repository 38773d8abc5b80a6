//! The files as they are on disk.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

use ignore::{IncrementalIgnore, WalkBuilder, WalkState};

use crate::model::error::{Error, Result};
use crate::model::snapshot::{DirEntry, FileKind, Snapshot, has_prefix};
use crate::store::git::Repository;
use crate::text::{MAX_FILE_SIZE, PathSet, paths};

/// How long a read or a write waits for another program to close the file.
const BUSY_TIMEOUT: Duration = Duration::from_secs(3);
const BUSY_RETRY_INTERVAL: Duration = Duration::from_millis(25);

/// Windows gives this error for a file that an editor or a virus scanner has open without sharing it.
pub(super) fn is_sharing_violation(error: &io::Error) -> bool {
    const ERROR_SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
}

/// Repeats an operation on a file for as long as it fails because the file is busy, up to the timeout.
pub(super) fn retry_while<T, E>(is_busy: fn(&E) -> bool, operation: impl Fn() -> Result<T, E>) -> Result<T, E> {
    let deadline = Instant::now() + BUSY_TIMEOUT;
    loop {
        match operation() {
            Err(error) if is_busy(&error) && Instant::now() < deadline => std::thread::sleep(BUSY_RETRY_INTERVAL),
            result => return result,
        }
    }
}

impl From<fs::FileType> for FileKind {
    fn from(kind: fs::FileType) -> FileKind {
        match kind {
            _ if kind.is_file() => FileKind::File,
            _ if kind.is_dir() => FileKind::Folder,
            _ if kind.is_symlink() => FileKind::Link,
            _ => FileKind::Other,
        }
    }
}

pub fn read_bounded(source: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    let most = MAX_FILE_SIZE as u64 + 1;
    let mut bytes = Vec::with_capacity(expected_size.min(most) as usize + 1);
    source.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub struct Disk;

impl Snapshot for Disk {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        fs::metadata(path).ok().map(|metadata| metadata.file_type().into())
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>> {
        fs::read_dir(folder)?
            .map(|entry| entry.and_then(|entry| Ok(DirEntry { path: entry.path(), kind: entry.file_type()?.into() })))
            .collect()
    }

    fn entry(&self, path: &Path) -> Option<DirEntry> {
        Some(DirEntry { kind: path.symlink_metadata().ok()?.file_type().into(), path: path.into() })
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = retry_while(is_sharing_violation, || fs::File::open(path))?;
        read_bounded(&file, file.metadata()?.len())
    }

    fn working_tree(&self) -> &'static dyn Snapshot {
        &Disk
    }

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| folder.canonicalize().is_ok_and(|folder| !real.starts_with(folder)))
    }

    fn search(&self, top: &Path, prefixes: &[&str]) -> Result<Vec<DirEntry>> {
        // Git would wait on a pipe too.
        require_readable_ignore_files(top)?;
        let tracked = Repository::around(top).map(|repository| repository.tracked_though_ignored(top));
        let mut found = walk(top, prefixes)?;
        if let Some(tracked) = tracked {
            found.extend(with_folders_above(&tracked.paths(), top));
        }
        Ok(found)
    }
}

/// [`Snapshot::search`] for a folder in which git tracks nothing, so that git need not be asked.
pub fn search_untracked(top: &Path, prefixes: &[&str]) -> Result<Vec<DirEntry>> {
    require_readable_ignore_files(top)?;
    walk(top, prefixes)
}

fn require_readable_ignore_files(folder: &Path) -> Result<()> {
    match folder.ancestors().find_map(blocking_ignore_file) {
        Some(path) => Err(Error::not_a_regular_file(&path)),
        None => Ok(()),
    }
}

/// The folders below `top`, and the files whose name has one of the `prefixes`, that no ignore pattern matches. Any folder
/// may be a project, because git may ignore its `.kiro/`.
fn walk(top: &Path, prefixes: &[&str]) -> Result<Vec<DirEntry>> {
    log::debug!("searching {}, without the untracked files that git ignores", top.display());
    let (sender, found) = mpsc::channel();
    let file_errors = sender.clone();
    let mut walk = WalkBuilder::new(top);
    walk.hidden(false).ignore(false).filter_entry(move |entry| {
        if is_folder(entry)
            && let Some(blocker) = blocking_ignore_file(entry.path())
        {
            let _ = file_errors.send(Err(Error::not_a_regular_file(&blocker)));
            return false;
        }
        entry.file_name() != ".git"
    });
    let is_wanted = |entry: &ignore::DirEntry| is_folder(entry) || has_prefix(paths::name(entry.path()), prefixes);
    let visit = |entry: Result<ignore::DirEntry, ignore::Error>| {
        let _ = sender.send(match entry {
            Ok(entry) if entry.depth() > 0 && is_wanted(&entry) => Ok(DirEntry {
                kind: entry.file_type().map_or(FileKind::Other, FileKind::from),
                path: entry.into_path(),
            }),
            Err(error) if error.depth() == Some(0) => Err(Error::file("search", top)(io::Error::other(error))),
            // A folder that cannot be entered, such as a database's, is skipped so that the rest is still checked.
            _ => return WalkState::Continue,
        });
        WalkState::Continue
    };
    // Unlike the plain walker, this one opens nothing in a folder that the filter rejected.
    walk.threads(1).build_parallel().run(|| Box::new(&visit));
    found.try_iter().collect()
}

fn is_folder(entry: &ignore::DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// Those of `files` that are on the disk, and the folders that lead to them from `top`.
fn with_folders_above(files: &PathSet, top: &Path) -> Vec<DirEntry> {
    let mut paths = BTreeSet::new();
    for file in files.iter() {
        paths.extend(file.ancestors().take_while(|path| *path != top));
    }
    paths.into_iter().filter_map(|path| Disk.entry(path)).collect()
}

/// The walker opens each folder's `.gitignore`, and would wait forever on a pipe.
fn blocking_ignore_file(folder: &Path) -> Option<PathBuf> {
    Some(folder.join(".gitignore")).filter(|path| Disk.kind(path) == Some(FileKind::Other))
}

/// Makes `path` absolute as the system would: `..` after a symbolic link leaves the folder that the link points to, and
/// each name is spelled as it is on the disk.
pub fn resolve(base: &Path, path: &Path) -> PathBuf {
    let mut resolved = base.to_path_buf();
    for component in dunce::simplified(path).components() {
        if component == Component::ParentDir && resolved.is_symlink() {
            resolved = dunce::canonicalize(&resolved).unwrap_or(resolved);
        }
        resolved = paths::resolve(&resolved, component);
        // These systems open `Apps` for `apps`, but git and the search for projects compare names exactly.
        if cfg!(any(windows, target_os = "macos"))
            && matches!(component, Component::Normal(_))
            && !resolved.is_symlink()
            && let Ok(real) = resolved.canonicalize()
            && let Some(name) = real.file_name()
        {
            resolved.set_file_name(name);
        }
    }
    resolved
}

/// The working directory, spelled as it is on the disk. Windows reports it in the letter case that the user typed.
pub fn current_folder() -> PathBuf {
    resolve(Path::new(""), &std::env::current_dir().unwrap_or_default())
}

/// The real path that `path` leads to, if it is a symbolic link.
pub fn link_target(path: &Path) -> Option<PathBuf> {
    path.is_symlink().then(|| real_path(path)).flatten()
}

/// `path` without the symbolic links in those of its folders that exist.
pub fn with_real_folders(path: &Path) -> PathBuf {
    let real =
        |folder: &Path| Some(paths::resolve(&dunce::canonicalize(folder).ok()?, path.strip_prefix(folder).ok()?));
    path.ancestors().find(|folder| folder.is_dir()).and_then(real).unwrap_or_else(|| path.into())
}

/// The path with every symbolic link followed. None if nothing is there.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok()
}

/// Whether anything is at `path`, even a broken symbolic link.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

#[cfg(unix)]
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 != 0)
}

#[cfg(not(unix))]
pub fn is_executable(_: &Path) -> bool {
    true
}

/// Tells which paths git ignores by reading the ignore files, which is faster than starting git.
/// Outside a repository, nothing is ignored.
pub struct Ignored {
    root: PathBuf,
    matchers: Vec<IncrementalIgnore>,
    /// The folders whose `.gitignore` is known not to block a reader.
    readable: HashSet<PathBuf>,
    /// The tracked files that match an ignore pattern. Git is only asked for them when a path matches one.
    tracked: Option<PathSet>,
}

impl Ignored {
    pub fn below(root: &Path) -> Ignored {
        let matchers = WalkBuilder::new(root).hidden(false).ignore(false).build_matchers();
        Ignored { root: root.into(), matchers, readable: HashSet::new(), tracked: None }
    }

    /// Whether git ignores `folder`, and tracks nothing in it.
    pub fn hides(&mut self, folder: &Path) -> bool {
        if !self.covers(folder) {
            return false;
        }
        let tracked = self.tracked.get_or_insert_with(|| {
            Repository::around(&self.root).map(|git| git.tracked_though_ignored(&self.root).paths()).unwrap_or_default()
        });
        !tracked.touches(folder)
    }

    /// Whether a file or a folder at `path` would be ignored. True if the ignore files cannot be read.
    pub fn covers(&mut self, path: &Path) -> bool {
        let unknown = Vec::from_iter(path.ancestors().take_while(|folder| !self.readable.contains(*folder)));
        if unknown.iter().any(|folder| blocking_ignore_file(folder).is_some()) {
            return true;
        }
        self.readable.extend(unknown.into_iter().map(PathBuf::from));
        self.matchers.iter_mut().any(|matcher| {
            let Ok(relative) = path.strip_prefix(matcher.root()) else { return true };
            [false, true].into_iter().any(|is_folder| matcher.matched(relative, is_folder).is_ignore())
        })
    }
}
