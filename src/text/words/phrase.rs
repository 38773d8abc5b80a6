//! The parts that messages are made of.

use std::borrow::Cow;
use std::fmt::Display;

const LONGEST_QUOTE: usize = 60;
const LONGEST_LIST: usize = 10;

/// A user's text in backticks, cut to a length that suits a message.
pub fn quoted(text: &str) -> String {
    format!("`{}`", clipped(text))
}

/// The last character is an ellipsis if any are left out.
pub fn clipped(text: &str) -> Cow<'_, str> {
    let mut rest = text.char_indices().skip(LONGEST_QUOTE - 1);
    match (rest.next(), rest.next()) {
        (Some((end, _)), Some(_)) => format!("{}…", text[..end].trim_end()).into(),
        _ => text.into(),
    }
}

/// `1 task`, `2 tasks`, `2 advisories`.
pub fn plural(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ries"),
        _ if noun.ends_with('x') => format!("{number} {noun}es"),
        _ => format!("{number} {noun}s"),
    }
}

/// `a, b or c`. A long list ends with a count of the rest.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(LONGEST_LIST).map(|item| item.to_string()).collect();
    shown.extend(Some(items.count()).filter(|&rest| rest > 0).map(|rest| format!("{rest} more")));
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} {conjunction} {last}", others.join(", ")),
        None => String::new(),
    }
}
