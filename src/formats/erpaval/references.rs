//! The lists of ids that follow a label such as `Dependencies:`.

use std::ops::Range;

use crate::text::words;

const LONGEST_RANGE: usize = 100;
/// A few bytes of a range or of a wave's heading stand for many references.
pub const MOST_IMPLIED: usize = 100_000;

#[derive(Clone)]
pub struct Reference {
    pub id: String,
    pub range: Range<usize>,
    /// Only implied, by a range or by the heading of a wave.
    pub is_implied: bool,
}

pub fn id_length(text: &str) -> usize {
    let run = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or_default();
    run.split("--").next().unwrap_or_default().trim_end_matches('-').len()
}

pub struct Reader<'a> {
    text: &'a str,
    /// How many more references may be implied. Each method returns None once that is used up.
    room: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Reader { text, room: MOST_IMPLIED }
    }

    pub fn make_room(&mut self, references: usize) -> Option<()> {
        self.room = self.room.checked_sub(references)?;
        Some(())
    }

    /// The ids after each of the `labels` in a part of the text, and after `[P after`.
    pub fn labelled(&mut self, range: Range<usize>, labels: &[&str], needs_colon: bool) -> Option<Vec<Reference>> {
        let lower = self.text[range.clone()].to_ascii_lowercase();
        let mut starts = Vec::new();
        for (at, label) in labels
            .iter()
            .flat_map(|label| lower.match_indices(label))
            .filter(|(at, _)| !lower[..*at].ends_with(char::is_alphanumeric))
        {
            let rest = lower[at + label.len()..].trim_start_matches(['*', '_', '`', ']', ' ']);
            starts.extend(
                rest.strip_prefix([':', '=']).or((!needs_colon).then_some(rest)).map(|list| range.end - list.len()),
            );
        }
        if needs_colon {
            starts.extend(
                ["[p after", "[p, after"]
                    .iter()
                    .flat_map(|label| lower.match_indices(label))
                    .map(|(at, label)| range.start + at + label.len()),
            );
        }
        starts.sort_unstable();
        let ends = starts.iter().skip(1).chain([&range.end]);
        let lists: Option<Vec<_>> = starts.iter().zip(ends).map(|(&start, &end)| self.references(start..end)).collect();
        Some(lists?.concat())
    }

    /// Reads a list of ids, up to the first thing that is no part of one. What stands in parentheses is a remark.
    pub fn references(&mut self, range: Range<usize>) -> Option<Vec<Reference>> {
        let text = self.text;
        let (mut rest, mut found, mut expects_more) = (&text[range.clone()], Vec::new(), true);
        while let Some(next) = rest.chars().next() {
            let (at, word) = (range.end - rest.len(), &rest[..id_length(rest)]);
            let length = match next {
                '(' => rest.find(')').map_or(rest.len(), |end| end + 1),
                '\r' | '\n' => {
                    let below = rest.trim_start_matches(['\r', '\n']);
                    match below.trim_start_matches(' ').strip_prefix("- ").filter(|_| below.starts_with(' ')) {
                        Some(item)
                            if expects_more
                                || text[..at]
                                    .rsplit(['\r', '\n'])
                                    .next()
                                    .is_some_and(|line| line.trim_start().starts_with("- ") && !line.contains(':')) =>
                        {
                            rest.len() - item.len()
                        }
                        None if expects_more => rest.len() - below.len(),
                        _ => break,
                    }
                }
                _ if matches!(next, ',' | '+' | '&') || word == "and" => {
                    expects_more = true;
                    word.len().max(1)
                }
                ' ' | '\u{a0}' | '\t' | '*' | '_' | '`' | '"' | '\'' | '[' => next.len_utf8(),
                _ if !word.contains(|c: char| c.is_ascii_digit())
                    && !word.starts_with("T-")
                    && !word.starts_with("AC") =>
                {
                    break;
                }
                _ => {
                    expects_more = false;
                    let (length, ids) = span_of_ids(rest, word).unwrap_or((word.len(), vec![word.into()]));
                    let is_implied = length != word.len();
                    self.make_room(if is_implied { ids.len() } else { 0 })?;
                    found.extend(ids.into_iter().map(|id| Reference { id, range: at..at + length, is_implied }));
                    length
                }
            };
            rest = &rest[length..];
        }
        Some(found)
    }
}

/// The length and the members of `AC-1..AC-3`, `AC-1..3` or `T-AC-2-{1..5}`, if `text` starts with one.
fn span_of_ids(text: &str, first: &str) -> Option<(usize, Vec<String>)> {
    let after = &text[first.len()..];
    let (stem, from, last, rest) = match after.strip_prefix("-{") {
        Some(braced) => {
            let (from, rest) = words::split_digits(braced);
            let (last, rest) = words::split_digits(rest.strip_prefix("..")?);
            (&text[..first.len() + 1], from, last, rest.strip_prefix('}')?)
        }
        None => {
            let (stem, upper) = (first.trim_end_matches(|c: char| c.is_ascii_digit()), after.strip_prefix("..")?);
            let (last, rest) = words::split_digits(upper.strip_prefix(stem).unwrap_or(upper));
            (stem, &first[stem.len()..], last, rest)
        }
    };
    let numbers = from.parse::<u32>().ok()?..=last.parse().ok()?;
    Some((text.len() - rest.len(), numbers.take(LONGEST_RANGE).map(|number| format!("{stem}{number}")).collect()))
}
