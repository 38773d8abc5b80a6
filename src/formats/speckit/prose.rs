//! What a task's text says about other things: the tasks that it depends on, and the requirements that it cites.

use std::ops::Range;

use super::id::Id;
use crate::syntax::page::{after_bullet, code_spans, range_in};
use crate::text::words::{after, split_digits};

/// What may stand before `depends`. After a word, something else may be what depends.
const CLAUSE_OPENERS: [char; 10] = ['.', ',', ';', ':', '(', ')', '[', ']', '-', '—'];

/// A task's line and its details as one text, with code, stars and comments blanked out so that offsets still hold.
pub struct Prose<'a> {
    source: &'a str,
    text: String,
}

impl<'a> Prose<'a> {
    /// `line` and `details` are slices of `document`.
    pub fn new(document: &'a str, line: &str, details: &[&str]) -> Prose<'a> {
        let source = &document[range_in(document, line).start..range_in(document, details.last().unwrap_or(&line)).end];
        let mut text = String::with_capacity(source.len());
        text.push_str(line);
        for detail in details {
            let item = after_bullet(detail);
            let start = range_in(source, item.unwrap_or(detail)).start;
            text.extend(item.map(|_| '-'));
            text.extend(std::iter::repeat_n(' ', start - text.len()));
            text.push_str(item.unwrap_or(detail));
        }
        let spans: Vec<Range<usize>> = code_spans(&text).collect();
        let mut bytes = text.into_bytes();
        spans.into_iter().for_each(|span| bytes[span].fill(b' '));
        let comment_marks = |bytes: &[u8], from: usize| {
            let start = from + memchr::memmem::find(&bytes[from..], b"<!--")?;
            Some(start..start + memchr::memmem::find(&bytes[start..], b"-->")? + "-->".len())
        };
        let mut at = memchr::memchr(b'<', &bytes);
        while let Some(comment) = at.and_then(|from| comment_marks(&bytes, from)) {
            at = Some(comment.end);
            bytes[comment].fill(b' ');
        }
        bytes.iter_mut().for_each(|byte| *byte = if *byte == b'*' { b' ' } else { *byte });
        // Only whole characters were blanked.
        Prose { source, text: String::from_utf8(bytes).unwrap_or_default() }
    }

    fn original(&self, part: &str) -> &'a str {
        &self.source[range_in(&self.text, part)]
    }

    /// The first and last id of each dependency. They are the same unless it is a range.
    pub fn dependencies(&self) -> Vec<[&'a str; 2]> {
        let (mut found, mut read_to) = (Vec::new(), 0);
        // Ids are rarer than the words of a clause, so each is tried as the first of one.
        for at in memchr::memchr_iter(b'T', self.text.as_bytes()) {
            let (before, text) = self.text.split_at(at);
            let mut next = Some(text).filter(|text| at >= read_to && Id::split(text).is_some() && opens_clause(before));
            while let Some((first, rest)) = next.and_then(split_written) {
                let dash = ["..", "-", "–"].iter().find_map(|dash| rest.trim_start().strip_prefix(dash));
                let (last, rest) = dash.and_then(|rest| split_written(rest.trim_start())).unwrap_or((first, rest));
                found.push([self.original(first), self.original(last)]);
                read_to = self.text.len() - rest.len();
                next = after_joiner(rest);
            }
        }
        found
    }

    pub fn requirements(&self) -> Vec<&'a str> {
        requirement_ids(&self.text).map(|id| self.original(id)).collect()
    }
}

fn split_written(text: &str) -> Option<(&str, &str)> {
    Id::split(text).map(|(_, rest)| text.split_at(text.len() - rest.len()))
}

/// The text before an ASCII word that ends it, in any letter case.
fn before<'a>(word: &str, text: &'a str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(word.len())?)?;
    end.eq_ignore_ascii_case(word).then(|| rest.trim_end())
}

/// Whether a text ends in the words that announce dependencies.
fn opens_clause(text: &str) -> bool {
    let text = text.trim_end();
    let text = before(":", text).unwrap_or(text);
    if let Some(rest) = before("depends", before("on", text).unwrap_or(text)) {
        return rest.is_empty() || rest.ends_with(CLAUSE_OPENERS);
    }
    let rest = before("after", text).or_else(|| before("blocked", before("by", text)?));
    rest.is_some_and(|rest| rest.ends_with(['(', '[']))
}

fn after_joiner(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let after_sign = text.strip_prefix([',', '/', '+']).map(str::trim_start);
    after("and", after_sign.unwrap_or(text)).map(str::trim_start).or(after_sign)
}

/// Each `FR-012` and `SC-003` in a text, less any letter after it.
pub fn requirement_ids(text: &str) -> impl Iterator<Item = &str> {
    memchr::memchr_iter(b'-', text.as_bytes()).filter_map(|dash| {
        let word = text[..dash].strip_suffix("FR").or_else(|| text[..dash].strip_suffix("SC"))?;
        let (digits, _) = split_digits(&text[dash + 1..]);
        let is_id = !digits.is_empty() && !word.ends_with(|c: char| c.is_ascii_alphanumeric());
        is_id.then(|| &text[word.len()..dash + 1 + digits.len()])
    })
}
