//! Strict JSON. serde_json validates the text, which is then split into tokens here to get their spans.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::Document;
use super::builder::{Builder, Fatal};
use super::tree::{Shape, Slot, Tree};
use crate::finding::{Finding, Rule};

pub fn parse(document: &Document, range: Range<usize>) -> (Option<Tree>, Vec<Finding>) {
    let input = &document.text[range.clone()];
    let outcome = match serde_json::from_str::<IgnoredAny>(input) {
        Ok(_) => build(document, range.start),
        Err(_) if input.trim().is_empty() => Ok(Default::default()),
        Err(error) => Err(explain(document, range.start, &error)),
    };
    match outcome {
        Ok((tree, findings)) => (Some(tree), findings),
        Err(fatal) => (None, vec![*fatal]),
    }
}

fn build(document: &Document, mut at: usize) -> Result<(Tree, Vec<Finding>), Fatal> {
    let text = document.text();
    let mut builder = Builder::new(document);
    while let Some(&byte) = text.as_bytes().get(at) {
        let mut end = at + 1;
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => {}
            b'{' | b'[' => {
                let shape = if byte == b'{' { Shape::Map } else { Shape::List };
                builder.open(Slot { is_flow: true, ..Slot::new(shape, (at..end).into()) }, 0)?;
            }
            b'}' | b']' => builder.close(at),
            b'"' => {
                end = string_end(text.as_bytes(), at);
                let mut slot = Slot { content: (at + 1..end - 1).into(), ..Slot::new(Shape::Quoted, (at..end).into()) };
                // Half a surrogate pair is legal JSON that no Rust string can hold, so it stays as it is written.
                if text[at..end].contains('\\')
                    && let Ok(unescaped) = serde_json::from_str::<String>(&text[at..end])
                {
                    builder.store_unescaped(&mut slot, &unescaped);
                }
                builder.scalar(slot, 0);
            }
            _ => {
                end = text[at..].find([',', ']', '}', ' ', '\t', '\r', '\n']).map_or(text.len(), |length| at + length);
                builder.scalar(Slot::new(Shape::Plain, (at..end).into()), 0);
            }
        }
        at = end;
    }
    Ok(builder.finish())
}

fn string_end(bytes: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'"') {
        at += if byte == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
}

fn explain(document: &Document, base: usize, error: &serde_json::Error) -> Fatal {
    let text = document.text();
    let line_start: usize = text[base..].split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset =
        if error.is_eof() { text.trim_end().len() } else { base + line_start + error.column().saturating_sub(1) };
    let mut place = document.character(offset);
    let (before, rest) = text.split_at(place.span.start());
    let described = error.to_string();
    let (cause, help) = match rest.chars().next() {
        Some('}' | ']') if before.trim_end().ends_with(',') => {
            place = document.character(before.trim_end().len() - 1);
            ("a comma follows the last item", "delete the comma")
        }
        Some('/' | '#') => ("JSON has no comments", "delete the comment"),
        Some('\'' | '“' | '”' | '‘' | '’') => {
            ("text must be in straight double quotes", "replace this quote with \"")
        }
        Some('\u{a0}') => ("a no-break space (U+00A0) is outside quotes", "replace it with an ordinary space"),
        _ if error.is_eof() => (
            "the file ends before its brackets and quotes are closed",
            "it may have been cut short; complete or restore it",
        ),
        _ => (
            described.split(" at line ").next().unwrap_or_default(),
            "look for a missing comma, quote or bracket just before this place",
        ),
    };
    Finding::new(Rule::Syntax, place, format!("not valid JSON: {cause}")).help(help).into()
}
