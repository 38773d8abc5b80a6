//! The values that keep a YAML file from parsing, for want of quotes or through what stands inside their quotes.

use super::entries::{Entries, Entry, head};
use super::flow::{self, colons};
use super::quotes::{self, Quoted};
use super::source::{Source, Wording};
use super::transport;
use crate::finding::Finding;
use crate::syntax::{quoted_source, stray};
use crate::text::lines::{self, Line};
use crate::text::words;

const COLON: Wording = ("an unquoted value holds `: `, which YAML reads as a key", "quote this value");
const HASH: Wording = ("` #` starts a comment in the middle of an unquoted value", "quote this value");
const TEXT_AFTER_QUOTES: Wording =
    ("text follows the quotes that this value starts with", "quote this value as a whole");

pub fn slips(source: &Source) -> Vec<Finding> {
    let entries = Entries::new(source.text(), source.range.clone(), source.is_field);
    let candidates = entries.all.iter().filter(|entry| entry.key != Some("<<") && !is_legal_map(entry));
    candidates.flat_map(|entry| in_entry(source, &entries, entry)).collect()
}

fn in_entry(source: &Source, entries: &Entries, entry: &Entry) -> Vec<Finding> {
    let Entry { start, value, .. } = *entry;
    let length = value.starts_with(['"', '\'', '[', '{']).then(|| flow::length(value));
    let whole = length.flatten().filter(|&length| is_all_comment(&value[length..]));
    if value.starts_with(['[', '{']) && (whole.is_some() || length == Some(None)) {
        return flow::slips(source, start..start + value.len());
    }
    let has_key_below = || entry.continuation().filter_map(|line| head(line).key).any(|key| entries.is_known_key(key));
    let slip = match (whole, length) {
        (Some(length), _) => match quotes::judge(source, start..start + length) {
            Quoted::Slipped(slip) => Some(*slip),
            _ => None,
        },
        (None, Some(None)) if !quotes::is_enclosed(without_comment(value)) => {
            let text = if has_key_below() { &value[..lines::end(value, 0)] } else { value };
            Some(flow::closed(source, start..start + without_comment(text).len()))
        }
        (None, Some(Some(length))) if stray::closing_tags_at_end(&value[length..]) == Some(0) => {
            transport::wrapped(source.document, Some(start + length..start + value.len()))
        }
        // A known key in the wrong column has another repair, so the parser's own error is left to stand.
        _ => as_one_text(source, entry, length.flatten())
            .filter(|_| !has_key_below())
            .map(|slip| doubted(source, entries, entry, slip)),
    };
    Vec::from_iter(slip)
}

/// The slip that keeps all of a value from being one text. `opening` is the length of the quotes or brackets that it starts with.
fn as_one_text(source: &Source, entry: &Entry, opening: Option<usize>) -> Option<Finding> {
    let Entry { start, value, .. } = *entry;
    let text = without_comment(value);
    let (range, hash) = (start..start + text.len(), text.find(" #"));
    let in_quotes = |culprit, wording, is_certain: bool| {
        source.slip(start + culprit, wording, range.clone(), quoted_source(text), is_certain && hash.is_none())
    };
    let has_words_after = |length: usize| value[length..lines::end(value, length)].contains(char::is_alphabetic);
    let is_indicator = match value.chars().next()? {
        '"' | '\'' => {
            let enclosed = [text, value].into_iter().find(|token| quotes::is_enclosed(token));
            return match enclosed.map(|token| quotes::judge(source, start..start + token.len())) {
                Some(Quoted::Slipped(slip)) => Some(*slip),
                Some(Quoted::Sound) => None,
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
            // A real anchor or tag may stand before quotes, brackets or a block.
            let (_, rest) = text.split_once(' ').filter(|_| entry.key.is_some())?;
            let colon = colons(text)
                .next()
                .filter(|_| !rest.trim_start().starts_with(RESERVED) && !rest.starts_with(['{', '&', '!']))?;
            return Some(in_quotes(colon, COLON, false));
        }
        _ => flow::starts_with_indicator(text),
    };
    if is_indicator {
        return Some(flow::quoted(source, range, hash.is_none()));
    }
    let colon = colons(&text[..hash.unwrap_or(text.len())]).next().map(|at| (at, COLON));
    let interruption = hash.filter(|&at| text[at..].contains(['\r', '\n'])).map(|at| (at + 1, HASH));
    colon.or(interruption).map(|(culprit, wording)| in_quotes(culprit, wording, true))
}

/// Quotes must not turn a field into part of a text, so where one may be in the value, the repair is only a guess.
fn doubted(source: &Source, entries: &Entries, entry: &Entry, mut slip: Finding) -> Finding {
    let inside = entries.key_inside(entry);
    if let Some((at, key)) = inside {
        if entry.key.is_some() && entry.has_gap_before(at) && at < lines::end(entry.value, 0) {
            let gap = entry.start + entry.value[..at].trim_end().len()..entry.start + at;
            let message = format!("the key {} stands on the line of another value", words::quoted(key));
            let new_line = entries.line_break.to_owned() + &" ".repeat(entry.column);
            let wording =
                (message.as_str(), "give it a line of its own, or quote the whole value if it is part of the text");
            return source.slip(gap.end, wording, gap, new_line, false);
        }
        slip.help += &format!("; if {} is a key, give it a line of its own", words::quoted(key));
    } else if entries.may_hide_key_below(entry) {
        slip.help += "; if a line of it is a key or an item, line that up with its neighbours";
    } else {
        return slip;
    }
    slip.with_unsafe_fix()
}

fn is_all_comment(rest: &str) -> bool {
    rest.is_empty() || (rest.starts_with(char::is_whitespace) && rest.trim_start().starts_with('#'))
}

const RESERVED: [char; 12] = ['`', '@', '%', '*', ',', ']', '}', '|', '>', '[', '"', '\''];

/// Under a dash, a phrase before a colon is a legal key, unless what follows is neither its value nor a further key.
fn is_legal_map(entry: &Entry) -> bool {
    let first = &entry.value[..lines::end(entry.value, 0)];
    if entry.key.is_some() || first.starts_with(RESERVED) || colons(first).count() != 1 {
        return false;
    }
    let value = first.split_once(": ").map_or("", |(_, value)| value.trim_start());
    let breaks = |line: Line| match colons(line.content()).next() {
        Some(_) => line.indent() > entry.start_column && !value.is_empty() && !value.starts_with(RESERVED),
        None => !line.content().is_empty() && line.indent() <= entry.start_column && !line.content().starts_with("- "),
    };
    !value.starts_with(['`', '@', '%']) && !entry.continuation().any(breaks)
}

/// Drops what is plainly a comment on the last line. `issue #12` is not plainly one.
fn without_comment(value: &str) -> &str {
    let last_line = lines::start(value, value.len());
    let is_comment = |&at: &usize| {
        value[..at].ends_with(['\t', ' '])
            && (value[..at].ends_with("  ") || value[at + 1..].chars().next().is_none_or(|c| c == ' '))
    };
    let comment = value[last_line..].match_indices('#').map(|(at, _)| last_line + at).find(is_comment);
    value[..comment.unwrap_or(value.len())].trim_end_matches([' ', '\t'])
}
