//! The requirements that tasks cite, against those that the spec defines.

use std::collections::{BTreeMap, HashSet};

use super::labels;
use super::requirements::{Requirements, split_number};
use crate::formats::task_list;
use crate::model::{Finding, Rule};
use crate::syntax::Document;
use crate::syntax::checklist::{Checklist, Entry};
use crate::text::words::{self, clipped};

#[derive(Clone, Copy)]
struct Citation<'a> {
    written: &'a str,
    requirement: u32,
    criterion: Option<u32>,
}

pub fn check<'a>(list: &Checklist, documents: impl Iterator<Item = &'a Document>) -> Vec<Finding> {
    let cited: Vec<(&Entry, Vec<Citation>)> = list
        .entries
        .iter()
        .map(|entry| (entry, cited_by(list, entry)))
        .filter(|(_, cited)| !cited.is_empty())
        .collect();
    let Some(defined) = (!cited.is_empty()).then(|| Requirements::read(documents)).flatten() else { return Vec::new() };
    let mut findings = uncovered(list, &defined).unwrap_or_default();
    for (entry, mut citations) in cited {
        let mut seen = HashSet::new();
        citations.retain(|cited| !is_defined(cited, &defined) && seen.insert((cited.requirement, cited.criterion)));
        findings.extend(citations.iter().filter_map(|citation| unknown(list, entry, citation, &defined)));
    }
    findings
}

/// A line is read up to its first piece of another form, after which the numbers may be about anything.
fn cited_by<'a>(list: &Checklist<'a>, entry: &Entry) -> Vec<Citation<'a>> {
    let lines = list.details(entry).iter().filter_map(|line| labels::requirements(line));
    lines.flat_map(|pieces| pieces.map_while(range).flatten()).collect()
}

/// The first and last of what a piece cites: `3`, `3.2`, `Requirement 3.2` or `3.1-3.4`.
fn range(piece: &str) -> Option<[Citation<'_>; 2]> {
    let (first, rest) = citation(labels::after_requirement(piece).unwrap_or(piece).trim_start())?;
    if rest.is_empty() {
        return Some([first, first]);
    }
    let (last, rest) = citation(rest.trim_start().strip_prefix(['-', '–'])?.trim_start())?;
    (rest.is_empty() && first.criterion.is_some() && last.criterion.is_some()).then_some([first, last])
}

fn citation(text: &str) -> Option<(Citation<'_>, &str)> {
    let (requirement, rest) = split_number(text)?;
    let criterion = rest.strip_prefix('.').and_then(split_number);
    let rest = criterion.map_or(rest, |(_, rest)| rest);
    let written = &text[..text.len() - rest.len()];
    Some((Citation { written, requirement, criterion: criterion.map(|(number, _)| number) }, rest))
}

fn is_defined(citation: &Citation, defined: &Requirements) -> bool {
    defined.by_number.get(&citation.requirement).is_some_and(|requirement| {
        requirement.has_any_criterion || citation.criterion.is_none_or(|number| requirement.criteria.contains(&number))
    })
}

/// It also points into the requirements, so that it is reported when only they are edited.
fn unknown(list: &Checklist, entry: &Entry, citation: &Citation, defined: &Requirements) -> Option<Finding> {
    let (all, number) = (&defined.by_number, citation.requirement);
    let (noun, help, nearest, label) = match all.get(&number) {
        Some(requirement) => {
            let criteria = extent(requirement.criteria.iter(), "criterion", "criteria");
            ("criterion", format!("requirement {number} has {criteria}"), requirement, "its requirement")
        }
        None => {
            let requirements = extent(all.keys(), "requirement", "requirements");
            ("requirement", format!("this spec has {requirements}"), all.values().next_back()?, "the last requirement")
        }
    };
    let message =
        format!("{} cites {noun} {}, which does not exist", task_list::name(entry), clipped(citation.written));
    let finding = Finding::new(Rule::UnknownReference, list.document.place_of(citation.written), message);
    Some(finding.related(nearest.place?, label).help(help).subject(&*entry.id).field("requirements"))
}

/// `criteria 1 to 4`, for numbers in rising order.
fn extent<'a>(
    numbers: impl DoubleEndedIterator<Item = &'a u32> + ExactSizeIterator + Clone,
    one: &str,
    many: &str,
) -> String {
    const MOST_LISTED: usize = 10;
    let (first, last) = (*numbers.clone().next().unwrap_or(&0), *numbers.clone().next_back().unwrap_or(&0));
    match numbers.len() {
        1 => format!("only {one} {first}"),
        count @ 3.. if count - 1 == (last - first) as usize => format!("{many} {first} to {last}"),
        count if count <= MOST_LISTED => format!("{many} {}", words::list(numbers, "and")),
        count => format!("{count} {many} between {first} and {last}"),
    }
}

/// None if some piece has another form, as that may cite anything. A line counts wherever it stands.
fn uncovered(list: &Checklist, defined: &Requirements) -> Option<Vec<Finding>> {
    let mut uncited: BTreeMap<u32, _> =
        defined.by_number.iter().filter_map(|(&number, requirement)| Some((number, requirement.heading?))).collect();
    for piece in list.page.lines.iter().filter_map(|line| labels::requirements(line)).flatten() {
        let [first, last] = range(piece)?.map(|citation| citation.requirement);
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
