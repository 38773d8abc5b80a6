//! The few source lines that a finding needs, clipped and made printable.
//!
//! Given a whole file, miette reads it from the start for each label, prints long lines whole and passes control
//! characters through. So it is given only these windows, which may come from several files.

use std::ops::Range;

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use crate::text::lines::{self, Position};
use crate::text::words::{self, printable};
use crate::workspace::check::{Diagnostic, Location};

const MAX_RELATED: usize = 10;
/// The columns that miette uses for line numbers and borders.
const GUTTER: usize = 12;

#[derive(Debug, Default)]
pub struct Excerpt {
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
