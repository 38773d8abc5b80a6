//! `stale-reference`: a citation or a dependency is written as in the base, but what it named there has another id now.
//!
//! Kiro numbers criteria by their position, so one new criterion changes what every later citation means.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::finding::{Applicability, Edit, Finding, Fix, Rule};
use crate::model::index::{Index, Reference, ReferenceKind, Spelling, Symbol};
use crate::model::matching::{Identity, Match, Matching};
use crate::syntax::Document;
use crate::text::Place;
use crate::text::words::{clipped, quoted};

/// Adds the findings about the tasks in `document` to `findings`. Each task is compared with the first of the `earlier`
/// versions that has it. A reference that names nothing now has a finding already, which gets the fix.
pub fn check(earlier: &[&Index], now: &Index, document: &Document, findings: &mut Vec<Finding>) {
    let mut is_compared = vec![false; now.tasks.len()];
    let mut stale = Vec::new();
    for old in earlier.iter().filter(|old| !old.references.is_empty()) {
        let tasks = Index::compare(old, now);
        let moved = Moved {
            tasks: renumbered(&old.tasks, &now.tasks, &tasks),
            requirements: renumbered(&old.requirements, &now.requirements, &Index::compare_requirements(old, now)),
        };
        let has_moves = !moved.tasks.is_empty() || !moved.requirements.is_empty();
        for (task, found) in tasks.in_old.iter().enumerate() {
            let Some(old_task) = found.likeliest().filter(|_| !is_compared[task]) else { continue };
            is_compared[task] = true;
            if has_moves {
                let is_certain = matches!(found, Match::Same(_));
                stale.extend(moved.stale_in(old, old_task, now, task).into_iter().map(|it| (it, is_certain)));
            }
        }
    }
    if stale.is_empty() {
        return;
    }

    let fixes = fixes(&stale, document);
    let is_unresolved = |rule| matches!(rule, Rule::UnknownReference | Rule::UnknownDependency);
    let unresolved = findings.iter().enumerate().filter(|(_, finding)| is_unresolved(finding.rule));
    let by_start: BTreeMap<_, usize> =
        unresolved.map(|(at, it)| ((it.place.file, it.place.span.start()), at)).collect();
    for ((stale, _), fix) in stale.iter().zip(fixes) {
        let place = stale.reference.place;
        let before = by_start.range(..=(place.file, place.span.start())).next_back().map(|(_, &at)| at);
        let existing = before
            .filter(|&at| findings[at].place.file == place.file && findings[at].place.span.end() >= place.span.end());
        let finding = match existing {
            Some(at) => &mut findings[at],
            None => {
                findings.push(stale.finding(now));
                let last = findings.len() - 1;
                &mut findings[last]
            }
        };
        finding.help = stale.help();
        finding.related.push((stale.meant.place, format!("this was {}", clipped(&stale.reference.written))));
        finding.fix = fix.map(Box::new);
    }
}

/// The position now of each symbol of the base that has another id now.
struct Moved {
    tasks: HashMap<usize, usize>,
    requirements: HashMap<usize, usize>,
}

/// A symbol only counts if no other has its text or its id now.
fn renumbered(old: &[Symbol], now: &[Symbol], matching: &Matching) -> HashMap<usize, usize> {
    let pairs = matching.in_new.iter().enumerate().filter_map(|(position, found)| Some((position, found.same()?)));
    let mut moved: HashMap<usize, usize> =
        pairs.filter(|&(from, to)| old[from].id != now[to].id && now[to].has_written_id()).collect();
    if moved.is_empty() {
        return moved;
    }
    let texts = Vec::from_iter(now.iter().map(|symbol| Identity::new(symbol.bare_name()).into_text()));
    let uses_of_text = count_each(texts.iter().map(String::as_str));
    let uses_of_id = count_each(now.iter().map(|symbol| symbol.id.as_str()));
    moved.retain(|_, to| uses_of_text[texts[*to].as_str()] == 1 && uses_of_id[now[*to].id.as_str()] == 1);
    moved
}

fn count_each<'a>(texts: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for text in texts {
        *counts.entry(text).or_default() += 1;
    }
    counts
}

struct Stale<'a> {
    task: usize,
    reference: &'a Reference,
    /// The id of what the reference named in the base.
    old_id: String,
    /// That symbol as it is now.
    meant: &'a Symbol,
}

impl Moved {
    fn stale_in<'a>(&self, old: &Index, old_task: usize, now: &'a Index, task: usize) -> Vec<Stale<'a>> {
        let old_groups = groups_of(old.references_in(old_task));
        let mut stale = Vec::new();
        for (key, references) in groups_of(now.references_in(task)) {
            let Some(old_references) = old_groups.get(&key) else { continue };
            if !references.iter().map(|it| &it.written).eq(old_references.iter().map(|it| &it.written)) {
                continue;
            }
            let is_citation = references[0].kind == ReferenceKind::Citation;
            let moved = if is_citation { &self.requirements } else { &self.tasks };
            let symbols = if is_citation { &now.requirements } else { &now.tasks };
            let mut meant = Vec::new();
            for (reference, old_reference) in references.iter().zip(old_references) {
                // A citation of a whole requirement, such as `2`, is not judged.
                let old_target =
                    old_reference.target.filter(|&target| !is_citation || !old.requirements[target].is_group());
                meant.push(old_target.and_then(|target| moved.get(&target).copied()).or(reference.target));
            }
            // A task that cites both of two requirements which changed places still cites the right ones.
            if BTreeSet::from_iter(meant.iter().copied()) == references.iter().map(|it| it.target).collect() {
                continue;
            }
            let old_symbols = if is_citation { &old.requirements } else { &old.tasks };
            for ((reference, old_reference), meant) in references.into_iter().zip(old_references).zip(meant) {
                if let Some((from, to)) = old_reference.target.zip(meant).filter(|_| meant != reference.target) {
                    stale.push(Stale { task, reference, old_id: old_symbols[from].id.clone(), meant: &symbols[to] });
                }
            }
        }
        stale
    }
}

/// A task's references that are judged together. If one of a group was rewritten, somebody has looked at them all. Its
/// story tags, its `FR-` ids and its ranges are each a group of their own.
fn groups_of(references: &[Reference]) -> BTreeMap<(bool, bool, &str), Vec<&Reference>> {
    let mut groups: BTreeMap<_, Vec<&Reference>> = BTreeMap::new();
    for reference in references.iter().filter(|it| it.spelling != Spelling::Indirect) {
        if matches!(reference.kind, ReferenceKind::Citation | ReferenceKind::Dependency) {
            let prefix = reference.written.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
            let key = (reference.kind == ReferenceKind::Citation, reference.is_in_range(), prefix);
            groups.entry(key).or_default().push(reference);
        }
    }
    groups
}

/// A task that was also reworded may be other work, so its references are reported but not rewritten.
fn fixes(stale: &[(Stale, bool)], document: &Document) -> Vec<Option<Fix>> {
    let replacements =
        Vec::from_iter(stale.iter().map(|(stale, is_certain)| stale.replacement().filter(|_| *is_certain)));
    let edits = Edit::replace_each_id(document, &Vec::from_iter(replacements.iter().flatten().cloned()));
    let mut edits = edits.into_iter().map(|edit| Some(Fix { applicability: Applicability::Safe, edit: edit? }));
    replacements.iter().map(|replacement| replacement.as_ref().and_then(|_| edits.next()?)).collect()
}

impl Stale<'_> {
    fn replacement(&self) -> Option<(Place, String)> {
        self.reference.rewritten(&self.old_id, &self.meant.id)
    }

    fn finding(&self, now: &Index) -> Finding {
        let task = &now.tasks[self.task];
        let is_citation = self.reference.kind == ReferenceKind::Citation;
        let (verb, noun) = if is_citation { ("cites", "requirement") } else { ("depends on", "task") };
        let written = clipped(&self.reference.written);
        let message =
            format!("task {} {verb} {written}, but that {noun} is {} now", clipped(&task.id), clipped(&self.meant.id));
        let finding = Finding::new(Rule::StaleReference, self.reference.place, message).subject(task.subject());
        finding.field(if is_citation { "requirements" } else { "depends_on" })
    }

    fn help(&self) -> String {
        let new_id = clipped(&self.meant.id);
        let text = quoted(self.meant.name.lines().next().unwrap_or_default());
        if self.reference.is_in_range() {
            return format!("{text} is {new_id} now; correct the range");
        }
        format!("write {new_id}, which is {text}")
    }
}
