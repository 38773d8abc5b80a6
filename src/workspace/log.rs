//! A project's progress log, found for the operations that edit it.

use std::path::Path;

use super::Workspace;
use super::config::Config;
use super::draft::Draft;
use crate::formats::Member;
use crate::formats::agentera::{PROGRESS, entities, layout};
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
