//! The input of a format's rules: the parsed files of a unit, and their earlier versions.

use std::collections::HashMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use chrono::NaiveDateTime;

use super::{Kind, Member, format_of};
use crate::finding::{Finding, Level};
use crate::model::index::Index;
use crate::model::schema::{Edition, Record, Schema};
use crate::model::snapshot::Snapshot;
use crate::syntax::Document;
use crate::text::{Place, paths};

/// A parsed file.
pub struct File<'a> {
    /// Its position in the unit, which is also the `file` of its places.
    pub index: usize,
    pub member: &'a Member,
    /// The member's kind, unless the project's own schemas declare a kind for this file.
    pub kind: &'static Kind,
    pub document: Document,
    pub schema: Option<&'a Schema>,
}

impl File<'_> {
    pub fn path(&self) -> &Path {
        &self.member.path
    }

    pub fn is(&self, kind: &Kind) -> bool {
        std::ptr::eq(self.kind, kind)
    }

    /// The level of a finding in this file, before the configuration is applied.
    pub fn level(&self, finding: &Finding) -> Level {
        finding.level.or_else(|| self.schema?.rules.get(&finding.rule)?.level).unwrap_or(finding.rule.default_level())
    }

    /// The root, if the file could be read and holds a map.
    pub fn record(&self) -> Option<Record<'_>> {
        Record::root(self.schema?, self.kind.name, self.document.root()?)
    }

    /// The index of this file alone. None if it cannot be read, or its format has none.
    pub fn index(&self) -> Option<Index> {
        format_of(self.kind).index(&[self])
    }
}

/// A file as the base has it.
pub enum BaseFile<'a> {
    /// The current file has the same text, so it is used instead of parsing that text again.
    Unchanged(&'a File<'a>),
    Changed(File<'a>),
}

impl<'a> Deref for BaseFile<'a> {
    type Target = File<'a>;

    fn deref(&self) -> &File<'a> {
        match self {
            BaseFile::Unchanged(file) => file,
            BaseFile::Changed(file) => file,
        }
    }
}

/// The files that [`super::Format::base_members`] chose. Empty if there is no base, or no file has changed.
#[derive(Default)]
pub struct BaseFiles<'a> {
    /// The files in the commit at which this branch left the base.
    pub fork: Vec<BaseFile<'a>>,
    /// The files in the base's latest commit, or on the other side of a merge. None if that commit is the fork.
    pub tip: Option<Vec<BaseFile<'a>>>,
    /// In a merge or a cherry-pick, the files that the other side's change starts from.
    pub before_tip: Vec<BaseFile<'a>>,
    pub is_merging: bool,
}

impl<'a> BaseFiles<'a> {
    pub const NONE: &'a Self = &BaseFiles { fork: Vec::new(), tip: None, before_tip: Vec::new(), is_merging: false };
    pub fn is_empty(&self) -> bool {
        self.fork.is_empty() && self.tip.is_none()
    }

    /// The files of the fork. In a merge, a file that only the other side has added, edited or deleted is as that side
    /// left it. Files are paired by name, because one side may have moved the project.
    pub fn with_incoming_changes(&self) -> Vec<&File<'a>> {
        let ours = self.fork.iter().map(|file| &**file);
        let Some(theirs) = self.tip.as_ref().filter(|_| self.is_merging) else { return ours.collect() };
        fn texts<'f>(files: &'f [BaseFile]) -> HashMap<&'f str, &'f str> {
            files.iter().map(|file| (paths::name(file.path()), file.document.text())).collect()
        }
        let (in_ours, in_ancestor) = (texts(&self.fork), texts(&self.before_tip));
        let have_we_changed = |file: &&File| {
            let name = paths::name(file.path());
            in_ours.get(name) != in_ancestor.get(name)
        };
        let theirs = theirs.iter().map(|file| &**file).filter(|file| !have_we_changed(file));
        ours.filter(have_we_changed).chain(theirs).collect()
    }
}

/// All the files of a project, now and in the base.
#[derive(Clone, Copy)]
pub struct Snapshots<'a> {
    pub now: &'a dyn Snapshot,
    /// See [`BaseFiles`] for these two.
    pub fork: &'a dyn Snapshot,
    pub tip: Option<&'a dyn Snapshot>,
    /// Whether the fork has the unit's files in another folder.
    pub is_moved: bool,
    /// The path at which the fork has a file. It may start git, if the fork lacks that path.
    pub old_path: &'a dyn Fn(&Path) -> PathBuf,
}

pub struct Context<'a> {
    pub files: &'a [File<'a>],
    /// The root of the project whose discovery found the files. None for a file that was only named.
    pub project: Option<&'a Path>,
    /// The place and message of each file's first syntax error, by the file's index.
    pub syntax_errors: &'a HashMap<usize, (Place, String)>,
    pub base: &'a BaseFiles<'a>,
    /// None without a base.
    pub snapshots: Option<Snapshots<'a>>,
    /// Whether the caller wants the plans and the cycles, and not just the findings.
    pub needs_plans: bool,
    pub needs_index: bool,
    pub edition: Edition,
    pub is_in_repository: bool,
    /// The clock, in UTC.
    pub now: NaiveDateTime,
}

impl<'a> Context<'a> {
    /// The first file that has tasks.
    pub fn plan_file(&self) -> Option<&'a File<'a>> {
        self.files.iter().find(|file| file.kind.has_tasks)
    }

    pub fn files_of(&self, kind: &'static Kind) -> impl Iterator<Item = &'a File<'a>> + Clone + use<'a> {
        self.files.iter().filter(move |file| file.is(kind))
    }

    /// The readable files of a kind, each with its root.
    pub fn records_of(
        &self,
        kind: &'static Kind,
    ) -> impl Iterator<Item = (&'a File<'a>, Record<'a>)> + Clone + use<'a> {
        self.files_of(kind).filter_map(|file| Some((file, file.record()?)))
    }
}
