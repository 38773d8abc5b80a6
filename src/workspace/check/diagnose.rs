//! Gives each finding its level, and its path, line and column.

use std::cell::OnceCell;
use std::sync::Arc;

use super::examine::{Checker, Examined};
use super::{Diagnostic, Location, Outcome, Source};
use crate::formats::File;
use crate::model::{Finding, Level};
use crate::syntax::Syntax;
use crate::text::lines::LineIndex;
use crate::text::{Place, paths};

impl Checker<'_> {
    /// A finding's level, and the `ignore` entries that match it.
    pub fn verdict(&self, finding: &Finding, file: &File) -> (Level, Vec<usize>) {
        let path = OnceCell::new();
        let ignores = self.config.ignores.iter().enumerate().filter(|(_, ignore)| {
            ignore.rule == finding.rule
                && ignore.matches(finding, path.get_or_init(|| paths::relative(file.path(), &self.config.root)))
        });
        (
            self.config.rules.get(&finding.rule).copied().unwrap_or(file.level(finding)),
            ignores.map(|(index, _)| index).collect(),
        )
    }

    pub fn source(&self, file: &File, is_quoted: bool) -> Arc<Source> {
        Arc::new(Source {
            path: file.path().into(),
            shown: self.workspace.shown(file.path()),
            kind: file.member.kind,
            surroundings: self.job.surroundings.clone(),
            is_readable: file.document.is_readable(),
            text: if is_quoted && self.options.keeps_text { file.document.text().into() } else { String::new() },
        })
    }

    pub fn conclude(&self, Examined { files, mut findings, foreign }: Examined) -> Outcome {
        let sources: Vec<Arc<Source>> = files.iter().map(|file| self.source(file, !findings.is_empty())).collect();
        let indexes: Vec<OnceCell<LineIndex>> = files.iter().map(|_| OnceCell::new()).collect();
        let locate = |Place { file, span }| {
            Location::new(
                &sources[file],
                indexes[file].get_or_init(|| LineIndex::new(files[file].document.text())),
                span,
            )
        };

        findings.sort_by_key(|finding| (finding.place.file, finding.place.span.start()));
        let diagnose = |mut finding: Finding| {
            let file = &files[finding.place.file];
            let (level, ignored_by) = self.verdict(&finding, file);
            finding.schema_id = file.schema.and_then(|schema| {
                let id = finding.schema_id.as_ref().or_else(|| schema.rules.get(&finding.rule)?.id.as_ref())?;
                Some([&schema.name, ".", id].concat())
            });
            let related = finding.related.iter().map(|&(place, _)| locate(place)).collect();
            Diagnostic { location: locate(finding.place), related, finding, level, ignored_by }
        };
        Outcome {
            diagnostics: findings.into_iter().map(diagnose).collect(),
            files: files
                .iter()
                .filter(|file| {
                    file.member.is_wanted && file.member.kind.syntax != Syntax::Unread && !foreign.contains(&file.index)
                })
                .map(|file| sources[file.index].clone())
                .collect(),
            ..Outcome::default()
        }
    }
}
