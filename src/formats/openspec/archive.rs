//! Applies a delta to its main spec as `openspec archive` does, and reports each entry that it would refuse.
//!
//! OpenSpec stops at the first fault. This goes on, and reads a lone near miss as the name that was meant.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use super::delta::{Delta, Entry, Name, Verb};
use super::requirement::{Block, folded};
use super::spec::MainSpec;
use crate::finding::{Applicability, Edit, Finding, Fix, Rule};
use crate::text::words::{self, plural, quoted};
use crate::text::{Place, Splice};

/// Each suggestion compares a name with all the others, so one capability gets only so many.
const MAX_SUGGESTIONS: usize = 100;
/// The share of letter pairs that a name needs to be suggested. A suggestion is only ever shown, and never written.
const MIN_LIKENESS: f64 = 0.4;

/// What one entry would do.
#[derive(Clone, Copy, Default)]
pub struct Applied<'c> {
    pub effect: Effect,
    /// The position of the requirement that it names in the main spec.
    pub in_spec: Option<usize>,
    /// The block that a MODIFIED entry replaces.
    pub replaced: Option<&'c Block<'c>>,
    /// The position of the delta that brings in the name, and so must be archived first.
    pub stacked_on: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Effect {
    #[default]
    Changes,
    /// The main spec already is as the entry wants it.
    Synced,
    Refused,
}

/// A name that an open change adds, or renames a requirement to.
struct Provider<'c> {
    delta: usize,
    block: Option<&'c Block<'c>>,
}

/// What the deltas of one capability are applied to.
pub struct Target<'c> {
    /// None if the capability is new.
    spec: Option<&'c MainSpec<'c>>,
    providers: HashMap<&'c str, Vec<Provider<'c>>>,
    suggestions_left: Cell<usize>,
}

impl<'c> Target<'c> {
    pub fn new(spec: Option<&'c MainSpec<'c>>, deltas: impl Iterator<Item = &'c Delta<'c>>) -> Target<'c> {
        let mut providers: HashMap<&str, Vec<Provider>> = HashMap::new();
        for (position, delta) in deltas.enumerate() {
            for entry in &delta.entries {
                let (name, block) = match entry.new_name {
                    Some(new_name) => (new_name.text, spec.and_then(|spec| spec.block_like(entry.name.text))),
                    None if entry.verb == Verb::Added => (entry.name.text, entry.block.as_ref()),
                    None => continue,
                };
                let known = providers.entry(name).or_default();
                if known.last().is_none_or(|last| last.delta != position) {
                    known.push(Provider { delta: position, block });
                }
            }
        }
        Target { spec, providers, suggestions_left: Cell::new(MAX_SUGGESTIONS) }
    }

    /// Returns what each entry of the delta at `position` would do.
    pub fn apply(
        &self,
        position: usize,
        delta: &'c Delta<'c>,
        may_retire: bool,
        findings: &mut Vec<Finding>,
    ) -> Vec<Applied<'c>> {
        let mut merge = Merge {
            target: self,
            position,
            delta,
            written_names: delta.entries.iter().map(|entry| entry.name.text).collect(),
            gone: HashSet::new(),
            new: HashMap::new(),
            findings,
        };
        let mut applied = vec![Applied::default(); delta.entries.len()];
        let mut order = Vec::new();
        for (number, clash) in delta.clashes().into_iter().enumerate() {
            match clash {
                Some(finding) => applied[number] = merge.refuse(finding),
                None => order.push(number),
            }
        }
        order.sort_by_key(|&number| delta.entries[number].verb);
        for number in order {
            applied[number] = merge.apply(&delta.entries[number]);
        }
        merge.check_result(&applied, may_retire);
        applied
    }

    fn nearest_name(&self, name: &str) -> Option<&'c Block<'c>> {
        self.suggestions_left.set(self.suggestions_left.get().checked_sub(1)?);
        let name = words::clipped(name).to_lowercase();
        let mut best = None;
        let mut best_likeness = MIN_LIKENESS;
        for block in &self.spec?.blocks {
            let likeness = strsim::sorensen_dice(&name, &words::clipped(block.name).to_lowercase());
            if likeness > best_likeness {
                best = Some(block);
                best_likeness = likeness;
            }
        }
        best
    }
}

/// A requirement that is there at some step of a merge.
#[derive(Clone, Copy)]
struct Requirement<'c> {
    name: &'c str,
    place: Place,
    /// None if its text is not known, as after a rename of a requirement that does not exist.
    block: Option<&'c Block<'c>>,
    in_spec: Option<usize>,
}

/// The main spec while one delta is applied to it. It holds only the differences, so that it costs nothing to start.
struct Merge<'m, 'c> {
    target: &'m Target<'c>,
    position: usize,
    delta: &'c Delta<'c>,
    written_names: HashSet<&'c str>,
    /// The names of the main spec that were removed or renamed.
    gone: HashSet<&'c str>,
    /// The requirements that were added or renamed, by their folded names.
    new: HashMap<String, Requirement<'c>>,
    findings: &'m mut Vec<Finding>,
}

impl<'c> Merge<'_, 'c> {
    fn in_spec(&self, position: usize) -> Option<Requirement<'c>> {
        let block = self.target.spec?.blocks.get(position).filter(|block| !self.gone.contains(block.name))?;
        Some(Requirement { name: block.name, place: block.place, block: Some(block), in_spec: Some(position) })
    }

    fn find(&self, name: &str) -> Option<Requirement<'c>> {
        let old = self.target.spec.and_then(|spec| self.in_spec(spec.position_of(name)?));
        old.or_else(|| self.new.get(&folded(name)).copied().filter(|new| new.name == name))
    }

    /// Up to two near misses of `name`, other than `except`.
    fn near_misses(&self, name: &str, except: &str) -> Vec<Requirement<'c>> {
        let positions = self.target.spec.map_or(&[][..], |spec| spec.positions_like(name));
        let alike = positions.iter().filter_map(|&at| self.in_spec(at)).chain(self.new.get(&folded(name)).copied());
        alike.filter(|other| other.name != name && other.name != except).take(2).collect()
    }

    fn remove(&mut self, requirement: Requirement<'c>) {
        self.gone.insert(requirement.name);
        self.new.remove(&folded(requirement.name));
    }

    fn insert(&mut self, name: Name<'c>, block: Option<&'c Block<'c>>, in_spec: Option<usize>) {
        self.new.insert(folded(name.text), Requirement { name: name.text, place: name.place, block, in_spec });
    }

    fn refuse(&mut self, finding: Finding) -> Applied<'c> {
        self.findings.push(finding);
        Applied { effect: Effect::Refused, ..Applied::default() }
    }

    fn apply(&mut self, entry: &'c Entry<'c>) -> Applied<'c> {
        let mut applied = match (entry.new_name, &entry.block) {
            (Some(new_name), _) => self.rename(entry, new_name),
            (None, None) => self.delete(entry),
            (None, Some(block)) if entry.verb == Verb::Added => self.add(entry, block),
            (None, Some(block)) => self.modify(entry, block),
        };
        // The faults of a synced block are those of the main spec, and are reported there.
        if let Some(block) = entry.block.as_ref().filter(|_| applied.effect != Effect::Synced) {
            let faults = self.delta.check_block(block);
            if faults.iter().any(|fault| fault.rule != Rule::UnreadRequirement) {
                applied.effect = Effect::Refused;
            }
            self.findings.extend(faults);
        }
        applied
    }

    /// Finds the requirement that an entry names. If there is none, this reports the entry and returns the one that was
    /// meant, if that is certain.
    fn resolve(&mut self, entry: &Entry<'c>, except: &str) -> (Option<Requirement<'c>>, Applied<'c>) {
        if let Some(found) = self.find(entry.name.text) {
            return (Some(found), Applied { in_spec: found.in_spec, ..Applied::default() });
        }
        let providers = self.target.providers.get(entry.name.text).map_or(&[][..], Vec::as_slice);
        let mut others = providers.iter().filter(|provider| provider.delta != self.position);
        if let Some(first) = others.next() {
            // With two changes that add the name, it is not known whose text this entry will meet.
            let block = if others.next().is_none() { first.block } else { None };
            let place = block.map_or(entry.name.place, |block| block.place);
            let provided = Requirement { name: entry.name.text, place, block, in_spec: None };
            return (Some(provided), Applied { stacked_on: Some(first.delta), ..Applied::default() });
        }
        let near_misses = self.near_misses(entry.name.text, except);
        let meant = if near_misses.len() == 1 { Some(near_misses[0]) } else { None };
        if near_misses.is_empty() && entry.verb == Verb::Removed {
            return (None, Applied { effect: Effect::Synced, ..Applied::default() });
        }
        let finding = match near_misses.first() {
            Some(near_miss) => self.misspelled(entry, near_miss, meant.is_some()),
            None => self.unknown(entry),
        };
        (meant, Applied { in_spec: meant.and_then(|meant| meant.in_spec), ..self.refuse(finding) })
    }

    fn rename(&mut self, entry: &Entry<'c>, new_name: Name<'c>) -> Applied<'c> {
        let is_gone =
            self.find(entry.name.text).is_none() && self.near_misses(entry.name.text, new_name.text).is_empty();
        if let Some(renamed) = self.find(new_name.text).filter(|_| is_gone) {
            return Applied { effect: Effect::Synced, in_spec: renamed.in_spec, ..Applied::default() };
        }
        let (old, applied) = self.resolve(entry, new_name.text);
        let old_name = old.map_or(entry.name.text, |old| old.name);
        let taken = self.find(new_name.text).or_else(|| self.near_misses(new_name.text, old_name).pop());
        if let Some(taken) = taken {
            let finding = Finding { place: new_name.place, ..name_taken(entry, new_name.text, &taken) };
            return Applied { in_spec: applied.in_spec, ..self.refuse(finding.help("choose a name that is free")) };
        }
        if let Some(old) = old {
            self.remove(old);
        }
        self.insert(new_name, old.and_then(|old| old.block), applied.in_spec);
        applied
    }

    fn delete(&mut self, entry: &Entry<'c>) -> Applied<'c> {
        let (old, applied) = self.resolve(entry, "");
        if let Some(old) = old {
            self.remove(old);
        }
        applied
    }

    fn modify(&mut self, entry: &Entry<'c>, block: &Block<'c>) -> Applied<'c> {
        let (old, mut applied) = self.resolve(entry, "");
        let Some(old) = old.and_then(|old| old.block) else { return applied };
        applied.replaced = Some(old);
        let lost = old.scenarios_missing_from(block);
        if !lost.is_empty() {
            self.findings.push(lost_scenarios(entry, old, &lost));
            applied.effect = Effect::Refused;
        } else if applied.effect == Effect::Changes && applied.stacked_on.is_none() && old.has_body_of(block) {
            applied.effect = Effect::Synced;
        }
        applied
    }

    fn add(&mut self, entry: &Entry<'c>, block: &'c Block<'c>) -> Applied<'c> {
        let Some(taken) = self.find(block.name).or_else(|| self.near_misses(block.name, "").pop()) else {
            self.insert(entry.name, Some(block), None);
            return Applied::default();
        };
        if taken.block.is_some_and(|old| old.heading_line() == block.heading_line() && old.has_body_of(block)) {
            return Applied { effect: Effect::Synced, in_spec: taken.in_spec, ..Applied::default() };
        }
        let help = format!(
            "to change it, move this entry to MODIFIED under the name {}; otherwise choose another name",
            quoted(taken.name)
        );
        Applied { in_spec: taken.in_spec, ..self.refuse(name_taken(entry, block.name, &taken).help(help)) }
    }

    fn has_no_requirement(&self) -> bool {
        let left = self.target.spec.map_or(0, |spec| {
            spec.count().saturating_sub(self.gone.iter().filter(|name| spec.position_of(name).is_some()).count())
        });
        left == 0 && self.new.is_empty()
    }

    /// The rules that depend on what all the entries do together.
    fn check_result(&mut self, applied: &[Applied], may_retire: bool) {
        let entries = &self.delta.entries;
        let has_only_removals = entries.iter().all(|entry| entry.verb == Verb::Removed);
        let is_emptied = entries.iter().all(|entry| entry.block.is_none())
            && self.has_no_requirement()
            && applied.iter().all(|entry| entry.stacked_on.is_none());
        if let Some(last) = entries.last().filter(|_| is_emptied && !may_retire) {
            let help = "to delete the capability, set `retire_capabilities: true` beside `schema` in the change's .openspec.yaml";
            let finding =
                Finding::new(Rule::InvalidStructure, last.name.place, "the main spec would have no requirement left");
            self.findings.push(finding.field("retire_capabilities").help(help));
        }

        // If all else is synced, an agent has applied the whole delta by hand, its removals included.
        let mut others = entries.iter().zip(applied).filter(|(entry, _)| entry.verb != Verb::Removed);
        let is_synced = !has_only_removals && others.all(|(_, applied)| applied.effect == Effect::Synced);
        for (entry, applied) in entries.iter().zip(applied) {
            if entry.verb == Verb::Removed && applied.effect == Effect::Synced && !is_synced && !is_emptied {
                let finding = self.unknown(entry).warning();
                self.findings.push(finding);
            }
        }

        for name in &self.delta.bare_removals {
            if self.find(name.text).is_some() && !self.written_names.contains(name.text) {
                let message =
                    format!("OpenSpec does not read this as an entry, so {} is not removed", quoted(name.text));
                let finding = Finding::new(Rule::UnreadRequirement, name.place, message).subject(name.text);
                self.findings.push(finding.help("write it as `### Requirement: NAME`"));
            }
        }
    }

    fn unknown(&self, entry: &Entry) -> Finding {
        let name = quoted(entry.name.text);
        let verb = entry.verb.word();
        if self.target.spec.is_none() {
            let finding =
                entry.finding(Rule::UnknownReference, format!("{name} is {verb}, but its capability has no main spec"));
            return finding
                .help("check the name of the delta's folder; a new capability can only have ADDED requirements");
        }
        let finding = entry
            .finding(Rule::UnknownReference, format!("{name} is {verb}, but the main spec has no such requirement"));
        match self.target.nearest_name(entry.name.text) {
            Some(nearest) => {
                finding.help(format!("did you mean `{}`?", nearest.name)).related(nearest.place, "the nearest name")
            }
            None if entry.verb == Verb::Modified => {
                finding.help("copy the name from the main spec, or move this entry to ADDED")
            }
            None => finding.help("copy the name from the main spec, or delete this entry"),
        }
    }

    fn misspelled(&self, entry: &Entry, near_miss: &Requirement, is_only_one: bool) -> Finding {
        let message = format!("{} differs in case or spacing from the requirement's name", quoted(entry.name.text));
        let finding = entry.finding(Rule::UnknownReference, message).related(near_miss.place, "spelled so here");
        let finding = finding.help(format!("write it exactly: `{}`", near_miss.name));
        // If another entry has that name already, the fix would only make the two clash.
        if !is_only_one || self.written_names.contains(near_miss.name) {
            return finding;
        }
        let edit = Edit::respelling(vec![Splice::new(entry.name.place.span.range(), near_miss.name)]);
        finding.fix(Fix { applicability: Applicability::Safe, edit })
    }
}

fn name_taken(entry: &Entry, name: &str, taken: &Requirement) -> Finding {
    let message = match entry.verb {
        Verb::Added => format!("{} is ADDED, but that requirement exists, with other text", quoted(name)),
        _ => format!("a requirement is RENAMED to {}, but that name is taken", quoted(name)),
    };
    entry.finding(Rule::DuplicateId, message).related(taken.place, "it is defined here")
}

fn lost_scenarios(entry: &Entry, old: &Block, lost: &[&str]) -> Finding {
    let names = words::list(lost.iter().map(|name| quoted(name)), "and");
    let message = format!("{} would lose {}: {names}", quoted(entry.name.text), plural(lost.len(), "scenario"));
    let finding = entry.finding(Rule::LostScenario, message).related(old.place, "the block that it replaces");
    finding
        .help("a MODIFIED entry replaces the whole requirement, so copy each of its scenarios here under the same name")
}
