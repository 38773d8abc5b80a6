//! The parts of a Markdown file that rules ask about, with their offsets.

use std::ops::Range;

use super::{Document, lines};

/// The YAML between a `---` on the first line and the next one.
pub(super) fn front_matter(document: &Document) -> Option<Range<usize>> {
    let text = document.text();
    let mut fences =
        lines::within(text, document.body_start()..text.len()).map(|line| (line, line.text.trim_end() == "---"));
    let (opening, true) = fences.next()? else { return None };
    let (closing, _) = fences.find(|&(_, is_fence)| is_fence)?;
    Some(lines::next(text, opening.start)..closing.start)
}
