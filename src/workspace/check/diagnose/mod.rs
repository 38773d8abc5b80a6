//! Gives each finding its level, and its path, line and column.

mod masking;

use std::cell::OnceCell;
use std::sync::Arc;

use masking::Shown;

use super::examine::{Checker, Examined};
use super::{Diagnostic, Location, Outcome, Source};
use crate::formats::File;
use crate::formats::agentera::merge;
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
                && ignore.matches(
                    finding,
                    &file.document,
                    path.get_or_init(|| paths::relative(file.path(), &self.config.root)),
                )
        });
        (
            self.config.rules.get(&finding.rule).copied().unwrap_or(file.level(finding)),
            ignores.map(|(index, _)| index).collect(),
        )
    }

    /// Without its text.
    pub fn source(&self, file: &File) -> Source {
        Source {
            path: file.path().into(),
            shown: self.workspace.shown(file.path()),
            kind: file.kind,
            roots: self.job.roots.clone(),
            is_readable: file.document.is_readable(),
            text: String::new(),
        }
    }

    pub fn conclude(&self, examined: Examined) -> Outcome {
        self.conclude_with::<Finding>(examined, &mut [])
    }

    /// `others` are what else has been drawn from these files, and must have their secrets masked too.
    pub fn conclude_with<T: Shown>(&self, examined: Examined, others: &mut [T]) -> Outcome {
        let Examined { files, mut findings, foreign } = examined;
        let secrets = if findings.is_empty() && others.is_empty() { Arc::default() } else { self.secrets(&files) };
        others.iter_mut().for_each(|other| other.mask(&secrets));
        let source = |file: &File| {
            let mut text =
                String::from(if self.options.keeps_text && !findings.is_empty() { file.document.text() } else { "" });
            secrets.mask(&mut text);
            Arc::new(Source { text, ..self.source(file) })
        };
        let sources: Vec<Arc<Source>> = files.iter().map(source).collect();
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
            if let Some(help) = merge::advice(file, finding.rule) {
                finding.help = help.into();
            }
            finding.mask(&secrets);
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
