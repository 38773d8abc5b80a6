//! The files of a commit or of git's index. A folder is read only when a path leads through it.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use super::index::{self, Changes};
use super::objects::{Id, Object, Objects};
use super::process::Process;
use crate::model::error::{Error, Result};
use crate::model::snapshot::{DirEntry, FileKind, Snapshot};
use crate::store::disk::Disk;
use crate::text::paths;

const MOST_LINKS: usize = 16;

pub struct GitTree {
    objects: Arc<Objects>,
    root: Node,
    /// What is staged on top of the commit.
    changes: LazyLock<Changes, Box<dyn FnOnce() -> Changes + Send>>,
}

struct Node {
    object: Object,
    children: OnceLock<BTreeMap<String, Node>>,
}

impl From<Object> for Node {
    fn from(object: Object) -> Node {
        Node { object, children: OnceLock::new() }
    }
}

/// Where a path leads once symbolic links are followed.
enum Target<'a> {
    /// With its path from the root, which ends with `/` unless it is empty.
    Inside(&'a Node, String),
    Outside(PathBuf),
}

impl GitTree {
    /// With no tree, there are no files. With a `diff` that has been started, they are those of the index.
    pub(super) fn new(objects: &Arc<Objects>, tree: Option<Id>, diff: Option<Process>) -> GitTree {
        let shared = objects.clone();
        let changes = move || diff.map(|diff| or_noted(&shared, index::changes(diff))).unwrap_or_default();
        GitTree {
            objects: objects.clone(),
            root: Object::Folder(tree).into(),
            changes: LazyLock::new(Box::new(changes)),
        }
    }

    fn children<'a>(&self, folder: &'a Node, prefix: &str) -> &'a BTreeMap<String, Node> {
        folder.children.get_or_init(|| {
            let committed = match &folder.object {
                Object::Folder(Some(tree)) => or_noted(&self.objects, self.objects.listing(tree)),
                _ => Vec::new(),
            };
            let mut children = committed.into_iter().map(|(name, object)| (name, object.into())).collect();
            self.stage(&mut children, prefix);
            children
        })
    }

    /// Applies the changes below `prefix` to what the commit has there.
    fn stage(&self, children: &mut BTreeMap<String, Node>, prefix: &str) {
        let below = self.changes.range(prefix.to_owned()..);
        for (path, change) in below.map_while(|(path, change)| Some((path.strip_prefix(prefix)?, change))) {
            match (path.split_once('/'), change) {
                (None, Some(object)) => drop(children.insert(path.into(), object.clone().into())),
                (None, None) => drop(children.remove(path)),
                (Some((name, _)), Some(_)) if !children.contains_key(name) => {
                    children.insert(name.into(), Object::Folder(None).into());
                }
                (Some((name, _)), None) => {
                    // A folder goes with its last file.
                    let folder = children.get(name).filter(|child| child.object.kind() == FileKind::Folder);
                    if folder.is_some_and(|folder| self.children(folder, &format!("{prefix}{name}/")).is_empty()) {
                        children.remove(name);
                    }
                }
                (Some(_), Some(_)) => {}
            }
        }
    }

    fn follow(&self, path: &Path) -> io::Result<Target<'_>> {
        let root = &self.objects.repository.root;
        let mut path = path.to_path_buf();
        'hops: for hop in 0..MOST_LINKS {
            let mut steps = match path.strip_prefix(root) {
                Ok(inside) => inside.iter(),
                Err(_) if hop == 0 => break,
                Err(_) => return Ok(Target::Outside(path)),
            };
            let (mut node, mut prefix) = (&self.root, String::new());
            while let Some(name) = steps.next().map(|step| step.to_string_lossy()) {
                node = self.children(node, &prefix).get(&*name).ok_or(io::ErrorKind::NotFound)?;
                if let Object::Link(id) = &node.object {
                    let written = self.objects.content(id).map_err(io::Error::other)?;
                    let destination =
                        paths::resolve(&paths::resolve(root, prefix), &*String::from_utf8_lossy(&written));
                    path = paths::resolve(&destination, steps.as_path());
                    continue 'hops;
                }
                prefix.extend([&name, "/"]);
            }
            return Ok(Target::Inside(node, prefix));
        }
        Err(io::ErrorKind::NotFound.into())
    }

    /// The entry itself, even if it is a symbolic link.
    fn entry(&self, path: PathBuf) -> Option<DirEntry> {
        let Target::Inside(folder, prefix) = self.follow(path.parent()?).ok()? else { return None };
        Some(DirEntry { kind: self.children(folder, &prefix).get(paths::name(&path))?.object.kind(), path })
    }
}

fn or_noted<T: Default>(objects: &Objects, result: Result<T, Error>) -> T {
    result.map_err(|failure| objects.failure.set(failure)).unwrap_or_default()
}

impl Snapshot for GitTree {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        match self.follow(path).ok()? {
            Target::Outside(path) => Disk.kind(&path),
            Target::Inside(node, _) => Some(node.object.kind()),
        }
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>> {
        let entry = |(name, node): (&String, &Node)| DirEntry { path: folder.join(name), kind: node.object.kind() };
        match self.follow(folder)? {
            Target::Outside(_) => Disk.entries(folder),
            Target::Inside(node, prefix) => Ok(self.children(node, &prefix).iter().map(entry).collect()),
        }
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let id = match self.follow(path)? {
            Target::Outside(path) => return Disk.bytes(&path),
            Target::Inside(node, _) => match &node.object {
                Object::File(id) => id,
                Object::Unmerged => return Err(io::Error::other("it has an unresolved merge conflict in the index")),
                _ => return Err(io::ErrorKind::NotFound.into()),
            },
        };
        // The disk mostly has the same bytes, and reading and hashing them is several times quicker than asking git.
        let on_disk = (Disk.kind(path) == Some(FileKind::File)).then(|| Disk.bytes(path).ok()).flatten();
        match on_disk.filter(|bytes| id.names_blob(bytes)) {
            Some(bytes) => Ok(bytes),
            None => Ok(self.objects.content(id).map_err(io::Error::other)?.to_vec()),
        }
    }

    fn holds(&self, path: &Path, bytes: &[u8]) -> bool {
        matches!(self.follow(path), Ok(Target::Inside(Node { object: Object::File(id), .. }, _)) if id.names_blob(bytes))
    }

    /// Only what the index has too is found.
    fn search(&self, folder: &Path, starts: &[&str]) -> Result<Vec<DirEntry>> {
        let prefix = match self.follow(folder) {
            Ok(Target::Inside(_, prefix)) => prefix,
            _ => return Disk.search(folder, starts),
        };
        let found = index::search(&self.objects.repository, &prefix, starts)?;
        let entry = |path: &String| self.entry(paths::resolve(folder, path.strip_prefix(&prefix)?));
        Ok(found.iter().filter_map(entry).collect())
    }

    /// The index and the revisions that were opened together share this.
    fn failure(&self) -> Option<Error> {
        self.objects.failure.get().cloned()
    }

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        Disk.leads_out_of(folder, path)
    }
}
