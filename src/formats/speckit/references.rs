//! What a task's text refers to: the tasks that it depends on, and the requirements that it cites.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};

use crate::formats::task_list::prefixed_id as id;
use crate::syntax::checklist::{Checklist, TaskLine};
use crate::syntax::page::{after_bullet, code_spans, range_in};
use crate::text::words::{after, split_digits};

/// Functional requirements and success criteria.
const REQUIREMENT_PREFIXES: [&str; 2] = ["FR-", "SC-"];

/// The words that announce dependencies: `depends` or `depends on` at the start of a clause, or `after` or
/// `blocked by` at the start of a bracket. In the middle of a clause, `depends` may be about something else.
static DEPENDENCY_CLAUSE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let depends = r"(?:^|[.,;:()\[\]-]|\xE2\x80\x94)\s*depends(?:\s*on)?";
    let in_brackets = r"[(\[]\s*(?:after|blocked\s*by)";
    RegexBuilder::new(&format!(r"(?i)(?:{depends}|{in_brackets})\s*:?")).unicode(false).build().ok()
});

/// The first and last id of each dependency of a task. They differ only for a range.
pub fn dependencies<'a>(checklist: &Checklist<'a>, task: &TaskLine<'a>) -> Vec<[&'a str; 2]> {
    let source = source_of(checklist, task);
    // Most tasks mention no other task. Skipping them also saves compiling the pattern.
    let mentions_task =
        memchr::memchr_iter(b'T', source.as_bytes()).any(|at| id::split_single(&source[at..]).is_some());
    let Some(clause) = mentions_task.then(|| DEPENDENCY_CLAUSE.as_ref()).flatten() else { return Vec::new() };
    let text = plain_text(source, task.text, checklist.details(task));
    let mut found = Vec::new();
    for opening in clause.find_iter(text.as_bytes()) {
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

/// The ids of this feature's requirements that a task cites.
pub fn requirements<'a>(checklist: &Checklist<'a>, task: &TaskLine<'a>) -> Vec<&'a str> {
    let source = source_of(checklist, task);
    if requirement_ids(source).next().is_none() {
        return Vec::new();
    }
    let text = plain_text(source, task.text, checklist.details(task));
    let ranges = requirement_ids(&text).map(|id| range_in(&text, id));
    ranges.filter(|id| !names_another_feature(&text[id.end..])).map(|id| &source[id]).collect()
}

/// Whether the text after an id is like `from feature 004` or `of the spec`.
fn names_another_feature(after_id: &str) -> bool {
    let rest = after_id.trim_start_matches(|c: char| c.is_ascii_lowercase()).trim_start_matches([' ', '(']);
    let owner = after("from ", rest).or_else(|| after("of ", rest)).map(str::trim_start);
    let owner = owner.map(|owner| after("the ", owner).unwrap_or(owner));
    owner.is_some_and(|owner| after("feature", owner).or_else(|| after("spec", owner)).is_some())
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
    let code: Vec<Range<usize>> = code_spans(&text).collect();
    let mut bytes = text.replace('*', " ").replace('\u{a0}', "  ").into_bytes();
    code.into_iter().for_each(|span| bytes[span].fill(b' '));
    let mut from = 0;
    while let Some(comment) = next_comment(&bytes, from) {
        from = comment.end;
        bytes[comment].fill(b' ');
    }
    // Only whole characters were replaced, so this cannot fail.
    String::from_utf8(bytes).unwrap_or_default()
}

fn next_comment(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let start = from + memmem::find(&bytes[from..], b"<!--")?;
    Some(start..start + memmem::find(&bytes[start..], b"-->")? + "-->".len())
}
