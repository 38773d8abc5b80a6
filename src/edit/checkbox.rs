//! Edits to Markdown checkboxes, and the check that they changed nothing else.

use crate::finding::{Edit, Tick};
use crate::syntax::Document;
use crate::syntax::checklist::{Checkbox, DamagedBox};
use crate::text::{Splice, lines};

impl Edit {
    /// Puts another mark in a box.
    pub fn tick(document: &Document, checkbox: Checkbox, sign: char) -> Edit {
        Edit::replace_box(document, checkbox.brackets, format!("[{sign}]"), sign)
    }

    pub fn repair_box(document: &Document, damaged: &DamagedBox) -> Edit {
        Edit::replace_box(document, damaged.written, damaged.corrected(), damaged.sign)
    }

    fn replace_box(document: &Document, old: &str, new: String, sign: char) -> Edit {
        let span = document.place_of(old).span;
        Edit { ticks: vec![Tick(span, sign)], ..Edit::reformatting(vec![Splice::new(span.range(), new)]) }
    }
}

/// Whether the Markdown is unchanged, except that each line of `ticks` has a box with the intended mark.
pub(super) fn is_prose_kept(old: &Document, new: &Document, ticks: &[&Tick]) -> bool {
    if ticks.is_empty() {
        return old.prose() == new.prose();
    }
    let mut ticks = ticks.to_vec();
    ticks.sort_by_key(|Tick(span, _)| *span);
    let mut ticks = ticks.into_iter().peekable();
    let [old_lines, mut new_lines] =
        [old, new].map(|document| lines::within(document.text(), 0..document.text().len()));
    for old_line in old_lines {
        let Some(new_line) = new_lines.next() else { return false };
        let is_kept = match ticks.next_if(|Tick(span, _)| span.start() < old_line.end()) {
            Some(Tick(_, sign)) => has_same_task(old_line.text, new_line.text, *sign),
            None => old_line.text == new_line.text,
        };
        if !is_kept {
            return false;
        }
    }
    new_lines.next().is_none() && ticks.next().is_none()
}

/// Whether `new` has a box with this mark, followed by the text that follows the box in `old`.
fn has_same_task(old: &str, new: &str, sign: char) -> bool {
    let [old, new] = [old, new].map(|line| line.trim_start_matches(crate::text::BOM));
    let old_text = Checkbox::on(old).map(|checkbox| checkbox.text).or_else(|| Some(DamagedBox::on(old)?.text.trim()));
    Checkbox::on(new).is_some_and(|checkbox| checkbox.sign().starts_with(sign) && Some(checkbox.text) == old_text)
}
