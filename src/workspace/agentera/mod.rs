//! The operations that apply to the agentera format only.

pub mod backfill;
pub mod compact;
pub mod lint;
pub mod removed_text;
pub mod starter;
pub mod validate;

use std::path::{Path, PathBuf};

use super::Workspace;
use super::check::{Checker, Options};
use super::config::Config;
use super::draft::Draft;
use super::select::{Job, Selection, Selector};
use crate::formats::Finder;
use crate::formats::agentera::recording::{self, ARCHIVE};
use crate::formats::agentera::{Agentera, FOLDER, PLAN, PROGRESS, entities, layout};
use crate::formats::recording::{NewPlan, Proposal, RecordResult, WriteContext};
use crate::formats::{self, Context, Format, Kind, Member, Unit};
use crate::model::error::{Result, bail};
use crate::model::snapshot::Snapshot;
use crate::store::disk;
use crate::text::{paths, words};

pub use recording::add_cycle;

/// A project's progress log, for `check compact` and `check backfill`.
pub struct LogFile {
    files: &'static dyn Snapshot,
    /// The file need not exist.
    pub member: Member,
    pub config: Config,
    /// Whether the project now uses the entity layout. Its summaries hold a hash of this log, so the log must not change.
    pub is_retired: bool,
}

impl LogFile {
    pub fn of(workspace: &Workspace, root: &Path) -> Result<LogFile> {
        Ok(LogFile {
            files: workspace.files,
            member: Member::new(layout::locate(root, workspace.files, &PROGRESS)?, &PROGRESS),
            config: Config::load(workspace.files, Some(root), None)?,
            is_retired: entities::is_in_use(root, workspace.files)?,
        })
    }

    /// None if there is no such file.
    pub fn open(&self) -> Result<Option<Draft<'_>>> {
        let path = &self.member.path;
        self.files
            .has_file(path)?
            .then(|| Draft::without_syntax_errors(&self.member, self.files.read(path)?, &self.config))
            .transpose()
    }
}

/// The unit with the project's plan or log, as `kind` says. It is empty while there is no such file. In the entity
/// layout, one unit has both.
pub fn job_with(workspace: &Workspace, root: &Path, kind: &Kind) -> Result<Job> {
    let is_selected = |member: &Member| member.kind == kind || member.path.ends_with(entities::MARKER_FILE);
    let units = Finder::strictly(workspace.files, |finder| Agentera.discover(root, finder))?;
    let found = units.into_iter().find(|unit| unit.members.iter().any(is_selected));
    let unit = found.unwrap_or_else(|| Unit::new(&Agentera, Vec::new()));
    Ok(Job { roots: Selector::new(workspace.files).roots(root), unit })
}

pub fn job_for_new_plan(workspace: &Workspace, root: &Path) -> Result<Job> {
    job_with(workspace, root, &PLAN)
}

/// The new plan names the last one that was archived.
pub fn new_plan(workspace: &Workspace, root: &Path, context: &Context, plan: &NewPlan) -> RecordResult<Proposal> {
    let previous = last_archived_plan(workspace, root)?.map(|path| paths::relative(&path, root));
    recording::new_plan(context, plan, previous, &write_context(workspace, root))
}

pub fn job_for_new_cycle(workspace: &Workspace, root: &Path) -> Result<Job> {
    let has = |marker| workspace.files.kind(&root.join(marker)).is_some();
    if !has(FOLDER) && formats::markers().any(has) {
        bail!(
            "this project's files are written by another tool; to keep a progress log beside them, run `mkdir {FOLDER}` first"
        );
    }
    job_with(workspace, root, &PROGRESS)
}

/// Parses the files of [`job_with`], and passes them to `read`.
pub fn read_unit<T>(workspace: &Workspace, root: &Path, kind: &Kind, read: impl FnOnce(&Context) -> T) -> Result<T> {
    let selection = &Selection { jobs: vec![job_with(workspace, root, kind)?], ..Selection::default() };
    let (job, config) = (&selection.jobs[0], &Config::load(workspace.files, Some(root), None)?);
    let checker = Checker { workspace, snapshot: workspace.files, selection, job, config, options: Options::default() };
    Ok(read(&checker.context(&checker.analyze(checker.load()?))))
}

pub fn write_context<'a>(workspace: &Workspace, root: &'a Path) -> WriteContext<'a> {
    WriteContext { root, snapshot: workspace.files, now: workspace.local_time() }
}

pub fn last_archived_plan(workspace: &Workspace, root: &Path) -> Result<Option<PathBuf>> {
    let day = |path: &Path| words::after("plan-", paths::name(path))?.get(.."YYYY-MM-DD".len()).map(String::from);
    let is_plan = |path: &Path| paths::is_yaml(path) && day(path).is_some_and(|day| day.starts_with(char::is_numeric));
    // If two plans with the same title were archived on the same day, the second has the longer name.
    let archived = Finder::strictly(workspace.files, |finder| finder.files(&root.join(ARCHIVE), &is_plan))?;
    Ok(archived.into_iter().max_by_key(|path| (day(path), disk::modified(path), path.as_os_str().len())))
}

/// Whether the files are those of `.agentera/`, and not another tool's.
pub fn is_own_format(job: &Job) -> bool {
    job.unit.format.info().markers == [FOLDER]
}
