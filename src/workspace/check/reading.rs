//! Reads the files of a unit, as they are now and as the base has them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::examine::Checker;
use super::parallel::in_parallel;
use crate::formats::{BaseFiles, File, Member, Version};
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
        in_parallel(self.members().iter().collect(), load).into_iter().collect()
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

    /// For each state of the baseline.
    pub(super) fn choose_earlier(&self) -> [Chosen<'a>; 3] {
        let (Some(baseline), unit) = (self.options.baseline, &self.job.unit) else { return Default::default() };
        [Some(&*baseline.fork), baseline.tip.as_deref(), baseline.before_tip.as_deref()]
            .map(|state| state.map(|state| (state as &dyn Snapshot, unit.format.earlier(unit, state))))
    }

    pub(super) fn read_earlier<'b>(&'b self, chosen: &'b [Chosen; 3], files: &'b [File<'b>]) -> BaseFiles<'b> {
        let Some(baseline) = self.options.baseline else { return BaseFiles::default() };
        let present: HashMap<&Path, &File> = files.iter().map(|file| (file.path(), file)).collect();
        let [fork, tip, before_tip] = chosen.each_ref().map(|chosen| {
            let (state, members) = chosen.as_ref()?;
            let read = |member: &'b Member| match present.get(member.path.as_path()) {
                Some(file)
                    if file.member.kind == member.kind
                        && state.holds(&member.path, file.document.text().as_bytes()) =>
                {
                    Some(Version::Unchanged(file))
                }
                _ => Some(Version::Changed(self.config.read(0, member, state.read(&member.path).ok()?).0)),
            };
            Some(in_parallel(members.iter().collect(), read).into_iter().flatten().collect::<Vec<_>>())
        });
        let is_changed = |file: &Version| matches!(file, Version::Changed(_));
        let fork = fork.filter(|fork| tip.is_some() || fork.iter().any(is_changed)).unwrap_or_default();
        BaseFiles { fork, tip, before_tip: before_tip.unwrap_or_default(), is_merging: baseline.is_merging }
    }
}
