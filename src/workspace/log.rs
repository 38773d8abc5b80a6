//! A project's progress log, found for the operations that edit it.

use std::path::Path;

use super::Workspace;
use super::config::Config;
use super::draft::Draft;
use crate::formats::Member;
use crate::formats::agentera::{PROGRESS, entities, layout};
use crate::model::error::Result;
use crate::model::snapshot::Snapshot;

pub struct Log {
    files: &'static dyn Snapshot,
    /// Where it is, or would be.
    pub member: Member,
    pub config: Config,
    /// Whether the project has moved on to entities, whose summaries are bound to the log by hash.
    pub is_retired: bool,
}

impl Log {
    pub fn of(workspace: &Workspace, root: &Path) -> Result<Log> {
        Ok(Log {
            files: workspace.files,
            member: Member::new(layout::locate(root, workspace.files, &PROGRESS)?, &PROGRESS),
            config: Config::load(workspace, workspace.files, Some(root), None)?,
            is_retired: entities::is_in_use(root, workspace.files)?,
        })
    }

    /// None if there is no such file.
    pub fn open(&self) -> Result<Option<Draft<'_>>> {
        let path = &self.member.path;
        self.files
            .has_file(path)?
            .then(|| Draft::of_sound(&self.member, self.files.read(path)?, &self.config))
            .transpose()
    }
}
