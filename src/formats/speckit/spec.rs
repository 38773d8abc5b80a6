//! A feature's `spec.md`: the stories and requirements that its tasks cite, and the questions left open in it.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::references::{self, requirement_ids};
use super::tasks;
use crate::finding::{Finding, Rule};
use crate::formats::task_list;
use crate::syntax::Document;
use crate::syntax::checklist::{Checklist, TaskLine};
use crate::syntax::page::{self, Page, after_bullet, range_in, without_code_and_comments};
use crate::text::words::{clipped, split_digits};

const OPEN_QUESTION: &str = "[NEEDS CLARIFICATION:";
/// The question in the advice that older templates copy into every spec.
const SAMPLE_QUESTION: &str = "specific question]";
/// The words that come before a story's number. These may be the end of a longer word, as in `UserStory2`.
const STORY_ENDINGS: [&str; 3] = ["Story", "ストーリー", "故事"];
/// These count only as whole words, so that `history 2` and `STATUS 2` name no story.
const STORY_WORDS: [&str; 3] = ["US", "story", "STORY"];
/// What may stand between the word and the number.
const STORY_SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{3000}', '-', '#', '*'];

/// Text that is struck through, in Markdown or in HTML.
static STRUCK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("~~.*?~~|<(?:del|s)>[^<]*</(?:del|s)>").expect("the pattern is valid"));

pub fn check(spec: &Document, checklist: &Checklist) -> Vec<Finding> {
    if !spec.is_readable() || checklist.tasks.is_empty() {
        return Vec::new();
    }
    let page = Page::read(spec);
    let mut findings = unknown_stories(spec, &page, checklist);
    findings.extend(unknown_requirements(spec, checklist));
    if memchr::memmem::find(spec.text().as_bytes(), OPEN_QUESTION.as_bytes()).is_some() {
        findings.extend(page.lines.iter().filter_map(|line| open_question(spec, line)));
    }
    findings
}

/// The line of the spec that defines each requirement that a task cites.
pub fn criteria(spec: &Document, checklist: &Checklist, task: &TaskLine) -> Vec<String> {
    let mut definitions = HashMap::new();
    for line in Page::read(spec).lines {
        // A line defines the id that it starts with. Other lines only mention it.
        let Some(id) = requirement_ids(line).next() else { continue };
        let start = range_in(line, id).start;
        if !line[..start].contains(char::is_alphabetic) {
            definitions.entry(prefix_and_number(id)).or_insert(after_bullet(line).unwrap_or(&line[start..]));
        }
    }
    let cited = references::requirements(checklist, task, |_| true).into_iter();
    cited.filter_map(|id| definitions.remove(&prefix_and_number(id))).map(|line| line.replace("**", "")).collect()
}

fn without_zeros(digits: &str) -> &str {
    digits.trim_start_matches('0')
}

/// The number of each story that a text names, as in `User Story 2`, `US-2` or `故事2`.
fn stories(text: &str) -> impl Iterator<Item = &str> {
    let starts_word = move |&(at, _): &(usize, &str)| !text[..at].ends_with(|c: char| c.is_ascii_alphabetic());
    let endings = STORY_ENDINGS.iter().flat_map(|ending| text.match_indices(ending));
    let words = STORY_WORDS.iter().flat_map(|word| text.match_indices(word)).filter(starts_word);
    endings.chain(words).filter_map(|(at, word)| {
        let (digits, _) = split_digits(text[at + word.len()..].trim_start_matches(STORY_SEPARATORS));
        (!digits.is_empty()).then(|| without_zeros(digits))
    })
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

fn prefix_and_number(id: &str) -> (&str, &str) {
    id.split_once('-').map_or((id, ""), |(prefix, digits)| (prefix, without_zeros(digits)))
}

/// These are only warnings, because a task may mean a requirement of another feature.
fn unknown_requirements(spec: &Document, checklist: &Checklist) -> Vec<Finding> {
    let defined = LazyCell::new(|| requirement_ids(spec.text()).map(prefix_and_number).collect::<HashSet<_>>());
    let prefixes = LazyCell::new(|| defined.iter().map(|&(prefix, _)| prefix).collect::<HashSet<_>>());
    let is_unknown = |id: &str| {
        let cited = prefix_and_number(id);
        !defined.contains(&cited) && prefixes.contains(cited.0)
    };
    let mut findings = Vec::new();
    for task in &checklist.tasks {
        let mut reported = HashSet::new();
        for id in references::requirements(checklist, task, is_unknown) {
            if reported.insert(prefix_and_number(id)) {
                let message = format!("{} cites {}, which is not in spec.md", task_list::name(task), clipped(id));
                let finding = Finding::new(Rule::UnknownReference, checklist.document.place_of(id), message).warning();
                let help = "correct the number, or add the requirement. If it is another feature's, write \
                            `from feature NAME` after it";
                findings.push(finding.help(help).subject(&*task.id).field("requirements"));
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
    let is_sample = |at: usize| text[at + OPEN_QUESTION.len()..].trim_start().starts_with(SAMPLE_QUESTION);
    text.match_indices(OPEN_QUESTION).find_map(|(at, marker)| (!is_sample(at)).then_some(marker))
}
