//! The smallest change of a text.

use std::ops::Range;

/// Puts `text` in place of the bytes in `range`.
#[derive(Clone, Debug)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}
