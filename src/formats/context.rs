//! What a format's rules are given.

use std::collections::HashMap;
use std::path::Path;

use chrono::NaiveDateTime;

use super::{Kind, Member};
use crate::model::schema::{Edition, Record, Schema};
use crate::model::{Finding, Level};
use crate::syntax::Document;
use crate::text::Place;

pub struct File<'a> {
    /// Its position in the unit, which is also the `file` of its places.
    pub index: usize,
    pub member: &'a Member,
    /// The member's, unless the project's own schemas have one for it.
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

    /// The level of a finding in this file, before the configuration has its say.
    pub fn level(&self, finding: &Finding) -> Level {
        finding.level.or_else(|| self.schema?.rules.get(&finding.rule)?.level).unwrap_or(finding.rule.default_level())
    }

    /// The root, if the file could be read and holds a map.
    pub fn record(&self) -> Option<Record<'_>> {
        Record::root(self.schema?, self.kind.name, self.document.root()?)
    }
}

/// The files that [`super::Format::earlier`] chose. There are none when there is no base.
#[derive(Default)]
pub struct Earlier<'a> {
    /// As they were where this branch left the base.
    pub fork: Vec<File<'a>>,
    /// As the base has them now, or as the other side of a merge does. None where that is the fork itself.
    pub tip: Option<Vec<File<'a>>>,
    pub is_merging: bool,
}

impl<'a> Earlier<'a> {
    /// The files whose ids are taken. In a merge, those of both sides.
    pub fn with_ids_taken(&self) -> impl Iterator<Item = &File<'a>> {
        self.fork.iter().filter(|_| self.is_merging || self.tip.is_none()).chain(self.tip.iter().flatten())
    }
}

pub struct Context<'a> {
    pub files: &'a [File<'a>],
    /// Where each file that does not parse first fails to, and why. By the file's index.
    pub syntax_errors: &'a HashMap<usize, (Place, String)>,
    pub earlier: &'a Earlier<'a>,
    pub edition: Edition,
    pub is_in_repository: bool,
    /// The clock, in UTC.
    pub now: NaiveDateTime,
}

impl<'a> Context<'a> {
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
