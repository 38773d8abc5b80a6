//! Reads the files of a unit, as they are now and as the base has them.

use super::examine::Checker;
use super::in_parallel;
use crate::formats::{Earlier, File, Member};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;

/// An earlier revision, and its files that the format compares with.
type Chosen<'a> = Option<(&'a dyn Snapshot, Vec<Member>)>;

impl<'a> Checker<'a> {
    pub fn load(&self, snapshot: &dyn Snapshot) -> Result<Vec<Vec<u8>>> {
        let load = |member: &Member| {
            if member.kind.syntax == Syntax::Unread { Ok(Vec::new()) } else { snapshot.read(&member.path) }
        };
        self.members().iter().map(load).collect()
    }

    /// The files, and the faults in how they are written.
    pub(super) fn read(&self, contents: Vec<Vec<u8>>) -> (Vec<File<'a>>, Vec<Finding>) {
        let read = |(index, bytes)| self.config.read(index, &self.members()[index], bytes);
        let (files, faults): (Vec<File>, Vec<_>) =
            in_parallel(contents.into_iter().enumerate().collect(), read).into_iter().unzip();

        let (_, mut findings) = self.job.unit.format.secrets(&files);
        findings.extend(faults.into_iter().flatten());
        (files, findings)
    }

    /// For the fork, and for the tip of the base.
    pub(super) fn choose_earlier(&self) -> [Chosen<'a>; 2] {
        let (history, unit) = (self.options.history, &self.job.unit);
        [history.map(|history| &history.fork), history.and_then(|history| history.tip.as_ref())]
            .map(|revision| revision.map(|revision| (revision as &dyn Snapshot, unit.format.earlier(unit, revision))))
    }

    pub(super) fn read_earlier<'b>(&'b self, chosen: &'b [Chosen; 2]) -> Earlier<'b> {
        let [fork, tip] = chosen.each_ref().map(|chosen| {
            let (revision, members) = chosen.as_ref()?;
            let read = |member: &'b Member| Some(self.config.read(0, member, revision.read(&member.path).ok()?).0);
            Some(members.iter().filter_map(read).collect())
        });
        let is_merging = self.options.history.is_some_and(|history| history.is_merging);
        Earlier { fork: fork.unwrap_or_default(), tip, is_merging }
    }
}
