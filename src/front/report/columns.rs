//! Text that fits a number of columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::text::words::printable;

/// Columns are counted as a terminal does, where a Chinese character takes two.
pub fn padded(text: &str, columns: usize) -> String {
    let text = printable(text);
    format!("{text}{}", " ".repeat(columns.saturating_sub(text.width())))
}

pub fn cut(text: &str, columns: usize) -> String {
    let (text, mut used) = (printable(text), 0);
    if text.width() <= columns {
        return text.into();
    }
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
