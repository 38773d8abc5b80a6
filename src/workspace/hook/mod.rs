//! Judges what a coding agent is about to write, or has written.

mod hunks;
mod proposal;
mod verdict;
mod written;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use hunks::Hunk;
pub use proposal::{Proposal, Rewrite};
pub use verdict::{Moment, Verdict};
use written::{Written, whole_project};

use super::Workspace;
use super::select::Selector;
use crate::store::disk::Disk;

pub struct Event {
    /// None if the payload does not say.
    pub moment: Option<Moment>,
    /// Where the agent works.
    pub folders: Vec<PathBuf>,
    pub proposals: BTreeMap<PathBuf, Proposal>,
    /// Set if the host would let a hook keep this session from ever stopping.
    pub unguarded_session: Option<String>,
}

pub fn judge(workspace: &Workspace, event: Event) -> Verdict {
    let mut written = Written::new(event.proposals);
    if matches!(event.moment, None | Some(Moment::BeforeWrite)) {
        written.work_out_texts();
    }
    let moment =
        event.moment.unwrap_or_else(|| if written.is_yet_to_come() { Moment::BeforeWrite } else { Moment::AfterWrite });

    let mut verdict = Verdict { moment, diagnostics: Vec::new(), file_errors: Vec::new() };
    match moment {
        Moment::BeforeWrite => {
            for root in written.projects() {
                let (proposed, is_whole) = (written.proposed(), written.deletes_from(root));
                let files = if is_whole { whole_project(&proposed, root) } else { written.select_proposed(root) };
                verdict.add_proposed(workspace, &proposed, root, files);
            }
        }
        Moment::AfterWrite => {
            for root in written.projects() {
                let is_whole = written.deletes_from(root);
                let files = if is_whole { whole_project(&Disk, root) } else { written.select(&Disk, root) };
                verdict.add_present(workspace, root, files);
            }
        }
        Moment::Stop => {
            for root in &projects_at(&event.folders) {
                verdict.add_present(workspace, root, whole_project(&Disk, root));
            }
            if let Some(session) = &event.unguarded_session {
                verdict.object_only_once(session);
            }
        }
    }
    verdict
}

/// The nearest project to each folder. Failing that, in a repository, those below it.
fn projects_at(folders: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut selector = Selector::new(&Disk);
    for folder in folders {
        if selector.nearest_project(folder).is_none() && selector.roots(folder).repository.is_some() {
            // A folder that cannot be searched is not known to hold any project.
            let _ = selector.path(folder, None);
        }
    }
    selector.finish().whole_projects.into_iter().collect()
}
