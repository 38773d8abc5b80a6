//! Findings with their source lines, drawn by miette.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::io::{self, Write};

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, Severity, SourceCode, ThemeCharacters, ThemeStyles};

use super::concise::Line;
use super::excerpt::Excerpt;
use super::terminal::TextStyle;
use super::{Report, summary};
use crate::model::{Finding, Level, Rule, WHOLE_FILE};
use crate::text::words::printable;
use crate::workspace::check::Diagnostic;

/// This many findings are shown with their source lines.
const DRAWN_PER_RULE_AND_FILE: usize = 10;
/// Later findings get one line each, up to this number in all. The rest are only counted.
const LISTED_PER_RULE_AND_FILE: usize = 60;
/// Findings that differ only in location are grouped once there are more than this many.
const MAX_UNGROUPED: usize = 3;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let width = report.terminal.width();
    let styles = if report.terminal.has_color { ThemeStyles::ansi() } else { ThemeStyles::none() };
    let theme = GraphicalTheme { characters: ThemeCharacters::unicode(), styles };
    let handler = GraphicalReportHandler::new_themed(theme).with_width(width).with_links(false).with_break_words(false);

    let hint = report.terminal.paint(TextStyle::Dim, "(`--format concise` lists all)");
    let mut shown: HashMap<(&str, Rule), usize> = HashMap::new();
    let mut left_out: BTreeMap<(&str, Rule), usize> = BTreeMap::new();
    for (diagnostic, repeats) in grouped(report.listed()) {
        let key = (&*diagnostic.location.source.display_path, diagnostic.finding.rule);
        let count = *shown.entry(key).and_modify(|count| *count += 1).or_insert(1);
        if count > LISTED_PER_RULE_AND_FILE {
            *left_out.entry(key).or_default() += 1 + repeats.len();
            continue;
        }
        if count <= DRAWN_PER_RULE_AND_FILE {
            let mut text = String::new();
            handler.render_report(&mut text, &MietteDiagnostic::new(diagnostic, width)).map_err(io::Error::other)?;
            text.lines().filter(|line| !line.is_empty()).try_for_each(|line| writeln!(out, "{}", line.trim_end()))?;
        } else {
            writeln!(out, "{}", Line(diagnostic, report.terminal))?;
        }
        if !repeats.is_empty() {
            writeln!(out, "  {} more like it: {} {hint}", repeats.len(), printable(&places(diagnostic, &repeats)))?;
        }
        writeln!(out)?;
    }
    for ((path, rule), count) in left_out {
        writeln!(out, "{count} more of {} in {} {hint}\n", rule.name(), printable(path))?;
    }
    summary::write(report, out)
}

/// Returns the findings to show, each with the later ones that differ from it only in location.
fn grouped<'a>(listed: impl Iterator<Item = &'a Diagnostic>) -> Vec<(&'a Diagnostic, Vec<&'a Diagnostic>)> {
    let mut groups: HashMap<_, Vec<(usize, &Diagnostic)>> = HashMap::new();
    for (order, diagnostic) in listed.enumerate() {
        let Diagnostic { finding, level, location, .. } = diagnostic;
        // Advisories are grouped whatever their messages say, because those differ only in a count.
        let message = (*level > Level::Advisory).then(|| without_subject(finding));
        let key = (location.source.kind.name, level.name(), finding.rule, &finding.field, message);
        groups.entry(key).or_default().push((order, diagnostic));
    }
    let mut shown = Vec::new();
    for group in groups.into_values() {
        match group.split_first().filter(|_| group.len() > MAX_UNGROUPED) {
            Some((&(order, first), rest)) => shown.push((order, first, rest.iter().map(|&(_, other)| other).collect())),
            None => shown.extend(group.into_iter().map(|(order, diagnostic)| (order, diagnostic, Vec::new()))),
        }
    }
    shown.sort_unstable_by_key(|&(order, ..)| order);
    shown.into_iter().map(|(_, first, repeats)| (first, repeats)).collect()
}

/// Cuts the subject and its title, such as `task 3 ("Add a button")`, out of the message.
fn without_subject(finding: &Finding) -> [&str; 2] {
    match finding.message.split_once(&finding.subject).filter(|_| finding.subject != WHOLE_FILE) {
        Some((before, after)) => [
            before,
            after.strip_prefix(" (\"").and_then(|title| title.split_once("\")")).map_or(after, |(_, rest)| rest),
        ],
        None => [&finding.message, ""],
    }
}

/// Lists the first few locations, as in `lines 9, 17, 25, …`.
fn places(first: &Diagnostic, repeats: &[&Diagnostic]) -> String {
    let (path, named) = (&first.location.source.display_path, &repeats[..repeats.len().min(MAX_UNGROUPED)]);
    let is_one_file = named.iter().all(|other| other.location.source.display_path == *path);
    let place = |other: &&Diagnostic| match (is_one_file, other.location.start.line) {
        (true, line) => line.to_string(),
        (false, line) => format!("{}:{line}", other.location.source.display_path),
    };
    let places: Vec<String> =
        named.iter().map(place).chain((repeats.len() > MAX_UNGROUPED).then(|| "…".into())).collect();
    format!("{}{}", if is_one_file { "lines " } else { "" }, places.join(", "))
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct MietteDiagnostic {
    message: String,
    code: String,
    help: String,
    severity: Severity,
    excerpt: Excerpt,
}

impl MietteDiagnostic {
    fn new(diagnostic: &Diagnostic, width: usize) -> MietteDiagnostic {
        let Diagnostic { finding, level, location, .. } = diagnostic;
        let excerpt = Excerpt::new(diagnostic, width);
        let schema_id = finding.schema_id.as_ref().map(|id| format!(" {}", printable(id))).unwrap_or_default();
        let path =
            if excerpt.labels.is_empty() { format!("{}: ", location.source.display_path) } else { String::new() };
        MietteDiagnostic {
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

impl miette::Diagnostic for MietteDiagnostic {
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
