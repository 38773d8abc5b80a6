//! Colour, width, and standard output.

use std::env;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use clap::ColorChoice;

use crate::model::Level;

const WIDTH_OF_A_PIPE: usize = 100;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub has_color: bool,
}

#[derive(Clone, Copy)]
pub enum Ink {
    Bold = 1,
    Faint = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

impl From<Level> for Ink {
    fn from(level: Level) -> Ink {
        match level {
            Level::Error => Ink::Red,
            Level::Warning => Ink::Yellow,
            _ => Ink::Cyan,
        }
    }
}

impl Terminal {
    pub const PLAIN: Terminal = Terminal { has_color: false };

    pub fn new(color: ColorChoice) -> Terminal {
        let is_declined = || {
            env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
                || env::var_os("TERM").is_some_and(|term| term == "dumb")
        };
        Terminal {
            has_color: color == ColorChoice::Always
                || (color == ColorChoice::Auto && io::stdout().is_terminal() && !is_declined()),
        }
    }

    pub fn width(self) -> usize {
        terminal_size::terminal_size_of(io::stdout())
            .map_or(WIDTH_OF_A_PIPE, |(width, _)| usize::from(width.0).clamp(40, 160))
    }

    pub fn paint(self, ink: impl Into<Ink>, text: impl Display) -> impl Display {
        Painted(self.has_color.then(|| ink.into()), text)
    }
}

struct Painted<T>(Option<Ink>, T);

impl<T: Display> Display for Painted<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.0 {
            Some(ink) => write!(formatter, "\x1b[{}m{}\x1b[0m", ink as u8, self.1),
            None => self.1.fmt(formatter),
        }
    }
}

/// Writes to standard output. A reader that has gone away is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Unlike `eprintln!`, does not panic when standard error is closed.
pub fn complain(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
