//! Checks one scalar: allowed values, dates, patterns, numbers and truth values.

use chrono::{NaiveDate, NaiveTime};
use strum::IntoEnumIterator;

use super::site::Site;
use super::{DateForm, Edition, Fault, Field, Type};
use crate::edit::{Fix, Safety};
use crate::model::Finding;
use crate::syntax::Shape;
use crate::text::words::{self, quoted};

impl Field {
    /// The allowed value, of any edition, that `text` can only mean.
    pub(super) fn meaning(&self, text: &str) -> Option<&str> {
        let mut values = self.values(Edition::iter().max().unwrap_or_default());
        let respelt = || {
            self.same
                .iter()
                .chain(&self.repair)
                .find(|(other, _)| words::alike(text, other))
                .map(|(_, value)| value.as_str())
        };
        values
            .clone()
            .find(|&value| value == text)
            .or_else(|| values.find(|value| words::alike(text, value)))
            .or_else(respelt)
    }
}

pub fn text(site: Site, shape: &Field, text: &str, edition: Edition) -> Option<Finding> {
    let invalid =
        |fault, why: &str| site.finding(fault, format!("{} is {}, which is not {why}", site.name(), quoted(text)));
    if !shape.values.is_empty() {
        if shape.values(edition).any(|value| value == text) || shape.same.contains_key(text) {
            return None;
        }
        return choice(site, shape, text, edition, invalid(Fault::Value, "an allowed value"));
    }
    if let Some(format) = shape.format {
        return match format.read(text) {
            Some(true) => None,
            Some(false) => {
                Some(invalid(Fault::Calendar, format.real_thing()).help(format!("give {}", format.described())))
            }
            None => {
                let finding = invalid(Fault::Value, format.described());
                Some(match format.respelt(text) {
                    Some(meant) => {
                        let safety = if meant == text.trim() { Safety::Safe } else { Safety::Unsafe };
                        finding.help(format!("write `{meant}`")).fix(Fix::respell(safety, site.node, &meant))
                    }
                    None => finding.help(format!("write it in the form of `{}`", format.example())),
                })
            }
        };
    }
    if shape.pattern.is_some() && shape.regex().is_some_and(|regex| !regex.is_match(text)) {
        let expects = shape.expects.as_deref().or(shape.pattern.as_deref()).unwrap_or_default();
        return Some(invalid(Fault::Value, "in the right form").help(format!("it must be {expects}")));
    }
    let longest = shape.max_length.filter(|&longest| text.encode_utf16().count() > longest)?;
    Some(site.finding(Fault::Value, format!("{} is longer than {longest} characters", site.name())).help("shorten it"))
}

fn choice(site: Site, shape: &Field, text: &str, edition: Edition, finding: Finding) -> Option<Finding> {
    let allowed = shape.values(edition);
    let choices = format!("use {}", words::list(allowed.clone(), "or"));
    let (meant, safety) = match (shape.meaning(text), &shape.later) {
        (Some(meant), Some(later)) if later.since > edition && later.values.iter().any(|value| value == meant) => {
            return Some(finding.help(format!("{choices}. Otherwise, {}", later.since.advice())));
        }
        (Some(_), _) if site.record.schema.loose_spelling => return None,
        (Some(meant), _) => (Some(meant), Safety::Safe),
        (None, _) => {
            let hinted =
                shape.suggest.iter().find(|(other, _)| words::alike(text, other)).map(|(_, value)| value.as_str());
            (hinted.or_else(|| words::near_miss(text, allowed.clone())), Safety::Unsafe)
        }
    };
    Some(match meant.filter(|meant| allowed.clone().any(|value| value == *meant)) {
        Some(meant) => finding
            .label(format!("did you mean `{meant}`?"))
            .help(format!("{choices}; the nearest is `{meant}`"))
            .fix(Fix::respell(safety, site.node, meant)),
        None => finding.help(choices),
    })
}

pub fn number(site: Site, shape: &Field) -> Option<Finding> {
    let node = site.node;
    let kind = if shape.r#type == Type::Integer { "whole number" } else { "number" };
    let wanted = || match (shape.min, shape.max) {
        (Some(min), Some(max)) => format!("a {kind} from {min} to {max}"),
        (Some(min), None) => format!("a {kind} of at least {min}"),
        (None, Some(max)) => format!("a {kind} of at most {max}"),
        (None, None) => format!("a {kind}"),
    };
    let in_range =
        |value: f64| shape.min.is_none_or(|min| value >= min as f64) && shape.max.is_none_or(|max| value <= max as f64);
    let text = node.filled().unwrap_or_default();
    let real = text.parse::<f64>().ok().filter(|value| value.is_finite());
    let is_valid = real.is_some_and(in_range)
        && (shape.r#type == Type::Number
            || text.parse::<i64>().is_ok()
            || (node.is_json() && node.integer().is_some()));
    let unquoted =
        |safety| Fix::make_bare(safety, node, &node.integer().filter(|&value| in_range(value as f64))?.to_string());
    match node.shape() {
        Shape::Plain if is_valid => None,
        Shape::Quoted if is_valid && site.record.schema.loose_spelling => None,
        Shape::Quoted if is_valid => {
            Some(site.wrong_type(&wanted()).help("remove the quotes").fix(unquoted(Safety::Safe)))
        }
        Shape::Plain if real.is_some() || !(node.is_json() || node.is_null()) => {
            let message = format!("{} is {}, which is not {}", site.name(), quoted(text), wanted());
            Some(
                site.finding(Fault::Value, message)
                    .help(format!("write {} in digits", wanted()))
                    .fix(unquoted(Safety::Unsafe)),
            )
        }
        _ => Some(site.wrong_type(&wanted()).help("write it in digits, without quotes")),
    }
}

pub fn boolean(site: Site, shape: &Field) -> Option<Finding> {
    let node = site.node;
    match node.boolean().map(|value| value.to_string()) {
        Some(value) if node.shape() != Shape::Plain => Some(
            site.wrong_type("true or false").help("remove the quotes").fix(Fix::make_bare(Safety::Safe, node, &value)),
        ),
        Some(value) if shape.values.is_empty() || shape.values.contains(&value) => None,
        Some(value) => Some(
            site.finding(Fault::Value, format!("{} may not be {value}", site.name()))
                .help(format!("set it to {}", words::list(&shape.values, "or"))),
        ),
        None => Some(site.wrong_type("true or false").help("write true or false, without quotes")),
    }
}

impl DateForm {
    fn example(self) -> &'static str {
        match self {
            DateForm::Date => "2026-05-20",
            DateForm::DateTime => "2026-05-20 14:30",
        }
    }

    pub(super) fn described(self) -> &'static str {
        match self {
            DateForm::Date => "a date as YYYY-MM-DD",
            DateForm::DateTime => "a date and time as YYYY-MM-DD HH:MM",
        }
    }

    fn real_thing(self) -> &'static str {
        match self {
            DateForm::Date => "a day in the calendar",
            DateForm::DateTime => "a real day and time",
        }
    }

    pub(super) fn pattern(self) -> String {
        format!("^{}$", self.example().replace(|c: char| c.is_ascii_digit(), "[0-9]"))
    }

    /// None if the text has another shape, and otherwise whether such a day and time exist.
    pub fn read(self, text: &str) -> Option<bool> {
        let example = self.example();
        let fits = |(byte, model): (u8, u8)| if model.is_ascii_digit() { byte.is_ascii_digit() } else { byte == model };
        if text.len() != example.len() || !text.bytes().zip(example.bytes()).all(fits) {
            return None;
        }
        let part =
            |at: usize, digits: usize| text.get(at..at + digits).and_then(|part| part.parse().ok()).unwrap_or(0_u32);
        let date = NaiveDate::from_ymd_opt(part(0, 4) as i32, part(5, 2), part(8, 2));
        Some(date.is_some() && NaiveTime::from_hms_opt(part(11, 2), part(14, 2), 0).is_some())
    }

    /// The same moment in the right form, if the year comes first and nothing would be dropped or made up.
    fn respelt(self, text: &str) -> Option<String> {
        let parts = text
            .trim()
            .split(['-', '/', '.', ' ', 'T', ':', '\u{a0}'])
            .map(|part| part.parse().ok())
            .collect::<Option<Vec<u32>>>()?;
        let meant = match parts[..] {
            [year @ 1000..=9999, month, day] => format!("{year}-{month:02}-{day:02}"),
            [year @ 1000..=9999, month, day, hour, minute] | [year @ 1000..=9999, month, day, hour, minute, 0] => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}")
            }
            _ => return None,
        };
        (self.read(&meant) == Some(true)).then_some(meant)
    }
}
