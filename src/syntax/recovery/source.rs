//! What each finder of slips is given.

use std::ops::Range;

use crate::finding::{Applicability, Finding, Fix, Rule};
use crate::syntax::{Document, Syntax};
use crate::text::Splice;

/// The YAML or JSON in a part of a document.
pub struct Source<'a> {
    pub document: &'a Document,
    pub range: Range<usize>,
    pub is_field: &'a dyn Fn(&str) -> bool,
}

/// A message and its help.
pub type Wording<'a> = (&'a str, &'a str);

impl<'a> Source<'a> {
    /// The document's text up to the end of the part, so that offsets hold in both.
    pub fn text(&self) -> &'a str {
        &self.document.text()[..self.range.end]
    }

    pub fn is_json(&self) -> bool {
        self.document.syntax == Syntax::Json
    }

    pub fn fault(&self, culprit: usize, (message, help): Wording) -> Finding {
        Finding::new(Rule::Syntax, self.document.character(culprit), message).help(help)
    }

    /// A fault at the character at `culprit`, which `text` in place of `range` repairs.
    pub fn slip(
        &self,
        culprit: usize,
        wording: Wording,
        range: Range<usize>,
        text: String,
        is_certain: bool,
    ) -> Finding {
        self.fault(culprit, wording)
            .fix(Fix::respelling(Applicability::safe_if(is_certain), vec![Splice { range, text }]))
    }
}
