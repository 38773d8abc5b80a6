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
pub fn check(earlier: &[(&Index, Matching)], now: &Index, document: &Document, findings: &mut Vec<Finding>) {
    let mut is_compared = vec![false; now.tasks.len()];
    let mut stale = Vec::new();
    for (old, tasks) in earlier.iter().filter(|(old, _)| !old.references.is_empty()) {
        let requirements = Index::compare_requirements(old, now);
        let versions = Versions {
            old,
            now,
            tasks: Symbols::new(&old.tasks, &now.tasks, tasks),
            requirements: Symbols::new(&old.requirements, &now.requirements, &requirements),
        };
        for (task, found) in tasks.in_old.iter().enumerate() {
            if !is_compared[task] && *found != Match::Missing {
                is_compared[task] = true;
                stale.extend(versions.stale_in(task, *found));
            }
        }
    }
    if stale.is_empty() {
        return;
    }

    let fixes = fixes(&stale, document);
    let unresolved = findings
        .iter()
        .enumerate()
        .filter(|(_, it)| matches!(it.rule, Rule::UnknownReference | Rule::UnknownDependency));
    let by_start: BTreeMap<_, usize> =
        unresolved.map(|(at, it)| ((it.place.file, it.place.span.start()), at)).collect();
    for (stale, fix) in stale.iter().zip(fixes) {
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

struct Versions<'v, 'a> {
    old: &'v Index,
    now: &'a Index,
    tasks: Symbols<'v, 'a>,
    requirements: Symbols<'v, 'a>,
}

/// The tasks or the requirements of the two versions.
struct Symbols<'v, 'a> {
    old: &'v [Symbol],
    now: &'a [Symbol],
    matching: &'v Matching,
    /// The position now of each symbol of the base that has another id now.
    moved: HashMap<usize, usize>,
}

impl<'v, 'a> Symbols<'v, 'a> {
    fn new(old: &'v [Symbol], now: &'a [Symbol], matching: &'v Matching) -> Self {
        Symbols { old, now, matching, moved: renumbered(old, now, matching) }
    }

    /// What the reference named in the base. A citation of a whole requirement, such as `2`, is not judged.
    fn old_target(&self, old: &Reference) -> Option<usize> {
        old.target.filter(|&target| old.kind != ReferenceKind::Citation || !self.old[target].is_group())
    }

    /// The symbol that a reference should name now.
    fn meant_by(&self, old: &Reference, now: &Reference) -> Option<usize> {
        self.old_target(old).and_then(|target| self.moved.get(&target).copied()).or(now.target)
    }

    /// Whether a reference names something else now, and what it named was reworded or removed.
    fn has_lost_target(&self, old: &Reference, now: &Reference) -> bool {
        let Some(target) = self.old_target(old).filter(|target| !self.moved.contains_key(target)) else { return false };
        now.target.is_some() && self.matching.in_new[target].likeliest() != now.target
    }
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
    /// False if the task was reworded too, since it may be other work. Also false if another reference of its group
    /// cannot be mended: a group that was rewritten is not judged again, so a fix would hide that one.
    is_fixable: bool,
}

impl<'a> Versions<'_, 'a> {
    /// `found` is the task's counterpart in the base.
    fn stale_in(&self, task: usize, found: Match) -> Vec<Stale<'a>> {
        let mut stale = Vec::new();
        let has_moves = !self.tasks.moved.is_empty() || !self.requirements.moved.is_empty();
        let Some(old_task) = found.likeliest().filter(|_| has_moves) else { return stale };
        let old_groups = groups_of(self.old.references_in(old_task));
        for (group, references) in groups_of(self.now.references_in(task)) {
            let Some(old_references) = old_groups.get(&group) else { continue };
            if !references.iter().map(|it| &it.written).eq(old_references.iter().map(|it| &it.written)) {
                continue;
            }
            let symbols = if group.is_citation { &self.requirements } else { &self.tasks };
            let pairs = Vec::from_iter(old_references.iter().copied().zip(references));
            // A task that cites both of two requirements which changed places still cites the right ones.
            let all_meant = BTreeSet::from_iter(pairs.iter().map(|(old, now)| symbols.meant_by(old, now)));
            if all_meant == pairs.iter().map(|(_, now)| now.target).collect() {
                continue;
            }
            let is_fixable =
                found.same().is_some() && !pairs.iter().any(|(old, now)| symbols.has_lost_target(old, now));
            for (old, reference) in pairs {
                let meant = symbols.meant_by(old, reference).filter(|&meant| Some(meant) != reference.target);
                let Some((from, to)) = old.target.zip(meant) else { continue };
                let old_id = symbols.old[from].id.clone();
                stale.push(Stale { task, reference, old_id, meant: &symbols.now[to], is_fixable });
            }
        }
        stale
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group<'a> {
    is_citation: bool,
    is_range: bool,
    /// What comes before the first digit, such as `FR-`.
    prefix: &'a str,
}

/// A task's references that are judged together. If one of a group was rewritten, somebody has looked at them all. Its
/// story tags, its `FR-` ids and its ranges are each a group of their own.
fn groups_of(references: &[Reference]) -> BTreeMap<Group<'_>, Vec<&Reference>> {
    let mut groups: BTreeMap<_, Vec<&Reference>> = BTreeMap::new();
    for reference in references.iter().filter(|it| it.spelling != Spelling::Indirect) {
        if matches!(reference.kind, ReferenceKind::Citation | ReferenceKind::Dependency) {
            let prefix = reference.written.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
            let is_citation = reference.kind == ReferenceKind::Citation;
            groups.entry(Group { is_citation, is_range: reference.is_in_range(), prefix }).or_default().push(reference);
        }
    }
    groups
}

fn fixes(stale: &[Stale], document: &Document) -> Vec<Option<Fix>> {
    let replacements = Vec::from_iter(stale.iter().map(|stale| stale.replacement().filter(|_| stale.is_fixable)));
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
