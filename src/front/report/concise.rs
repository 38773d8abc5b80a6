//! `path:line:col: level[rule] message`

use std::fmt;
use std::io::{self, Write};

use super::terminal::Terminal;
use super::{Report, summary};
use crate::text::words::printable;
use crate::workspace::check::Diagnostic;

pub struct Line<'a>(pub &'a Diagnostic, pub Terminal);

impl fmt::Display for Line<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Line(Diagnostic { finding, level, location, .. }, terminal) = self;
        let (path, start, level) =
            (printable(&location.source.display_path), location.start, terminal.paint(*level, level.name()));
        write!(
            formatter,
            "{path}:{}:{}: {level}[{}] {}",
            start.line,
            start.column,
            finding.rule.name(),
            printable(&finding.message)
        )
    }
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    report.listed().try_for_each(|diagnostic| writeln!(out, "{}", Line(diagnostic, report.terminal)))?;
    summary::write(report, out)
}
