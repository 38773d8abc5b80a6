//! Changing the mark of one Markdown checkbox.

use crate::finding::{Edit, Tick};
use crate::syntax::Document;
use crate::syntax::checklist::Checkbox;
use crate::syntax::page::Page;
use crate::text::Splice;

impl Edit {
    pub fn tick(document: &Document, checkbox: Checkbox, sign: char) -> Edit {
        let splice = Splice { range: document.place_of(checkbox.sign()).span.range(), text: sign.into() };
        Edit { ticks: vec![Tick(document.place_of(checkbox.brackets).span, sign)], ..Edit::respelling(vec![splice]) }
    }
}

/// Whether the prose is what it was, but for the signs of the boxes that are meant.
pub(super) fn is_prose_kept(old: &Document, new: &Document, ticks: &[&Tick]) -> bool {
    if ticks.is_empty() {
        return old.prose() == new.prose();
    }
    let (mut intended, mut found) = (old.text().to_owned(), 0);
    for checkbox in Page::read(old).lines.into_iter().rev().filter_map(Checkbox::on) {
        let span = old.place_of(checkbox.brackets).span;
        if let Some(Tick(_, sign)) = ticks.iter().find(|tick| tick.0 == span) {
            intended.replace_range(span.range(), &format!("[{sign}]"));
            found += 1;
        }
    }
    found == ticks.len() && new.text() == intended
}
