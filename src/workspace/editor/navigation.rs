//! What is at a position of a file, where it is defined, and what refers to it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::model::index::{Index, Reference, ReferenceKind, Symbol};
use crate::text::{Place, lines};
use crate::workspace::check::AnalyzedUnit;

/// The index of a unit, with the texts that its places point into.
pub struct View {
    pub files: Vec<(PathBuf, String)>,
    /// The position of the file that was asked about.
    pub current: usize,
    pub index: Index,
}

/// A position in one of the lists of the index.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Task(usize),
    Requirement(usize),
}

impl Target {
    pub(super) fn of(reference: &Reference) -> Option<Target> {
        match reference.kind {
            ReferenceKind::Citation => Some(Target::Requirement(reference.target?)),
            ReferenceKind::Dependency | ReferenceKind::Mention => Some(Target::Task(reference.target?)),
            ReferenceKind::CycleNumber => None,
        }
    }
}

impl View {
    pub(super) fn new(unit: AnalyzedUnit, path: &Path) -> Option<View> {
        let current = unit.files.iter().position(|file| file.path() == path && !unit.foreign.contains(&file.index))?;
        let files = unit.files.into_iter().map(|file| (file.path().into(), file.document.into_text())).collect();
        Some(View { files, current, index: unit.analysis.index })
    }

    pub fn text(&self) -> &str {
        &self.files[self.current].1
    }

    pub fn symbol(&self, target: Target) -> &Symbol {
        match target {
            Target::Task(position) => &self.index.tasks[position],
            Target::Requirement(position) => &self.index.requirements[position],
        }
    }

    /// A cursor just after the last character is still at a word.
    fn is_at(&self, place: Place, offset: usize) -> bool {
        place.file == self.current && (place.span.start()..=place.span.end()).contains(&offset)
    }

    fn line_around(&self, offset: usize) -> Range<usize> {
        lines::start(self.text(), offset)..lines::end(self.text(), offset)
    }

    fn starts_in(&self, place: Place, line: &Range<usize>) -> bool {
        place.file == self.current && (line.start..=line.end).contains(&place.span.start())
    }

    /// An OpenSpec entry is one reference, so all of its line counts.
    pub fn reference_at(&self, offset: usize) -> Option<&Reference> {
        let line = self.line_around(offset);
        let mut references = self.index.references.iter();
        let exact = references.clone().find(|reference| self.is_at(reference.place, offset));
        exact.or_else(|| {
            references
                .find(|it| it.kind == ReferenceKind::Citation && it.task.is_none() && self.starts_in(it.place, &line))
        })
    }

    /// The task or requirement that starts on the line of `offset`. Of several, the last one that starts before it.
    pub fn symbol_on_line(&self, offset: usize) -> Option<Target> {
        let line = self.line_around(offset);
        let tasks = (0..self.index.tasks.len()).map(Target::Task);
        let all = tasks.chain((0..self.index.requirements.len()).map(Target::Requirement));
        let mut on_line = Vec::from_iter(all.filter(|&target| self.starts_in(self.symbol(target).place, &line)));
        on_line.sort_by_key(|&target| self.symbol(target).place.span);
        let before = on_line.iter().rfind(|&&target| self.symbol(target).place.span.start() <= offset);
        before.or(on_line.first()).copied()
    }

    /// What the reference at `offset` names, or else what is defined on that line.
    pub fn target_at(&self, offset: usize) -> Option<Target> {
        match self.reference_at(offset) {
            Some(reference) => Target::of(reference),
            None => self.symbol_on_line(offset),
        }
    }

    /// The task whose line is at `offset`. In YAML, any of its lines will do.
    pub(super) fn task_at(&self, offset: usize) -> Option<&Symbol> {
        if let Some(Target::Task(task)) = self.symbol_on_line(offset) {
            return Some(&self.index.tasks[task]);
        }
        let mut tasks = self.index.tasks.iter().filter(|_| !self.index.is_markdown);
        tasks.find(|task| self.is_at(Place { file: task.place.file, span: task.extent }, offset))
    }

    pub fn references_to(&self, target: Target) -> Vec<&Reference> {
        match target {
            Target::Task(task) => self.index.references_to_task(task),
            Target::Requirement(requirement) => self.index.references_to_requirement(requirement),
        }
    }
}
