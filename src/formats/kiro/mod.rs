//! Kiro: the task list and the requirements of each spec under `.kiro/specs/`.

mod citations;
mod labels;
mod requirements;
mod tasks;

use requirements::Requirements;

use super::task_list::{Dialect, FILE_NAME, Layout, MarkdownList};
use super::{File, Kind};
use crate::finding::Finding;
use crate::model::index::Index;
use crate::syntax::Syntax;

pub static TASKS: Kind = Kind::new("kiro-tasks", Syntax::Markdown, "kiro").with_tasks();
static REQUIREMENTS: Kind = Kind::new("kiro-requirements", Syntax::Markdown, "kiro");

pub struct Kiro;

impl Dialect for Kiro {
    const MARKER: &'static str = ".kiro/specs";
    const LAYOUT: Layout = Layout::Nested;
    const KINDS: &'static [&'static Kind] = &[&TASKS, &REQUIREMENTS];

    fn kind_of(file_name: &str) -> Option<&'static Kind> {
        match file_name {
            FILE_NAME => Some(&TASKS),
            "bugfix.md" => Some(&REQUIREMENTS),
            _ if file_name.starts_with("requirements") && file_name.ends_with(".md") => Some(&REQUIREMENTS),
            _ => None,
        }
    }

    fn read<'a>(file: &'a File<'a>) -> MarkdownList<'a> {
        tasks::read(file)
    }

    fn read_requirements(list: Option<&MarkdownList>, files: &[&File], mut index: Option<&mut Index>) -> Vec<Finding> {
        let defined = Requirements::read(files.iter().copied().filter(|file| file.is(&REQUIREMENTS)));
        let positions = index.as_deref_mut().map(|index| defined.add_to(index));
        let mut findings = match list {
            Some(list) => citations::read(&list.checklist, &defined, index.zip(positions.as_ref())),
            None => Vec::new(),
        };
        findings.extend(defined.duplicates);
        findings
    }
}
