//! What a task's text refers to: the tasks that it depends on, and the requirements that it cites.

use std::sync::LazyLock;

use regex::Regex;

use crate::formats::task_list::prefixed_id as id;
use crate::syntax::checklist::{Checklist, TaskLine, indent_of};
use crate::syntax::page::{after_bullet, range_in, without_code_and_comments};
use crate::text::lines;
use crate::text::words::{self, after, split_digits};

/// Functional requirements and success criteria.
const REQUIREMENT_PREFIXES: [&str; 2] = ["FR-", "SC-"];
/// Stands for a bullet in [`TaskText::plain`], where a dash would read as the middle of a range.
const BULLET: char = '\u{1}';
const RANGE_SIGNS: [&str; 4] = ["..", "-", "–", "through"];

/// The words that announce dependencies: `depends` or `dependencies:` at the start of a clause, or `after` or
/// `blocked by` at the start of a bracket. In the middle of a clause, `depends` may be about something else.
static DEPENDENCY_CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
    let depends = r"(?:^|[.,;:()\[\]\n\x01-]|—)\s*(?:depends(?:\s*on)?|dependencies\s*:)";
    let in_brackets = r"[(\[]\s*(?:after|blocked\s*by)";
    Regex::new(&format!(r"(?i-u)(?:{depends}|{in_brackets})[ \t]*:?")).expect("the pattern is valid")
});

/// The first and last id of a range. For a single id, both are the same text.
pub type IdRange<'a> = [&'a str; 2];

/// Something like `depends on T001, T004-T006`.
pub struct Clause<'a> {
    /// From its first word to its last id.
    pub written: &'a str,
    pub dependencies: Vec<IdRange<'a>>,
}

/// A task's text and its details.
struct TaskText<'a> {
    source: &'a str,
    /// Code, comments and emphasis are spaces here, so offsets are those of `source`.
    plain: String,
}

/// The file from the start of a task's text to the end of its details.
fn source_of<'a>(checklist: &Checklist<'a>, task: &TaskLine<'a>) -> &'a str {
    let file = checklist.document.text();
    let last_line = checklist.details(task).last().unwrap_or(&task.text);
    &file[range_in(file, task.text).start..range_in(file, last_line).end]
}

impl<'a> TaskText<'a> {
    fn new(checklist: &Checklist<'a>, task: &TaskLine<'a>) -> Self {
        let source = source_of(checklist, task);
        let mut text = String::with_capacity(source.len());
        text.push_str(task.text);
        for detail in checklist.details(task) {
            let item = after_bullet(detail);
            let content = item.unwrap_or(detail);
            text.push(if item.is_some() { BULLET } else { '\n' });
            text.extend(std::iter::repeat_n(' ', range_in(source, content).start - text.len()));
            text.push_str(content);
        }
        let plain = without_code_and_comments(&text).replace('*', " ").replace('\u{a0}', "  ");
        TaskText { source, plain: without_underscores_at_edges(plain) }
    }

    /// The author's text for a part of `plain`.
    fn written(&self, part: &str) -> &'a str {
        &self.source[range_in(&self.plain, part)]
    }

    /// The indentation of the line that a part of `plain` starts on.
    fn indent_at(&self, part: &str) -> usize {
        indent_of(&self.source[lines::start(self.source, range_in(&self.plain, part).start)..])
    }

    /// The ids that follow the opening of a clause, on its line or as the bullets below it.
    fn ids_after(&self, text: &str) -> Vec<IdRange<'a>> {
        let mut ids = Vec::new();
        let Some(bullets) = text.trim_start().strip_prefix(BULLET) else {
            self.read_ids(text, &mut ids);
            return ids;
        };
        let indent = self.indent_at(bullets.trim_start());
        for item in bullets.split(BULLET).map(str::trim_start) {
            let count = ids.len();
            if self.indent_at(item) == indent {
                self.read_ids(item, &mut ids);
            }
            if ids.len() == count {
                break;
            }
        }
        ids
    }

    fn read_ids(&self, text: &str, ids: &mut Vec<IdRange<'a>>) {
        let mut next = Some(text.trim_start());
        while let Some((range, rest)) = next.and_then(|text| split_range(text, id::split_single)) {
            if continues_as_path(rest) {
                return;
            }
            ids.push(range.map(|id| self.written(id)));
            next = after_separator(after_note(rest));
        }
    }
}

/// `_Depends on T001_` is emphasis, and `T005_a` is an id.
fn without_underscores_at_edges(text: String) -> String {
    if !text.contains('_') {
        return text;
    }
    let mut bytes = text.into_bytes();
    for at in 0..bytes.len() {
        let follows_word = at > 0 && bytes[at - 1].is_ascii_alphanumeric();
        if bytes[at] == b'_' && !(follows_word && bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric)) {
            bytes[at] = b' ';
        }
    }
    // Only ASCII bytes were replaced, so this cannot fail.
    String::from_utf8(bytes).unwrap_or_default()
}

pub fn dependency_clauses<'a>(checklist: &Checklist<'a>, task: &TaskLine<'a>) -> Vec<Clause<'a>> {
    let source = source_of(checklist, task);
    // Most tasks name no other task. To look for a clause in each would take a fifth of a check.
    if !memchr::memchr_iter(b'T', source.as_bytes()).any(|at| id::split_single(&source[at..]).is_some()) {
        return Vec::new();
    }
    let text = TaskText::new(checklist, task);
    let mut clauses = Vec::new();
    for opening in DEPENDENCY_CLAUSE.find_iter(&text.plain) {
        let dependencies = text.ids_after(&text.plain[opening.end()..]);
        let Some([_, last]) = dependencies.last() else { continue };
        let first_word = opening.as_str().trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let written = &source[opening.end() - first_word.len()..range_in(source, last).end];
        clauses.push(Clause { written, dependencies });
    }
    clauses
}

/// Splits a text into the id or the range of ids that it starts with, and the rest.
fn split_range(text: &str, split_id: fn(&str) -> Option<(&str, &str)>) -> Option<(IdRange<'_>, &str)> {
    let (first, rest) = split_id(text)?;
    let after_sign = RANGE_SIGNS.iter().find_map(|sign| after(sign, rest.trim_start()));
    let (last, rest) = after_sign.and_then(|rest| split_id(rest.trim_start())).unwrap_or((first, rest));
    Some(([first, last], rest))
}

/// Skips the `(the loan)` in `T002 (the loan), T003`.
fn after_note(text: &str) -> &str {
    let note = text.trim_start_matches(' ').strip_prefix(['(', '[']);
    match note.and_then(|note| note.find(['(', '[', ')', ']']).map(|end| &note[end..])) {
        Some(rest) if rest.starts_with([')', ']']) => &rest[1..],
        _ => text,
    }
}

/// Ids are separated by `,`, `/`, `+`, `and`, or a sign and then `and`.
fn after_separator(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let after_sign = text.strip_prefix([',', '/', '+']).map(str::trim_start);
    after("and", after_sign.unwrap_or(text)).map(str::trim_start).or(after_sign)
}

/// Whether the text after an id makes it part of a file's name, as in `FR-012.md` and `T002/schema.sql`.
fn continues_as_path(rest: &str) -> bool {
    const MAX_PATH_LENGTH: usize = 200;
    let word = rest.bytes().take(MAX_PATH_LENGTH).take_while(|&it| it.is_ascii_alphanumeric() || b"./_-".contains(&it));
    let word = &rest.as_bytes()[..word.count()];
    word.starts_with(b"_") || word.windows(2).any(|pair| pair[0] == b'.' && pair[1].is_ascii_lowercase())
}

/// Splits a text into the `FR-012`, `FR-012a` or `SC-003` that it starts with, and the rest.
pub fn split_requirement(text: &str) -> Option<(&str, &str)> {
    let after_prefix = REQUIREMENT_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix))?;
    let (digits, rest) = split_digits(after_prefix);
    let rest = rest.strip_prefix(|c: char| c.is_ascii_lowercase()).unwrap_or(rest);
    if digits.is_empty() || rest.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    Some(text.split_at(text.len() - rest.len()))
}

/// Whether a task has the id of a requirement that `is_wanted`, even if it is only in code or a comment.
pub fn mentions(checklist: &Checklist, task: &TaskLine, is_wanted: impl Fn(&str) -> bool) -> bool {
    requirement_ranges(source_of(checklist, task)).into_iter().flatten().any(is_wanted)
}

/// The requirements that a task cites. `feature` is the number of the task's own feature. A task that names another
/// feature cites none, because its ids may be that feature's.
pub fn citations<'a>(checklist: &Checklist<'a>, task: &TaskLine<'a>, feature: &str) -> Vec<IdRange<'a>> {
    let text = TaskText::new(checklist, task);
    if names_other_feature(text.source, feature) {
        return Vec::new();
    }
    let ranges = requirement_ranges(&text.plain).into_iter();
    ranges.map(|range| range.map(|id| text.written(id))).collect()
}

fn requirement_ranges(text: &str) -> Vec<IdRange<'_>> {
    let mut ranges = Vec::new();
    let mut done = 0;
    for start in memchr::memchr2_iter(b'F', b'S', text.as_bytes()) {
        if start < done || text[..start].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            continue;
        }
        let Some(([first, last], rest)) = split_range(&text[start..], split_requirement) else { continue };
        done = text.len() - rest.len();
        if first[..2] != last[..2] {
            ranges.extend([[first; 2], [last; 2]]);
        } else if !continues_as_path(rest) {
            ranges.push([first, last]);
        }
    }
    ranges
}

/// Whether a text has `feature 004` or `004-fines`, and that is not the feature numbered `own`.
fn names_other_feature(text: &str, own: &str) -> bool {
    let text = text.to_ascii_lowercase();

    words::numbers_in(&text).filter(|number| (3..=5).contains(&number.len())).any(|number| {
        let (before, rest) = (&text[..number.start], &text[number.end..]);
        let is_folder = !before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '-' || c == '.')
            && text[number.clone()].starts_with('0')
            && rest.strip_prefix('-').is_some_and(|slug| slug.starts_with(|c: char| c.is_ascii_lowercase()));
        (is_folder || before.ends_with("feature ")) && text[number] != *own
    })
}
