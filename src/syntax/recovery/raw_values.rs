//! Finds the keys and values of YAML that does not parse, from its lines and their indentation alone.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::flow::{self, colons};
use crate::text::lines::{self, Line};
use crate::text::words;

/// The start of a line: its indentation, dashes and key.
pub struct LineHead<'a> {
    /// Without its quotes.
    pub key: Option<&'a str>,
    /// The column of the key, or else of the last dash. Lines indented further continue the value.
    pub column: Option<usize>,
    /// The offset in the line at which the value starts.
    pub value_at: usize,
}

pub fn head(line: Line<'_>) -> LineHead<'_> {
    let skip_blanks = |at: usize| line.text.len() - line.text[at..].trim_start_matches([' ', '\t']).len();
    let (mut at, mut column) = (line.indent(), None);
    while line.text[at..].starts_with("- ") || &line.text[at..] == "-" {
        (column, at) = (Some(at), skip_blanks(at + 1));
    }
    let rest = &line.text[at..];
    let name_length = match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => rest[1..].find(quote).map_or(0, |inside| inside + 2),
        _ => rest.find(|c: char| !c.is_alphanumeric() && !"_-./<".contains(c)).unwrap_or(0),
    };
    match rest[name_length..].trim_start_matches(' ').strip_prefix(':') {
        Some(value) if name_length > 0 && (value.is_empty() || value.starts_with([' ', '\t'])) => LineHead {
            key: Some(rest[..name_length].trim_matches(['"', '\''])),
            column: Some(at),
            value_at: skip_blanks(line.text.len() - value.len()),
        },
        _ => LineHead { key: None, column, value_at: at },
    }
}

/// A scalar, or a collection in brackets, with the key or dash that it belongs to.
pub struct RawValue<'a> {
    pub key: Option<&'a str>,
    pub column: usize,
    /// Identifies the map that holds the key, by the offset of its first line.
    map: usize,
    pub start: usize,
    pub start_column: usize,
    /// All its lines, with any comment on the last.
    pub value: &'a str,
}

impl<'a> RawValue<'a> {
    /// The lines of the value after its first.
    pub fn continuation(&self) -> impl Iterator<Item = Line<'a>> + Clone {
        lines::within(self.value, lines::next(self.value, 0)..self.value.len())
    }

    /// Whether a tab or several spaces come before this offset in the value.
    pub fn has_gap_before(&self, offset: usize) -> bool {
        self.value[..offset].ends_with("  ") || self.value[..offset].ends_with('\t')
    }
}

pub struct RawValues<'a> {
    pub all: Vec<RawValue<'a>>,
    pub line_break: &'a str,
    is_field: &'a dyn Fn(&str) -> bool,
    /// The columns at which each key is used in the file.
    columns: HashMap<&'a str, HashSet<usize>>,
    keys_of_maps: HashSet<(usize, &'a str)>,
    fields_in_use: Vec<&'a str>,
}

impl<'a> RawValues<'a> {
    pub fn new(text: &'a str, range: Range<usize>, is_field: &'a dyn Fn(&str) -> bool) -> Self {
        let (mut all, mut keys_of_maps) = (Vec::new(), HashSet::new());
        let mut columns: HashMap<_, HashSet<_>> = HashMap::new();
        let (mut open_maps, mut parent_column) = (Vec::<(usize, usize)>::new(), None);
        let mut remaining = lines::within(text, range).peekable();
        while let Some(line) = remaining.next() {
            let LineHead { key, column, value_at } = head(line);
            let mut map = line.start;
            if let Some((key, column)) = key.zip(column) {
                while open_maps.pop_if(|&mut (open, _)| open > line.indent()).is_some() {}
                map = open_maps.pop_if(|&mut (open, _)| open == column).map_or(map, |(_, start)| start);
                open_maps.push((column, map));
                keys_of_maps.insert((map, key));
                columns.entry(key).or_default().insert(column);
            }
            if opens_block(&line.text[value_at..]) {
                parent_column = column.or(parent_column);
                continue;
            }
            let Some(column) = column.or(parent_column.take().filter(|&parent| line.indent() > parent)) else {
                continue;
            };
            let (mut last, mut last_with_comments) = (line, line);
            while let Some(next) = remaining.next_if(|next| next.content().is_empty() || next.indent() > column) {
                last = if next.content().is_empty() || next.content().starts_with('#') { last } else { next };
                last_with_comments = next;
            }
            let start = line.start + value_at;
            // A text in quotes or brackets may continue without indentation. It continues past a line with a key or dash
            // only if its closing quote ends a line.
            if text[start..].starts_with(['"', '\'', '[', '{']) && flow::length(&text[start..last.end()]).is_none() {
                let below = remaining.clone().take_while(|&next| head(next).column.is_none()).last();
                let below = below.unwrap_or(last_with_comments);
                let length = flow::length(&text[start..below.end()]).or_else(|| quoted_to_line_end(&text[start..]));
                let end = start + length.unwrap_or(0);
                // Inside quotes, a line that starts with `#` is text.
                if end > last.end() {
                    last = Line {
                        start: lines::start(text, end),
                        text: &text[lines::start(text, end)..lines::end(text, end)],
                    };
                }
                while remaining.next_if(|next| next.start < end).is_some() {}
            }
            let value = text[start..last.end()].trim_end_matches([' ', '\t']);
            all.push(RawValue { key, column, map, start, start_column: value_at, value });
        }
        let fields_in_use = columns.keys().copied().filter(|key| is_field(key)).collect();
        RawValues { all, line_break: lines::line_break(text), is_field, columns, keys_of_maps, fields_in_use }
    }

    pub fn is_known_key(&self, word: &str) -> bool {
        (self.is_field)(word) || self.columns.contains_key(word)
    }

    /// Whether a later line of the value looks more like a list item or a key than like the rest of a sentence.
    pub fn may_hide_key_below(&self, raw: &RawValue) -> bool {
        raw.continuation().any(|line| {
            let LineHead { key, column, value_at } = head(line);
            let Some(key) = key.filter(|_| !line.content().starts_with("- ")) else { return column.is_some() };
            let value = line.text[value_at..].trim_end();
            let follows_sentence = raw.value[..line.start].trim_end().ends_with('.');
            let stands_alone = follows_sentence || !value.contains(' ') || value.starts_with(char::is_uppercase);
            key.contains('_')
                || value.starts_with(['[', '{'])
                || (key.starts_with(char::is_lowercase) && stands_alone)
                || words::near_miss(key, self.fields_in_use.iter().copied()).is_some()
        })
    }

    /// A word before a colon that may be a key which should have its own line. Returns its offset in the value too.
    pub fn key_inside(&self, raw: &RawValue<'a>) -> Option<(usize, &'a str)> {
        colons(raw.value).find_map(|colon| {
            let written = raw.value[..colon].rsplit([' ', '\t', '\r', '\n']).next()?;
            let (at, word) = (colon - written.len(), written.trim_matches(['"', '\'']));
            let fits_here = !self.keys_of_maps.contains(&(raw.map, word))
                && (at == 0 || self.columns.get(word).is_none_or(|columns| columns.contains(&raw.column)));
            let looks_like_data = raw.value[colon..].starts_with(": [") && word.contains('_');
            (looks_like_data
                || self.is_known_key(word) && (raw.has_gap_before(at) || raw.value[..at].ends_with("- ") || fits_here))
                .then_some((at, word))
        })
    }
}

/// The length of the quoted text that `rest` starts with, if nothing follows its closing quote on that line.
fn quoted_to_line_end(rest: &str) -> Option<usize> {
    let length = rest.starts_with(['"', '\'']).then(|| flow::length(rest))??;
    rest[length..lines::end(rest, length)].trim().is_empty().then_some(length)
}

/// Whether nothing but an anchor, a tag or a comment follows a key or dash.
pub fn opens_block(rest: &str) -> bool {
    let code = rest.split(" #").next().unwrap_or_default().trim_end();
    code.is_empty() || code.starts_with('#') || (code.starts_with(['&', '!']) && !code.contains(' '))
}
