//! The files of a commit or of git's index. A folder is only read from git when a path leads through it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::changes::{self, Change, ChangedPath, Diff, Uncommitted};
use super::objects::{ATTRIBUTES, Id, Object, Objects};
use super::repository::Repository;
use super::sparse::LeftOut;
use crate::model::error::{Error, Result};
use crate::model::snapshot::{DirEntry, FileKind, Snapshot, has_prefix};
use crate::store::disk::Disk;
use crate::text::paths;

/// A longer chain of symbolic links is taken to be a loop.
const MAX_LINKS: usize = 16;

pub struct GitTree {
    objects: Arc<Objects>,
    /// A second process, which is only started if this commit has other `.gitattributes` files than the working tree.
    objects_with_own_attributes: OnceLock<Result<Arc<Objects>>>,
    uncommitted: Arc<Uncommitted>,
    root: TreeEntry,
    /// The index is read as HEAD with the staged changes applied, which avoids listing all of it.
    is_index: bool,
    /// These paths are hidden, so that they do not seem to have been deleted from the disk.
    left_out: Arc<LeftOut>,
    /// The trees of the submodules and other repositories that paths have led into, by their roots.
    other_repositories: Mutex<HashMap<PathBuf, Option<Arc<GitTree>>>>,
}

struct TreeEntry {
    object: Object,
    children: OnceLock<BTreeMap<String, TreeEntry>>,
}

impl From<Object> for TreeEntry {
    fn from(object: Object) -> TreeEntry {
        TreeEntry { object, children: OnceLock::new() }
    }
}

/// Where a path leads once symbolic links are followed.
enum ResolvedPath<'a> {
    /// A node of this tree, with its path from the root. That path ends with `/` unless it is empty.
    Here(&'a TreeEntry, String),
    /// A path in another repository, or on the disk outside this one.
    Elsewhere(Arc<dyn Snapshot>, PathBuf),
}

impl GitTree {
    /// Without a `tree`, there are no files.
    pub(super) fn of_commit(objects: &Arc<Objects>, uncommitted: &Arc<Uncommitted>, tree: Option<Id>) -> GitTree {
        GitTree {
            objects: objects.clone(),
            objects_with_own_attributes: OnceLock::new(),
            uncommitted: uncommitted.clone(),
            root: Object::Folder(tree).into(),
            is_index: false,
            left_out: Arc::default(),
            other_repositories: Mutex::default(),
        }
    }

    pub(super) fn without(self, left_out: Arc<LeftOut>) -> GitTree {
        GitTree { left_out, ..self }
    }

    pub(super) fn of_index(objects: &Arc<Objects>, staged: &Arc<Uncommitted>) -> Result<GitTree> {
        Ok(GitTree { is_index: true, ..GitTree::of_commit(objects, staged, objects.tree_of("HEAD")?) })
    }

    /// The paths at which the files that are being checked may differ from this commit.
    pub fn changed_paths(&self) -> Result<Vec<ChangedPath>> {
        let repository = &self.objects.repository;
        let mut changed = self.uncommitted.paths(repository)?;
        if let (Object::Folder(Some(own)), Some(head)) = (&self.root.object, self.objects.tree_of("HEAD")?)
            && *own != head
        {
            changed.extend(changes::between_trees(repository, own, &head)?);
        }
        let mut with_submodules = Vec::new();
        for entry in changed {
            if entry.change == Change::Other
                && let Some(submodule) = self.other_repository(&entry.path)
            {
                with_submodules.extend(submodule.changed_paths()?);
            } else {
                with_submodules.push(entry);
            }
        }
        Ok(with_submodules)
    }

    /// The first error in reading from git. A folder or file then looked absent, so the run must not pass. The trees
    /// of one [`super::BaseCommits`] and its index share this error.
    pub fn error(&self) -> Option<Error> {
        self.objects.first_error.get().cloned()
    }

    fn or_record_error<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.objects.first_error.set(error)).ok()
    }

    /// The rules skip a file of the base that cannot be read, so the error is recorded here. For a file of the index,
    /// the caller reports it.
    fn file(&self, id: &Id, path: &str) -> Result<Arc<Vec<u8>>> {
        self.objects_for(path).and_then(|objects| objects.file(id, path)).inspect_err(|error| {
            if !self.is_index {
                self.objects.first_error.get_or_init(|| error.clone());
            }
        })
    }

    /// The process that applies the filters that this tree has for `path`. A change may have moved an encrypted file
    /// together with its pattern, and today's patterns would then leave the old version encrypted.
    fn objects_for(&self, path: &str) -> Result<&Objects> {
        match &self.root.object {
            Object::Folder(Some(tree)) if !self.is_index && !self.has_attributes_of_disk(path) => {
                let start = || Objects::with_attributes_of(&self.objects.repository, Some(tree.clone()));
                self.objects_with_own_attributes.get_or_init(start).as_deref().map_err(Clone::clone)
            }
            _ => Ok(&self.objects),
        }
    }

    /// Whether each `.gitattributes` file above `path` is the same on the disk.
    fn has_attributes_of_disk(&self, path: &str) -> bool {
        Path::new(path).ancestors().skip(1).all(|folder| {
            let attributes = paths::resolve(&self.objects.repository.root, folder).join(ATTRIBUTES);
            match (self.object_at(&attributes), Disk.bytes(&attributes)) {
                (Some(Object::File(id)), Ok(on_disk)) => id.names_blob(&on_disk),
                (in_tree, on_disk) => in_tree.is_none() && on_disk.is_err(),
            }
        })
    }

    fn children<'a>(&self, folder: &'a TreeEntry, prefix: &str) -> &'a BTreeMap<String, TreeEntry> {
        folder.children.get_or_init(|| {
            let committed = match &folder.object {
                Object::Folder(Some(tree)) => self.or_record_error(self.objects.listing(tree)).unwrap_or_default(),
                _ => Vec::new(),
            };
            let checked_out = committed.into_iter().filter(|(name, _)| !self.left_out.contains(prefix, name));
            let mut children = checked_out.map(|(name, object)| (name, object.into())).collect();
            if let (true, Uncommitted::Staged(diff)) = (self.is_index, &*self.uncommitted)
                && let Some(diff) = self.or_record_error(diff.as_ref().map_err(Clone::clone))
            {
                self.apply_staged(diff, &mut children, prefix);
            }
            children
        })
    }

    /// Applies the staged changes below `prefix` to the entries that HEAD has there.
    fn apply_staged(&self, diff: &Diff, children: &mut BTreeMap<String, TreeEntry>, prefix: &str) {
        let below = diff.range(prefix.to_owned()..);
        for (path, change) in below.map_while(|(path, change)| Some((path.strip_prefix(prefix)?, change))) {
            match (path.split_once('/'), change) {
                (None, Some(object)) => drop(children.insert(path.into(), object.clone().into())),
                (None, None) => drop(children.remove(path)),
                (Some((name, _)), Some(_)) if !children.contains_key(name) => {
                    children.insert(name.into(), Object::Folder(None).into());
                }
                (Some((name, _)), None) => {
                    // Git has no empty folders, so deleting a folder's last file deletes the folder.
                    let folder = children.get(name).filter(|child| child.object.kind() == FileKind::Folder);
                    if folder.is_some_and(|folder| self.children(folder, &format!("{prefix}{name}/")).is_empty()) {
                        children.remove(name);
                    }
                }
                (Some(_), Some(_)) => {}
            }
        }
    }

    fn follow(&self, path: &Path) -> io::Result<ResolvedPath<'_>> {
        let root = &self.objects.repository.root;
        if !path.starts_with(root) {
            return self.in_other_repository(path, usize::MAX);
        }
        let mut path = path.to_path_buf();
        'links: for _ in 0..MAX_LINKS {
            let Ok(inside) = path.strip_prefix(root) else { return Ok(ResolvedPath::Elsewhere(Arc::new(Disk), path)) };
            let (mut steps, mut node, mut prefix) = (inside.iter(), &self.root, String::new());
            while let Some(name) = steps.next().map(|step| step.to_string_lossy()) {
                let Some(child) = self.children(node, &prefix).get(&*name) else {
                    let is_in_submodule = matches!(node.object, Object::Submodule(_));
                    return self.in_other_repository(&path, steps.count() + usize::from(is_in_submodule));
                };
                if let Object::Link(id) = &child.object {
                    let written = self.objects.link_target(id).map_err(io::Error::other)?;
                    let destination = paths::resolve(&paths::resolve(root, prefix), written);
                    path = paths::resolve(&destination, steps.as_path());
                    continue 'links;
                }
                node = child;
                prefix.extend([&name, "/"]);
            }
            return Ok(ResolvedPath::Here(node, prefix));
        }
        Err(io::ErrorKind::NotFound.into())
    }

    /// Looks for a repository in the nearest `levels` folders above a path that this tree does not have.
    fn in_other_repository(&self, path: &Path, levels: usize) -> io::Result<ResolvedPath<'_>> {
        let folders: Vec<&Path> = path.ancestors().skip(1).take(levels).collect();
        let tree = folders.into_iter().rev().find_map(|folder| self.other_repository(folder));
        Ok(ResolvedPath::Elsewhere(tree.ok_or(io::ErrorKind::NotFound)?, path.into()))
    }

    /// The base of another repository at `folder`. For a submodule it is the commit that this tree records, and
    /// otherwise that repository's HEAD. The index has no other repository's files, so under `--staged` there is none.
    fn other_repository(&self, folder: &Path) -> Option<Arc<GitTree>> {
        if matches!(*self.uncommitted, Uncommitted::Staged(_)) || self.objects.repository.root.starts_with(folder) {
            return None;
        }
        let repository = Repository::at(folder)?;
        let recorded = self.object_at(folder).and_then(|object| match object {
            Object::Submodule(commit) => Some(commit),
            _ => None,
        });
        let open = || {
            let objects = Objects::start(&repository).ok()?;
            let recorded_tree = recorded.and_then(|commit| objects.tree_of(&commit.0).ok()?);
            let tree = recorded_tree.or_else(|| objects.tree_of("HEAD").ok()?);
            let tree = GitTree::of_commit(&objects, &Arc::new(Uncommitted::OnDisk(OnceLock::new())), tree);
            Some(Arc::new(tree.without(Arc::new(LeftOut::of(&repository).ok()?))))
        };
        let mut opened = self.other_repositories.lock().unwrap_or_else(PoisonError::into_inner);
        opened.entry(folder.into()).or_insert_with(open).clone()
    }

    /// The object at `path` itself, even if it is a symbolic link.
    fn object_at(&self, path: &Path) -> Option<&Object> {
        let ResolvedPath::Here(folder, prefix) = self.follow(path.parent()?).ok()? else { return None };
        Some(&self.children(folder, &prefix).get(paths::name(path))?.object)
    }
}

impl Snapshot for GitTree {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        match self.follow(path).ok()? {
            ResolvedPath::Elsewhere(snapshot, path) => snapshot.kind(&path),
            ResolvedPath::Here(node, _) => Some(node.object.kind()),
        }
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<DirEntry>> {
        let entry =
            |(name, node): (&String, &TreeEntry)| DirEntry { path: folder.join(name), kind: node.object.kind() };
        match self.follow(folder)? {
            ResolvedPath::Elsewhere(snapshot, real) => {
                let seen_from_here = |it: DirEntry| DirEntry { path: folder.join(paths::name(&it.path)), ..it };
                Ok(snapshot.entries(&real)?.into_iter().map(seen_from_here).collect())
            }
            ResolvedPath::Here(node, prefix) => Ok(self.children(node, &prefix).iter().map(entry).collect()),
        }
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (id, path_in_tree) = match self.follow(path)? {
            ResolvedPath::Elsewhere(snapshot, path) => return snapshot.bytes(&path),
            ResolvedPath::Here(node, prefix) => match &node.object {
                Object::File(id) => (id, prefix),
                Object::Unmerged => return Err(io::Error::other("it has an unresolved merge conflict in the index")),
                _ => return Err(io::ErrorKind::NotFound.into()),
            },
        };
        // The file on the disk is usually the same. Hashing it to find out halves the time of `check --staged` on
        // 1,000 specs, because git inflates the objects one at a time.
        let on_disk = (Disk.kind(path) == Some(FileKind::File)).then(|| Disk.bytes(path).ok()).flatten();
        match on_disk.filter(|bytes| id.names_blob(bytes)) {
            Some(bytes) => Ok(bytes),
            None => Ok(self.file(id, &path_in_tree).map_err(io::Error::other)?.to_vec()),
        }
    }

    fn holds(&self, path: &Path, bytes: &[u8]) -> bool {
        match self.follow(path) {
            Ok(ResolvedPath::Here(TreeEntry { object: Object::File(id), .. }, path_in_tree)) => {
                // A filter, or a change of line ends, gives the same file another hash.
                id.names_blob(bytes) || self.file(id, &path_in_tree).is_ok_and(|own| *own == bytes)
            }
            Ok(ResolvedPath::Elsewhere(snapshot, path)) => snapshot.holds(&path, bytes),
            _ => false,
        }
    }

    /// Finds only the paths that the index has too.
    fn search(&self, folder: &Path, prefixes: &[&str]) -> Result<Vec<DirEntry>> {
        let Ok(ResolvedPath::Here(_, prefix)) = self.follow(folder) else { return Disk.search(folder, prefixes) };

        let listed = self.objects.repository.indexed_files(&prefix)?;
        let (mut found, mut previous_folder) = (BTreeSet::new(), "");
        for path in listed.split_terminator('\0').filter_map(|path| path.get(prefix.len()..)) {
            let (parent, name) = path.split_at(memchr::memrchr(b'/', path.as_bytes()).map_or(0, |slash| slash + 1));
            if has_prefix(name, prefixes) {
                found.insert(Path::new(path));
            }
            // The listing is sorted, so most files are in the same folder as the one before.
            if parent != previous_folder {
                found.extend(Path::new(parent).ancestors().filter(|folder| has_prefix(paths::name(folder), prefixes)));
                previous_folder = parent;
            }
        }
        let with_parents: BTreeSet<&Path> = found.into_iter().flat_map(|path| path.ancestors().take(2)).collect();
        let entry = |relative: &Path| {
            let path = paths::resolve(folder, relative);
            Some(DirEntry { kind: self.object_at(&path)?.kind(), path })
        };
        Ok(with_parents.into_iter().filter(|path| !path.as_os_str().is_empty()).filter_map(entry).collect())
    }

    fn working_tree(&self) -> &'static dyn Snapshot {
        &Disk
    }

    fn leads_out_of(&self, folder: &Path, path: &Path) -> bool {
        Disk.leads_out_of(folder, path)
    }
}
