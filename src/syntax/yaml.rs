//! YAML, through granit-parser. Its spans are corrected here to cover exactly the text of each node.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StructureStyle};

use super::builder::{Builder, Fatal};
use super::tree::{Shape, Slot, Tree};
use super::yaml_input::FastInput;
use super::{Document, Node, Syntax, markdown};
use crate::finding::{Finding, Rule};
use crate::text::{Span, lines};

pub enum YamlError {
    Syntax(ScanError),
    Fatal(Fatal),
}

/// The tree of the YAML in `range`, and the findings that did not stop the parser.
pub fn parse(document: &Document, range: Range<usize>) -> Result<(Tree, Vec<Finding>), YamlError> {
    let (text, base) = (document.text(), range.start);
    let input = &text[range];
    let mut builder = Builder::new(document);
    let (mut previous_end, mut has_content) = (base, false);
    for event in Parser::new(FastInput::new(input)) {
        // By reference, as an event is large enough for each move to show in a profile.
        let (event, span) = event.as_ref().map_err(|error| YamlError::Syntax(error.clone()))?;
        let reported = span.byte_range().unwrap_or_default();
        let mut range = base + reported.start..base + reported.end.max(reported.start);
        match *event {
            Event::Scalar { ref value, style, anchor_id, ref tag, .. } => {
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
                match offset_in(input, value) {
                    _ if range.is_empty() => {}
                    Some(at) => slot.content = (base + at..base + at + value.len()).into(),
                    None => builder.store_unescaped(&mut slot, value),
                }
                // An empty document after `---` adds nothing.
                if !range.is_empty() || builder.is_inside_collection() {
                    builder.scalar(slot, anchor_id);
                }
            }
            Event::SequenceStart { style, anchor_id, .. } | Event::MappingStart { style, anchor_id, .. } => {
                let shape = if matches!(event, Event::SequenceStart { .. }) { Shape::List } else { Shape::Map };
                let slot = Slot { is_flow: style == StructureStyle::Flow, ..Slot::new(shape, range.clone().into()) };
                builder.open(slot, anchor_id).map_err(YamlError::Fatal)?;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                builder.close(range.start);
                continue;
            }
            Event::Alias { anchor_id, .. } => {
                builder.alias(anchor_id, range.clone().into()).map_err(YamlError::Fatal)?
            }
            Event::DocumentStart { .. } if has_content => {
                let finding =
                    Finding::new(Rule::Syntax, document.place(range), "the file contains more than one document");
                return Err(YamlError::Fatal(
                    finding.label("a second one starts here").help("join the documents and delete this line").into(),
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

/// Whether `text` parses, without building its tree.
pub fn is_valid(text: &str) -> bool {
    // Without `FastInput`, because the compiler inlines that parser into `parse` only if it has no other caller.
    Parser::new_from_str(text).all(|event| event.is_ok())
}

/// The offset of `value` in `input`, if the parser only borrowed it.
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

/// Each comment of a YAML file or of front matter, in order, from its `#` to its last visible character.
/// The tree does not store comments, so they are searched for on demand.
pub fn comments(document: &Document) -> Vec<Span> {
    let yaml = match document.syntax {
        Syntax::Yaml => Some(document.body_start()..document.text.len()),
        Syntax::FrontMatter => markdown::front_matter(document),
        _ => None,
    };
    let Some(yaml) = yaml.filter(|_| document.readable) else { return Vec::new() };
    let text = document.text();
    let without_header = |scalar: Node| match scalar.shape() {
        // A comment may follow the `|` or `>` on its line.
        Shape::Block => lines::end(text, scalar.span().start())..scalar.span().end(),
        _ => scalar.span().range(),
    };
    let mut scalars = document.scalars().map(without_header).peekable();
    let mut comments: Vec<Span> = Vec::new();
    let hashes = memchr::memchr_iter(b'#', &text.as_bytes()[yaml.clone()]).map(|at| yaml.start + at);
    for at in hashes.filter(|&at| at == yaml.start || text[..at].ends_with([' ', '\t', '\r', '\n'])) {
        while scalars.next_if(|scalar| scalar.end <= at).is_some() {}
        let is_in_scalar = scalars.peek().is_some_and(|scalar| scalar.start <= at);
        let is_in_comment = comments.last().is_some_and(|comment| at < comment.end());
        if !is_in_scalar && !is_in_comment {
            comments.push((at..at + text[at..lines::end(text, at)].trim_end().len()).into());
        }
    }
    comments
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Origin;

    const SAMPLE: &str = "# one # still one\na: &x {k: 'no # 1'} # two\nb: [c#d, # three\n  e]\n\
        f: | # four\n  # no 2\n# five\ng: # six\nh:\n  <<: *x\n  i: \"no\n    # 3\" # seven\n";

    fn read(text: &str, syntax: Syntax) -> Document {
        Document::read(0, text.into(), syntax, &|_| false).0
    }

    #[test]
    fn comments_are_found_wherever_yaml_allows_them() {
        let front_matter = format!("---\n{SAMPLE}---\n# A heading\n").replace('\n', "\r\n");
        for document in [read(SAMPLE, Syntax::Yaml), read(&front_matter, Syntax::FrontMatter)] {
            let found: Vec<_> = document.comments().iter().map(|span| &document.text()[span.range()]).collect();
            assert_eq!(found, ["# one # still one", "# two", "# three", "# four", "# five", "# six", "# seven"]);
        }
    }

    #[test]
    fn a_node_knows_whether_its_text_is_shared() {
        let document = read(SAMPLE, Syntax::Yaml);
        let origin = |path| document.root().unwrap().at(path).unwrap().origin();
        assert_eq!(["a.k", "h.k", "h.i"].map(origin), [Origin::Aliased, Origin::ViaAlias, Origin::Own]);
    }
}
