//! Checks the lessons, and the index that links to them.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;

use super::{INDEX, LESSON};
use crate::finding::{Condition, Finding, Rule};
use crate::formats::{Context, File, ids};
use crate::syntax::markdown;
use crate::text::words::{self, plural, quoted};
use crate::text::{Place, paths};

pub fn check(context: &Context) -> Vec<Finding> {
    let misfiled = context.records_of(&LESSON).filter_map(|(file, lesson)| {
        ids::mismatch(lesson, "category", paths::name(paths::parent(file.path())), "folder")
    });
    unfindable(context)
        .into_iter()
        .chain(misfiled)
        .chain(context.files_of(&INDEX).flat_map(|index| check_index(context, index)))
        .collect()
}

/// One finding for all the lessons that ERPAVal's recall cannot find, because half of all real lessons are like that.
/// It replaces their syntax errors.
fn unfindable(context: &Context) -> Option<Finding> {
    let lessons = context.files_of(&LESSON).filter(|file| file.member.is_selected);
    let related: Vec<_> = lessons
        .filter_map(|file| context.syntax_errors.get(&file.index).cloned().or_else(|| why_unfindable(file)))
        .collect();
    let message = format!("recall can never return {}", plural(related.len(), "lesson"));
    let finding = Finding::new(Rule::UnfindableLesson, related.first()?.0, message)
        .help("start each with valid front matter that has `tags` or `module`; `--format json` lists them all");
    Some(Finding { related, ..finding })
}

fn why_unfindable(file: &File) -> Option<(Place, String)> {
    let (place, cause) = match (file.record(), file.document.root()) {
        _ if !file.document.is_readable() => return None,
        (Some(lesson), _) if lesson.has("tags") || lesson.has("module") => return None,
        (Some(lesson), _) => (lesson.head(), "it has neither `tags` nor `module`"),
        (None, Some(root)) => (root.head(), "its front matter is not a map"),
        (None, None) => (file.document.start(), "it has no front matter"),
    };
    Some((place, cause.into()))
}

fn check_index(context: &Context, index: &File) -> Vec<Finding> {
    let folder = paths::parent(index.path());
    let (mut findings, mut linked) = (Vec::new(), HashSet::new());
    for (range, destination) in markdown::outline(&index.document).links {
        let written = destination.split(['#', '?']).next().unwrap_or_default();
        let decoded = percent_decode_str(written).decode_utf8_lossy();
        if let Some(from_root) = decoded.strip_prefix('/') {
            linked.insert(paths::resolve(paths::parent(folder), from_root));
            continue;
        }
        let target = paths::resolve(folder, &*decoded);
        // Sessions are not committed, so a link to one may be valid although its target is missing here.
        if !written.is_empty() && !written.contains(':') && !target.starts_with(folder.join("sessions")) {
            let message = format!("the link to {} is broken", quoted(written));
            let finding = Finding::new(Rule::UnknownReference, index.document.place(range), message).subject(written);
            findings.push(finding.help("correct or remove it").only_if(Condition::Absent(target.clone())));
        }
        linked.insert(target);
    }
    let unlinked: Vec<&File> = context.files_of(&LESSON).filter(|lesson| !linked.contains(lesson.path())).collect();
    if !unlinked.is_empty() && index.document.is_readable() {
        let names = words::list(unlinked.iter().map(|lesson| quoted(paths::name(lesson.path()))), "and");
        let message = format!("the index has no link to {}: {names}", plural(unlinked.len(), "lesson"));
        let finding = Finding::new(Rule::UnindexedLesson, index.document.start(), message).help("add a link to each");
        let related = unlinked.iter().map(|lesson| (lesson.document.start(), "not in the index".into())).collect();
        findings.push(Finding { related, ..finding });
    }
    findings
}
