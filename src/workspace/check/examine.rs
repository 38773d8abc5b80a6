//! Runs the schema and the rules over one unit of files.

use std::collections::HashSet;

use chrono::{NaiveDateTime, Utc};

use super::parallel::in_parallel;
use super::{Options, treatment};
use crate::formats::{Context, File, Member, Role};
use crate::model::{Finding, Rule, schema};
use crate::text::Place;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::select::Job;

pub struct Checker<'a> {
    pub workspace: &'a Workspace,
    pub job: &'a Job,
    pub config: &'a Config,
    pub options: Options<'a>,
}

/// One look at a unit's files.
pub struct Examined<'a> {
    pub files: Vec<File<'a>>,
    pub findings: Vec<Finding>,
    /// The files that turned out to be another tool's.
    pub foreign: HashSet<usize>,
}

impl<'a> Checker<'a> {
    pub fn members(&self) -> &'a [Member] {
        &self.job.unit.members
    }

    /// The findings that touch a wanted file.
    pub fn examine(&self, contents: Vec<Vec<u8>>) -> Examined<'a> {
        let (mut examined, ()) = self.examine_all(contents, |_| ());
        let is_wanted = |place: &Place| self.members()[place.file].is_wanted;
        examined
            .findings
            .retain(|finding| is_wanted(&finding.place) || finding.related.iter().any(|(place, _)| is_wanted(place)));
        examined
    }

    /// The findings of the whole unit, and the answer to one more question about its files.
    pub fn examine_all<R>(&self, contents: Vec<Vec<u8>>, ask: impl FnOnce(&Context) -> R) -> (Examined<'a>, R) {
        let format = self.job.unit.format;
        let (files, mut findings) = self.read(contents);
        let unparsed = findings.iter().rev().filter(|fault| fault.rule == Rule::Syntax);
        let syntax_errors = unparsed.map(|fault| (fault.place.file, (fault.place, fault.message.clone()))).collect();
        let now = Utc::now().naive_utc();
        let of_fields = in_parallel(files.iter().collect(), |file| self.check_fields(file, now));
        findings.extend(of_fields.into_iter().flatten());

        let chosen = self.choose_earlier();
        let context = Context {
            files: &files,
            syntax_errors: &syntax_errors,
            earlier: &self.read_earlier(&chosen, &files),
            edition: self.config.edition,
            is_in_repository: self.job.roots.repository.is_some(),
            now,
        };
        findings.extend(format.check(&context));
        let foreign: HashSet<usize> =
            files.iter().filter(|file| self.is_foreign(file)).map(|file| file.index).collect();
        findings.retain(|finding| {
            files[finding.place.file].member.role == Role::Checked && !foreign.contains(&finding.place.file)
        });
        treatment::apply(format, &context, &mut findings);
        let answer = ask(&context);
        (Examined { files, findings, foreign }, answer)
    }

    fn is_foreign(&self, file: &File) -> bool {
        let unit = &self.job.unit;
        let content = file.document.root().zip(file.schema).filter(|_| unit.is_tentative && !file.member.is_named);
        content.is_some_and(|(root, schema)| !unit.format.recognises(file.member.kind, root, schema))
    }

    fn check_fields(&self, file: &File, now: NaiveDateTime) -> Vec<Finding> {
        if file.member.role != Role::Checked {
            return Vec::new();
        }
        let mut findings = file.document.remarks().into_iter().map(Finding::from).collect();
        if let Some(root) = file.document.root() {
            schema::check(file.schema, file.kind.name, root, self.config.edition, now, &mut findings);
        }
        findings
    }
}
