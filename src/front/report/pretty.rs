//! Findings with their source lines, drawn by miette.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, Severity, SourceCode, ThemeCharacters, ThemeStyles};

use super::excerpt::Excerpt;
use super::terminal::Ink;
use super::{Report, summary};
use crate::model::{Level, Rule};
use crate::text::words::printable;
use crate::workspace::check::Diagnostic;

const SHOWN_PER_RULE_AND_FILE: usize = 3;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let width = report.terminal.width();
    let styles = if report.terminal.has_color { ThemeStyles::ansi() } else { ThemeStyles::none() };
    let theme = GraphicalTheme { characters: ThemeCharacters::unicode(), styles };
    let handler = GraphicalReportHandler::new_themed(theme).with_width(width).with_links(false).with_break_words(false);

    let listed: Vec<&Diagnostic> = report.listed().collect();
    for in_file in listed.chunk_by(|a, b| a.location.source.shown == b.location.source.shown) {
        let mut counts: BTreeMap<(std::cmp::Reverse<Level>, Rule), usize> = BTreeMap::new();
        for diagnostic in in_file {
            let count = counts.entry((std::cmp::Reverse(diagnostic.level), diagnostic.finding.rule)).or_default();
            *count += 1;
            if *count <= SHOWN_PER_RULE_AND_FILE {
                let mut drawn = String::new();
                handler.render_report(&mut drawn, &Drawn::new(diagnostic, width)).map_err(io::Error::other)?;
                drawn
                    .lines()
                    .filter(|line| !line.is_empty())
                    .try_for_each(|line| writeln!(out, "{}", line.trim_end()))?;
                writeln!(out)?;
            }
        }
        for ((level, rule), count) in counts.into_iter().filter(|(_, count)| *count > SHOWN_PER_RULE_AND_FILE) {
            let (more, path) = (count - SHOWN_PER_RULE_AND_FILE, printable(&in_file[0].location.source.shown));
            let code = report.terminal.paint(level.0, format!("{}[{}]", level.0.name(), rule.name()));
            writeln!(
                out,
                "{code} {more} more in {path} {}\n",
                report.terminal.paint(Ink::Faint, "(`--format concise` lists all)")
            )?;
        }
    }
    summary::write(report, out)
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Drawn {
    message: String,
    code: String,
    help: String,
    severity: Severity,
    excerpt: Excerpt,
}

impl Drawn {
    fn new(diagnostic: &Diagnostic, width: usize) -> Drawn {
        let Diagnostic { finding, level, location, .. } = diagnostic;
        let excerpt = Excerpt::new(diagnostic, width);
        let schema_id = finding.schema_id.as_ref().map(|id| format!(" {}", printable(id))).unwrap_or_default();
        let path = if excerpt.labels.is_empty() { format!("{}: ", location.source.shown) } else { String::new() };
        Drawn {
            message: printable(&(path + &finding.message)).into(),
            code: format!("{}[{}]{schema_id}", level.name(), finding.rule.name()),
            help: printable(&finding.help).into(),
            severity: match level {
                Level::Error => Severity::Error,
                Level::Warning => Severity::Warning,
                _ => Severity::Advice,
            },
            excerpt,
        }
    }
}

impl miette::Diagnostic for Drawn {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(&self.code))
    }

    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        (!self.help.is_empty()).then(|| Box::new(&self.help) as _)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpt)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpt.labels.iter().map(|(label, _)| label.clone())))
    }
}
