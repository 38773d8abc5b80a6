//! Kiro: the task list and the requirements of each spec under `.kiro/specs/`.

mod citations;
mod labels;
mod requirements;
mod tasks;
mod waves;

use std::path::Path;

use self::requirements::Requirements;
use super::task_list::{Dialect, TaskList};
use super::{Context, File, Kind, Member, Unit};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::snapshot::{FileKind, Snapshot};
use crate::syntax::Syntax;
use crate::syntax::checklist::TaskLine;
use crate::text::paths;

static TASKS: Kind = Kind::new("kiro-tasks", Syntax::Markdown, "kiro").with_tasks();
static REQUIREMENTS: Kind = Kind::new("kiro-requirements", Syntax::Markdown, "kiro");

pub struct Kiro;

fn kind_of(path: &Path) -> Option<&'static Kind> {
    match paths::name(path) {
        "tasks.md" => Some(&TASKS),
        "bugfix.md" => Some(&REQUIREMENTS),
        name => (name.starts_with("requirements") && name.ends_with(".md")).then_some(&REQUIREMENTS),
    }
}

impl Dialect for Kiro {
    const MARKER: &'static str = ".kiro/specs";
    const KINDS: &'static [&'static Kind] = &[&TASKS, &REQUIREMENTS];

    fn find_units(root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        let (mut units, mut folders) = (Vec::new(), snapshot.folders(&root.join(Self::MARKER))?);
        while let Some(folder) = folders.pop() {
            let mut members = Vec::new();
            for entry in snapshot.list(&folder)? {
                match kind_of(&entry.path) {
                    Some(kind) if entry.kind == FileKind::File || snapshot.has_file(&entry.path)? => {
                        members.push(Member::new(entry.path, kind));
                    }
                    // A link is not followed this deep, as it may lead in a circle.
                    None if entry.kind == FileKind::Folder => folders.push(entry.path),
                    _ => {}
                }
            }
            units.push(Unit::new(&Kiro, members));
        }
        Ok(units)
    }

    fn read<'a>(file: &'a File<'a>) -> TaskList<'a> {
        tasks::read(file)
    }

    fn own_rules(list: Option<&TaskList>, context: &Context) -> Vec<Finding> {
        let requirements = Requirements::read(context.files_of(&REQUIREMENTS));
        let mut findings = list.map_or(Vec::new(), |list| citations::check(&list.checklist, &requirements));
        findings.extend(requirements.duplicates);
        findings
    }

    fn cited_criteria(list: &TaskList, task: &TaskLine, context: &Context) -> Vec<String> {
        citations::criteria(&list.checklist, task, &Requirements::read(context.files_of(&REQUIREMENTS)))
    }
}
