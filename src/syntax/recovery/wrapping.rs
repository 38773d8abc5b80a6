//! Finds what a chat, a tool call or a terminal added to a file: colour codes, escaped line breaks, fences and tags.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::ParseInput;
use super::indentation::ends_with_block_header;
use super::raw_values::head;
use crate::finding::{Applicability, Finding, Fix, Rule};
use crate::syntax::fence::Fence;
use crate::syntax::{Document, stray};
use crate::text::Splice;
use crate::text::lines::{self, Line};

const ESCAPE: u8 = 0x1b;

fn deletion(range: Range<usize>) -> Splice {
    Splice { range, text: String::new() }
}

/// An unsafe fix for damage that may also be inside comments, so that comments are allowed to change.
fn whole_file_guess(source: &ParseInput, splices: Vec<Splice>) -> Fix {
    let mut fix = Fix::reformatting(Applicability::Unsafe, splices);
    fix.edit.may_drop_comments_in.push(source.range.clone());
    fix
}

pub fn colours(source: &ParseInput) -> Option<Finding> {
    let bytes = source.text().as_bytes();
    let code = |at: usize| {
        let rest = bytes[at + 1..].strip_prefix(b"[")?;
        let parameters = rest.iter().take_while(|byte| byte.is_ascii_digit() || b";:?".contains(byte)).count();
        rest.get(parameters)?.is_ascii_alphabetic().then(|| deletion(at..at + parameters + 3))
    };
    let escapes = memchr::memchr_iter(ESCAPE, bytes).filter(|&at| at >= source.range.start);
    let splices: Vec<Splice> = escapes.filter_map(code).collect();
    let place = source.document.place(splices.first()?.range.clone());
    let error = Finding::new(Rule::Syntax, place, "the file contains terminal colour codes");
    Some(
        error
            .help("delete the codes, and turn colour off in the command that wrote them")
            .fix(whole_file_guess(source, splices)),
    )
}

/// Finds a file that was written as the contents of a string literal, and so has only one line.
pub fn escaped_breaks(source: &ParseInput) -> Option<Finding> {
    let line = source.text()[source.range.start..].trim_end();
    let first = line.find("\\n")?;
    let has_bare_quotes = line.matches('"').count() > line.matches("\\\"").count();
    let is_inside_quotes = has_bare_quotes && line[..first].matches('"').count() % 2 == 1;
    if line.contains(['\n', '\r']) || is_inside_quotes || line.matches("\\n").nth(1).is_none() {
        return None;
    }
    let (mut splices, mut characters) = (Vec::new(), line.char_indices());
    while let Some((at, _)) = characters.find(|&(_, c)| c == '\\') {
        let meant = match characters.next() {
            Some((_, 'n')) => '\n',
            Some((_, 'r')) if line[at + 2..].starts_with("\\n") => '\r',
            Some((_, 't')) if !has_bare_quotes => '\t',
            Some((_, c @ ('"' | '\\'))) if !has_bare_quotes => c,
            _ => continue,
        };
        let start = source.range.start + at;
        splices.push(Splice { range: start..start + 2, text: meant.into() });
    }
    let place = source.document.place(source.range.start + first..source.range.start + first + 2);
    let error = Finding::new(Rule::Syntax, place, "the file is one line, with each line break written as `\\n`");
    Some(error.help("write real line breaks").fix(whole_file_guess(source, splices)))
}

pub fn is_fence(line: Line) -> bool {
    Fence::at_margin(line).is_some()
}

/// Whether a line has only a code fence or tags, such as `<parameter name="content">`, and so none of the author's text.
pub fn is_markup(line: Line) -> bool {
    static TAGS: LazyLock<Regex> = LazyLock::new(|| {
        let name = "[A-Za-z_][A-Za-z0-9_:.-]*";
        let value = r#"=("[^"]*"|'[^']*'|[A-Za-z0-9_./-]+)"#;
        Regex::new(&format!("^(</?{name}({value})?( +{name}{value})* */?> *)+$")).expect("the pattern is valid")
    });
    is_fence(line) || (line.content().starts_with('<') && TAGS.is_match(line.content()))
}

/// Finds code fences and the tags of a tool call, above and below the content.
pub fn around_content(source: &ParseInput) -> Option<Finding> {
    let text = source.text();
    let is_filled = |line: &Line| !line.content().is_empty() && !line.content().starts_with('#');
    let filled: Vec<Line> = lines::within(text, source.range.clone()).filter(is_filled).collect();
    let is_markup = |line: &&Line| is_markup(**line);
    let (above, rest) = filled.split_at(filled.iter().take_while(is_markup).count());
    let in_blocks = lines_to_end_of_last_block(rest);
    let (content, below) = rest.split_at(rest.len() - rest[in_blocks..].iter().rev().take_while(is_markup).count());
    // An indented tag may be the last line of an unquoted text, unless it is a tool's. An opening tag may be a note.
    let tool_tags = stray::closing_tags_at_end(text);
    let closes =
        |line: &Line| is_fence(*line) || line.text.starts_with("</") || tool_tags.is_some_and(|at| at < line.end());
    let below = &below[below.iter().position(closes).unwrap_or(below.len())..];
    if content.iter().any(|&line| is_fence(line)) || (below.is_empty() && above.iter().any(|&line| !is_fence(line))) {
        return None;
    }
    let glued = content[in_blocks..].last().and_then(|line| {
        let tag = stray::closing_tags_at_end(line.text)?;
        line.text[..tag].trim_end().ends_with(['"', '\'', ']', '}']).then(|| line.start + tag..line.end())
    });
    let whole = |line: &Line| line.start..lines::next(text, line.start);
    let parts = above.iter().map(whole).chain(glued).chain(below.iter().map(whole));
    wrapped(source.document, parts)
}

/// The number of lines up to the last one that is text under a `|` or `>`. Such a line is the author's, even if it is
/// only `</parameter>`.
fn lines_to_end_of_last_block(lines: &[Line]) -> usize {
    let mut count = 0;
    let mut key_column = None;
    for (index, &line) in lines.iter().enumerate() {
        if key_column.is_some_and(|column| line.indent() > column || line.text.starts_with('\t')) {
            count = index + 1;
        } else if ends_with_block_header(line.text) {
            key_column = Some(head(line).column.unwrap_or(line.indent()));
        } else {
            key_column = None;
        }
    }
    count
}

/// The error for a file that has `parts` around its content. The fix deletes them.
pub fn wrapped(document: &Document, parts: impl IntoIterator<Item = Range<usize>>) -> Option<Finding> {
    let splices: Vec<Splice> = parts.into_iter().map(deletion).collect();
    let start = splices.first()?.range.start;
    let (message, help) = match document.text()[start..].starts_with(['`', '~']) {
        true => ("the file is wrapped in a Markdown code fence", "delete the fence's lines"),
        false => ("the file has the tags of a tool call around its content", "delete the tags"),
    };
    let error = Finding::new(Rule::Syntax, document.place(start..lines::end(document.text(), start)), message);
    Some(error.help(help).fix(Fix::reformatting(Applicability::Safe, splices)))
}
