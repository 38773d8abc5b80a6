//! Judges what a coding agent is about to write, or has written.

mod hunks;
mod proposal;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub use hunks::Hunk;
pub use proposal::{Proposal, Rewrite};

use super::Workspace;
use super::check::{Baseline, Diagnostic, Engine, Options};
use super::config::{self, Config};
use super::select::{Selection, Selector};
use crate::model::error::Error;
use crate::model::snapshot::Snapshot;
use crate::model::{Level, Rule};
use crate::store::cache;
use crate::store::disk::Disk;
use crate::store::overlay::Overlay;
use crate::text::paths;

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    BeforeWrite,
    AfterWrite,
    /// The agent is ending its turn, and may have written anything through a shell.
    Stop,
}

pub struct Event {
    /// None if the payload does not say.
    pub moment: Option<Moment>,
    /// Where the agent works.
    pub folders: Vec<PathBuf>,
    pub proposals: BTreeMap<PathBuf, Proposal>,
    /// Set if the host would let a hook keep this session from ever stopping.
    pub unguarded_session: Option<String>,
}

pub struct Verdict {
    pub moment: Moment,
    pub diagnostics: Vec<Diagnostic>,
    /// What kept some files from being checked, or from being checked by their own configuration.
    pub troubles: Vec<Error>,
}

/// The project files among those written, by project.
type Touched = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

pub fn judge(workspace: &Workspace, event: Event) -> Verdict {
    // An empty stand-in is enough to tell whether a new file would belong to a project.
    let absent = event.proposals.keys().filter(|path| Disk.kind(path).is_none());
    let mut proposed = Overlay { below: &Disk, files: absent.map(|path| (path.clone(), Vec::new())).collect() };
    let (mut touched, mut unknown) = (Touched::new(), HashSet::new());
    // One file can make another a project file, as a mapping does.
    while let fresh @ [_, ..] = &note_project_files(&proposed, event.proposals.keys(), &mut touched)[..]
        && event.moment != Some(Moment::AfterWrite)
    {
        for &path in fresh.iter().filter(|&&path| !event.proposals[path].deletes()) {
            match event.proposals[path].text(path, &Disk) {
                Some(text) => _ = proposed.files.insert(path.clone(), text.into()),
                None => _ = (proposed.files.remove(path), unknown.insert(path)),
            }
        }
    }
    let is_yet_to_come = || touched.values().flatten().any(|path| proposed.bytes(path).ok() != Disk.bytes(path).ok());
    let moment =
        event.moment.unwrap_or_else(|| if is_yet_to_come() { Moment::BeforeWrite } else { Moment::AfterWrite });

    let mut verdict = Verdict { moment, diagnostics: Vec::new(), troubles: Vec::new() };
    if moment == Moment::Stop {
        for root in projects_at(&event.folders) {
            let mut selector = Selector::new(&Disk);
            selector.project(&root);
            verdict.check(workspace, &Disk, &root, &selector.finish());
        }
        if let Some(session) = &event.unguarded_session {
            verdict.object_only_once(session);
        }
    }
    for (root, files) in &touched {
        if moment == Moment::BeforeWrite {
            let mut selection = select(&proposed, files).with_related_files();
            selection.jobs.retain(|job| job.unit.members.iter().all(|member| !unknown.contains(&member.path)));
            verdict.check(workspace, &proposed, root, &selection);
        } else {
            verdict.check(workspace, &Disk, root, &select(&Disk, files));
        }
    }
    verdict
}

/// The nearest project to each folder. Failing that, in a repository, those below it.
fn projects_at(folders: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut selector = Selector::new(&Disk);
    for folder in folders {
        if selector.nearest_project(folder).is_none() && selector.surroundings(folder).repository.is_some() {
            // A folder that cannot be searched is not known to hold any project.
            let _ = selector.path(folder, None);
        }
    }
    selector.finish().whole_projects.into_iter().collect()
}

/// Returns those that were not noted before. Any other path is none of the hook's business.
fn note_project_files<'a>(
    snapshot: &dyn Snapshot,
    written: impl Iterator<Item = &'a PathBuf>,
    touched: &mut Touched,
) -> Vec<&'a PathBuf> {
    let mut selector = Selector::new(snapshot);
    let is_fresh = |path: &&PathBuf| {
        let root = selector.surroundings(paths::parent(path)).project;
        root.filter(|_| selector.member(path, None) || path.ends_with(config::FILE))
            .is_some_and(|root| touched.entry(root).or_default().insert(path.into()))
    };
    written.filter(is_fresh).collect()
}

fn select<'a>(snapshot: &dyn Snapshot, files: impl IntoIterator<Item = &'a PathBuf>) -> Selection {
    let mut selector = Selector::new(snapshot);
    files.into_iter().for_each(|path| _ = selector.member(path, None));
    selector.finish()
}

impl Verdict {
    fn check(&mut self, workspace: &Workspace, snapshot: &dyn Snapshot, root: &Path, selection: &Selection) {
        // The defaults stand in for a broken configuration, so that it does not turn the gate off.
        let mut settings = Overlay { below: snapshot, files: BTreeMap::new() };
        if let Err(trouble) = Config::load(workspace, snapshot, Some(root), None) {
            self.troubles.push(trouble);
            settings.files.insert(root.join(config::FILE), Vec::new());
        }
        let baseline = (self.moment == Moment::BeforeWrite).then(|| Baseline::before_write(Disk));
        let options = Options { baseline: baseline.as_ref(), is_only_new: true, ..Options::default() };
        let engine = match Engine::new(workspace, &settings, selection, options) {
            Ok(engine) => engine,
            Err(trouble) => return self.troubles.push(trouble),
        };
        let mut outcome = engine.run(snapshot, selection);
        if self.moment == Moment::BeforeWrite {
            // Files that belong together can only be written one at a time.
            outcome.diagnostics.retain(|found| found.finding.rule != Rule::MissingFile);
        }
        self.diagnostics.append(&mut outcome.diagnostics);
        self.troubles.append(&mut outcome.troubles);
    }

    /// Errors are known by what stays the same when their lines move.
    fn object_only_once(&mut self, session: &str) {
        let errors = self.diagnostics.iter().filter(|diagnostic| diagnostic.level == Level::Error);
        let errors: BTreeSet<_> = errors
            .map(|Diagnostic { finding, location, .. }| {
                (&location.source.path, finding.rule.name(), &finding.subject, &finding.field)
            })
            .collect();
        let troubles: Vec<_> = self.troubles.iter().map(Error::to_string).collect();
        if self.objects() && !cache::is_first_time((session, errors, troubles)) {
            self.diagnostics.clear();
            self.troubles.clear();
        }
    }

    /// Trouble never stops a write, which may be the very repair.
    pub fn objects(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.level == Level::Error)
            || (self.moment != Moment::BeforeWrite && !self.troubles.is_empty())
    }
}
