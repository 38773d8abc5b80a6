//! A feature's `spec.md`: the stories and requirements that its tasks cite, and the questions left open in it.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::prose::requirement_ids;
use super::tasks::Tasks;
use crate::formats::task_list;
use crate::model::{Finding, Rule};
use crate::syntax::Document;
use crate::syntax::page::{self, Page, code_spans};
use crate::text::words::{clipped, split_digits};

const OPEN_QUESTION: &str = "[NEEDS CLARIFICATION:";

pub fn check(spec: &Document, tasks: &Tasks) -> Vec<Finding> {
    if !spec.is_readable() || tasks.list.entries.is_empty() {
        return Vec::new();
    }
    let page = Page::read(spec);
    let mut findings = unknown_stories(spec, &page, tasks);
    findings.extend(unknown_requirements(spec, tasks));
    if memchr::memmem::find(spec.text().as_bytes(), OPEN_QUESTION.as_bytes()).is_some() {
        findings.extend(page.lines.iter().filter_map(|line| open_question(spec, line)));
    }
    findings
}

fn without_zeros(digits: &str) -> &str {
    digits.trim_start_matches('0')
}

/// The number of each story that a text names, as in `User Story 2`, `US-2` or `故事2`.
fn stories(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let starts = (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && !bytes[at - 1].is_ascii_digit());
    starts.filter_map(|at| {
        let words = text[..at].trim_end_matches([' ', '\u{a0}', '\u{3000}', '-', '#', '*']);
        let is_whole = |word: &&str| {
            words.strip_suffix(word).is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_alphabetic()))
        };
        let is_story = ["Story", "ストーリー", "故事"].iter().any(|word| words.ends_with(word))
            || ["US", "story", "STORY"].iter().any(is_whole);
        is_story.then(|| without_zeros(split_digits(&text[at..]).0))
    })
}

fn unknown_stories(spec: &Document, page: &Page, tasks: &Tasks) -> Vec<Finding> {
    let titles = page.lines.iter().filter_map(|line| Some(page::heading(line)?.1));
    let Some(last) = titles.clone().rfind(|title| stories(title).next().is_some()) else { return Vec::new() };
    let headed: HashSet<&str> = titles.flat_map(stories).collect();
    let mentioned = LazyCell::new(|| stories(spec.text()).collect::<HashSet<_>>());
    // `[US0]` is how lists mark the work that belongs to no story.
    let is_known = |number: &str| number.is_empty() || headed.contains(number) || mentioned.contains(number);
    let mut findings = Vec::new();
    for (entry, task) in tasks.iter() {
        let mut reported = HashSet::new();
        for tag in &task.stories {
            let number = without_zeros(&tag["US".len()..]);
            if !is_known(number) && reported.insert(number) {
                let message = format!(
                    "{} belongs to user story {}, which does not exist",
                    task_list::name(entry),
                    clipped(number)
                );
                let finding = Finding::new(Rule::UnknownReference, tasks.list.document.place_of(tag), message)
                    .related(spec.place_of(last), "the last story");
                findings.push(
                    finding.help("correct the tag, or add the story to spec.md").subject(&*entry.id).field("story"),
                );
            }
        }
    }
    findings
}

fn prefix_and_number(id: &str) -> (&str, &str) {
    id.split_once('-').map_or((id, ""), |(prefix, digits)| (prefix, without_zeros(digits)))
}

/// These are only warnings, as a task may mean a requirement of another feature.
fn unknown_requirements(spec: &Document, tasks: &Tasks) -> Vec<Finding> {
    let defined = LazyCell::new(|| requirement_ids(spec.text()).map(prefix_and_number).collect::<HashSet<_>>());
    let prefixes = LazyCell::new(|| defined.iter().map(|&(prefix, _)| prefix).collect::<HashSet<_>>());
    let mut findings = Vec::new();
    for (entry, task) in tasks.iter() {
        let mut reported = HashSet::new();
        for id in &task.requirements {
            let cited = prefix_and_number(id);
            if !defined.contains(&cited) && prefixes.contains(cited.0) && reported.insert(cited) {
                let message = format!("{} cites {}, which is not in spec.md", task_list::name(entry), clipped(id));
                let finding = Finding::new(Rule::UnknownReference, tasks.list.document.place_of(id), message).warning();
                let help = "correct the number, or add the requirement. Put another feature's in backticks";
                findings.push(finding.help(help).subject(&*entry.id).field("requirements"));
            }
        }
    }
    findings
}

fn open_question(spec: &Document, line: &str) -> Option<Finding> {
    let mut code = code_spans(line).peekable();
    let (start, _) = line.match_indices(OPEN_QUESTION).find(|&(at, _)| {
        while code.next_if(|span| span.end <= at).is_some() {}
        code.peek().is_none_or(|span| at < span.start)
    })?;
    let question = line[start..].split_inclusive(']').next()?;
    let finding = Finding::new(
        Rule::OpenAmbiguity,
        spec.place_of(question),
        "this question is still open, but the feature already has tasks",
    );
    Some(finding.help("write the answer in its place, and see that the tasks still fit"))
}
