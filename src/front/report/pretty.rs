//! Findings with their source lines, drawn by miette.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, Severity, SourceCode,
    SourceSpan, SpanContents, ThemeCharacters, ThemeStyles,
};

use super::Report;
use super::concise::ConciseLine;
use super::terminal::TextStyle;
use crate::finding::{Finding, Level, Rule, WHOLE_FILE};
use crate::text::lines::{self, Position};
use crate::text::words::{self, printable};
use crate::workspace::check::{Diagnostic, Location};

/// This many findings are shown with their source lines.
const DRAWN_PER_RULE_AND_FILE: usize = 10;
/// Later findings get one line each, up to this number in all. The rest are only counted.
const LISTED_PER_RULE_AND_FILE: usize = 60;
/// Findings that differ only in location are grouped once there are more than this many.
const MAX_UNGROUPED: usize = 3;
const MAX_RELATED: usize = 10;
/// The columns that miette uses for line numbers and borders.
const GUTTER: usize = 12;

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
            writeln!(out, "{}", ConciseLine(diagnostic, report.terminal))?;
        }
        if !repeats.is_empty() {
            writeln!(out, "  {} more like it: {} {hint}", repeats.len(), printable(&places(diagnostic, &repeats)))?;
        }
        writeln!(out)?;
    }
    for ((path, rule), count) in left_out {
        writeln!(out, "{count} more of {} in {} {hint}\n", rule.name(), printable(path))?;
    }
    super::write_summary(report, out)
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

/// The few source lines that a finding needs, clipped and made printable. They may come from several files.
///
/// miette is not given a whole file, because it would read it from the start for each label, print long lines whole
/// and pass control characters through.
#[derive(Debug, Default)]
struct Excerpt {
    text: String,
    windows: Vec<Window>,
    pub labels: Vec<(LabeledSpan, Position)>,
}

/// Consecutive lines of one file.
#[derive(Debug)]
struct Window {
    path: String,
    first_line: usize,
    range: Range<usize>,
}

#[derive(Clone, Copy)]
struct Annotation<'a> {
    location: &'a Location,
    text: Option<&'a str>,
    is_primary: bool,
}

impl Excerpt {
    pub fn new(diagnostic: &Diagnostic, width: usize) -> Excerpt {
        let Diagnostic { finding, location, related, .. } = diagnostic;
        let mut annotations = vec![Annotation { location, text: finding.label.as_deref(), is_primary: true }];
        for ((place, text), location) in finding.related.iter().zip(related).take(MAX_RELATED) {
            match &mut annotations[0].text {
                unlabelled @ None if *place == finding.place => *unlabelled = Some(text),
                _ => annotations.push(Annotation { location, text: Some(text), is_primary: false }),
            }
        }
        annotations.retain(|annotation| !annotation.location.source.text.trim().is_empty());
        let paths: Vec<&str> =
            annotations.iter().map(|annotation| annotation.location.source.display_path.as_str()).collect();
        annotations.sort_by_key(|annotation| {
            (paths.iter().position(|&path| path == annotation.location.source.display_path), annotation.location.start)
        });

        let columns = width.saturating_sub(GUTTER);
        let shares_window = |a: &Annotation, b: &Annotation| {
            let (a, b) = (a.location, b.location);
            a.source.display_path == b.source.display_path
                && b.start.line <= a.start.line + 3
                && (a.start.line < b.start.line || b.start.column + GUTTER < columns)
        };
        let mut excerpt = Excerpt::default();
        annotations.chunk_by(shares_window).for_each(|annotations| excerpt.add_window(annotations, columns));
        excerpt
    }

    fn add_window(&mut self, annotations: &[Annotation], columns: usize) {
        let (first, last) = (annotations[0].location, annotations[annotations.len() - 1].location);
        let text = first.source.text.as_str();
        let own_start = lines::start(text, first.span.start());
        let line_above =
            text[..own_start].strip_suffix("\r\n").or_else(|| text[..own_start].strip_suffix(['\n', '\r']));
        let mut at = line_above.map_or(own_start, |above| lines::start(text, above.len()));
        let (first_line, start) = (first.start.line - usize::from(line_above.is_some()), self.text.len());
        for number in first_line..=last.start.line + 1 {
            if number > last.start.line && at == text.len() {
                break;
            }
            let on_line: Vec<Annotation> =
                annotations.iter().copied().filter(|annotation| annotation.location.start.line == number).collect();
            self.add_line(text, at..lines::end(text, at), &on_line, columns);
            at = lines::next(text, at);
        }
        self.windows.push(Window {
            path: printable(&first.source.display_path).into(),
            first_line,
            range: start..self.text.len(),
        });
    }

    fn add_line(&mut self, text: &str, line: Range<usize>, annotations: &[Annotation], columns: usize) {
        let mut from = line.start;
        if let Some(annotation) =
            annotations.first().filter(|annotation| annotation.location.start.column + GUTTER >= columns)
        {
            let before = &text[line.start..annotation.location.span.start().clamp(line.start, line.end)];
            from += before.char_indices().nth_back(columns / 2).map_or(0, |(at, _)| at);
            self.text.push('…');
        }
        // The offset of each character in the source, and in the excerpt.
        let mut offsets = Vec::new();
        let mut characters = text[from..line.end].char_indices();
        for (at, c) in characters.by_ref().take(columns) {
            offsets.push((from + at, self.text.len()));
            self.text.push(match c {
                '\t' => '→',
                _ if words::is_invisible(c) => char::REPLACEMENT_CHARACTER,
                _ => c,
            });
        }
        let end = self.text.len();
        // miette drops a label at the very end of the text, so each line gets a trailing space.
        self.text.push_str(if characters.next().is_some() { "…\n" } else { " \n" });
        let moved = |offset| offsets.iter().find(|&&(source, _)| source >= offset).map_or(end, |&(_, shown)| shown);
        for Annotation { location, text, is_primary } in annotations {
            let (label, span) =
                (text.map(|text| printable(text).into()), moved(location.span.start())..moved(location.span.end()));
            let label = if *is_primary {
                LabeledSpan::new_primary_with_span(label, span)
            } else {
                LabeledSpan::new_with_span(label, span)
            };
            self.labels.push((label, location.start));
        }
    }
}

impl SourceCode for Excerpt {
    /// miette asks with no context lines for a label's position, and with some for the text to draw.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        context: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds_span =
            |window: &&Window| window.range.contains(&span.offset()) && span.offset() + span.len() <= window.range.end;
        let window = self.windows.iter().find(holds_span).ok_or(MietteError::OutOfBounds)?;
        let label = self.labels.iter().find(|(label, _)| context == 0 && label.inner() == span);
        let Position { line, column } =
            label.map_or(Position { line: window.first_line, column: 1 }, |(_, position)| *position);
        let text = &self.text[window.range.clone()];
        let contents = MietteSpanContents::new_named(
            window.path.clone(),
            text.as_bytes(),
            window.range.clone().into(),
            line - 1,
            column - 1,
            text.lines().count(),
        );
        Ok(Box::new(contents))
    }
}
