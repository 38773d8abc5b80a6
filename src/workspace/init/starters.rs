//! The files that `init` starts a project with, or the plan that follows an archived one.

use std::path::{Path, PathBuf};

use crate::formats::agentera::recording::ARCHIVE;
use crate::formats::agentera::{PLAN, PROGRESS, entities, layout, starter};
use crate::formats::recording::Write;
use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::writer::FileChange;
use crate::text::{paths, words};
use crate::workspace::attempt::write_context;
use crate::workspace::{Workspace, log};

pub fn starters(workspace: &Workspace, root: &Path, is_project_new: bool) -> Result<Vec<FileChange>> {
    if entities::is_in_use(root, &Disk)? {
        let creation = |write| match write {
            Write::Create(path, _, text) => Some(FileChange::creating(root, &path, text)),
            Write::Edit(..) | Write::Move(..) => None,
        };
        return log::ask(workspace, root, |context| {
            entities::next_plan(context, &write_context(root)).into_iter().flatten().filter_map(creation).collect()
        });
    }
    let (mut changes, previous) = (Vec::new(), last_archived(root)?);
    if is_project_new || previous.is_some() {
        let previous = previous.map(|path| paths::relative(&path, root));
        let plan = starter::plan(chrono::Local::now().date_naive(), previous.as_deref());
        let path = layout::locate(root, &Disk, &PLAN)?;
        changes.extend(Disk.kind(&path).is_none().then(|| FileChange::creating(root, &path, plan)));
    }
    if is_project_new {
        changes.push(FileChange::creating(root, &layout::locate(root, &Disk, &PROGRESS)?, starter::LOG));
    }
    Ok(changes)
}

fn last_archived(root: &Path) -> Result<Option<PathBuf>> {
    let day = |path: &Path| words::after("plan-", paths::name(path))?.get(.."YYYY-MM-DD".len()).map(String::from);
    let is_plan = |path: &Path| paths::is_yaml(path) && day(path).is_some_and(|day| day.starts_with(char::is_numeric));
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    // A second plan of one title on one day has a longer name.
    let archived = Disk.files(&root.join(ARCHIVE), &is_plan)?;
    Ok(archived.into_iter().max_by_key(|path| (day(path), modified(path), path.as_os_str().len())))
}
