//! GitHub Spec Kit: the task list and the spec of each feature in `specs/`, in a project with `.specify/`.

mod numbers;
mod references;
mod spec;
mod tasks;

use super::task_list::{Dialect, FILE_NAME, Layout, TaskList, dotted_id, prefixed_id};
use super::{Context, File, Kind, Versions};
use crate::model::Finding;
use crate::syntax::checklist::{Checklist, TaskLine};
use crate::syntax::{Document, Syntax};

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

    fn read<'a>(file: &'a File<'a>) -> TaskList<'a> {
        tasks::read(file)
    }

    fn own_rules(list: Option<&TaskList>, context: &Context) -> Vec<Finding> {
        let Some(list) = list else { return Vec::new() };
        let mut findings = tasks::file_conflicts(list);
        findings.extend(context.files_of(&SPEC).flat_map(|spec| spec::check(&spec.document, &list.checklist)));
        findings
    }

    fn folder_rules(context: &Context, versions: &Versions) -> Vec<Finding> {
        Vec::from_iter(numbers::check(context, versions))
    }

    fn cited_criteria(list: &TaskList, task: &TaskLine, context: &Context) -> Vec<String> {
        context.files_of(&SPEC).flat_map(|spec| spec::criteria(&spec.document, &list.checklist, task)).collect()
    }
}
