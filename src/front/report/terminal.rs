//! Prints to the terminal: colour, width, and fitting text into columns.
//!
//! The functions that fit text count a Chinese character as two columns, and escape control characters.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::sync::LazyLock;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use clap::ColorChoice;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::finding::Level;
use crate::model::error::{Error, Result};
use crate::text::words::printable;

const DEFAULT_WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub has_color: bool,
    /// A progress bar is of no use in the text that a hook gives to a model.
    pub draws_bars: bool,
}

#[derive(Clone, Copy)]
pub enum TextStyle {
    Bold,
    Dim,
    Red,
    Green,
    Yellow,
    Cyan,
}

impl From<Level> for TextStyle {
    fn from(level: Level) -> TextStyle {
        match level {
            Level::Error => TextStyle::Red,
            Level::Warning => TextStyle::Yellow,
            _ => TextStyle::Cyan,
        }
    }
}

impl Terminal {
    pub const PLAIN: Terminal = Terminal { has_color: false, draws_bars: false };
    pub const WIDE_BAR: usize = 24;
    pub const NARROW_BAR: usize = 10;

    pub fn new(color: ColorChoice) -> Terminal {
        let is_offered = || AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        Terminal {
            has_color: color == ColorChoice::Always || (color == ColorChoice::Auto && is_offered()),
            draws_bars: true,
        }
    }

    /// A progress bar, with a space after it. It is only full if all is done, and only empty if nothing is.
    pub fn bar(self, done: usize, total: usize, columns: usize) -> String {
        if !self.draws_bars {
            return String::new();
        }
        let filled = (columns * done / total.max(1)).max(usize::from(done > 0));
        let rest = self.paint(TextStyle::Dim, "░".repeat(columns - filled));
        format!("{}{rest} ", self.paint(TextStyle::Green, "█".repeat(filled)))
    }

    /// The width of tables, and of text that is cut to fit.
    pub fn width(self) -> usize {
        columns().unwrap_or(DEFAULT_WIDTH)
    }

    /// The width of text that is shown in full. In a pipe it is not wrapped, so that a program can search it.
    pub fn wrap_width(self) -> usize {
        columns().unwrap_or(u32::MAX as usize)
    }

    pub fn paint(self, style: impl Into<TextStyle>, text: impl Display) -> String {
        if !self.has_color {
            return text.to_string();
        }
        let style = match style.into() {
            TextStyle::Bold => Style::new().bold(),
            TextStyle::Dim => Style::new().dimmed(),
            TextStyle::Red => AnsiColor::Red.on_default(),
            TextStyle::Green => AnsiColor::Green.on_default(),
            TextStyle::Yellow => AnsiColor::Yellow.on_default(),
            TextStyle::Cyan => AnsiColor::Cyan.on_default(),
        };
        format!("{style}{text}{style:#}")
    }
}

/// The terminal is asked only once, though every line of a report needs its width.
fn columns() -> Option<usize> {
    static COLUMNS: LazyLock<Option<usize>> = LazyLock::new(ask_for_columns);
    *COLUMNS
}

fn ask_for_columns() -> Option<usize> {
    let of_terminal = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    let columns = of_terminal.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok())?;
    Some(columns.clamp(40, 160))
}

/// Writes to standard output. A reader that has gone away is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, AutoStream::always(io::stdout().lock()));
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(|error| Error::Output(error.into())),
    }
}

/// Unlike `eprintln!`, does not panic when standard error is closed.
pub fn print_stderr(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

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
    let mut joined = String::new();
    let mut used = 0;
    for word in text.split_whitespace() {
        // The words after this point would be cut off anyway.
        if used > columns + 1 {
            break;
        }
        if !joined.is_empty() {
            joined.push(' ');
        }
        joined.push_str(word);
        used += word.width() + 1;
    }
    cut(&joined, columns)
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
