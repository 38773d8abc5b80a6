//! A file under edit. Its text changes only through edits that are proven to do what they intend.

use std::path::Path;
use std::rc::Rc;

use super::config::Config;
use crate::edit::{self, Edit};
use crate::formats::{File, Member};
use crate::model::Finding;
use crate::model::error::{Error, Result};
use crate::model::schema::Record;
use crate::store::writer::FileChange;
use crate::text::{Place, paths};

pub struct Draft<'a> {
    file: File<'a>,
    config: &'a Config,
    original: Rc<[u8]>,
    is_edited: bool,
}

impl<'a> Draft<'a> {
    /// With the faults in how the file is written.
    pub fn new(member: &'a Member, bytes: Vec<u8>, config: &'a Config) -> (Self, Vec<Finding>) {
        let original = bytes.as_slice().into();
        let (file, faults) = config.read(0, member, bytes);
        (Draft { file, config, original, is_edited: false }, faults)
    }

    /// For a file that was read exactly, so that its text is its bytes.
    pub fn of_file(file: File<'a>, config: &'a Config) -> Self {
        Draft { original: file.document.text().as_bytes().into(), file, config, is_edited: false }
    }

    /// Refuses a file with any such fault, as an edit could then go astray.
    pub fn of_sound(member: &'a Member, bytes: Vec<u8>, config: &'a Config) -> Result<Self> {
        let (draft, faults) = Draft::new(member, bytes, config);
        match faults.first() {
            Some(fault) => Err(draft.obstacle(fault.place, &fault.message)),
            None => Ok(draft),
        }
    }

    pub fn file(&self) -> &File<'a> {
        &self.file
    }

    pub fn record(&self) -> Result<Record<'_>> {
        self.file
            .record()
            .ok_or_else(|| self.obstacle(self.file.document.start(), "the file must hold keys and values"))
    }

    /// The draft after edits that do not overlap. None unless it then differs only as they intend.
    pub fn tried(&self, edits: &[&Edit]) -> Option<Draft<'a>> {
        let read = |text: String| self.config.read(0, self.file.member, text.into_bytes()).0.document;
        let document = edit::apply(&self.file.document, edits, read)?;
        Some(Draft { file: File { document, ..self.file }, original: self.original.clone(), is_edited: true, ..*self })
    }

    /// Like [`Draft::tried`], for an edit that must be made. None stands for one that could not even be worked out.
    pub fn edited(&self, edit: Option<Edit>) -> Result<Draft<'a>> {
        edit.and_then(|edit| self.tried(&[&edit])).ok_or_else(|| {
            let why = "the edit would change more than it should, as when an alias points into the edited part";
            Error::about(self.file.path(), format!("was left as it is: {why}"))
        })
    }

    /// A fault that keeps the file from being edited.
    pub fn obstacle(&self, place: Place, message: &str) -> Error {
        let message = format!("{message}. Nothing was written; `agentera check` says what to do");
        Error::at(self.file.path(), self.file.document.text(), place.span, message)
    }

    /// The copy comes first, so that the file is never in neither place.
    pub fn move_to(&self, home: &Path, destination: &Path) -> [FileChange; 2] {
        let removal = FileChange::new(home, self.file.path(), Some(self.original.to_vec()), None);
        let copy = FileChange::creating(home, destination, self.file.document.text());
        [
            FileChange { predecessor: Some(removal.path.clone()), ..copy },
            FileChange { is_named: self.file.member.is_named, ..removal },
        ]
    }

    /// None if the bytes are as they were read.
    pub fn change(&self) -> Option<FileChange> {
        let (path, after) = (self.file.path(), self.file.document.text().as_bytes());
        let project = self.config.project.as_deref();
        let change = || FileChange {
            is_named: self.file.member.is_named || project.is_none(),
            ..FileChange::new(
                project.unwrap_or(paths::parent(path)),
                path,
                Some(self.original.to_vec()),
                Some(after.into()),
            )
        };
        (self.is_edited && after != &*self.original).then(change)
    }
}
