//! Finds text that looks like a credential, in a file of any syntax.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::finding::{Finding, Rule};
use crate::model::schema::DateForm;
use crate::syntax::Document;
use crate::text::Place;

/// A shorter value under a name such as `token` may be an ordinary word.
const MIN_VALUE_LENGTH: usize = 12;
/// A name with one of these endings, such as `token_file`, says where a secret is kept. Its value is not the secret.
const LOCATION_SUFFIXES: [&str; 8] = ["path", "url", "uri", "ref", "file", "name", "endpoint", "env"];

fn regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid")
}

/// Well-known forms of credentials. Each alternative captures the part to mask.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r"(?i:bearer) +(?<bearer>[\w.~+/=-]{16,})",
        r"\b(?<jwt>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        r"\b(?<api_key>(?:ghp_|sk-)[\w-]{20,})",
        r"\b(?<aws_key>AKIA[0-9A-Z]{16})",
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?<private_key>(?:[\w+/=:,\s]|\\[nr/]|-[A-Za-z0-9])*)",
        r#"://[^\s/:@"]*:(?<url_password>[^\s/@"\\]+)@"#,
        r#"[?&;](?i:password|pwd)=(?<query_password>[^\s&;"'`\\]+)"#,
    ];
    regex(&alternatives.join("|"))
});

/// A name that suggests a secret, then `:` or `=`, then a value.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?i)(?:token|secret|passw(?:or)?d|(?:api|access|private)[ _-]?key|bearer|authorization)(?<suffix>[\w-]*)",
        r#"[\\"'`*]* *[:=][\\"'`* \t]*(?:basic )?(?<value>[!-~&&[^"'`\\&;,|<>(){}\[\]]]{12,})"#,
    ))
});

static COOKIE_HEADER: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?i)cookie[\\"'`*]* *:[\\"'`*\[ \t]*(?<cookies>[^"'`\\\r\n]*)"#));

/// The value after any key that could hold a secret, even if a colon or a quote is missing.
static VALUE_IN_BROKEN_FILE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r#"(?i)(?:(?:authorization|token|secret|passw|api.?key|bearer|cookie)[\w.-]*|default|value)"#,
        r#"(?:["']?\s*[:=]|["'])\s*(?:true\b|false\b|null\b|[{\[,}]|"#,
        r#""(?<quoted>(?:[^"\\\r\n]|\\.|"+[^\s",}\]])*)|'?(?<bare>[^\r\n,']*))"#,
    ))
});

/// Compiling a pattern takes longer than checking a small file, so it is skipped unless `text` has one of `keywords`.
fn matches<'a>(pattern: &LazyLock<Regex>, keywords: &[&str], text: &'a str) -> Vec<Captures<'a>> {
    let lower = text.to_ascii_lowercase();
    let may_match = keywords.iter().any(|keyword| lower.contains(keyword));
    if may_match { pattern.captures_iter(text.as_bytes()).collect() } else { Vec::new() }
}

/// The credentials in a document, in order. Those that overlap are joined.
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

/// The finding for a credential. Its message must never quote the value.
pub fn finding(place: Place) -> Finding {
    Finding::new(Rule::HardcodedSecret, place, "this text looks like a credential")
}

/// The values to mask in a file that does not parse, where it is not known which key a value belongs to.
pub fn possible_secrets(document: &Document) -> impl Iterator<Item = Place> {
    let all = VALUE_IN_BROKEN_FILE.captures_iter(document.text().as_bytes());
    all.filter_map(|found| Some(document.place(found.name("quoted").or(found.name("bare"))?.range())))
}

fn by_shape(text: &str) -> impl Iterator<Item = Range<usize>> {
    let keywords = ["bearer", "eyj", "ghp_", "sk-", "akia", "private key", "@", "password=", "pwd="];
    matches(&CREDENTIAL, &keywords, text).into_iter().filter_map(|found| {
        let (kind, range) =
            CREDENTIAL.capture_names().flatten().find_map(|kind| Some((kind, found.name(kind)?.range())))?;
        let is_credential = match kind {
            // Without a digit, it is probably a phrase such as `sk-learn-compatible-estimator`.
            "bearer" | "api_key" => has_digit(&text[range.clone()]),
            // These characters mark a placeholder, or a password that is masked already.
            "url_password" | "query_password" => !text[range.clone()].contains(['{', '<', '*']),
            _ => true,
        };
        is_credential.then_some(range)
    })
}

fn by_name(text: &str) -> impl Iterator<Item = Range<usize>> {
    let keywords = ["token", "secret", "passw", "api", "access", "private", "bearer", "authorization"];
    matches(&ASSIGNMENT, &keywords, text).into_iter().filter_map(|captures| {
        let (suffix, value) = (captures["suffix"].to_ascii_lowercase(), captures.name("value")?.range());
        let is_location = LOCATION_SUFFIXES.iter().any(|end| suffix.ends_with(end.as_bytes()));
        (!is_location && looks_random(&text[value.clone()])).then_some(value)
    })
}

/// A cookie with any name may hold a session id.
fn in_cookies(text: &str) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    for header in matches(&COOKIE_HEADER, &["cookie"], text).iter().filter_map(|captures| captures.name("cookies")) {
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

/// Whether a value is long and has both letters and digits. Placeholders, variables, paths, URLs and times do not count.
fn looks_random(value: &str) -> bool {
    let is_reference = value.starts_with(['$', '/', ':']) || value.contains(['{', '<']) || value.contains("://");
    let is_time = value.split_once('T').is_some_and(|(day, _)| DateForm::Date.read(day).is_some());
    let is_mixed = has_digit(value) && value.contains(|c: char| c.is_ascii_alphabetic());
    value.len() >= MIN_VALUE_LENGTH && is_mixed && !is_reference && !is_time
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}
