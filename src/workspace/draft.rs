//! A file that is being edited in memory. After each edit it is parsed again, to verify that nothing else changed.

use std::path::Path;
use std::rc::Rc;

use super::config::Config;
use crate::edit::{self, Edit};
use crate::finding::Finding;
use crate::formats::{File, Member};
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
    /// Also returns the findings from parsing the file.
    pub fn new(member: &'a Member, bytes: Vec<u8>, config: &'a Config) -> (Self, Vec<Finding>) {
        let original = bytes.as_slice().into();
        let (file, findings) = config.read(0, member, bytes);
        (Draft { file, config, original, is_edited: false }, findings)
    }

    /// The file must have been parsed without recovery or decoding, so that its text equals its bytes.
    pub fn of_file(file: File<'a>, config: &'a Config) -> Self {
        Draft { original: file.document.text().as_bytes().into(), file, config, is_edited: false }
    }

    /// Fails on any finding from parsing, because an edit could then land in the wrong place.
    pub fn without_syntax_errors(member: &'a Member, bytes: Vec<u8>, config: &'a Config) -> Result<Self> {
        let (draft, findings) = Draft::new(member, bytes, config);
        match findings.first() {
            Some(finding) => Err(draft.error_at(finding.place, &finding.message)),
            None => Ok(draft),
        }
    }

    pub fn file(&self) -> &File<'a> {
        &self.file
    }

    pub fn record(&self) -> Result<Record<'_>> {
        self.file
            .record()
            .ok_or_else(|| self.error_at(self.file.document.start(), "the file must hold keys and values"))
    }

    /// Applies edits that do not overlap. None if they would change more than they are meant to.
    pub fn try_edits(&self, edits: &[&Edit]) -> Option<Draft<'a>> {
        let read = |text: String| self.config.read(0, self.file.member, text.into_bytes()).0.document;
        let document = edit::apply(&self.file.document, edits, read)?;
        Some(Draft { file: File { document, ..self.file }, original: self.original.clone(), is_edited: true, ..*self })
    }

    /// Like [`Draft::try_edits`], but a failure is an error. `edit` is None if the caller could not build one.
    pub fn edited(&self, edit: Option<Edit>) -> Result<Draft<'a>> {
        edit.and_then(|edit| self.try_edits(&[&edit])).ok_or_else(|| {
            let why = "the edit would change more than it should, as when an alias points into the edited part";
            Error::about(self.file.path(), format!("was left as it is: {why}"))
        })
    }

    /// The error for a mistake that keeps the file from being edited.
    pub fn error_at(&self, place: Place, message: &str) -> Error {
        let message = format!("{message}. Nothing was written; `agentera check` says what to do");
        Error::at(self.file.path(), self.file.document.text(), place.span, message)
    }

    /// The copy is written before the original is deleted, so that a crash loses nothing.
    pub fn move_to(&self, root: &Path, destination: &Path) -> [FileChange; 2] {
        let removal = FileChange::new(root, self.file.path(), Some(self.original.to_vec()), None);
        let copy = FileChange::creating(root, destination, self.file.document.text());
        [
            FileChange { permissions_from: Some(removal.path.clone()), ..copy },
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
