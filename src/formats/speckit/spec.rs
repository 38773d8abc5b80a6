//! A feature's `spec.md`: the stories that its tasks belong to, and the questions left open in it.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::tasks;
use crate::finding::{Finding, Rule};
use crate::formats::task_list;
use crate::model::index::{Index, Reference, ReferenceKind, Symbol, SymbolKind};
use crate::syntax::Document;
use crate::syntax::checklist::Checklist;
use crate::syntax::page::{self, Page, range_in, without_code_and_comments};
use crate::text::words::{self, clipped, split_digits};

const OPEN_QUESTION: &str = "[NEEDS CLARIFICATION:";
/// The question in the advice that older templates copy into every spec.
const SAMPLE_QUESTION: &str = "specific question]";
/// The words that come before a story's number. These may be the end of a longer word, as in `UserStory2`.
const STORY_ENDINGS: [&str; 3] = ["Story", "ストーリー", "故事"];
/// These count only as whole words, so that `history 2` and `STATUS 2` name no story.
const STORY_WORDS: [&str; 3] = ["US", "story", "STORY"];
/// What may stand between the word and the number.
const STORY_SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{3000}', '-', '#', '*'];

/// What may stand between a story's number and its name.
const TITLE_SEPARATORS: [char; 9] = [' ', '\u{a0}', '-', '–', '—', ':', '：', '.', '*'];

/// Text that is struck through, in Markdown or in HTML.
static STRUCK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("~~.*?~~|<(?:del|s)>[^<]*</(?:del|s)>").expect("the pattern is valid"));

pub fn check(spec: &Document, page: &Page, checklist: &Checklist) -> Vec<Finding> {
    if !spec.is_readable() || checklist.tasks.is_empty() {
        return Vec::new();
    }
    let mut findings = unknown_stories(spec, page, checklist);
    if spec.text().contains(OPEN_QUESTION) {
        findings.extend(page.lines.iter().filter_map(|line| open_question(spec, line)));
    }
    findings
}

/// Adds each story that has a heading to the index, other than story 0, and the tags with which the tasks cite them.
pub fn add_stories(spec: Option<(&Document, &Page)>, checklist: Option<&Checklist>, index: &mut Index) {
    let mut headings = BTreeMap::new();
    if let Some((spec, page)) = spec {
        for (_, title) in page.lines.iter().filter_map(|line| page::heading(line)) {
            if let Some(number) = stories(title).next().filter(|number| !number.is_empty()) {
                let mut story = Symbol::new(SymbolKind::Story, format!("US{number}"), title, spec.place_of(title));
                let after_number = title[range_in(title, number).end..].trim_start_matches(TITLE_SEPARATORS);
                story.bare_name = Some(after_number.to_owned()).filter(|name| !name.is_empty());
                headings.entry((number.len(), number)).or_insert(story);
            }
        }
    }
    let mut positions = BTreeMap::new();
    for ((_, number), story) in headings {
        positions.insert(number, index.requirements.len());
        index.requirements.push(story);
    }
    let Some(checklist) = checklist else { return };
    for (position, task) in checklist.tasks.iter().enumerate() {
        for (tag, _) in tasks::tags(task) {
            let Some(number) = story_in_tag(tag) else { continue };
            let place = checklist.document.place_of(tag);
            let citation = Reference::new(ReferenceKind::Citation, tag, place, Some(position));
            index.references.push(Reference { target: positions.get(number).copied(), ..citation });
        }
    }
}

fn without_zeros(digits: &str) -> &str {
    digits.trim_start_matches('0')
}

/// The number of each story that a text names, as in `User Story 2`, `US-2` or `故事2`.
fn stories(text: &str) -> impl Iterator<Item = &str> {
    let numbers = words::numbers_in(text).filter(|number| ends_with_story_word(&text[..number.start]));
    numbers.map(|number| without_zeros(&text[number]))
}

fn ends_with_story_word(text: &str) -> bool {
    let text = text.trim_end_matches(STORY_SEPARATORS);
    let mut before_word = STORY_WORDS.iter().filter_map(|word| text.strip_suffix(word));
    STORY_ENDINGS.iter().any(|ending| text.ends_with(ending))
        || before_word.any(|before| !before.ends_with(|c: char| c.is_ascii_alphabetic()))
}

/// The number in a tag such as `US2`.
fn story_in_tag(tag: &str) -> Option<&str> {
    let (digits, rest) = split_digits(tag.strip_prefix("US")?);
    // `[US0]` marks work that belongs to no story.
    Some(without_zeros(digits)).filter(|number| !number.is_empty() && rest.is_empty())
}

/// Tags are only checked if a heading names a story. A mention on any line is then enough to define one.
fn unknown_stories(spec: &Document, page: &Page, checklist: &Checklist) -> Vec<Finding> {
    let titles = page.lines.iter().filter_map(|line| Some(page::heading(line)?.1));
    let Some(last) = titles.clone().rfind(|title| stories(title).next().is_some()) else { return Vec::new() };
    let in_headings: HashSet<&str> = titles.flat_map(stories).collect();
    let mentioned = LazyCell::new(|| stories(spec.text()).collect::<HashSet<_>>());
    let mut findings = Vec::new();
    for task in &checklist.tasks {
        let mut reported = HashSet::new();
        for (tag, _) in tasks::tags(task) {
            let Some(number) = story_in_tag(tag) else { continue };
            if !in_headings.contains(number) && !mentioned.contains(number) && reported.insert(number) {
                let (name, number) = (task_list::name(task), clipped(number));
                let message = format!("{name} belongs to user story {number}, which does not exist");
                let finding = Finding::new(Rule::UnknownReference, checklist.document.place_of(tag), message)
                    .related(spec.place_of(last), "the last story")
                    .help("correct the tag, or add the story to spec.md");
                findings.push(finding.subject(&*task.id).field("story"));
            }
        }
    }
    findings
}

/// Reports the first question on a line that is not in code or a comment, and is not struck through.
fn open_question(spec: &Document, line: &str) -> Option<Finding> {
    first_question(line)?;
    let visible = without_code_and_comments(line);
    let start = range_in(&visible, STRUCK.split(&visible).find_map(first_question)?).start;
    let question = line[start..].split_inclusive(']').next()?;
    let message = "this question is still open, but the feature already has tasks";
    let finding = Finding::new(Rule::OpenAmbiguity, spec.place_of(question), message);
    Some(finding.help("replace it with the answer, and check that the tasks still fit"))
}

/// The first [`OPEN_QUESTION`] in a text that is not the template's sample.
fn first_question(text: &str) -> Option<&str> {
    for (at, marker) in text.match_indices(OPEN_QUESTION) {
        let question = text[at + marker.len()..].trim_start();
        if !question.starts_with(SAMPLE_QUESTION) {
            return Some(marker);
        }
    }
    None
}
