//! Finds the values that stop a YAML file from parsing, because they need quotes or have a mistake inside their quotes.

use std::ops::Range;

use super::flow::{self, colons};
use super::quotes::{self, Quoted};
use super::raw_values::{RawValue, RawValues, head};
use super::wrapping;
use super::{MessageAndHelp, ParseInput};
use crate::finding::Finding;
use crate::syntax::{quoted_source, stray, yaml};
use crate::text::lines::{self, Line};
use crate::text::words;

const COLON: MessageAndHelp = ("an unquoted value contains `: `, which YAML reads as a key", "quote this value");
const HASH: MessageAndHelp = ("` #` starts a comment in the middle of an unquoted value", "quote this value");
const TEXT_AFTER_QUOTES: MessageAndHelp =
    ("text follows the quotes that this value starts with", "quote this value as a whole");

pub fn errors(source: &ParseInput) -> Vec<Finding> {
    let values = RawValues::new(source.text(), source.range.clone(), source.is_field);
    let mut errors = Vec::new();
    for raw in values.all.iter().filter(|raw| raw.key != Some("<<") && !is_legal_map(raw)) {
        let found = in_value(source, &values, raw);
        // A value that parses by itself is not what stops the file from parsing, however odd it looks.
        let own_lines = &source.text()[raw.start - raw.start_column..raw.start + raw.value.len()];
        if !found.is_empty() && !yaml::is_valid(own_lines) {
            errors.extend(found);
        }
    }
    let quoted = possibly_quoted(&values);
    let may_be_quoted = |error: &Finding| {
        let at = error.place.span.start();
        quoted.get(quoted.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at))
    };
    errors.into_iter().map(|error| if may_be_quoted(&error) { error.with_unsafe_fix() } else { error }).collect()
}

/// The ranges from a value with an unpaired opening quote to a later value with an unpaired closing quote. Each may be
/// one quoted text whose lines only look like keys or items, so a fix inside it could change that text.
fn possibly_quoted(values: &RawValues) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut open: Option<(char, usize)> = None;
    for raw in &values.all {
        let text = without_comment(raw.value);
        let is_unpaired = |quote: &char| text.matches(*quote).count() % 2 == 1;
        match open {
            Some((quote, start)) if is_unpaired(&quote) && text.ends_with(quote) => {
                ranges.push(start..raw.start + text.len());
                open = None;
            }
            _ => {
                let quote = text.chars().next().filter(|first| matches!(first, '"' | '\'')).filter(is_unpaired);
                // In `'It's late'`, the odd quote is an apostrophe.
                let quote = quote.filter(|&quote| quote == '"' || !quotes::is_enclosed(text));
                open = quote.map(|quote| (quote, raw.start + text.len())).or(open);
            }
        }
    }
    ranges
}

fn in_value(source: &ParseInput, values: &RawValues, raw: &RawValue) -> Vec<Finding> {
    let RawValue { start, value, .. } = *raw;
    let length = value.starts_with(['"', '\'', '[', '{']).then(|| flow::length(value));
    let whole = length.flatten().filter(|&length| is_all_comment(&value[length..]));
    if value.starts_with(['[', '{']) && (whole.is_some() || length == Some(None)) {
        return flow::errors(source, start..start + value.len());
    }
    let has_key_below = || raw.continuation().filter_map(|line| head(line).key).any(|key| values.is_known_key(key));
    let error = match (whole, length) {
        (Some(length), _) => match quotes::check(source, start..start + length) {
            Quoted::Broken(error) => Some(*error),
            _ => None,
        },
        (None, Some(None)) if !quotes::is_enclosed(without_comment(value)) => {
            let text = if has_key_below() { &value[..lines::end(value, 0)] } else { value };
            Some(flow::unclosed(source, start..start + without_comment(text).len()))
        }
        (None, Some(Some(length))) if stray::closing_tags_at_end(&value[length..]) == Some(0) => {
            wrapping::wrapped(source.document, Some(start + length..start + value.len()))
        }
        // If a known key is in the wrong column, quotes are the wrong fix. The parser's own error is reported instead.
        _ => as_one_text(source, raw, length.flatten())
            .filter(|_| !has_key_below())
            .map(|error| guard_keys(source, values, raw, error)),
    };
    Vec::from_iter(error)
}

/// The error that stops a value from being read as one text. If the value starts with a part in quotes or brackets,
/// `opening` is the length of that part.
fn as_one_text(source: &ParseInput, raw: &RawValue, opening: Option<usize>) -> Option<Finding> {
    let RawValue { start, value, .. } = *raw;
    let mut text = without_comment(value);
    // A `#` between backticks is code.
    if text.matches('`').count() % 2 == 1 && value[text.len()..].contains('`') {
        text = value;
    }
    let (range, hash) = (start..start + text.len(), text.find(" #"));
    // After a single space, `#` may start a comment or be part of the text.
    let has_certain_end = hash.is_none() && !value[text.len()..].starts_with(" #");
    let in_quotes = |position, message, is_certain: bool| {
        source.fixable_error(
            start + position,
            message,
            range.clone(),
            quoted_source(text),
            is_certain && has_certain_end,
        )
    };
    let has_words_after = |length: usize| value[length..lines::end(value, length)].contains(char::is_alphabetic);
    let is_indicator = match value.chars().next()? {
        '"' | '\'' => {
            let enclosed = [text, value].into_iter().find(|token| quotes::is_enclosed(token));
            return match enclosed.map(|token| quotes::check(source, start..start + token.len())) {
                // The last quote may belong to a comment, which the fix would make part of the text.
                Some(Quoted::Broken(error)) if enclosed != Some(text) && value[text.len()..].contains("  #") => {
                    Some(error.with_unsafe_fix())
                }
                Some(Quoted::Broken(error)) => Some(*error),
                Some(Quoted::Valid) => None,
                Some(Quoted::Several) => Some(in_quotes(0, TEXT_AFTER_QUOTES, false)),
                None => opening
                    .filter(|&length| has_words_after(length))
                    .map(|length| in_quotes(0, TEXT_AFTER_QUOTES, quotes::looks_closing(value, length - 1))),
            };
        }
        '[' | '{' => opening.filter(|&length| has_words_after(length)).map(|_| true)?,
        '|' | '>' => {
            let header = without_comment(&value[..lines::end(value, 0)]);
            header[1..].contains(|c: char| !c.is_ascii_digit() && !"+- \t".contains(c)).then_some(true)?
        }
        '&' | '!' => {
            // A real anchor or tag may come before quotes, brackets or a block.
            let (_, rest) = text.split_once(' ').filter(|_| raw.key.is_some())?;
            let colon = colons(text)
                .next()
                .filter(|_| !rest.trim_start().starts_with(RESERVED) && !rest.starts_with(['{', '&', '!']))?;
            return Some(in_quotes(colon, COLON, false));
        }
        _ => flow::starts_with_indicator(text),
    };
    if is_indicator {
        return Some(flow::needs_quotes(source, range, has_certain_end));
    }
    let colon = colons(&text[..hash.unwrap_or(text.len())]).next().map(|at| (at, COLON));
    let interruption = hash.filter(|&at| text[at..].contains(['\r', '\n'])).map(|at| (at + 1, HASH));
    let mut error = colon.or(interruption).map(|(position, message)| in_quotes(position, message, true))?;
    if value[text.len()..].starts_with(" #") {
        error.help += "; if `#` starts a comment, put two spaces before it";
    }
    Some(error)
}

/// Quoting must not turn a field into part of a text. If the value may contain a key, this makes the fix unsafe.
fn guard_keys(source: &ParseInput, values: &RawValues, raw: &RawValue, mut error: Finding) -> Finding {
    let inside = values.key_inside(raw);
    if let Some((at, key)) = inside {
        if raw.key.is_some() && raw.has_gap_before(at) && at < lines::end(raw.value, 0) {
            let gap = raw.start + raw.value[..at].trim_end().len()..raw.start + at;
            let message = format!("the key {} is on the same line as another value", words::quoted(key));
            let new_line = values.line_break.to_owned() + &" ".repeat(raw.column);
            let message =
                (message.as_str(), "give it a line of its own, or quote the whole value if it is part of the text");
            return source.fixable_error(gap.end, message, gap, new_line, false);
        }
        error.help += &format!("; if {} is a key, give it a line of its own", words::quoted(key));
    } else if values.may_hide_key_below(raw) {
        error.help += "; if a line of it is a key or an item, line that up with its neighbours";
    } else {
        return error;
    }
    error.with_unsafe_fix()
}

fn is_all_comment(rest: &str) -> bool {
    rest.is_empty() || (rest.starts_with(char::is_whitespace) && rest.trim_start().starts_with('#'))
}

const RESERVED: [char; 12] = ['`', '@', '%', '*', ',', ']', '}', '|', '>', '[', '"', '\''];

/// Whether a list item such as `- some words: more` is valid YAML. It is a map, with several words as its key.
fn is_legal_map(raw: &RawValue) -> bool {
    let first = &raw.value[..lines::end(raw.value, 0)];
    if raw.key.is_some() || first.starts_with(RESERVED) || colons(first).count() != 1 {
        return false;
    }
    let value = first.split_once(": ").map_or("", |(_, value)| value.trim_start());
    // On one line, the parser can decide, unless the value has an alias whose anchor is elsewhere in the file.
    if first.len() == raw.value.len() && !value.split([' ', ',', '[', ']', '{', '}']).any(flow::is_alias) {
        return yaml::is_valid(first);
    }
    let breaks = |line: Line| match colons(line.content()).next() {
        Some(_) => line.indent() > raw.start_column && !value.is_empty() && !value.starts_with(RESERVED),
        None => !line.content().is_empty() && line.indent() <= raw.start_column && !line.content().starts_with("- "),
    };
    !value.starts_with(['`', '@', '%']) && !raw.continuation().any(breaks)
}

/// Removes a comment from the last line. In `issue #12`, the `#` is not taken for a comment.
fn without_comment(value: &str) -> &str {
    let last_line = lines::start(value, value.len());
    let is_comment = |&at: &usize| {
        value[..at].ends_with(['\t', ' '])
            && (value[..at].ends_with("  ") || value[at + 1..].chars().next().is_none_or(|c| c == ' '))
    };
    let comment = value[last_line..].match_indices('#').map(|(at, _)| last_line + at).find(is_comment);
    value[..comment.unwrap_or(value.len())].trim_end_matches([' ', '\t'])
}
