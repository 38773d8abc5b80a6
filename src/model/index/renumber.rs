//! Gives tasks, requirements or cycles new ids. Every write that changes an id comes through here.

use std::collections::HashMap;

use super::{Index, Reference, ReferenceKind, Spelling, Symbol};
use crate::text::Place;

/// The new id of some symbols, each by its position in its list of the index.
pub type NewIds = HashMap<usize, String>;

/// The text to write at each place.
#[derive(Default)]
pub struct Renumbering<'a> {
    pub replacements: Vec<(Place, String)>,
    /// The ranges that hold an id which changes. They are left as they are, because the ids in between would change too.
    pub ranges: Vec<&'a Reference>,
}

impl Index {
    pub fn renumber_tasks(&self, new_ids: &NewIds) -> Renumbering<'_> {
        let references = self.references.iter().filter(|reference| reference.names_task());
        renumber(&self.tasks, references, new_ids)
    }

    pub fn renumber_requirements(&self, new_ids: &NewIds) -> Renumbering<'_> {
        let citations = self.references.iter().filter(|it| it.kind == ReferenceKind::Citation && !it.is_in_range());
        let mut renumbering = renumber(&self.requirements, citations, new_ids);
        for &requirement in new_ids.keys() {
            renumbering
                .ranges
                .extend(self.references_to_requirement(requirement).into_iter().filter(|it| it.is_in_range()));
        }
        renumbering
    }

    pub fn renumber_cycles(&self, new_ids: &NewIds) -> Renumbering<'_> {
        let references = self.references.iter().filter(|reference| reference.kind == ReferenceKind::CycleNumber);
        renumber(&self.cycles, references, new_ids)
    }
}

fn renumber<'a>(
    symbols: &[Symbol],
    references: impl Iterator<Item = &'a Reference>,
    new_ids: &NewIds,
) -> Renumbering<'a> {
    let mut renumbering = Renumbering::default();
    for (position, symbol) in symbols.iter().enumerate() {
        if let Some(id) = new_ids.get(&position)
            && let Some(span) = symbol.id_span
        {
            renumbering.replacements.push((Place { file: symbol.place.file, span }, id.clone()));
        }
    }
    for reference in references {
        if reference.is_in_range() {
            if reference.target.iter().chain(&reference.between).any(|target| new_ids.contains_key(target)) {
                renumbering.ranges.push(reference);
            }
        } else if let Some(target) = reference.target
            && let Some(id) = new_ids.get(&target)
        {
            renumbering.replacements.extend(reference.rewritten(&symbols[target].id, id));
        }
    }
    renumbering
}

impl Reference {
    /// The replacement that makes this reference to `old_id` name `new_id`. None unless it is written as one id.
    pub fn rewritten(&self, old_id: &str, new_id: &str) -> Option<(Place, String)> {
        if self.spelling != Spelling::Id {
            return None;
        }
        // `FR-012a` may cite a part of `FR-012`, and keeps its letter.
        let part = self.written.strip_prefix(old_id).filter(|_| self.kind == ReferenceKind::Citation);
        Some((
            self.place,
            [new_id, part.filter(|part| part.bytes().all(|it| it.is_ascii_alphabetic())).unwrap_or_default()].concat(),
        ))
    }
}
