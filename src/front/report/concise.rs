//! `path:line:col: level[rule] message`

use std::fmt;
use std::io::{self, Write};

use super::Report;
use super::terminal::Terminal;
use crate::text::words::printable;
use crate::workspace::check::Diagnostic;

pub struct ConciseLine<'a>(pub &'a Diagnostic, pub Terminal);

impl fmt::Display for ConciseLine<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let ConciseLine(Diagnostic { finding, level, location, .. }, terminal) = self;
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
    report.listed().try_for_each(|diagnostic| writeln!(out, "{}", ConciseLine(diagnostic, report.terminal)))?;
    super::write_summary(report, out)
}
