//! What a change is compared with. The command line, git's hooks and agents' hooks all use this one.

use std::sync::Mutex;

use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::store::git::{Ancestry, History, Repository};

type State<'a> = Box<dyn Snapshot + 'a>;

pub struct Baseline<'a> {
    /// Where the change starts: what it must not lose, and whose faults it is not blamed for.
    pub(super) fork: State<'a>,
    /// The base itself, if it has moved on since; or what is being merged into it.
    pub(super) tip: Option<State<'a>>,
    /// Where only the change from this state to the tip is being merged.
    pub(super) before_tip: Option<State<'a>>,
    pub(super) is_merging: bool,
    /// Whether the change is one write of many, which must be free to mend a file step by step.
    pub(super) is_one_step: bool,
    ancestry: Mutex<Option<Ancestry>>,
}

impl<'a> Baseline<'a> {
    /// The files as they are before a write. The write may be the one that settles a clash of numbers, so it may
    /// renumber as a merge may.
    pub fn before_write(files: impl Snapshot + 'a) -> Self {
        Baseline {
            fork: Box::new(files),
            tip: None,
            before_tip: None,
            is_merging: true,
            is_one_step: true,
            ancestry: Mutex::default(),
        }
    }

    /// With `HEAD`, a merge, rebase or the like that is under way is taken into account.
    pub fn in_git(repository: &Repository, revision: &str) -> Result<Self> {
        repository.history(revision).map(Baseline::from)
    }

    /// The git that was started with the baseline. It answers once.
    pub(super) fn take_ancestry(&self) -> Option<Ancestry> {
        self.ancestry.lock().ok()?.take()
    }
}

impl From<History> for Baseline<'_> {
    fn from(History { fork, tip, before_tip, is_merging, ancestry }: History) -> Self {
        let [tip, before_tip] = [tip, before_tip].map(|tree| Some(Box::new(tree?) as State));
        Baseline {
            fork: Box::new(fork),
            tip,
            before_tip,
            is_merging,
            is_one_step: false,
            ancestry: Some(ancestry).into(),
        }
    }
}
