//! Lessons, and the index that links to them.

use percent_encoding::percent_decode_str;

use super::{INDEX, LESSON};
use crate::formats::{Context, File, ids};
use crate::model::{Condition, Finding, Rule};
use crate::syntax::markdown;
use crate::text::words::{plural, quoted};
use crate::text::{Place, paths};

pub fn check(context: &Context) -> Vec<Finding> {
    let misfiled = context.records_of(&LESSON).filter_map(|(file, lesson)| {
        ids::mismatch(lesson, "category", paths::name(paths::parent(file.path())), "folder")
    });
    unfindable(context).into_iter().chain(misfiled).chain(context.files_of(&INDEX).flat_map(dead_links)).collect()
}

/// Half of all real lessons have this fault, so they share one finding, which also stands for their syntax errors.
fn unfindable(context: &Context) -> Option<Finding> {
    let lessons = context.files_of(&LESSON).filter(|file| file.member.is_wanted);
    let related: Vec<_> = lessons
        .filter_map(|file| context.syntax_errors.get(&file.index).cloned().or_else(|| hidden_by(file)))
        .collect();
    let message = format!("recall can never return {}", plural(related.len(), "lesson"));
    let finding = Finding::new(Rule::UnfindableLesson, related.first()?.0, message)
        .help("start each with valid front matter that has `tags` or `module`; `--format json` lists them all");
    Some(Finding { related, ..finding })
}

fn hidden_by(file: &File) -> Option<(Place, String)> {
    let (place, cause) = match (file.record(), file.document.root()) {
        _ if !file.document.is_readable() => return None,
        (Some(lesson), _) if lesson.has("tags") || lesson.has("module") => return None,
        (Some(lesson), _) => (lesson.head(), "it has neither `tags` nor `module`"),
        (None, Some(root)) => (root.head(), "its front matter is no map"),
        (None, None) => (file.document.start(), "it has no front matter"),
    };
    Some((place, cause.into()))
}

fn dead_links(index: &File) -> Vec<Finding> {
    let folder = paths::parent(index.path());
    let dead_link = |(range, destination): (_, String)| {
        let relative = destination
            .split(['#', '?'])
            .next()
            .filter(|path| !path.is_empty() && !path.starts_with('/') && !path.contains(':'))?;
        // A clone has no sessions, so a link to one is not dead.
        let target = Some(paths::resolve(folder, &*percent_decode_str(relative).decode_utf8_lossy()))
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
