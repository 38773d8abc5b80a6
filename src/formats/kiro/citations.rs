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
    for (entry, citations) in cited {
        let mut reported = HashSet::new();
        for citation in citations {
            if let Some((noun, help)) = fault(citation, &defined)
                && reported.insert((citation.requirement, citation.criterion))
            {
                let (task, number) = (task_list::name(entry), clipped(citation.written));
                let message = format!("{task} cites {noun} {number}, which does not exist");
                let finding = Finding::new(Rule::UnknownReference, list.document.place_of(citation.written), message);
                findings.push(finding.help(help).subject(&*entry.id).field("requirements"));
            }
        }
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

/// What to call the thing that is not defined, and a help that says what is.
fn fault(
    Citation { requirement: number, criterion, .. }: Citation,
    defined: &Requirements,
) -> Option<(&'static str, String)> {
    let Some(requirement) = defined.by_number.get(&number) else {
        return Some((
            "requirement",
            format!("this spec has {}", extent(defined.by_number.keys(), "requirement", "requirements")),
        ));
    };
    criterion.filter(|criterion| !requirement.has_any_criterion && !requirement.criteria.contains(criterion))?;
    let criteria = extent(requirement.criteria.iter(), "criterion", "criteria");
    Some(("criterion", format!("requirement {number} has {criteria}")))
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
        count if count - 1 == (last - first) as usize => format!("{many} {first} to {last}"),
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
