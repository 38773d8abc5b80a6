//! GitHub Spec Kit: the task list and the spec of each feature in `specs/`, in a project with `.specify/`.

mod references;
mod spec;
mod tasks;

use std::path::Path;

use super::task_list::{Dialect, TaskList};
use super::{Context, File, Kind, Member, Unit};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;
use crate::syntax::checklist::TaskLine;
use crate::text::paths;

const FEATURES: &str = "specs";

static TASKS: Kind = Kind::new("speckit-tasks", Syntax::Markdown, "speckit").with_tasks();
static SPEC: Kind = Kind::new("speckit-spec", Syntax::Markdown, "speckit");

pub struct SpecKit;

fn kind_of(path: &Path) -> Option<&'static Kind> {
    match paths::name(path) {
        "tasks.md" => Some(&TASKS),
        "spec.md" => Some(&SPEC),
        _ => None,
    }
}

impl Dialect for SpecKit {
    const MARKER: &'static str = ".specify";
    const FOLDER: &'static str = FEATURES;
    const KINDS: &'static [&'static Kind] = &[&TASKS, &SPEC];

    fn find_units(root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        let features = snapshot.folders(&root.join(FEATURES))?;
        features.iter().map(|feature| Ok(Unit::new(&SpecKit, Member::all_in(feature, snapshot, kind_of)?))).collect()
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

    fn cited_criteria(list: &TaskList, task: &TaskLine, context: &Context) -> Vec<String> {
        context.files_of(&SPEC).flat_map(|spec| spec::criteria(&spec.document, &list.checklist, task)).collect()
    }
}
