//! Kiro: the task list and the requirements of each spec under `.kiro/specs/`.

mod labels;
mod requirements;
mod tasks;

use requirements::Requirements;

use super::task_list::{Dialect, FILE_NAME, Layout, MarkdownList};
use super::{Context, File, Kind};
use crate::finding::Finding;
use crate::syntax::Syntax;
use crate::syntax::checklist::TaskLine;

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
            _ => (file_name.starts_with("requirements") && file_name.ends_with(".md")).then_some(&REQUIREMENTS),
        }
    }

    fn read<'a>(file: &'a File<'a>) -> MarkdownList<'a> {
        tasks::read(file)
    }

    fn own_rules(list: Option<&MarkdownList>, context: &Context) -> Vec<Finding> {
        let defined = Requirements::read(context.files_of(&REQUIREMENTS));
        let mut findings = list.map_or(Vec::new(), |list| requirements::check_citations(&list.checklist, &defined));
        findings.extend(defined.duplicates);
        findings
    }

    fn cited_criteria(list: &MarkdownList, task: &TaskLine, context: &Context) -> Vec<String> {
        requirements::cited_criteria(&list.checklist, task, &Requirements::read(context.files_of(&REQUIREMENTS)))
    }
}
