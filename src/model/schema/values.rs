//! Checks one scalar: allowed values, patterns, numbers and truth values.

use super::site::Site;
use super::{Edition, Fault, Field, Type};
use crate::edit::{Applicability, Fix};
use crate::model::Finding;
use crate::syntax::Shape;
use crate::text::words::{self, quoted};

impl Field {
    /// The allowed value, of any edition, that `text` can only mean.
    pub(super) fn meaning(&self, text: &str) -> Option<&str> {
        let values = self.values(Edition::latest());
        let respelt = || {
            self.same
                .iter()
                .chain(&self.repair)
                .find(|(other, _)| words::alike(text, other))
                .map(|(_, value)| value.as_str())
        };
        let is = |same: fn(&str, &str) -> bool| values.clone().find(|value| same(text, value));
        // Spacing is all that tells the grade `B-` from `B`.
        let alike = || {
            let mut alike = values.clone().filter(|value| words::alike(text, value));
            alike.next().filter(|_| alike.next().is_none())
        };
        is(|a, b| a == b).or_else(|| is(str::eq_ignore_ascii_case)).or_else(alike).or_else(respelt)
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
    if shape.pattern.is_some() && shape.regex().is_some_and(|regex| !regex.is_match(text)) {
        let expects = shape.expects.as_deref().or(shape.pattern.as_deref()).unwrap_or_default();
        return Some(invalid(Fault::Value, "in the right form").help(format!("it must be {expects}")));
    }
    let longest = shape.max_length.filter(|&longest| text.encode_utf16().count() > longest)?;
    Some(site.finding(Fault::Value, format!("{} is longer than {longest} characters", site.name())).help("shorten it"))
}

fn choice(site: Site, shape: &Field, text: &str, edition: Edition, finding: Finding) -> Option<Finding> {
    let allowed = shape.values(edition);
    let choices = format!("use {}", shape.expects.clone().unwrap_or_else(|| words::list(allowed.clone(), "or")));
    let (meant, applicability) = match (shape.meaning(text), &shape.later) {
        (Some(meant), Some(later)) if later.since > edition && later.values.iter().any(|value| value == meant) => {
            return Some(finding.help(format!("{choices}. Otherwise, {}", later.since.advice())));
        }
        (Some(_), _) if site.record.schema.loose_spelling => return None,
        (Some(meant), _) => (Some(meant), Applicability::Safe),
        (None, _) => {
            let hinted =
                shape.suggest.iter().find(|(other, _)| words::alike(text, other)).map(|(_, value)| value.as_str());
            (hinted.or_else(|| words::near_miss(text, allowed.clone())), Applicability::Unsafe)
        }
    };
    Some(match meant.filter(|meant| allowed.clone().any(|value| value == *meant)) {
        Some(meant) => finding
            .label(format!("did you mean `{meant}`?"))
            .help(format!("{choices}; the nearest is `{meant}`"))
            .fix(Fix::respell(applicability, site.node, meant)),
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
    let unquoted = |applicability| {
        Fix::make_bare(applicability, node, &node.integer().filter(|&value| in_range(value as f64))?.to_string())
    };
    match node.shape() {
        Shape::Plain if is_valid => None,
        Shape::Quoted if is_valid && site.record.schema.loose_spelling => None,
        Shape::Quoted if is_valid => {
            Some(site.wrong_type(&wanted()).help("remove the quotes").fix(unquoted(Applicability::Safe)))
        }
        Shape::Plain if real.is_some() || !(node.is_json() || node.is_null()) => {
            let message = format!("{} is {}, which is not {}", site.name(), quoted(text), wanted());
            Some(
                site.finding(Fault::Value, message)
                    .help(format!("write {} in digits", wanted()))
                    .fix(unquoted(Applicability::Unsafe)),
            )
        }
        _ => Some(site.wrong_type(&wanted()).help("write it in digits, without quotes")),
    }
}

pub fn boolean(site: Site, shape: &Field) -> Option<Finding> {
    let node = site.node;
    match node.boolean().map(|value| value.to_string()) {
        Some(value) if node.shape() != Shape::Plain => {
            Some(site.wrong_type("true or false").help("remove the quotes").fix(Fix::make_bare(
                Applicability::Safe,
                node,
                &value,
            )))
        }
        Some(value) if shape.values.is_empty() || shape.values.contains(&value) => None,
        Some(value) => Some(
            site.finding(Fault::Value, format!("{} may not be {value}", site.name()))
                .help(format!("set it to {}", words::list(&shape.values, "or"))),
        ),
        None => Some(site.wrong_type("true or false").help("write true or false, without quotes")),
    }
}
