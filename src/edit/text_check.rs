//! Checks that fixes kept the author's text, by comparing the original file with the fixed one.
//!
//! `verify.rs` compares an edit with what the edit intended, so a fix with a wrong intention passes it. This check never
//! looks at the fixes. It parses the fixed file, and finds each of its values and comments in the original characters,
//! in order. Only these may differ: indentation, quotes or brackets around a value, escapes, and lines of markup.

use std::ops::Range;

use crate::syntax::{self, Document, Node, Shape};
use crate::text::lines::{self, Line};

const SPACES: [char; 2] = [' ', '\t'];

/// The ranges of lines in `original` whose text is not the same in `fixed`, in order.
pub fn changed_lines(original: &str, fixed: &Document) -> Vec<Range<usize>> {
    let text = fixed.text();
    let scalars = fixed.scalars().filter(|scalar| !scalar.source().is_empty());
    let mut parts: Vec<(Range<usize>, Option<Node>)> = scalars.map(|node| (node.span().range(), Some(node))).collect();
    parts.extend(fixed.comments().into_iter().map(|comment| (comment.range(), None)));
    parts.sort_by_key(|(range, _)| range.start);
    // An empty part at the end makes the loop compare what follows the last value.
    parts.push((text.len()..text.len(), None));

    let mut cursor = Cursor { text: original, at: 0 };
    let mut changed = Vec::new();
    let mut compared = 0;
    for (range, scalar) in parts {
        if range.start < compared {
            continue;
        }
        let is_kept = cursor.skip_punctuation(&text[compared..range.start])
            && match scalar {
                Some(scalar) => cursor.skip_scalar(scalar),
                None => cursor.skip_exactly(&text[range.clone()]),
            };
        if is_kept {
            compared = range.end;
            continue;
        }
        // Safe fixes do not add or join lines, so both files can be picked up again below this part.
        let (first_line, breaks) = (lines::start(original, cursor.at), line_breaks(&text[range.clone()]));
        for _ in 0..=breaks {
            cursor.at = lines::next(original, cursor.at);
        }
        changed.push(first_line..cursor.at);
        compared = lines::next(text, range.end);
    }
    cursor.skip_markup("");
    if cursor.at < original.len() {
        changed.push(cursor.at..original.len());
    }
    changed
}

fn line_breaks(text: &str) -> usize {
    lines::within(text, 0..text.len()).count().saturating_sub(1)
}

/// A position in the original text. Each `skip_` method moves past something that the fixed file has, and returns
/// false if the original does not have it here.
struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip_white_space(&mut self) {
        self.at = self.text.len() - self.rest().trim_start().len();
    }

    /// Skips white space, and any code fence or tags that a fix deleted. `next` is what the fixed file has here.
    fn skip_markup(&mut self, next: &str) {
        loop {
            self.skip_white_space();
            let starts_line = || lines::margin(self.text, self.at).is_some();
            if !(self.rest().starts_with("</") || (self.rest().starts_with(['<', '`', '~']) && starts_line())) {
                return;
            }
            let line = Line { start: self.at, text: &self.rest()[..lines::end(self.rest(), 0)] };
            if !syntax::is_markup(line) || next.starts_with(line.content()) {
                return;
            }
            self.at = line.end();
        }
    }

    fn skip_exactly(&mut self, expected: &str) -> bool {
        self.skip_markup(expected);
        let is_here = self.rest().starts_with(expected);
        self.at += if is_here { expected.len() } else { 0 };
        is_here
    }

    /// Skips what lies between values: colons, dashes, commas, brackets and anchors. A fix may have added brackets.
    fn skip_punctuation(&mut self, expected: &str) -> bool {
        for line in lines::within(expected, 0..expected.len()) {
            if line.text.trim().is_empty() || self.skip_exactly(line.text.trim()) {
                continue;
            }
            for character in line.text.chars().filter(|c| !c.is_whitespace()) {
                self.skip_white_space();
                if self.rest().starts_with(character) {
                    self.at += character.len_utf8();
                } else if !matches!(character, '[' | ']') {
                    return false;
                }
            }
        }
        true
    }

    fn skip_scalar(&mut self, scalar: Node) -> bool {
        self.skip_markup(scalar.source());
        let value = scalar.text().unwrap_or_default();
        let length = length_of_same_source(self.rest(), scalar)
            .or_else(|| length_of_unquoted(self.rest(), value))
            .or_else(|| length_of_quoted(self.rest(), value));
        if let Some(length) = length {
            self.at += length;
            return true;
        }
        // In `[a] b`, fixed as `["[a] b"]`, the author's bracket was taken for the one that the fix added.
        let with_bracket = self.text[..self.at].strip_suffix('[').map(str::len);
        let end = with_bracket.and_then(|start| Some(start + length_of_unquoted(&self.text[start..], value)?));
        self.at = end.unwrap_or(self.at);
        end.is_some()
    }
}

/// The length of `scalar` at the start of `original`, if it is written the same there apart from its indentation.
fn length_of_same_source(original: &str, scalar: Node) -> Option<usize> {
    let source = scalar.source();
    if original.starts_with(source) {
        return Some(source.len());
    }
    let mut block_indent = None;
    let mut end = 0;
    for (index, line) in lines::within(source, 0..source.len()).enumerate() {
        let start = if index == 0 { 0 } else { lines::next(original, end) };
        if index > 0 && !original[end..start].trim().is_empty() {
            return None;
        }
        let mut expected = line.text.trim_start();
        let is_blank = |c: char| c.is_whitespace() && !matches!(c, '\r' | '\n');
        let mut found = original.len() - original[start..].trim_start_matches(is_blank).len();
        // In a block, indentation beyond that of the first line is part of the text.
        if scalar.shape() == Shape::Block && index > 0 && !expected.is_empty() {
            let in_text = &line.text[line.indent().min(*block_indent.get_or_insert(line.indent()))..];
            found = found.checked_sub(in_text.len() - expected.len()).filter(|&found| found >= start)?;
            expected = in_text;
        }
        if !original.get(found..)?.starts_with(expected) {
            return None;
        }
        end = found + expected.len();
    }
    Some(end)
}

/// The length of `value` at the start of `original`, where it was written without quotes.
fn length_of_unquoted(original: &str, value: &str) -> Option<usize> {
    let length = length_of_characters(original, value)?;
    let (written, after) = original.split_at(length);
    // A `#` inside the new quotes must not have been a comment, and one after them must not have been text.
    let takes_in_comment = written.match_indices('#').any(|(at, _)| written[..at].ends_with(char::is_whitespace));
    let is_in_code = written.matches('`').count() % 2 == 1;
    let cuts_text = match after.trim_start().strip_prefix('#') {
        Some(comment) => after.starts_with(" #") || is_in_code || comment.starts_with(|c: char| c.is_ascii_digit()),
        None => false,
    };
    (!takes_in_comment && !cuts_text).then_some(length)
}

/// The length of `value` at the start of `original`, where it was written in quotes. Every character counts as written,
/// backslashes included. The one exception is a text in which the author escaped every inner quote.
fn length_of_quoted(original: &str, value: &str) -> Option<usize> {
    let quote = original.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let with_escaped_quotes = value.replace(quote, if quote == '"' { "\\\"" } else { "''" });
    let length = [value, &with_escaped_quotes].into_iter().find_map(|inside| {
        let end = 1 + length_of_characters(&original[1..], inside)?;
        original[end..].starts_with(quote).then_some(end + 1)
    })?;
    // If the comment after the value ends with a quote too, it may be the end of the value.
    let after = original[length..].trim_start_matches(SPACES);
    let cuts_text = after.starts_with('#') && after[..lines::end(after, 0)].trim_end().ends_with(quote);
    (!cuts_text).then_some(length)
}

/// The length of the characters of `value` at the start of `original`. YAML joins the lines of a value, so a line break
/// with its indentation matches a space.
fn length_of_characters(original: &str, mut value: &str) -> Option<usize> {
    let mut rest = original;
    while let Some(character) = value.chars().next() {
        let after_spaces = rest.trim_start_matches(SPACES);
        if after_spaces.starts_with(['\r', '\n']) {
            if !character.is_whitespace() {
                return None;
            }
            (rest, value) = (rest.trim_start(), value.trim_start());
        } else {
            let spaces = rest.len() - after_spaces.len();
            let same = rest.get(..spaces.max(character.len_utf8()))?;
            (rest, value) = (&rest[same.len()..], value.strip_prefix(same)?);
        }
    }
    Some(original.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Syntax;

    fn changed<'a>(original: &'a str, fixed: &str) -> Vec<&'a str> {
        let (document, findings) = Document::read(0, fixed.into(), Syntax::Yaml, &|_| false);
        assert!(findings.is_empty(), "{fixed:?} does not parse");
        changed_lines(original, &document).into_iter().map(|range| &original[range]).collect()
    }

    #[test]
    fn quoting_wrapping_and_indentation_may_change() {
        for (original, fixed) in [
            ("a: b: \"c\"\n  d  # e\n", "a: 'b: \"c\"\n  d'  # e\n"),
            ("a: \"b \"c\" D:\\new\"\n", "a: \"b \\\"c\\\" D:\\\\new\"\n"),
            ("a: \"b \\\"c\\\" D:\\x\"\n", "a: \"b \\\"c\\\" D:\\\\x\"\n"),
            ("a: \"b\\n\nc\"\n", "a: \"b\\n\n  c\"\n"),
            ("a: [b] c\nd: e\n", "a: [\"[b] c\"]\nd: [e]\n"),
            ("a:\n\t- |  # b\n\t\tc\n\n\t\t\td\n", "a:\n  - |  # b\n    c\n\n    \td\n"),
            ("```yaml\n<file path=\"x\">\na:\u{a0}'b'</content>\n```\n", "a: 'b'\n"),
        ] {
            assert_eq!(changed(original, fixed), [""; 0], "{fixed:?}");
        }
    }

    #[test]
    fn any_other_change_is_found_on_its_own_lines() {
        for (original, fixed) in [
            ("a:\n- b: `c`\n", "a:\n- 'b: \"`c`\"'\n"),
            ("a: b: `c # d` e\n", "a: \"b: `c\" # d` e\n"),
            ("a: b: c  # d\n", "a: \"b: c  # d\"\n"),
            ("a: \"b \"c\\ d\"\"\n", "a: \"b \\\"c\\ d\\\"\"\n"),
            ("a: 'b's' # c'\n", "a: 'b''s' # c'\n"),
            ("a: \"b\n  c\u{a0}: d\"\n", "a: \"b\n  c : d\"\n"),
            ("a: |\n  b\n  \tc\n", "a: |\n  b\n    c\n"),
            ("a: b  # c\u{a0}d\n", "a: b  # c d\n"),
            ("a: <b> c\n", "a: c\n"),
        ] {
            let lines = original.trim_start_matches("a:\n");
            assert_eq!(changed(&format!("{original}y: @z\n"), &format!("{fixed}y: '@z'\n")), [lines]);
        }
        assert_eq!(changed("```\na: b\n```\n<!-- c -->\n", "a: b\n"), ["<!-- c -->\n"]);
    }
}
