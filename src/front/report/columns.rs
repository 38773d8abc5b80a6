//! Fits text into a number of terminal columns. A Chinese character takes two. Control characters are escaped.

use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::text::words::printable;

pub fn padded(text: &str, columns: usize) -> String {
    let text = printable(text);
    format!("{text}{}", " ".repeat(columns.saturating_sub(text.width())))
}

/// Text that is too long ends with an ellipsis, after a whole word if that keeps at least half of what fits.
pub fn cut(text: &str, columns: usize) -> String {
    let text = printable(text);
    if text.width() <= columns {
        return text.into();
    }
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(0);
        used >= columns
    });
    let (kept, rest) = text.split_at(overflow.map_or(text.len(), |(index, _)| index));
    let last_space = kept.rfind(' ').filter(|&space| space >= kept.len() / 2 && !rest.starts_with(' '));
    format!("{}…", kept[..last_space.unwrap_or(kept.len())].trim_end())
}

/// Joins the lines of a text, and cuts it.
pub fn one_line(text: &str, columns: usize) -> String {
    cut(&text.split_whitespace().collect::<Vec<_>>().join(" "), columns)
}

/// Breaks lines between words. Only a word that is longer than a line is broken.
pub fn wrapped(text: &str, columns: usize) -> Vec<String> {
    let options = Options::new(columns.max(1))
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    textwrap::wrap(&printable(text), options).into_iter().map(String::from).collect()
}

/// Joins the lines of a text and wraps it. The last line ends with an ellipsis if text is left out.
pub fn wrapped_and_cut(text: &str, columns: usize, max_lines: usize) -> Vec<String> {
    let mut lines = wrapped(&one_line(text, columns * (max_lines + 1)), columns);
    if lines.len() > max_lines {
        let rest = lines.split_off(max_lines - 1).join(" ");
        lines.push(cut(&rest, columns));
    }
    lines
}
