//! Which tasks cite which requirements, and which requirement is which in another version.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::{Index, Reference, ReferenceKind, Spelling, Symbol, SymbolKind};
use crate::model::matching::{Identity, Match, Matching, unmatched};

impl Index {
    /// The requirements and stories that a task's own lines cite. A citation of a group is one of all its criteria.
    pub fn cited_by(&self, task: usize) -> BTreeSet<usize> {
        let citations = self.citations(self.references_in(task));
        citations.flat_map(|(_, covered)| covered).filter(|&requirement| !self.has_criteria(requirement)).collect()
    }

    /// Each citation among `references`, with the requirements that it covers. The end of a range covers all of the range
    /// but its start.
    fn citations<'a>(&'a self, references: &'a [Reference]) -> impl Iterator<Item = (&'a Reference, Range<usize>)> {
        references.iter().enumerate().filter_map(|(position, reference)| {
            let target = reference.target.filter(|_| reference.kind == ReferenceKind::Citation)?;
            let mut first = target;
            if reference.spelling == Spelling::RangeEnd {
                let start = position.checked_sub(1).and_then(|previous| references[previous].target);
                first = start.map_or(target, |start| (start + 1).min(target));
            }
            Some((reference, first..self.end_of_requirement(target)))
        })
    }

    /// The citations of a requirement, or of any of its criteria.
    pub fn references_to_requirement(&self, requirement: usize) -> Vec<&Reference> {
        let own = requirement..self.end_of_requirement(requirement);
        let citations =
            self.citations(&self.references).filter(|(_, covered)| covered.start < own.end && own.start < covered.end);
        citations.map(|(reference, _)| reference).collect()
    }

    /// The tasks that cite a requirement, or any of its criteria.
    pub fn tasks_citing(&self, requirement: usize) -> BTreeSet<usize> {
        self.citing_tasks().drain(requirement..self.end_of_requirement(requirement)).flatten().collect()
    }

    /// For each requirement, the tasks that cite it, in the order of the file. A group's citation counts for its tasks.
    pub fn citing_tasks(&self) -> Vec<Vec<usize>> {
        let mut citing = vec![Vec::new(); self.requirements.len()];
        let own = Vec::from_iter((0..self.tasks.len()).map(|task| self.cited_by(task)));
        for task in (0..self.tasks.len()).filter(|&task| !self.tasks[task].is_group()) {
            let outer = std::iter::successors(self.tasks[task].parent, |&parent| self.tasks[parent].parent);
            let groups = outer.filter(|&parent| self.tasks[parent].is_group());
            for &requirement in groups.chain([task]).flat_map(|citer| &own[citer]) {
                if citing[requirement].last() != Some(&task) {
                    citing[requirement].push(task);
                }
            }
        }
        citing
    }

    /// The position after a requirement and its criteria.
    fn end_of_requirement(&self, requirement: usize) -> usize {
        let later = &self.requirements[requirement + 1..];
        requirement + 1 + later.iter().take_while(|symbol| symbol.parent == Some(requirement)).count()
    }

    pub fn has_criteria(&self, requirement: usize) -> bool {
        self.requirements.get(requirement + 1).is_some_and(|next| next.parent == Some(requirement))
    }

    /// Finds the requirements of `old` in `new`, by their text and otherwise by their id. Where the id is a name, as in
    /// OpenSpec, that comes first. Shared words do not count, because criteria are all written in one pattern.
    pub fn compare_requirements(old: &Index, new: &Index) -> Matching {
        let mut matching = Matching::unmatched(old.requirements.len(), new.requirements.len());
        let has_names = old.has_named_requirements || new.has_named_requirements;
        if has_names {
            pair_by_id(old, new, &mut matching);
        }
        // A story is never taken for a requirement, nor a heading for one of its criteria.
        for kind in [SymbolKind::Requirement, SymbolKind::Story, SymbolKind::Group] {
            let old_left = old.left_of_kind(kind, &matching.in_new);
            let new_left = new.left_of_kind(kind, &matching.in_old);
            let by_text =
                Matching::certain(&old.requirement_identities(&old_left), &new.requirement_identities(&new_left));
            matching.add(&by_text, &old_left, &new_left);
        }
        if !has_names {
            pair_by_id(old, new, &mut matching);
        }
        matching
    }

    fn left_of_kind(&self, kind: SymbolKind, matches: &[Match]) -> Vec<usize> {
        unmatched(matches).filter(|&position| self.requirements[position].kind == kind).collect()
    }

    fn requirement_identities(&self, positions: &[usize]) -> Vec<Identity<'_>> {
        positions.iter().map(|&position| self.requirements[position].identity()).collect()
    }
}

impl Symbol {
    /// What a requirement is recognised by in another version.
    pub fn identity(&self) -> Identity<'_> {
        Identity::new(self.bare_name()).with_id(Some(&self.id))
    }
}

fn pair_by_id(old: &Index, new: &Index, matching: &mut Matching) {
    let left: HashMap<&str, usize> =
        unmatched(&matching.in_old).map(|at| (new.requirements[at].id.as_str(), at)).collect();
    for (position, requirement) in old.requirements.iter().enumerate() {
        if let Some(&counterpart) = left.get(requirement.id.as_str()) {
            matching.pair(position, Match::Unsure(counterpart));
        }
    }
}
