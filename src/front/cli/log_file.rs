//! A project's progress log, opened for the commands that edit it.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::edit::{self, Fix};
use crate::formats::agentera::progress::Progress;
use crate::formats::agentera::{PROGRESS, entities, layout};
use crate::formats::{File, Member};
use crate::model::error::{Error, Result, refuse};
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::writer::Change;
use crate::text::lines::LineIndex;
use crate::text::{Place, paths};
use crate::workspace::check::read_file;
use crate::workspace::config::Config;
use crate::workspace::select::Selector;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    /// Report only
    #[default]
    Check,
    /// Write the change
    Fix,
}

/// The nearest project at or above `folder`, or else that folder.
pub fn project_root(flag: &str, folder: Option<&Path>) -> Result<PathBuf> {
    let folder = paths::absolute(folder.unwrap_or(Path::new("")));
    if !Disk.is_folder(&folder) {
        refuse!("{flag}: there is no folder {}", paths::shown(&folder));
    }
    Ok(Selector::new(&Disk).surroundings(&folder).project.unwrap_or(folder))
}

pub struct LogFile {
    pub member: Member,
    config: Config,
    /// As it was read, or None if there is no log in use.
    original: Option<Vec<u8>>,
    /// Why the log is not to be touched, in a project that has moved on to entities.
    pub retirement: Option<&'static str>,
}

impl LogFile {
    pub fn open(root: &Path) -> Result<LogFile> {
        let path = layout::locate(root, &Disk, &PROGRESS)?;
        let why = "this project keeps its state in entities, and their summaries are bound to the retired log by hash";
        let retirement = entities::is_in_use(root, &Disk)?.then_some(why);
        let original = (retirement.is_none() && Disk.has_file(&path)?).then(|| Disk.read(&path)).transpose()?;
        Ok(LogFile {
            member: Member::new(path, &PROGRESS),
            config: Config::load(&Disk, Some(root), None)?,
            original,
            retirement,
        })
    }

    pub fn exists(&self) -> bool {
        self.original.is_some()
    }

    /// Refuses a file with any fault in how it is written, as an edit could then go astray.
    pub fn read(&self) -> Result<File<'_>> {
        let (file, findings) = read_file(0, &self.member, self.original.clone().unwrap_or_default(), &self.config);
        match findings.into_iter().next() {
            Some(finding) => Err(fault(&file, finding.place, &finding.message)),
            None => Ok(file),
        }
    }

    pub fn edit<'a>(&'a self, file: &File, fixes: Option<Vec<Fix>>) -> Result<File<'a>> {
        let read = |text: String| read_file(0, &self.member, text.into_bytes(), &self.config).0;
        let edited =
            fixes.and_then(|fixes| edit::apply(&file.document, &Vec::from_iter(&fixes), |text| read(text).document));
        match edited {
            Some(document) => Ok(File {
                index: 0,
                member: &self.member,
                document,
                schema: self.member.kind.schema.and_then(|name| self.config.schemas.get(name)),
            }),
            None => refuse!(
                "{} was left as it is: the edit would change more than it should, as when an alias points into the edited part",
                paths::shown(&self.member.path)
            ),
        }
    }

    pub fn change(&self, file: &File) -> Change {
        Change::new(&self.member.path, self.original.clone(), file.document.text(), Some(&self.config.root))
    }
}

pub fn progress<'a>(file: &'a File) -> Result<Progress<'a>> {
    file.record()
        .map(Progress::new)
        .ok_or_else(|| fault(file, file.document.start(), "the log must hold keys and values"))
}

pub fn fault(file: &File, place: Place, message: &str) -> Error {
    let position = LineIndex::new(file.document.text()).position(place.span.start());
    let message = format!("{message}. Nothing was written; `agentera check` says what to do");
    Error::At { path: paths::shown(file.path()), line: position.line, column: position.column, message }
}
