//! The result of a check, with every span turned into a path, a line and a column.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::finding::{Finding, Level, Rule};
use crate::formats::Kind;
use crate::model::error::{Error, Result};
use crate::store::writer::FileChange;
use crate::text::Span;
use crate::text::lines::{LineIndex, Position};
use crate::workspace::config::task_lists::UnmatchedSetting;
use crate::workspace::schedule::Plans;
use crate::workspace::select::Roots;

/// A file that was checked.
pub struct Source {
    pub path: PathBuf,
    /// The path relative to the working directory, as reports print it.
    pub display_path: String,
    pub kind: &'static Kind,
    pub roots: Roots,
    pub is_readable: bool,
    /// Empty unless the report shows source lines.
    pub text: String,
}

impl Source {
    /// The path from the root of the repository, which is how code hosts know the file.
    pub fn path_in_repository(&self) -> String {
        self.roots.repository.as_ref().map_or_else(|| self.display_path.clone(), |git| git.hosted_path(&self.path))
    }
}

#[derive(Clone)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Span,
    pub start: Position,
    pub end: Position,
}

impl Location {
    pub fn new(source: &Arc<Source>, lines: &LineIndex, span: Span) -> Location {
        let [start, end] = lines.positions(span.range());
        Location { source: source.clone(), span, start, end }
    }
}

/// A finding with its final level and its location.
pub struct Diagnostic {
    pub finding: Finding,
    pub level: Level,
    pub location: Location,
    /// The locations of the finding's related places.
    pub related: Vec<Location>,
    /// The indices of the configuration's `ignore` entries that match the finding.
    pub ignored_by: Vec<usize>,
}

impl Diagnostic {
    /// A copy that is good for counting.
    pub fn without_fix(&self) -> Diagnostic {
        let finding = Finding::new(self.finding.rule, self.finding.place, &self.finding.message);
        Diagnostic {
            finding,
            level: self.level,
            location: self.location.clone(),
            related: Vec::new(),
            ignored_by: Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Outcome {
    pub files: Vec<Arc<Source>>,
    pub diagnostics: Vec<Diagnostic>,
    /// Empty unless the check was given a scheduler.
    pub plans: Plans,
    pub ignored: usize,
    /// The findings that are hidden because the base had them too.
    pub preexisting: Vec<Diagnostic>,
    /// The files that have the same bytes in the base. Empty without `--only-new`.
    pub(super) unchanged: HashSet<PathBuf>,
    /// The path and rule of each fix made.
    pub fixed: Vec<(String, Rule)>,
    pub changes: Vec<FileChange>,
    /// The errors that kept some files from being checked. A run that has one must not pass.
    pub file_errors: Vec<Error>,
    pub unmatched_lists: Vec<UnmatchedSetting>,
}

impl Outcome {
    pub fn append(&mut self, mut part: Outcome) {
        self.files.append(&mut part.files);
        self.unchanged.extend(part.unchanged);
        self.plans.append(part.plans);
        self.fixed.append(&mut part.fixed);
        self.changes.append(&mut part.changes);
        self.diagnostics.append(&mut part.diagnostics);
    }

    /// Drops the findings that the configuration hides, and sorts everything for the report.
    pub fn filter_and_sort(&mut self) {
        self.diagnostics.retain(|diagnostic| {
            self.ignored += usize::from(diagnostic.level != Level::Off && !diagnostic.ignored_by.is_empty());
            diagnostic.level != Level::Off && diagnostic.ignored_by.is_empty()
        });
        self.files.sort_by(|a, b| a.display_path.cmp(&b.display_path));
        self.plans.sort();
        self.fixed.sort();
        self.file_errors.sort_by_cached_key(Error::to_string);
        self.file_errors.dedup_by_key(|error| error.to_string());
        self.changes.sort_by(|a, b| a.path.cmp(&b.path));
        self.diagnostics.sort_by(|a, b| {
            a.location
                .source
                .display_path
                .cmp(&b.location.source.display_path)
                .then(a.location.start.cmp(&b.location.start))
        });
    }

    /// Fails if a file could not be checked.
    pub fn into_result(self) -> Result<Outcome> {
        self.file_errors.first().cloned().map_or(Ok(self), Err)
    }

    pub fn has_checked_nothing(&self) -> bool {
        self.files.is_empty() && self.diagnostics.is_empty()
    }

    pub fn count(&self, level: Level) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.level == level).count()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> + Clone {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.level == Level::Error)
    }
}
