//! Finds text in quotes or brackets that continues with too little indentation. Our parser accepts it, but others do not.

use super::raw_values::head;
use crate::finding::{Applicability, Finding, Fix, Rule};
use crate::syntax::Document;
use crate::syntax::tree::{Origin, Shape, Slot};
use crate::text::Splice;
use crate::text::lines::{self, Line};

pub fn unportable(document: &Document) -> Vec<Finding> {
    // Quoted text that has several lines is always folded, so its value is never a slice of the source.
    let may_continue =
        |slot: &&Slot| (slot.is_flow || (slot.is_unescaped && slot.shape == Shape::Quoted)) && !slot.is_inside_flow;
    let written = document.tree.slots.iter().filter(may_continue).filter(|slot| slot.origin != Origin::ViaAlias);
    written.filter_map(|slot| check(document, slot)).collect()
}

fn check(document: &Document, slot: &Slot) -> Option<Finding> {
    let text = &document.text()[..slot.span.end()];
    let below = lines::within(text, lines::next(text, slot.span.start())..text.len());
    below.clone().next()?;
    let owner = owner_column(document.text(), slot.span.start())?;
    let is_shallow = |line: &Line| {
        line.indent() <= owner && !line.content().is_empty() && !(slot.is_flow && line.content().starts_with('#'))
    };
    let shallow: Vec<Line> = below.filter(is_shallow).collect();
    // A closing bracket below its key is a common style, which widely used parsers accept.
    let first = shallow.iter().find(|line| !(slot.is_flow && line.content().starts_with([']', '}'])))?;
    let is_certain = slot.shape == Shape::Map || shallow.iter().all(|&line| head(line).column.is_none());
    let (what, closer) = if slot.is_flow { ("collection in brackets", "bracket") } else { ("quoted text", "quote") };
    let help = match is_certain {
        true => "indent this line further than its key; stricter YAML parsers reject the file".into(),
        false => format!("if this line is a key or an item, close the {closer} above it; otherwise indent it further"),
    };
    let indented = |line: &Line| Splice { range: line.start..line.start, text: " ".repeat(owner + 2 - line.indent()) };
    let message = format!("a {what} continues with too little indentation");
    let error = Finding::new(Rule::UnportableYaml, document.character(first.start + first.indent()), message)
        .related(document.character(slot.span.start()), "it opens here");
    Some(
        error
            .help(help)
            .fix(Fix::reformatting(Applicability::safe_if(is_certain), shallow.iter().map(indented).collect())),
    )
}

/// The column of the key or dash whose value starts at `start`. None for the root.
fn owner_column(text: &str, start: usize) -> Option<usize> {
    let mut end = start;
    loop {
        let line = Line { start: lines::start(text, end), text: &text[lines::start(text, end)..end] };
        match line.content() {
            content if content.starts_with("---") => return None,
            content if content.is_empty() || content.starts_with('#') => {
                end = text[..line.start].strip_suffix(['\n', '\r'])?.len();
            }
            _ => return Some(head(line).column.unwrap_or(line.indent())),
        }
    }
}
