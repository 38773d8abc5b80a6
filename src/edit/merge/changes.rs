//! The two edits that only a merge makes.

use crate::edit::render::column;
use crate::edit::{Edit, Intent, rows};
use crate::syntax::{Data, Node, Origin, Shape};
use crate::text::{Splice, lines, words};

impl Edit {
    /// Takes a key and its value out of a map, with the comments within and beside them.
    pub(super) fn remove(map: Node, name: &str) -> Option<Edit> {
        let (key, value) = map.entry(name).filter(|(key, _)| key.origin() != Origin::ViaAlias)?;
        let (text, start) = (map.document().text(), key.span().start());
        let next = map.entries().map(|(key, _)| key.span().start()).find(|&other| other > start);
        let before = text[..start].trim_end();
        let range = match next {
            Some(next) if map.is_flow() || before.is_empty() || lines::margin(text, start).is_none() => start..next,
            _ if map.is_flow() => before.strip_suffix(',').unwrap_or(before).len()..value.span().end(),
            _ => before.len()..rows::end_of_block(value, column(key)),
        };
        let splices = vec![Splice { range: range.clone(), text: String::new() }];
        Some(Edit { sheds_comments_in: vec![range], ..Edit::intending(map, Intent::Sets(name.into(), None), splices) })
    }

    /// Replaces the first number in a scalar, as in `4` or `Task 4: Export`.
    pub fn renumber(node: Node, number: i64) -> Option<Edit> {
        let digits = |text: &str| {
            let start = text.find(|c: char| c.is_ascii_digit())?;
            Some(start..start + words::split_digits(&text[start..]).0.len())
        };
        let (mut text, in_source) = (node.text()?.to_owned(), digits(node.source())?);
        text.replace_range(digits(&text)?, &number.to_string());
        let data = if node.shape() == Shape::Plain { Data::unquoted(&text) } else { Data::Text(text) };
        let range = node.span().start() + in_source.start..node.span().start() + in_source.end;
        Some(Edit::intending(node, Intent::Becomes(data), vec![Splice { range, text: number.to_string() }]))
    }
}
