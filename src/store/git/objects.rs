//! Trees and blobs, read through one git process for all revisions.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use sha2::Digest;

use super::process::{self, Process};
use super::repository::Repository;
use crate::model::error::{Error, Result};
use crate::model::snapshot::FileKind;
use crate::store::disk::read_bounded;

const COMMAND: [&str; 2] = ["cat-file", "--batch"];

/// An object's hash, in hexadecimal.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Id(pub String);

impl Id {
    fn of(hash: &[u8]) -> Id {
        let digits = hash.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        Id(digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect())
    }

    /// Whether it is the hash of a blob with this content. Its length tells the repository's hash function.
    pub fn names_blob(&self, content: &[u8]) -> bool {
        fn hash<D: Digest>(content: &[u8]) -> Id {
            Id::of(&D::new().chain_update(format!("blob {}\0", content.len())).chain_update(content).finalize())
        }
        *self == if self.0.len() == 40 { hash::<sha1::Sha1>(content) } else { hash::<sha2::Sha256>(content) }
    }
}

/// What a name in a tree or in the index stands for.
#[derive(Clone)]
pub enum Object {
    File(Id),
    Link(Id),
    /// With no id, a folder of which no commit has the files: a new one, or a submodule.
    Folder(Option<Id>),
    Unmerged,
}

impl Object {
    pub fn new(mode: &[u8], id: Id) -> Object {
        match mode {
            b"40000" | b"040000" => Object::Folder(Some(id)),
            b"160000" => Object::Folder(None),
            b"120000" => Object::Link(id),
            _ => Object::File(id),
        }
    }

    pub fn kind(&self) -> FileKind {
        match self {
            Object::File(_) | Object::Unmerged => FileKind::File,
            Object::Link(_) => FileKind::Link,
            Object::Folder(_) => FileKind::Folder,
        }
    }
}

type Content = Arc<Vec<u8>>;

pub struct Objects {
    pub repository: Repository,
    reader: Mutex<Reader>,
    /// The first failure that was met where none could be returned.
    pub failure: OnceLock<Error>,
}

impl Objects {
    pub fn start(repository: &Repository) -> Result<Arc<Objects>> {
        // A partial clone may have to fetch the content of an earlier revision.
        let mut command = repository.command(&COMMAND);
        let mut process = Process::start(COMMAND[0], command.env_remove("GIT_NO_LAZY_FETCH").stderr(Stdio::null()))?;
        let (requests, answers) = process.pipes()?;
        let reader = Reader { requests, answers: BufReader::new(answers), seen: HashMap::new(), _process: process };
        Ok(Arc::new(Objects { repository: repository.clone(), reader: reader.into(), failure: OnceLock::new() }))
    }

    /// The id of a commit's tree, if `revision` names a commit.
    pub fn tree_of(&self, revision: &str) -> Result<Option<Id>> {
        // The name has to fit on one line of the conversation.
        let found = (!revision.contains('\n')).then(|| self.find(&format!("{revision}^{{commit}}^{{tree}}")));
        Ok(found.transpose()?.flatten().map(|(id, _)| id))
    }

    pub fn content(&self, id: &Id) -> Result<Content> {
        self.find(&id.0)?.map(|(_, content)| content).ok_or_else(|| failure(format!("object {} is missing", id.0)))
    }

    /// What a tree holds, by name.
    pub fn listing(&self, tree: &Id) -> Result<Vec<(String, Object)>> {
        let (content, mut rows) = (self.content(tree)?, Vec::new());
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

    fn find(&self, name: &str) -> Result<Option<(Id, Content)>> {
        let found = self.reader.lock().unwrap_or_else(PoisonError::into_inner).find(name);
        // Nobody listens to the reader's complaints, so a git that is listened to is asked for the cause.
        let cause = || self.repository.ask(&COMMAND, &format!("{name}\n")).err();
        found.map_err(|error| cause().unwrap_or_else(|| failure(error.to_string())))
    }
}

fn failure(message: String) -> Error {
    process::failure(COMMAND[0], message)
}

struct Reader {
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// By the name that was asked for, and by id. Revisions share most of their objects.
    seen: HashMap<String, (Id, Content)>,
    _process: Process,
}

impl Reader {
    fn find(&mut self, name: &str) -> io::Result<Option<(Id, Content)>> {
        if let Some(found) = self.seen.get(name) {
            return Ok(Some(found.clone()));
        }
        self.requests.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // For a name that leads nowhere, a word stands in place of the size.
        let [id, kind, size] = header.split_whitespace().collect::<Vec<_>>()[..] else { return Ok(None) };
        let Ok(size) = size.parse::<u64>() else { return Ok(None) };
        let (mut body, mut content) = (self.answers.by_ref().take(size), Vec::new());
        match kind {
            "blob" => content = read_bounded(body, size)?,
            _ => drop(body.read_to_end(&mut content)?),
        }
        let unread = size - content.len() as u64 + 1;
        if io::copy(&mut self.answers.by_ref().take(unread), &mut io::sink())? < unread {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let found = (Id(id.into()), Content::new(content));
        self.seen.extend([name, id].map(|key| (key.into(), found.clone())));
        Ok(Some(found))
    }
}
