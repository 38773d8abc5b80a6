//! Finds scalars that are valid YAML, but whose value is not the text that the author wrote.

use std::ops::Range;

use super::Node;
use super::quoting::{self, Escape, fold, quoted_source};
use super::tree::{Origin, Shape};
use crate::text::Splice;

const STANDARD_TAGS: [&str; 7] = ["!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!binary"];

/// What the parser took a part of the text for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MisreadAs {
    Tag,
    /// An anchor that no alias refers to.
    Anchor,
    Escape,
}

pub struct Misreading {
    pub read_as: MisreadAs,
    /// The characters that were misread.
    pub part: Range<usize>,
    pub meant: String,
    /// Gives the scalar the value `meant`.
    pub splice: Splice,
}

impl Node<'_> {
    #[inline]
    pub fn misreading(self) -> Option<Misreading> {
        match (self.shape(), self.is_decorated()) {
            (Shape::Plain, true) => self.lost_word(),
            (Shape::Quoted, false) if self.document().tree.slot(self.id()).is_unescaped => self.accidental_escape(),
            _ => None,
        }
    }

    fn lost_word(self) -> Option<Misreading> {
        let (text, span) = (self.document().text(), self.span());
        let before = text[..span.start()].trim_end_matches([' ', '\t']);
        let word = before.rsplit([' ', '\t', '\r', '\n', '[', '{', ',']).next()?;
        let read_as = match word.chars().next()? {
            '!' if !STANDARD_TAGS.contains(&word) => MisreadAs::Tag,
            '&' if self.document().tree.slot(self.id()).origin == Origin::Own => MisreadAs::Anchor,
            _ => return None,
        };
        let range = before.len() - word.len()..span.end();
        let (part, written) = (range.start..before.len(), &text[range.clone()]);
        Some(Misreading { read_as, part, meant: fold(written), splice: Splice { range, text: quoted_source(written) } })
    }

    fn accidental_escape(self) -> Option<Misreading> {
        let inside = self.source().strip_prefix('"')?.strip_suffix('"')?;
        let start = self.span().start() + 1;
        let at = start + quoting::accidental_escape(inside, self.is_json())?;
        let letters =
            quoting::escapes(inside, self.is_json()).filter(|(_, escape)| matches!(escape, Escape::Letter(_)));
        let text = quoting::escaped_at(inside, letters.map(|(at, _)| at), '\\');
        let (meant, splice) = (fold(inside).replace("\\\"", "\""), Splice { range: start..start + inside.len(), text });
        Some(Misreading { read_as: MisreadAs::Escape, part: at..at + 2, meant, splice })
    }
}
