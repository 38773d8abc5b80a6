//! Checks one scalar: against its field's allowed values, patterns and type, and for text that YAML cut off or misread.

use super::{Edition, Field, Problem, Record, Type};
use crate::edit::{Applicability, Fix};
use crate::finding::{Finding, Rule};
use crate::syntax::{MisreadAs, Node, Shape, StrayText};
use crate::text::words::{self, quoted};

/// A value under a key of a record, or an item of such a value. Its findings get their wording and level from the field.
#[derive(Clone, Copy)]
pub struct FieldValue<'a> {
    pub record: Record<'a>,
    /// The field of the record. For an item of a list, this is still the field that holds the list.
    pub field: &'a Field,
    pub node: Node<'a>,
    pub is_item: bool,
}

impl FieldValue<'_> {
    pub fn name(self) -> String {
        let (field, record) = (&self.field.name, self.record.name());
        if self.is_item { format!("an item in `{field}` of {record}") } else { format!("`{field}` of {record}") }
    }

    pub(super) fn finding(self, problem: Problem, message: String) -> Finding {
        let rule = match problem {
            Problem::Type => Rule::WrongType,
            Problem::Value | Problem::Calendar => Rule::InvalidValue,
            _ => Rule::MissingField,
        };
        let finding = self.record.finding_at(rule, self.node.place(), message).field(&self.field.name);
        let of_items = self.field.of.iter().filter(|_| self.is_item).flat_map(|of| &of.warn);
        let is_warning =
            self.field.warn.iter().chain(of_items).any(|&listed| listed == problem || listed == Problem::All);
        Finding { breaks_graph: self.field.shapes_graph, ..finding.warning_if(is_warning) }
    }

    pub fn wrong_type(self, expected: &str) -> Finding {
        self.finding(Problem::Type, format!("{} must be {expected}, but is {}", self.name(), described(self.node)))
    }
}

pub fn described(node: Node) -> String {
    match (node.shape(), node.text()) {
        _ if node.is_null() => "null".into(),
        (Shape::List, _) => "a list".into(),
        (Shape::Plain, Some(text)) => quoted(text),
        (_, Some(text)) => format!("the text {}", quoted(text)),
        _ => "a map".into(),
    }
}

pub fn text(value: FieldValue, shape: &Field, text: &str, edition: Edition) -> Option<Finding> {
    let invalid = |problem, why: &str| {
        value.finding(problem, format!("{} is {}, which is not {why}", value.name(), quoted(text)))
    };
    if !shape.values.is_empty() {
        if shape.values(edition).any(|value| value == text) || shape.same.contains_key(text) {
            return None;
        }
        return choice(value, shape, text, edition, invalid(Problem::Value, "an allowed value"));
    }
    if shape.pattern.is_some() && shape.regex().is_some_and(|regex| !regex.is_match(text)) {
        let expects = shape.expects.as_deref().or(shape.pattern.as_deref()).unwrap_or_default();
        return Some(invalid(Problem::Value, "in the right form").help(format!("it must be {expects}")));
    }
    let longest = shape.max_length.filter(|&longest| text.encode_utf16().count() > longest)?;
    Some(
        value
            .finding(Problem::Value, format!("{} is longer than {longest} characters", value.name()))
            .help("shorten it"),
    )
}

fn choice(value: FieldValue, shape: &Field, text: &str, edition: Edition, finding: Finding) -> Option<Finding> {
    let allowed = shape.values(edition);
    let choices = format!("use {}", shape.expects.clone().unwrap_or_else(|| words::list(allowed.clone(), "or")));
    let (meant, applicability) = match (shape.meaning(text), &shape.later) {
        (Some(meant), Some(later)) if later.since > edition && later.values.iter().any(|value| value == meant) => {
            return Some(finding.help(format!("{choices}. Otherwise, {}", later.since.advice())));
        }
        (Some(_), _) if value.record.schema.loose_spelling => return None,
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
            .fix(Fix::respell(applicability, value.node, meant)),
        None => finding.help(choices),
    })
}

pub fn number(value: FieldValue, shape: &Field) -> Option<Finding> {
    let node = value.node;
    let kind = if shape.r#type == Type::Integer { "whole number" } else { "number" };
    let expected = || match (shape.min, shape.max) {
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
        Shape::Quoted if is_valid && value.record.schema.loose_spelling => None,
        Shape::Quoted if is_valid => {
            Some(value.wrong_type(&expected()).help("remove the quotes").fix(unquoted(Applicability::Safe)))
        }
        Shape::Plain if real.is_some() || !(node.is_json() || node.is_null()) => {
            let message = format!("{} is {}, which is not {}", value.name(), quoted(text), expected());
            Some(
                value
                    .finding(Problem::Value, message)
                    .help(format!("write {} in digits", expected()))
                    .fix(unquoted(Applicability::Unsafe)),
            )
        }
        _ => Some(value.wrong_type(&expected()).help("write it in digits, without quotes")),
    }
}

pub fn boolean(value: FieldValue, shape: &Field) -> Option<Finding> {
    let node = value.node;
    let Some(word) = node.boolean().map(|boolean| boolean.to_string()) else {
        return Some(value.wrong_type("true or false").help("write true or false, without quotes"));
    };
    if node.shape() != Shape::Plain {
        let fix = Fix::make_bare(Applicability::Safe, node, &word);
        return Some(value.wrong_type("true or false").help("remove the quotes").fix(fix));
    }
    if shape.values.is_empty() || shape.values.contains(&word) {
        return None;
    }
    let finding = value.finding(Problem::Value, format!("{} may not be {word}", value.name()));
    Some(finding.help(format!("set it to {}", words::list(&shape.values, "or"))))
}

/// What kind of text the schema expects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    Prose,
    /// A word from a list, a date or an id, which has checks of its own.
    Token,
    Undeclared,
}

/// Checks a value of any field for parts that YAML cut off or misread, and for text that is not content.
pub fn check_any_text(node: Node, kind: TextKind) -> Option<Finding> {
    lost_to_comment(node, kind).or_else(|| misread(node, kind)).or_else(|| stray(node, kind))
}

/// Outside prose fields, this reports only a value of several words that is followed by something like `#12`.
fn lost_to_comment(node: Node, kind: TextKind) -> Option<Finding> {
    let comment = node.adjoining_comment()?;
    if kind != TextKind::Prose && (!node.source().contains(' ') || comment == " #" || comment.starts_with(" # ")) {
        return None;
    }
    let end = node.span().end();
    let message = format!("{} is read as a comment, so the value ends before it", quoted(comment.trim_start()));
    let finding = Finding::new(Rule::CommentInValue, node.document().place(end + 1..end + comment.len()), message);
    Some(
        finding
            .help("quote the whole value to keep it; if it is a comment, put two spaces before `#`")
            .fix(Fix::absorb_comment(node, comment)),
    )
}

fn misread(node: Node, kind: TextKind) -> Option<Finding> {
    let misreading = node.misreading()?;
    let is_word = kind == TextKind::Token || (kind == TextKind::Undeclared && !node.source().contains(' '));
    let (reading, help) = match misreading.read_as {
        MisreadAs::Anchor if is_word => return None,
        MisreadAs::Anchor => {
            ("an anchor, so the value loses it", "quote the whole value to keep it, or delete the unused anchor")
        }
        MisreadAs::Tag => ("a tag, so the value loses it", "quote the whole value to keep it"),
        MisreadAs::Escape => ("an escape, not as a backslash and a letter", "write \\\\ for each backslash"),
    };
    let (document, part) = (node.document(), misreading.part.clone());
    let message = format!("{} is read as {reading}", quoted(&document.text()[part.clone()]));
    Some(Finding::new(Rule::MisreadValue, document.place(part), message).help(help).fix(Fix::restore(node, misreading)))
}

fn stray(node: Node, kind: TextKind) -> Option<Finding> {
    let text = node.text()?;
    let (stray, part) = if kind == TextKind::Token { StrayText::find_tag(text) } else { StrayText::find(text) }?;
    let written = text[part].trim();
    let start = node.source().find(written).map(|at| node.span().start() + at);
    let place = start.map_or(node.place(), |start| node.document().place(start..start + written.len()));
    Some(Finding::new(Rule::StrayText, place, stray.message(written)).help(stray.help()))
}
