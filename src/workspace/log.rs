//! A project's progress log, found for the operations that edit it.

use std::path::Path;

use super::Workspace;
use super::check::{Engine, Options};
use super::config::Config;
use super::draft::Draft;
use super::select::{Job, Selection, Selector};
use crate::formats::agentera::{Agentera, PROGRESS, entities, layout};
use crate::formats::{Context, Format, Member, Unit};
use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;

pub struct Log {
    /// Where it is, or would be.
    pub member: Member,
    pub config: Config,
    /// Whether the project has moved on to entities, whose summaries are bound to the log by hash.
    pub is_retired: bool,
}

impl Log {
    pub fn of(workspace: &Workspace, root: &Path) -> Result<Log> {
        Ok(Log {
            member: Member::new(layout::locate(root, &Disk, &PROGRESS)?, &PROGRESS),
            config: Config::load(workspace, &Disk, Some(root), None)?,
            is_retired: entities::is_in_use(root, &Disk)?,
        })
    }

    /// None if there is no such file.
    pub fn open(&self) -> Result<Option<Draft<'_>>> {
        let path = &self.member.path;
        Disk.has_file(path)?.then(|| Draft::of_sound(&self.member, Disk.read(path)?, &self.config)).transpose()
    }
}

/// The one unit that holds the project's cycles, in either layout. It is empty while there is no log.
pub fn selection(root: &Path) -> Result<Selection> {
    let holds_cycles = |member: &Member| *member.kind == PROGRESS || member.path.ends_with(entities::MARKER_FILE);
    let found = Agentera.discover(root, &Disk)?.into_iter().find(|unit| unit.members.iter().any(holds_cycles));
    let unit = found.unwrap_or_else(|| Unit::new(&Agentera, Vec::new()));
    let job = Job { roots: Selector::new(&Disk).roots(root), unit };
    Ok(Selection { jobs: vec![job], ..Selection::default() })
}

/// Puts a question to the files of that unit.
pub fn ask<T: Send>(
    workspace: &Workspace,
    root: &Path,
    question: impl Fn(&Context) -> Vec<T> + Sync,
) -> Result<Vec<T>> {
    let (selection, options) = (selection(root)?, Options::default());
    let engine = Engine::new(workspace, &Disk, &selection, options)?;
    let mut answers =
        engine.each_unit(&Disk, &selection, options, |checker, contents| checker.examine_all(contents, &question).1);
    answers.pop().unwrap_or(Ok(Vec::new()))
}
