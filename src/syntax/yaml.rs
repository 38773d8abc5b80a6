//! YAML, through granit-parser. Its spans are corrected here to cover exactly the text of each node.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StructureStyle};

use super::builder::{Builder, Fatal, Shape, Slot, Tree};
use super::phrases::Phrases;
use super::unquoted::{self, Unquoted};
use super::{Cause, Document, Fault, syntax_error};
use crate::text::lines;

enum Stop {
    Syntax(ScanError),
    Fatal(Fatal),
}

/// The tree, if the text parses or would parse with some values put in quotes, and every fault met on the way.
pub fn parse(document: &Document, range: Range<usize>, is_field: &dyn Fn(&str) -> bool) -> (Option<Tree>, Vec<Fault>) {
    let offset = |error: &ScanError| range.start + error.marker().byte_offset().unwrap_or(0);
    let explained = |stop| match stop {
        Stop::Syntax(error) => syntax_error::explain(document, range.clone(), offset(&error), &error),
        Stop::Fatal(fault) => *fault,
    };
    let first_stop = match build(document, &document.text[range.clone()], range.start, &mut []) {
        Ok((tree, faults)) => return with_indentation_checked(document, tree, faults),
        Err(stop) => stop,
    };

    // The parser stops at the first fault, so blank out every value that needs quotes and parse once more.
    let mut values = match first_stop {
        Stop::Syntax(_) => unquoted::find(document.text(), range.clone(), is_field),
        Stop::Fatal(_) => Vec::new(),
    };
    while !values.is_empty() {
        let masked = unquoted::mask(document.text(), range.clone(), &values);
        let outcome = build(document, &masked, range.start, &mut values);
        let reported = values.iter().filter(|value| value.is_confirmed).map(|value| value.fault(document));
        match outcome {
            Ok((tree, faults)) if values.iter().all(|value| value.is_confirmed) => {
                return with_indentation_checked(document, tree, reported.chain(faults).collect());
            }
            // Some of them stood inside other text, which must be read again as it is. The others stay confirmed.
            Ok(_) => values.retain(|value| value.is_confirmed),
            Err(_) if !values.iter().any(|value| value.is_confirmed) => break,
            // Without a tree no fix can be proved, so none is offered.
            Err(stop) => return (None, reported.map(|fault| fault.repair(None)).chain([explained(stop)]).collect()),
        }
    }
    (None, vec![explained(first_stop)])
}

/// YAML takes a no-break space for a letter, so a file indented with them parses into the wrong shape.
fn with_indentation_checked(document: &Document, tree: Tree, faults: Vec<Fault>) -> (Option<Tree>, Vec<Fault>) {
    let text = document.text();
    if memchr::memmem::find(text.as_bytes(), "\u{a0}".as_bytes()).is_some() {
        let mut plain = tree.slots.iter().filter(|slot| slot.shape == Shape::Plain).map(|slot| slot.span);
        if let Some(at) = plain.find_map(|span| syntax_error::structural_no_break_space(text, span.range())) {
            return (None, vec![syntax_error::no_break_space(document, at)]);
        }
    }
    (Some(tree), faults)
}

/// Parses `input`, which stands at `base` in the document and may have the values of `masked` blanked out.
fn build(
    document: &Document,
    input: &str,
    base: usize,
    mut masked: &mut [Unquoted],
) -> Result<(Tree, Vec<Fault>), Stop> {
    let text = document.text();
    let mut builder = Builder::new(document);
    let (mut previous_end, mut has_content) = (base, false);
    for event in Parser::new(Phrases::new(input)) {
        let (event, span) = event.map_err(Stop::Syntax)?;
        let reported = span.byte_range().unwrap_or_default();
        let mut range = base + reported.start..base + reported.end.max(reported.start);
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let shape = match style {
                    ScalarStyle::Plain { .. } if range.is_empty() => {
                        range = empty_value(text, range.start);
                        Shape::Plain
                    }
                    ScalarStyle::Plain { .. } if tag.as_ref().is_none_or(|tag| !tag.is_yaml_core_schema_tag("str")) => {
                        Shape::Plain
                    }
                    ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                        range = block_scalar(text, previous_end, range);
                        Shape::Block
                    }
                    _ => Shape::Quoted,
                };
                let mut slot = Slot { is_decorated: tag.is_some(), ..Slot::new(shape, range.clone().into()) };
                while masked.first().is_some_and(|next| next.range.start < range.start) {
                    masked = &mut masked[1..];
                }
                match (masked.first_mut().filter(|next| next.range == range), offset_in(input, &value)) {
                    (Some(unquoted), _) => {
                        (unquoted.is_confirmed, slot.shape, slot.is_decorated) = (true, Shape::Quoted, true);
                        builder.cook(&mut slot, &unquoted::fold(&text[range.clone()]));
                    }
                    _ if range.is_empty() => {}
                    (None, Some(at)) => slot.content = (base + at..base + at + value.len()).into(),
                    (None, None) => builder.cook(&mut slot, &value),
                }
                // An empty document after `---` adds nothing.
                if !range.is_empty() || builder.is_inside_collection() {
                    builder.scalar(slot, anchor_id);
                }
            }
            Event::SequenceStart { style, anchor_id, .. } | Event::MappingStart { style, anchor_id, .. } => {
                let shape = if matches!(event, Event::SequenceStart { .. }) { Shape::List } else { Shape::Map };
                let slot = Slot { is_flow: style == StructureStyle::Flow, ..Slot::new(shape, range.clone().into()) };
                builder.open(slot, anchor_id).map_err(Stop::Fatal)?;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                builder.close(range.start);
                continue;
            }
            Event::Alias { anchor_id, .. } => builder.alias(anchor_id, range.clone().into()).map_err(Stop::Fatal)?,
            Event::DocumentStart { .. } if has_content => {
                let fault = Fault::new(Cause::Syntax, document.place(range), "the file holds more than one document");
                return Err(Stop::Fatal(
                    fault.label("a second one starts here").help("join the documents and delete this line").into(),
                ));
            }
            Event::DocumentStart { .. } => {
                has_content = true;
                continue;
            }
            _ => continue,
        }
        previous_end = range.end;
    }
    Ok(builder.finish())
}

/// Where `value` stands in `input`, if the parser only borrowed it.
#[expect(clippy::ptr_arg, reason = "what matters is whether the text is borrowed")]
fn offset_in(input: &str, value: &Cow<str>) -> Option<usize> {
    let Cow::Borrowed(value) = value else { return None };
    value.as_ptr().addr().checked_sub(input.as_ptr().addr()).filter(|at| at + value.len() <= input.len())
}

/// The parser puts a missing value before its colon. It belongs after it.
fn empty_value(text: &str, at: usize) -> Range<usize> {
    let at = at + usize::from(text.as_bytes().get(at) == Some(&b':'));
    at..at
}

/// From the `|` or `>` to the last character of the text.
fn block_scalar(text: &str, previous_end: usize, content: Range<usize>) -> Range<usize> {
    let header = lines::within(text, previous_end.min(content.end)..content.end).find_map(|line| {
        let code = line.text.split('#').next().unwrap_or_default();
        code.rfind(['|', '>']).map(|at| line.start + at)
    });
    let start = header.unwrap_or(content.start);
    start..start + text[start..content.end].trim_end_matches([' ', '\t', '\r', '\n']).len()
}
