//! What a task's text refers to: the tasks that it depends on, and the requirements that it cites.

use std::sync::LazyLock;

use regex::Regex;

use crate::formats::task_list::prefixed_id as id;
use crate::syntax::checklist::{Checklist, TaskLine};
use crate::syntax::page::{after_bullet, range_in, without_code_and_comments};
use crate::text::words::{after, split_digits};

/// Functional requirements and success criteria.
const REQUIREMENT_PREFIXES: [&str; 2] = ["FR-", "SC-"];

/// The words that announce dependencies: `depends` or `depends on` at the start of a clause, or `after` or
/// `blocked by` at the start of a bracket. In the middle of a clause, `depends` may be about something else.
static DEPENDENCY_CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
    let depends = r"(?:^|[.,;:()\[\]-]|—)\s*depends(?:\s*on)?";
    let in_brackets = r"[(\[]\s*(?:after|blocked\s*by)";
    Regex::new(&format!(r"(?i-u)(?:{depends}|{in_brackets})\s*:?")).expect("the pattern is valid")
});

/// Requirements that are said to be another feature's, as in `FR-014 and FR-015 from feature 004`.
static OF_ANOTHER_FEATURE: LazyLock<Regex> = LazyLock::new(|| {
    let id = "(?:FR|SC)-[0-9]+[a-z]*";
    let separator = "(?:[ ,/–-]|and|to)+";
    let owner = r"(?i-u:(?:from|of) \s*(?:the )?(?:feature|spec))";
    Regex::new(&format!("{id}(?:{separator}{id})*[ (]*{owner}")).expect("the pattern is valid")
});

/// The first and last id of each dependency of a task. They differ only for a range.
pub fn dependencies<'a>(checklist: &Checklist<'a>, task: &TaskLine<'a>) -> Vec<[&'a str; 2]> {
    let source = source_of(checklist, task);
    // Most tasks mention no other task. Skipping them also saves compiling the pattern.
    let mentions_task =
        memchr::memchr_iter(b'T', source.as_bytes()).any(|at| id::split_single(&source[at..]).is_some());
    if !mentions_task {
        return Vec::new();
    }
    let text = plain_text(source, task.text, checklist.details(task));
    let mut found = Vec::new();
    for opening in DEPENDENCY_CLAUSE.find_iter(&text) {
        let mut next = Some(text[opening.end()..].trim_start());
        while let Some((first, rest)) = next.and_then(id::split_single) {
            let after_dash = ["..", "-", "–"].iter().find_map(|dash| rest.trim_start().strip_prefix(dash));
            let (last, rest) = after_dash.and_then(|rest| id::split_single(rest.trim_start())).unwrap_or((first, rest));
            found.push([first, last].map(|id| &source[range_in(&text, id)]));
            next = after_separator(rest);
        }
    }
    found
}

/// Ids are separated by `,`, `/`, `+`, `and`, or a sign and then `and`.
fn after_separator(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let after_sign = text.strip_prefix([',', '/', '+']).map(str::trim_start);
    after("and", after_sign.unwrap_or(text)).map(str::trim_start).or(after_sign)
}

/// The ids of this feature's requirements that a task cites, and for which `is_selected` is true.
pub fn requirements<'a>(
    checklist: &Checklist<'a>,
    task: &TaskLine<'a>,
    is_selected: impl Fn(&str) -> bool,
) -> Vec<&'a str> {
    let source = source_of(checklist, task);
    // This saves compiling the pattern for a list whose citations are all correct.
    if !requirement_ids(source).any(&is_selected) {
        return Vec::new();
    }
    let text = plain_text(source, task.text, checklist.details(task));
    let cited = OF_ANOTHER_FEATURE.split(&text).flat_map(requirement_ids);
    cited.filter(|id| is_selected(id)).map(|id| &source[range_in(&text, id)]).collect()
}

/// Each `FR-012` and `SC-003` in a text, without any letter after the number.
pub fn requirement_ids(text: &str) -> impl Iterator<Item = &str> {
    memchr::memchr2_iter(b'F', b'S', text.as_bytes()).filter_map(|start| {
        let after_prefix = REQUIREMENT_PREFIXES.iter().find_map(|prefix| text[start..].strip_prefix(prefix))?;
        let (digits, rest) = split_digits(after_prefix);
        let is_id = !digits.is_empty() && !text[..start].ends_with(|c: char| c.is_ascii_alphanumeric());
        is_id.then(|| &text[start..text.len() - rest.len()])
    })
}

/// The file from the start of a task's text to the end of its details.
fn source_of<'a>(checklist: &Checklist<'a>, task: &TaskLine<'a>) -> &'a str {
    let (file, last_line) = (checklist.document.text(), checklist.details(task).last().unwrap_or(&task.text));
    &file[range_in(file, task.text).start..range_in(file, last_line).end]
}

/// A task's text and details as one line. Code, comments and stars become spaces, so offsets are those of `source`.
fn plain_text(source: &str, first_line: &str, details: &[&str]) -> String {
    let mut text = String::with_capacity(source.len());
    text.push_str(first_line);
    for detail in details {
        let item = after_bullet(detail);
        let content = item.unwrap_or(detail);
        // A bullet starts a new clause, whichever sign it is written with.
        text.extend(item.map(|_| '-'));
        text.extend(std::iter::repeat_n(' ', range_in(source, content).start - text.len()));
        text.push_str(content);
    }
    without_code_and_comments(&text).replace('*', " ").replace('\u{a0}', "  ")
}
