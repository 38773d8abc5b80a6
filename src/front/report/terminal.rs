//! Colour, width, and standard output.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use clap::ColorChoice;

use crate::model::Level;
use crate::model::error::{Error, Result};

const DEFAULT_WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub has_color: bool,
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
    pub const PLAIN: Terminal = Terminal { has_color: false };

    pub fn new(color: ColorChoice) -> Terminal {
        let is_offered = || AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        Terminal { has_color: color == ColorChoice::Always || (color == ColorChoice::Auto && is_offered()) }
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
        let style = match style.into() {
            _ if !self.has_color => Style::new(),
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

fn columns() -> Option<usize> {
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
