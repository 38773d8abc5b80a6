//! Text that has the shape of a credential, in a file of any syntax.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::model::schema::DateForm;
use crate::model::{Finding, Rule};
use crate::syntax::Document;
use crate::text::Place;

/// A value under a secret's name that is shorter than this may well be a word.
const SHORTEST_VALUE: usize = 12;
/// A name that ends so tells where a secret is, and holds none.
const POINTERS: [&str; 8] = ["path", "url", "uri", "ref", "file", "name", "endpoint", "env"];

fn regex(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(pattern).unicode(false).build().ok()
}

/// Each alternative captures the part to hide.
static CREDENTIAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    regex(concat!(
        r"(?i:bearer) +([\w.~+/=-]{16,})|\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|\b((?:ghp_|sk-)[\w-]{20,})|\b(AKIA[0-9A-Z]{16})|",
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----((?:[\w+/=:,\s]|\\[nr/]|-[A-Za-z0-9])*)|",
        r#"://[^\s/:@"]*:([^\s/@"\\]+)@|[?&;](?i:password|pwd)=([^\s&;"'`\\]+)"#,
    ))
});

/// Captures the end of a name that sounds secret, and what is given as its value.
static ASSIGNMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    regex(concat!(
        r"(?i)(?:token|secret|passw(?:or)?d|(?:api|access|private)[ _-]?key|bearer|authorization)([\w-]*)",
        r#"[\\"'`*]* *[:=][\\"'`* \t]*(?:basic )?([!-~&&[^"'`\\&;,|<>(){}\[\]]]{12,})"#,
    ))
});

static COOKIES: LazyLock<Option<Regex>> =
    LazyLock::new(|| regex(r#"(?i)cookie[\\"'`*]* *:[\\"'`*\[ \t]*([^"'`\\\r\n]*)"#));

/// Without a tree, the value after any key that could hold a secret is hidden, whatever punctuation it lacks.
static AFTER_SUSPECT_KEY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    regex(concat!(
        r#"(?i)(?:(?:authorization|token|secret|passw|api.?key|bearer|cookie)[\w.-]*|default|value)"#,
        r#"(?:["']?\s*[:=]|["'])\s*(?:true\b|false\b|null\b|[{\[,}]|"((?:[^"\\\r\n]|\\.|"+[^\s",}\]])*)|'?([^\r\n,']*))"#,
    ))
});

/// Compiling a pattern costs more than checking a small file, so one is used only if the text has one of its `signs`.
fn matches<'a>(pattern: &'static LazyLock<Option<Regex>>, signs: &[&str], text: &'a str) -> Vec<Captures<'a>> {
    let lower = text.to_ascii_lowercase();
    let regex = signs.iter().any(|sign| lower.contains(sign)).then(|| pattern.as_ref()).flatten();
    regex.into_iter().flat_map(|regex| regex.captures_iter(text.as_bytes())).collect()
}

/// In order, and without overlaps.
pub fn find(document: &Document) -> Vec<Place> {
    let text = document.text();
    let mut ranges: Vec<Range<usize>> = by_shape(text).chain(by_name(text)).chain(in_cookies(text)).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    ranges.into_iter().map(|range| document.place(range)).collect()
}

/// It never quotes the value.
pub fn finding(place: Place) -> Finding {
    Finding::new(Rule::HardcodedSecret, place, "this text has the shape of a credential")
}

/// What to hide in a file that does not parse.
pub fn suspects(document: &Document) -> impl Iterator<Item = Place> {
    let all = AFTER_SUSPECT_KEY.iter().flat_map(|regex| regex.captures_iter(document.text().as_bytes()));
    all.filter_map(|captures| Some(document.place(captures.get(1).or(captures.get(2))?.range())))
}

fn by_shape(text: &str) -> impl Iterator<Item = Range<usize>> {
    let signs = ["bearer", "eyj", "ghp_", "sk-", "akia", "private key", "@", "password=", "pwd="];
    matches(&CREDENTIAL, &signs, text).into_iter().filter_map(|captures| {
        let (group, found) = captures.iter().enumerate().skip(1).find_map(|(group, found)| Some((group, found?)))?;
        let (value, is_token, is_in_url) = (&text[found.range()], matches!(group, 1 | 3), group >= 6);
        let is_harmless = (is_token && !has_digit(value)) || (is_in_url && value.contains(['{', '<', '*']));
        (!is_harmless).then(|| found.range())
    })
}

fn by_name(text: &str) -> impl Iterator<Item = Range<usize>> {
    let signs = ["token", "secret", "passw", "api", "access", "private", "bearer", "authorization"];
    matches(&ASSIGNMENT, &signs, text).into_iter().filter_map(|captures| {
        let (name, value) = (text[captures.get(1)?.range()].to_ascii_lowercase(), captures.get(2)?.range());
        (!POINTERS.iter().any(|end| name.ends_with(end)) && looks_random(&text[value.clone()])).then_some(value)
    })
}

/// A cookie of any name may hold a session.
fn in_cookies(text: &str) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    for header in matches(&COOKIES, &["cookie"], text).iter().filter_map(|captures| captures.get(1)) {
        let mut end = header.start();
        for cookie in text[header.range()].split_inclusive(';') {
            end += cookie.len();
            let rest = cookie.split_once('=').map_or(cookie, |(_, value)| value).trim_start();
            let value = rest.split([';', ' ']).next().unwrap_or_default();
            values.extend(looks_random(value).then(|| end - rest.len()..end - rest.len() + value.len()));
        }
    }
    values
}

/// False for a placeholder, a variable, a path, a URL and a time.
fn looks_random(value: &str) -> bool {
    let is_reference = value.starts_with(['$', '/', ':']) || value.contains(['{', '<']) || value.contains("://");
    let is_time = value.split_once('T').is_some_and(|(day, _)| DateForm::Date.read(day).is_some());
    let is_mixed = has_digit(value) && value.contains(|c: char| c.is_ascii_alphabetic());
    value.len() >= SHORTEST_VALUE && is_mixed && !is_reference && !is_time
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}
