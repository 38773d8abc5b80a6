//! Lessons, and the index that links to them.

use super::{INDEX, LESSON};
use crate::formats::{Context, File, ids};
use crate::model::{Condition, Finding, Rule};
use crate::syntax::markdown;
use crate::text::paths;
use crate::text::words::{plural, quoted};

pub fn check(context: &mut Context) {
    unfindable(context);
    for (file, lesson) in context.records_of(&LESSON) {
        context.report_all(ids::mismatch(lesson, "category", paths::name(paths::parent(file.path())), "folder"));
    }
    context.files_of(&INDEX).for_each(|index| context.report_all(dead_links(index)));
}

/// Half of all real lessons have this fault, so they share one finding, which also stands for their syntax errors.
fn unfindable(context: &mut Context) {
    let files = context.files;
    let is_about_front_matter = |finding: &mut Finding| {
        files[finding.place.file].is(&LESSON)
            && (matches!(finding.rule, Rule::Syntax | Rule::DuplicateKey)
                || (finding.rule == Rule::WrongType && finding.field.is_none()))
    };
    let mut causes = std::collections::BTreeMap::new();
    for finding in
        context.findings.extract_if(.., is_about_front_matter).filter(|finding| finding.rule != Rule::DuplicateKey)
    {
        causes.entry(finding.place.file).or_insert((finding.place, finding.message));
    }
    for file in context.files_of(&LESSON).filter(|file| file.document.is_readable()) {
        let cause = match file.record() {
            Some(lesson) if lesson.has("tags") || lesson.has("module") => continue,
            Some(lesson) => (lesson.head(), "it has neither `tags` nor `module`".into()),
            None => (file.document.start(), "it has no front matter".into()),
        };
        causes.entry(file.index).or_insert(cause);
    }
    let related: Vec<_> = causes.into_values().filter(|(place, _)| files[place.file].member.is_wanted).collect();
    let Some(&(first, _)) = related.first() else { return };
    let finding = Finding::new(
        Rule::UnfindableLesson,
        first,
        format!("recall can never return {}", plural(related.len(), "lesson")),
    );
    context.report(Finding {
        related,
        ..finding.help("start each with valid front matter that has `tags` or `module`; `--format json` lists them all")
    });
}

fn dead_links(index: &File) -> Vec<Finding> {
    let folder = paths::parent(index.path());
    let dead_link = |(range, destination): (_, String)| {
        let relative = destination
            .split(['#', '?'])
            .next()
            .filter(|path| !path.is_empty() && !path.starts_with('/') && !path.contains(':'))?;
        // A clone has no sessions, so a link to one is not dead.
        let target = Some(paths::resolve(folder, percent_decoded(relative)))
            .filter(|target| !target.starts_with(folder.join("sessions")))?;
        let finding = Finding::new(
            Rule::UnknownReference,
            index.document.place(range),
            format!("the link to {} leads nowhere", quoted(relative)),
        );
        Some(finding.subject(relative).help("correct or remove it").only_if(Condition::Absent(target)))
    };
    markdown::outline(&index.document).links.into_iter().filter_map(dead_link).collect()
}

fn percent_decoded(path: &str) -> String {
    let mut parts = path.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let (byte, rest) = part
            .split_at_checked(2)
            .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
            .unwrap_or((b'%', part));
        bytes.push(byte);
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into()
}
