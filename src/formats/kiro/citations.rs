//! The requirements that Kiro's tasks cite, as in `_Requirements: 1.1, 2.1-2.3_`, and the rules about them.

use std::collections::{BTreeMap, HashSet};

use super::labels::{self, RequirementLabel};
use super::requirements::{Positions, Requirements, split_number};
use crate::finding::{Finding, Rule};
use crate::formats::task_list;
use crate::model::index::{Index, Reference, ReferenceKind, Spelling};
use crate::syntax::checklist::{Checklist, TaskLine};
use crate::text::words::{self, clipped};

/// Compares the requirements that tasks cite with those that the spec defines. With an `index`, it adds the citations
/// to it. The positions say where the requirements are there.
pub fn read(
    checklist: &Checklist,
    defined: &Requirements,
    mut index: Option<(&mut Index, &Positions)>,
) -> Vec<Finding> {
    let can_check = defined.can_check_citations();
    if !can_check && index.is_none() {
        return Vec::new();
    }
    let label = defined.label();
    let mut findings = Vec::new();
    let mut is_any_cited = false;
    for (position, task) in checklist.tasks.iter().enumerate() {
        let mut reported = HashSet::new();
        if let Some((index, _)) = &mut index {
            index.has_vague_citation |= has_vague_citation(checklist, task, label);
        }
        for range in cited_by(checklist, task, label) {
            is_any_cited = true;
            for cited in range {
                if can_check && !is_defined(&cited, defined) && reported.insert((cited.requirement, cited.criterion)) {
                    findings.extend(unknown_citation(checklist, task, &cited, defined));
                }
            }
            let Some((index, positions)) = &mut index else { continue };
            for (cited, (written, spelling)) in range.iter().zip(Spelling::of_range(range.map(|end| end.written))) {
                let place = checklist.document.place_of(written);
                // A requirement whose criteria have no numbers is all that `2.1` can mean.
                let whole = positions.get(&(cited.requirement, None)).filter(|&&whole| !index.has_criteria(whole));
                let target = positions.get(&(cited.requirement, cited.criterion)).or(whole).copied();
                let citation = Reference::new(ReferenceKind::Citation, written, place, Some(position));
                index.references.push(Reference { spelling, target, ..citation });
            }
        }
    }
    // A fence that is never closed may hide citations.
    if can_check && is_any_cited && !checklist.page.has_hidden_end() {
        findings.extend(uncovered(checklist, defined).unwrap_or_default());
    }
    findings
}

/// The ranges that a task cites. A line is read up to its first piece of another form, such as `All`, because the
/// numbers after that may be about anything.
fn cited_by<'a>(
    checklist: &Checklist<'a>,
    task: &TaskLine,
    label: RequirementLabel,
) -> impl Iterator<Item = [Citation<'a>; 2]> {
    let lines = labels::joined(checklist.document.text(), checklist.details(task));
    let pieces = lines.filter_map(move |line| label.pieces(line));
    pieces.flat_map(move |pieces| pieces.map_while(move |piece| cited_range(piece, label)))
}

fn has_vague_citation(checklist: &Checklist, task: &TaskLine, label: RequirementLabel) -> bool {
    let lines = labels::joined(checklist.document.text(), checklist.details(task));
    lines.filter_map(|line| label.pieces(line)).flatten().any(|piece| cited_range(piece, label).is_none())
}

/// `3` or `3.2`.
#[derive(Clone, Copy)]
struct Citation<'a> {
    written: &'a str,
    requirement: u32,
    criterion: Option<u32>,
}

/// The first and last citation of `3`, `3.2`, `Requirement 3.2` or `3.1-3.4`. They differ only for a range.
fn cited_range<'a>(piece: &'a str, label: RequirementLabel) -> Option<[Citation<'a>; 2]> {
    let (first, rest) = split_citation(label.after_word(piece).unwrap_or(piece).trim_start())?;
    if rest.is_empty() {
        return Some([first, first]);
    }
    let (last, rest) = split_citation(rest.trim_start().strip_prefix(['-', '–'])?.trim_start())?;
    if rest.is_empty() && first.criterion.is_some() && last.criterion.is_some() { Some([first, last]) } else { None }
}

fn split_citation(text: &str) -> Option<(Citation<'_>, &str)> {
    let (requirement, rest) = split_number(text)?;
    let criterion = rest.strip_prefix('.').and_then(split_number);
    let rest = criterion.map_or(rest, |(_, rest)| rest);
    let written = &text[..text.len() - rest.len()];
    Some((Citation { written, requirement, criterion: criterion.map(|(number, _)| number) }, rest))
}

fn is_defined(citation: &Citation, defined: &Requirements) -> bool {
    let Some(requirement) = defined.by_number.get(&citation.requirement) else { return false };
    requirement.accepts_any_criterion
        || citation.criterion.is_none_or(|number| requirement.criteria.contains_key(&number))
}

/// The finding also points into the requirements, so that it is reported when only that file is edited.
fn unknown_citation(
    checklist: &Checklist,
    task: &TaskLine,
    citation: &Citation,
    defined: &Requirements,
) -> Option<Finding> {
    let (all, number) = (&defined.by_number, citation.requirement);
    let (noun, help, nearest, label) = match all.get(&number) {
        Some(requirement) => {
            let criteria = describe_numbers(&requirement.criteria, "criterion", "criteria");
            ("criterion", format!("requirement {number} has {criteria}"), requirement, "its requirement")
        }
        None => {
            let requirements = describe_numbers(all, "requirement", "requirements");
            ("requirement", format!("this spec has {requirements}"), all.values().next_back()?, "the last requirement")
        }
    };
    let message = format!("{} cites {noun} {}, which does not exist", task_list::name(task), clipped(citation.written));
    let finding = Finding::new(Rule::UnknownReference, checklist.document.place_of(citation.written), message);
    Some(finding.related(nearest.place?, label).help(help).subject(&*task.id).field("requirements"))
}

/// Describes the keys of a map, as in "criteria 1 to 4".
fn describe_numbers<T>(numbered: &BTreeMap<u32, T>, singular: &str, plural: &str) -> String {
    const MAX_LISTED: usize = 10;
    let (first, last) = (*numbered.keys().next().unwrap_or(&0), *numbered.keys().next_back().unwrap_or(&0));
    match numbered.len() {
        1 => format!("only {singular} {first}"),
        count @ 3.. if count - 1 == (last - first) as usize => format!("{plural} {first} to {last}"),
        count if count <= MAX_LISTED => format!("{plural} {}", words::list(numbered.keys(), "and")),
        count => format!("{count} {plural} between {first} and {last}"),
    }
}

/// Reports the requirements that no line of the list cites. None if a piece such as `All` could cite anything.
fn uncovered(checklist: &Checklist, defined: &Requirements) -> Option<Vec<Finding>> {
    let label = defined.label();
    let mut uncited: BTreeMap<u32, _> =
        defined.by_number.iter().filter_map(|(&number, requirement)| Some((number, requirement.heading?))).collect();
    for piece in
        labels::joined(checklist.document.text(), &checklist.page.lines).filter_map(|line| label.pieces(line)).flatten()
    {
        let [first, last] = cited_range(piece, label)?.map(|citation| citation.requirement);
        while let Some((&cited, _)) = uncited.range(first.min(last)..=first.max(last)).next() {
            uncited.remove(&cited);
        }
    }
    let finding = |(number, heading)| {
        let finding = Finding::new(Rule::UncoveredCriterion, heading, format!("no task cites requirement {number}"));
        let help = format!("add a task for it, or `_Requirements: {number}_` below the task that meets it");
        finding.help(help).subject(format!("requirement {number}"))
    };
    Some(uncited.into_iter().map(finding).collect())
}
