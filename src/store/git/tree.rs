//! The files of git's index or of a commit, read through one long-lived git process.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use super::repository::Repository;
use crate::model::error::Result;
use crate::model::snapshot::{Entry, EntryKind, Snapshot};
use crate::store::disk::{Disk, read_bounded};
use crate::text::paths;

const MOST_LINKS: usize = 16;

struct Blob {
    id: String,
    kind: EntryKind,
    is_unmerged: bool,
}

pub struct GitTree {
    repository: Repository,
    /// By path from the root, with `/`.
    blobs: BTreeMap<String, Blob>,
    reader: Mutex<Option<Reader>>,
}

/// Where a path leads once symbolic links are followed.
enum Target {
    Inside(String),
    Outside(PathBuf),
}

impl GitTree {
    pub fn index(repository: &Repository) -> Result<GitTree> {
        Ok(GitTree::new(repository, repository.ask(&["ls-files", "--stage", "-z"], "")?))
    }

    /// With no commit, a tree with no files.
    pub fn revision(repository: &Repository, commit: Option<&str>) -> Result<GitTree> {
        let listing = commit.map(|commit| repository.ask(&["ls-tree", "-r", "-z", commit], "")).transpose()?;
        Ok(GitTree::new(repository, listing.flatten()))
    }

    fn new(repository: &Repository, listing: Option<Vec<u8>>) -> GitTree {
        let parse = |row: &str| {
            let (details, path) = row.split_once('\t')?;
            let mut details = details.split(' ');
            let (mode, id, stage) = match (details.next()?, details.next()?, details.next()?) {
                (mode, "blob" | "commit", id) => (mode, id, "0"),
                index_row => index_row,
            };
            let kind = match mode {
                "120000" => EntryKind::Link,
                "160000" => EntryKind::Folder,
                _ => EntryKind::File,
            };
            Some((path.to_owned(), Blob { id: id.into(), kind, is_unmerged: stage != "0" }))
        };
        let blobs = String::from_utf8_lossy(&listing.unwrap_or_default()).split('\0').filter_map(parse).collect();
        GitTree { repository: repository.clone(), blobs, reader: Mutex::new(None) }
    }

    fn follow(&self, path: &Path) -> io::Result<Target> {
        let (root, mut path) = (&self.repository.root, path.to_path_buf());
        for hop in 0..MOST_LINKS {
            let key = match path.strip_prefix(root) {
                Ok(inside) if inside.as_os_str().is_empty() => String::new(),
                Ok(_) => paths::relative(&path, root),
                Err(_) if hop == 0 => break,
                Err(_) => return Ok(Target::Outside(path)),
            };
            let mut prefixes = key.match_indices('/').map(|(at, _)| &key[..at]).chain(Some(key.as_str()));
            let link = prefixes
                .find_map(|prefix| Some((prefix, self.blobs.get(prefix).filter(|blob| blob.kind == EntryKind::Link)?)));
            let Some((prefix, link)) = link else { return Ok(Target::Inside(key)) };
            let destination =
                paths::resolve(paths::parent(&root.join(prefix)), &*String::from_utf8_lossy(&self.content(link)?));
            path = paths::resolve(&destination, key[prefix.len()..].trim_start_matches('/'));
        }
        Err(io::ErrorKind::NotFound.into())
    }

    /// The first path at or after `from` that lies in the folder `prefix`, which is empty or ends with `/`.
    fn first_below(&self, prefix: &str, from: &str) -> Option<(&str, &Blob)> {
        let (path, blob) = self.blobs.range::<str, _>((Bound::Included(from), Bound::Unbounded)).next()?;
        Some((path.strip_prefix(prefix)?, blob))
    }

    fn content(&self, blob: &Blob) -> io::Result<Vec<u8>> {
        if blob.is_unmerged {
            return Err(io::Error::other("it has an unresolved merge conflict in the index"));
        }
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        match &mut *reader {
            Some(reader) => reader.read(&blob.id),
            None => reader.insert(Reader::start(&self.repository)?).read(&blob.id),
        }
    }
}

fn as_prefix(folder: String) -> String {
    if folder.is_empty() { folder } else { folder + "/" }
}

impl Snapshot for GitTree {
    fn kind(&self, path: &Path) -> Option<EntryKind> {
        match self.follow(path).ok()? {
            Target::Outside(path) => Disk.kind(&path),
            Target::Inside(key) => self.blobs.get(&key).map(|blob| blob.kind).or_else(|| {
                let prefix = as_prefix(key);
                self.first_below(&prefix, &prefix).map(|_| EntryKind::Folder)
            }),
        }
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let prefix = match self.follow(folder)? {
            Target::Outside(_) => return Disk.entries(folder),
            Target::Inside(key) => as_prefix(key),
        };
        let (mut entries, mut from) = (Vec::new(), prefix.clone());
        while let Some((rest, blob)) = self.first_below(&prefix, &from) {
            // `0` follows `/`, so a folder's contents are stepped over.
            let (name, kind, successor) =
                rest.split_once('/').map_or((rest, blob.kind, '\0'), |(name, _)| (name, EntryKind::Folder, '0'));
            entries.push(Entry { path: folder.join(name), kind });
            from = format!("{prefix}{name}{successor}");
        }
        Ok(entries)
    }

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        Disk.leads_out_of(folder, path)
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.follow(path)? {
            Target::Outside(path) => Disk.bytes(&path),
            Target::Inside(key) => self.content(self.blobs.get(&key).ok_or(io::ErrorKind::NotFound)?),
        }
    }
}

struct Reader {
    child: Child,
    requests: Option<ChildStdin>,
    answers: BufReader<ChildStdout>,
}

impl Reader {
    fn start(repository: &Repository) -> io::Result<Reader> {
        // A partial clone may have to fetch the content of an earlier revision.
        let mut child = repository
            .command(&["cat-file", "--batch"])
            .env_remove("GIT_NO_LAZY_FETCH")
            .stderr(Stdio::null())
            .spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Reader { requests: child.stdin.take(), answers, child })
    }

    fn read(&mut self, id: &str) -> io::Result<Vec<u8>> {
        self.requests.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other(format!("git does not have object {id}")))?;
        let bytes = read_bounded(self.answers.by_ref().take(size), size)?;
        io::copy(&mut self.answers.by_ref().take(size - bytes.len() as u64 + 1), &mut io::sink())?;
        Ok(bytes)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.child.wait();
    }
}
