//! Checks any text value for parts that YAML cut off or misread, and for text that is not content.

use crate::edit::Fix;
use crate::model::{Finding, Rule};
use crate::syntax::{MisreadAs, Node, StrayText};
use crate::text::words::quoted;

/// What kind of text the schema expects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    Prose,
    /// A word from a list, a date or an id, which has checks of its own.
    Token,
    Undeclared,
}

pub fn check(node: Node, kind: TextKind) -> Option<Finding> {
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
