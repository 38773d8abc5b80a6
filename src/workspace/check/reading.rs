//! Reads the files of a unit, as they are now and as the base has them.

use std::collections::HashSet;
use std::path::PathBuf;

use super::examine::Checker;
use super::in_parallel;
use crate::formats::{Earlier, File, Member};
use crate::model::Finding;
use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;

/// An earlier revision, and its files that the format compares with.
type Chosen<'a> = Option<(&'a dyn Snapshot, Vec<Member>)>;

impl<'a> Checker<'a> {
    pub fn load(&self, snapshot: &dyn Snapshot) -> Result<Vec<Vec<u8>>> {
        let load = |member: &Member| {
            if member.kind.schema.is_some() && self.config.schemas.of(member.kind).is_none() {
                let name = member.kind.name;
                let predicate =
                    format!("lies outside the project that declares the kind `{name}`; give it as standard input");
                return Err(Error::about(&member.path, predicate));
            }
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

    /// The files that have the same bytes in the base, if old findings are to be hidden.
    pub(super) fn unchanged(&self, contents: &[Vec<u8>]) -> HashSet<PathBuf> {
        let Some(baseline) = self.options.baseline.filter(|_| self.options.is_only_new) else { return HashSet::new() };
        let is_same = |(member, bytes): &(&Member, &Vec<u8>)| {
            member.kind.syntax == Syntax::Unread || baseline.fork.holds(&member.path, bytes)
        };
        self.members().iter().zip(contents).filter(is_same).map(|(member, _)| member.path.clone()).collect()
    }

    /// For the fork, and for the tip of the base.
    pub(super) fn choose_earlier(&self) -> [Chosen<'a>; 2] {
        let (Some(baseline), unit) = (self.options.baseline, &self.job.unit) else { return Default::default() };
        [Some(&*baseline.fork), baseline.tip.as_deref()]
            .map(|state| state.map(|state| (state as &dyn Snapshot, unit.format.earlier(unit, state))))
    }

    pub(super) fn read_earlier<'b>(&'b self, chosen: &'b [Chosen; 2]) -> Earlier<'b> {
        let [fork, tip] = chosen.each_ref().map(|chosen| {
            let (revision, members) = chosen.as_ref()?;
            let read = |member: &'b Member| Some(self.config.read(0, member, revision.read(&member.path).ok()?).0);
            Some(members.iter().filter_map(read).collect())
        });
        let is_merging = self.options.baseline.is_some_and(|baseline| baseline.is_merging);
        Earlier { fork: fork.unwrap_or_default(), tip, is_merging }
    }
}
