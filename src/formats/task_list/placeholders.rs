//! `template-marker`: a file still has a placeholder from the template that it was made from.

use std::collections::BTreeSet;

use crate::finding::{Finding, Rule};
use crate::formats::File;
use crate::syntax::checklist::{Checkbox, is_decoration, struck_text};
use crate::syntax::page::{Page, without_code_and_comments};
use crate::text::words::{self, quoted};

const BRACKETS: [char; 2] = ['[', '{'];

/// One finding for the whole file, at its first placeholder. The schema lists the placeholders.
pub fn check(file: &File) -> Option<Finding> {
    let text = file.document.text();
    let known = &file.schema?.words("placeholders").written;
    let placeholders = in_text(text, known);
    if placeholders.is_empty() {
        return None;
    }
    let mut found = Vec::new();
    for line in Page::read(&file.document).lines.into_iter().filter(|line| struck_text(line).is_none()) {
        let start = found.len();
        found.extend(placeholders.iter().filter_map(|placeholder| find(line, placeholder)));
        found[start..].sort_by_key(|text: &&str| text.as_ptr());
    }
    let mut message = format!("the template's placeholder {} was never filled in", quoted(found.first()?));
    if found.len() > 1 {
        message += &format!(", and the file has {}", words::plural(found.len() - 1, "more placeholder"));
    }
    let finding = Finding::new(Rule::TemplateMarker, file.document.place_of(found[0]), message);
    Some(finding.help("replace it with the real text, or delete that part of the template"))
}

/// Those of `placeholders` that are anywhere in a text. Nearly all start with a bracket, so one pass finds them.
fn in_text<'p>(text: &str, placeholders: &'p [String]) -> BTreeSet<&'p String> {
    let (bracketed, others): (Vec<_>, Vec<_>) = placeholders.iter().partition(|it| it.starts_with(BRACKETS));
    let mut found = BTreeSet::new();
    found.extend(others.into_iter().filter(|it| text.contains(it.as_str())));
    for at in memchr::memchr2_iter(b'[', b'{', text.as_bytes()) {
        let rest = &text.as_bytes()[at..];
        // The byte after the bracket rules out nearly all of them, and costs no call.
        found.extend(
            bracketed.iter().filter(|it| it.as_bytes().get(1) == rest.get(1) && rest.starts_with(it.as_bytes())),
        );
    }
    found
}

/// The first place where a line has the placeholder outside code and comments.
fn find<'a>(line: &'a str, placeholder: &str) -> Option<&'a str> {
    // A placeholder without brackets is the id of a sample task. In a sentence, it only describes how ids look.
    if !placeholder.starts_with(BRACKETS) {
        let text = Checkbox::on(line)?.text.trim_start_matches(is_decoration);
        return text.starts_with(placeholder).then(|| &text[..placeholder.len()]);
    }
    line.find(placeholder)?;
    let visible = without_code_and_comments(line);
    // A comment that goes on below hides the rest of this line.
    let visible = visible.split("<!--").next()?;
    let is_link = |at: usize| visible[at + placeholder.len()..].starts_with('(');
    let (at, _) = visible.match_indices(placeholder).find(|&(at, _)| !is_link(at))?;
    Some(&line[at..at + placeholder.len()])
}
