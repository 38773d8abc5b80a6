//! The [`Format`] of every system that keeps its tasks as Markdown checkboxes.
//!
//! A system implements [`Dialect`], which says where its files are and how to read its notation. It then gets the
//! shared rules, `next`, the writers and the rules against a base from here.

pub mod dotted_id;
mod history;
mod list;
pub mod prefixed_id;
mod ticking;

use std::path::Path;

pub use list::{TaskList, duplicate, name, steps_in_file_order, task};

use super::recording::{Answer, RecordRequest, WriteContext};
use super::{Context, File, Format, Kind, Member, Unit};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::snapshot::Snapshot;
use crate::syntax::checklist::TaskLine;

pub trait Dialect: Sync + 'static {
    /// The path that makes the folder above it a project.
    const MARKER: &'static str;
    /// Where in a project the files are.
    const FOLDER: &'static str = Self::MARKER;
    /// The kind of the list, and those of the files that are read with it.
    const KINDS: &'static [&'static Kind];

    /// The files of a project, with one unit for each list.
    fn find_units(root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>>;

    /// Reads the tasks, their order and their dependencies.
    fn read<'a>(file: &'a File<'a>) -> TaskList<'a>;

    /// Runs the system's own rules. `list` is None in a unit that has no list yet.
    fn own_rules(_list: Option<&TaskList>, _context: &Context) -> Vec<Finding> {
        Vec::new()
    }

    /// The text of the requirements that a task cites.
    #[expect(dead_code, reason = "`task show` will call this")]
    fn cited_criteria(_list: &TaskList, _task: &TaskLine, _context: &Context) -> Vec<String> {
        Vec::new()
    }
}

fn list_file<'a>(context: &Context<'a>) -> Option<&'a File<'a>> {
    context.files.iter().find(|file| file.kind.has_tasks)
}

impl<D: Dialect> Format for D {
    fn marker(&self) -> Option<&'static str> {
        Some(D::MARKER)
    }

    fn folder(&self) -> Option<&'static str> {
        Some(D::FOLDER)
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        D::KINDS
    }

    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        D::find_units(root, snapshot)
    }

    fn check(&self, context: &Context) -> Vec<Finding> {
        let list = list_file(context).map(D::read);
        let mut findings = D::own_rules(list.as_ref(), context);
        if let Some(list) = list {
            findings.extend(history::check::<D>(context, &list));
            findings.extend(list.into_findings());
        }
        findings
    }

    fn earlier(&self, unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
        history::earlier(unit, revision)
    }

    fn schedules(&self, context: &Context) -> Vec<Schedule> {
        Vec::from_iter(list_file(context).and_then(|file| D::read(file).schedule()))
    }

    fn record(&self, context: &Context, request: &RecordRequest, _write: &WriteContext) -> Answer {
        let (file, change) = ticking::status_change(list_file(context), request)?;
        D::read(file).set_status(change)
    }
}
