//! Reads trees and files through one `git cat-file` process, for all revisions.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use sha2::Digest;

use super::process::{self, Process};
use super::repository::Repository;
use crate::model::error::{Error, Result};
use crate::model::snapshot::FileKind;
use crate::text::MAX_FILE_SIZE;

const COMMAND: [&str; 3] = ["cat-file", "--batch", "--filters"];
pub const ATTRIBUTES: &str = ".gitattributes";

/// An object's hash, in hexadecimal.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Id(pub String);

impl Id {
    fn of(hash: &[u8]) -> Id {
        let digits = hash.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        Id(digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect())
    }

    /// Whether this is the hash of a blob with that content. The length shows which hash function the repository uses.
    pub fn names_blob(&self, content: &[u8]) -> bool {
        fn hash<D: Digest>(content: &[u8]) -> Id {
            Id::of(&D::new().chain_update(format!("blob {}\0", content.len())).chain_update(content).finalize())
        }
        *self == if self.0.len() == 40 { hash::<sha1::Sha1>(content) } else { hash::<sha2::Sha256>(content) }
    }
}

/// An entry of a tree or of the index.
#[derive(Clone)]
pub enum Object {
    File(Id),
    Link(Id),
    /// A folder that is staged but not committed yet has no id.
    Folder(Option<Id>),
    Submodule(Id),
    Unmerged,
}

impl Object {
    pub fn new(mode: &[u8], id: Id) -> Object {
        match mode {
            b"40000" | b"040000" => Object::Folder(Some(id)),
            b"160000" => Object::Submodule(id),
            b"120000" => Object::Link(id),
            _ => Object::File(id),
        }
    }

    pub fn kind(&self) -> FileKind {
        match self {
            Object::File(_) | Object::Unmerged => FileKind::File,
            Object::Link(_) => FileKind::Link,
            Object::Folder(_) | Object::Submodule(_) => FileKind::Folder,
        }
    }
}

type Content = Arc<Vec<u8>>;

pub struct Objects {
    pub repository: Repository,
    /// The tree whose `.gitattributes` files choose the filters. None for those of the working tree.
    attributes: Option<Id>,
    reader: Mutex<CatFile>,
    /// See [`super::GitTree::error`].
    pub first_error: OnceLock<Error>,
}

impl Objects {
    pub fn start(repository: &Repository) -> Result<Arc<Objects>> {
        Objects::with_attributes_of(repository, None)
    }

    /// Git before 2.40 ignores `attributes`, and always uses those of the working tree.
    pub fn with_attributes_of(repository: &Repository, attributes: Option<Id>) -> Result<Arc<Objects>> {
        let mut silent = command(repository, attributes.as_ref());
        silent.stderr(Stdio::null());
        let mut process = Process::start(COMMAND[0], silent)?;
        let (requests, answers) = process.pipes()?;
        let (answers, end_marker) = (BufReader::new(answers), format!("end-{}", fastrand::u128(..)));
        let reader = CatFile { requests, answers, end_marker, cache: HashMap::new(), _process: process };
        let (repository, reader) = (repository.clone(), reader.into());
        Ok(Arc::new(Objects { repository, attributes, reader, first_error: OnceLock::new() }))
    }

    /// The id of a commit's tree, if `revision` names a commit.
    pub fn tree_of(&self, revision: &str) -> Result<Option<Id>> {
        // The batch process takes whatever follows a space for a path, as in `main@{1 day ago}`.
        if revision.contains(char::is_whitespace) {
            return self.repository.resolve(revision)?.map_or(Ok(None), |commit| self.tree_of(&commit));
        }
        Ok(self.find(&format!("{revision}^{{commit}}^{{tree}}"))?.map(|(id, _)| id))
    }

    /// A file as a checkout would write it at `path`, so after the filters of `.gitattributes`.
    pub fn file(&self, id: &Id, path: &str) -> Result<Content> {
        self.content(&format!("{} {}", id.0, path.trim_end_matches('/').replace('\n', " ")))
    }

    pub fn link_target(&self, id: &Id) -> Result<String> {
        // The batch process needs a path, and this is one that no filter applies to.
        Ok(String::from_utf8_lossy(&self.file(id, ATTRIBUTES)?).into())
    }

    fn content(&self, request: &str) -> Result<Content> {
        self.find(request)?.map(|(_, content)| content).ok_or_else(|| failure(format!("object {request} is missing")))
    }

    /// The entries of a tree, with their names.
    pub fn listing(&self, tree: &Id) -> Result<Vec<(String, Object)>> {
        let (content, mut rows) = (self.content(&tree.0)?, Vec::new());
        let mut rest = content.as_slice();
        while !rest.is_empty() {
            // A row is the mode, a space, the name, a zero and the hash.
            let row = memchr::memchr(b' ', rest).and_then(|space| {
                let (mode, named) = (&rest[..space], &rest[space + 1..]);
                let (name, hashed) = named.split_at(memchr::memchr(0, named)?);
                let (hash, after) = hashed[1..].split_at_checked(tree.0.len() / 2)?;
                Some(((String::from_utf8_lossy(name).into(), Object::new(mode, Id::of(hash))), after))
            });
            let (row, after) = row.ok_or_else(|| failure(format!("tree {} is damaged", tree.0)))?;
            rows.push(row);
            rest = after;
        }
        Ok(rows)
    }

    fn find(&self, request: &str) -> Result<Option<(Id, Content)>> {
        let found = self.reader.lock().unwrap_or_else(PoisonError::into_inner).find(request);
        // The batch process discards stderr. Run git again to get its error message.
        let cause = || {
            let git = Process::start(COMMAND[0], command(&self.repository, self.attributes.as_ref()));
            git.and_then(|git| git.answer(&format!("{request}\n"))).err()
        };
        found.map_err(|error| cause().unwrap_or_else(|| failure(error.to_string())))
    }
}

fn command(repository: &Repository, attributes: Option<&Id>) -> Command {
    let mut command = repository.command(&COMMAND);
    // A partial clone may have to fetch the content of an earlier revision.
    command.env_remove("GIT_NO_LAZY_FETCH").envs(attributes.map(|tree| ("GIT_ATTR_SOURCE", &tree.0)));
    command
}

fn failure(message: String) -> Error {
    process::failure(COMMAND[0], message)
}

struct CatFile {
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// A name that no object has and no file contains.
    end_marker: String,
    /// The objects that were read, by request and by id. Revisions share most of their objects.
    cache: HashMap<String, Option<(Id, Content)>>,
    _process: Process,
}

impl CatFile {
    /// `request` is the name of an object. For a file, a space and its path follow.
    fn find(&mut self, request: &str) -> io::Result<Option<(Id, Content)>> {
        if let Some(found) = self.cache.get(request) {
            return Ok(found.clone());
        }
        // Git reports a file's size before filtering, so the size does not say where the content ends. Its answer to a
        // second request, for an object that does not exist, does.
        let is_file = request.contains(' ');
        let lines = if is_file { format!("{request}\n{}\n", self.end_marker) } else { format!("{request}\n") };
        self.requests.write_all(lines.as_bytes())?;
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let filtered = if is_file { Some(self.read_until_end_marker()?) } else { None };
        // If there is no such object, the header is its name and a word such as `missing`.
        let [id, _, size] = header.split_whitespace().collect::<Vec<_>>()[..] else { return Ok(None) };
        let Ok(size) = size.parse::<usize>() else { return Ok(None) };
        let content = filtered.map_or_else(|| self.read_sized(size), Ok)?;

        let found = Some((Id(id.into()), Content::new(content)));
        self.cache.insert(request.into(), found.clone());
        if !is_file {
            self.cache.insert(id.into(), found.clone());
        }
        Ok(found)
    }

    fn read_sized(&mut self, size: usize) -> io::Result<Vec<u8>> {
        let mut content = vec![0; size + "\n".len()];
        self.answers.read_exact(&mut content)?;
        content.truncate(size);
        Ok(content)
    }

    /// Keeps only as much of a huge file as is needed to see that it is over the size limit.
    fn read_until_end_marker(&mut self) -> io::Result<Vec<u8>> {
        let last_line = format!("{} missing\n", self.end_marker);
        let mut content = Vec::new();
        loop {
            let start = content.len();
            if self.answers.by_ref().take(MAX_FILE_SIZE as u64).read_until(b'\n', &mut content)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if content[start..] == *last_line.as_bytes() {
                content.truncate(start.saturating_sub("\n".len()));
                return Ok(content);
            }
            content.truncate(MAX_FILE_SIZE + 2);
        }
    }
}
