//! What a format has learned from reading a plan: what it defines, and what refers to what.
//!
//! Everything that works with tasks or requirements reads this, and nothing scans a line for ids a second time. An index
//! owns its text, so it outlives the files that it was read from.

mod renumber;
mod requirements;
mod versions;

use std::collections::BTreeSet;

pub use renumber::NewIds;

use super::graph::State;
use super::graph::resolve::IdKey;
use crate::text::{Place, Span};

#[derive(Default)]
pub struct Index {
    pub title: String,
    /// The path of the archived plan that this one follows.
    pub predecessor: Option<String>,
    /// Whether the tasks are the boxes of a Markdown list. Such a task keeps its id, however it is reworded.
    pub is_markdown: bool,
    /// Gives the part of a task's id that is compared. With None, all of it is.
    pub id_key: Option<IdKey>,
    /// Tasks and their groups, in the order of the file.
    pub tasks: Vec<Symbol>,
    /// The ids of the tasks of a Markdown list that are struck through, or that could not be read.
    pub uncounted_ids: Vec<String>,
    /// Whether a Markdown list has lines that look like tasks and could not be read.
    pub has_unread_tasks: bool,
    /// Requirements, their groups and stories, in the order of their ids. So a range of ids is a range of this list.
    pub requirements: Vec<Symbol>,
    /// Whether the id of a requirement is its name, and not a number.
    pub has_named_requirements: bool,
    /// Whether a task has a citation that names no id, such as `All`.
    pub has_vague_citation: bool,
    /// The entries of a log, and then its archive rows.
    pub cycles: Vec<Symbol>,
    /// The headings of a Markdown list.
    pub headings: Vec<Symbol>,
    /// Sorted by [`Reference::task`].
    pub references: Vec<Reference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Task,
    /// A line that only stands for the tasks below it, or a heading that stands for the criteria below it.
    Group,
    Requirement,
    Story,
    Cycle,
    /// A cycle that has been compacted to one line.
    ArchiveRow,
    Heading,
}

#[derive(Clone)]
pub struct Symbol {
    pub kind: SymbolKind,
    /// As it is written, or else a position such as `#3`.
    pub id: String,
    /// A task's name, a requirement's whole text, or what a cycle did.
    pub name: String,
    /// The name without the ids in it, if it has any: a task's dependencies and citations, or a story's own number.
    pub bare_name: Option<String>,
    /// The subject of a finding about it, if that is not its id.
    pub subject: Option<String>,
    pub state: State,
    pub is_optional: bool,
    /// Where a finding about it points.
    pub place: Place,
    /// The characters of its id. None if it has no id of its own, or gets it through an alias.
    pub id_span: Option<Span>,
    /// Its status or its box.
    pub status_span: Span,
    /// All its lines.
    pub extent: Span,
    /// The symbol that it belongs to, in the same list of the index.
    pub parent: Option<usize>,
    /// The nearest of [`Index::headings`] above it.
    pub heading: Option<usize>,
    /// A cycle's timestamp.
    pub time: Option<String>,
    /// The acceptance criteria that are written in a task itself.
    pub acceptance: Vec<String>,
}

impl Symbol {
    pub fn new(kind: SymbolKind, id: impl Into<String>, name: impl Into<String>, place: Place) -> Symbol {
        Symbol {
            kind,
            id: id.into(),
            name: name.into(),
            bare_name: None,
            subject: None,
            state: State::Unknown,
            is_optional: false,
            place,
            id_span: None,
            status_span: place.span,
            extent: place.span,
            parent: None,
            heading: None,
            time: None,
            acceptance: Vec::new(),
        }
    }

    pub fn subject(&self) -> &str {
        self.subject.as_deref().unwrap_or(&self.id)
    }

    pub fn is_group(&self) -> bool {
        self.kind == SymbolKind::Group
    }

    /// False for a position such as `#3`, which shifts when a line is added.
    pub fn has_written_id(&self) -> bool {
        !self.id.is_empty() && !self.id.starts_with('#')
    }

    pub fn status_place(&self) -> Place {
        Place { file: self.place.file, span: self.status_span }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceKind {
    Dependency,
    /// Names a task without waiting on it, as a Kiro wave and `superseded_by` do.
    Mention,
    Citation,
    /// A second place in which an archive row has its own number.
    CycleNumber,
}

/// How a reference is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Id,
    /// `T004` in `T004-T006`. The next reference is the other end.
    RangeStart,
    RangeEnd,
    /// A task's name, or a YAML alias. It has no id that could be rewritten.
    Indirect,
}

#[derive(Clone)]
pub struct Reference {
    pub kind: ReferenceKind,
    pub spelling: Spelling,
    /// The id as it is written, or else the whole reference.
    pub written: String,
    pub place: Place,
    /// The task that it is written in.
    pub task: Option<usize>,
    /// What it names, in the list of the index that its kind refers to. None if that is nothing, or several things.
    pub target: Option<usize>,
    /// For the start of a range of dependencies, the tasks between its two ends.
    pub between: Vec<usize>,
}

impl Reference {
    pub fn new(kind: ReferenceKind, written: &str, place: Place, task: Option<usize>) -> Reference {
        let written = written.into();
        Reference { kind, spelling: Spelling::Id, written, place, task, target: None, between: Vec::new() }
    }

    pub fn is_in_range(&self) -> bool {
        matches!(self.spelling, Spelling::RangeStart | Spelling::RangeEnd)
    }

    pub fn names_task(&self) -> bool {
        matches!(self.kind, ReferenceKind::Dependency | ReferenceKind::Mention)
    }
}

impl Spelling {
    /// The ids of a range with their spellings, or the one id if both ends are the same text.
    pub fn of_range([first, last]: [&str; 2]) -> Vec<(&str, Spelling)> {
        if std::ptr::eq(first, last) {
            return vec![(first, Spelling::Id)];
        }
        vec![(first, Spelling::RangeStart), (last, Spelling::RangeEnd)]
    }
}

impl Index {
    /// Call this after the last reference has been added.
    pub fn sort_references(&mut self) {
        self.references.sort_by_key(|reference| reference.task);
    }

    pub fn references_in(&self, task: usize) -> &[Reference] {
        let start = self.references.partition_point(|reference| reference.task < Some(task));
        let end = self.references.partition_point(|reference| reference.task <= Some(task));
        &self.references[start..end]
    }

    /// The tasks and groups that a task's own lines name as its dependencies.
    pub fn dependencies_of(&self, task: usize) -> BTreeSet<usize> {
        let mut dependencies = BTreeSet::new();
        for reference in self.references_in(task) {
            if reference.kind == ReferenceKind::Dependency {
                dependencies.extend(reference.target);
                dependencies.extend(&reference.between);
            }
        }
        dependencies
    }

    /// The references that name a task, alone or within a range.
    pub fn references_to_task(&self, task: usize) -> Vec<&Reference> {
        let references = self.references.iter().filter(|reference| reference.names_task());
        references.filter(|reference| reference.target == Some(task) || reference.between.contains(&task)).collect()
    }

    /// How many of the tasks are work, and not groups.
    pub fn task_count(&self) -> usize {
        self.tasks.iter().filter(|task| !task.is_group()).count()
    }
}
