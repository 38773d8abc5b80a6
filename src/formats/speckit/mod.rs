//! GitHub Spec Kit: the task list and the spec of each feature in `specs/`, in a project with `.specify/`.

pub mod current_feature;
mod references;
mod requirements;
mod spec;
mod tasks;

use std::path::{Path, PathBuf};

use super::task_list::{Dialect, FILE_NAME, Layout, MarkdownList, dotted_id, prefixed_id};
use requirements::Requirements;

use super::{Context, File, Kind, Snapshots};
use crate::finding::{Finding, Rule};
use crate::model::index::Index;
use crate::model::snapshot::Snapshot;
use crate::syntax::checklist::Checklist;
use crate::syntax::page::Page;
use crate::syntax::{Document, Syntax};
use crate::text::paths;
use crate::text::words::{quoted, split_digits};

const SPEC_NAME: &str = "spec.md";

pub static TASKS: Kind = Kind::new("speckit-tasks", Syntax::Markdown, "speckit").with_tasks();
static SPEC: Kind = Kind::new("speckit-spec", Syntax::Markdown, "speckit");

pub struct SpecKit;

/// Whether most of the ids in a list are like `T001`.
pub fn has_its_ids(document: &Document) -> bool {
    let count =
        |split_id| Checklist::read(document, split_id).tasks.iter().filter(|task| task.has_written_id()).count();
    count(prefixed_id::split) > count(dotted_id::split)
}

impl Dialect for SpecKit {
    const MARKER: &'static str = ".specify";
    const FOLDERS: &'static [&'static str] = &["specs", ".specify/specs"];
    const LAYOUT: Layout = Layout::Outermost;
    const KINDS: &'static [&'static Kind] = &[&TASKS, &SPEC];

    fn kind_of(file_name: &str) -> Option<&'static Kind> {
        match file_name {
            FILE_NAME => Some(&TASKS),
            SPEC_NAME => Some(&SPEC),
            _ => None,
        }
    }

    fn read<'a>(file: &'a File<'a>) -> MarkdownList<'a> {
        tasks::read(file)
    }

    fn read_requirements(list: Option<&MarkdownList>, files: &[&File], mut index: Option<&mut Index>) -> Vec<Finding> {
        let spec = files.iter().find(|file| file.is(&SPEC)).map(|file| &file.document);
        let page = spec.map(Page::read).unwrap_or_default();
        let defined = spec.map(|spec| Requirements::read(spec, &page)).unwrap_or_default();
        let checklist = list.map(|list| &list.checklist);
        let mut findings = defined.read_citations(spec, list, index.as_deref_mut());
        if let Some(index) = index {
            spec::add_stories(spec.map(|spec| (spec, &page)), checklist, index);
        }
        if let Some((spec, checklist)) = spec.zip(checklist) {
            findings.extend(spec::check(spec, &page, checklist));
        }
        findings.extend(defined.duplicates);
        findings
    }

    fn own_rules(list: Option<&MarkdownList>, context: &Context) -> Vec<Finding> {
        let mut findings = list.map(tasks::file_conflicts).unwrap_or_default();
        if let Some(versions) = context.snapshots.filter(|versions| !versions.is_moved) {
            findings.extend(reused_number(context, &versions));
        }
        findings
    }
}

/// Reports a new feature whose folder starts with the number of another, as happens when two branches each add one.
/// Features that are in the base are left alone, because renaming them would break their branches and links.
fn reused_number(context: &Context, versions: &Snapshots) -> Option<Finding> {
    let (first, others) = context.files.split_first()?;
    let folder = paths::parent(first.path());
    let number = number_of(folder)?;
    // In a merge, the clash may be new although the other side has the feature.
    let is_in_tip = versions.tip.is_some_and(|tip| !context.base.is_merging && is_feature(folder, tip));
    if is_in_tip || is_feature(folder, versions.fork) {
        return None;
    }
    let has_same_number = |other: &PathBuf| other != folder && number_of(other) == Some(number);
    let here = siblings(folder, versions.now).filter(has_same_number).find(|other| is_feature(other, versions.now));
    // A feature that this branch has renamed or deleted no longer holds its number, although the base still has it.
    let added_to_base = |tip| {
        siblings(folder, tip)
            .filter(has_same_number)
            .find(|other| is_feature(other, tip) && !is_feature(other, versions.fork))
    };
    let other = here.or_else(|| added_to_base(versions.tip?))?;
    let message = format!("the feature number {number} is already used by {}", quoted(paths::name(&other)));
    let mut finding = Finding::new(Rule::DuplicateId, first.document.start(), message);
    for file in others {
        finding = finding.related(file.document.start(), "also in this feature");
    }
    let help = "rename this feature's folder and branch to start with the next free number";
    Some(finding.help(help).subject(format!("feature {number}")).warning())
}

fn siblings(folder: &Path, snapshot: &dyn Snapshot) -> impl Iterator<Item = PathBuf> {
    snapshot.list(paths::parent(folder)).unwrap_or_default().into_iter().map(|entry| entry.path)
}

/// The `012` of `012-search`. A folder that starts with a date or a time stamp has no number.
fn number_of(folder: &Path) -> Option<&str> {
    let (digits, rest) = split_digits(paths::name(folder));
    let after_separator = if rest.is_empty() { rest } else { rest.strip_prefix(['-', '_', ' '])? };
    let is_date = digits.len() == 4 && split_digits(after_separator).0.len() == 2;
    if (3..=5).contains(&digits.len()) && !is_date { Some(digits) } else { None }
}

fn is_feature(folder: &Path, snapshot: &dyn Snapshot) -> bool {
    [FILE_NAME, SPEC_NAME].iter().any(|name| snapshot.kind(&folder.join(name)).is_some())
}
