//! Agentera's single files: `.agentera/plan.yaml` and `.agentera/progress.yaml`.

pub mod backfill;
pub mod budget;
pub mod compaction;
mod dependencies;
pub mod entities;
pub mod history;
pub mod layout;
pub mod plan;
pub mod plan_rules;
pub mod progress;
pub mod progress_rules;

use std::path::Path;

use super::{Context, Format, Kind, Member, Unit};
use crate::model::error::Result;
use crate::model::schema::Schema;
use crate::model::snapshot::Snapshot;
use crate::syntax::{Node, Syntax};
use crate::text::{paths, words};

pub const FOLDER: &str = ".agentera";
pub const CONFIG_FILE: &str = ".agentera/check.yaml";

pub static PLAN: Kind =
    Kind::new("plan", Syntax::Yaml, "plan").with_tasks().known_by(&["header", "what", "why", "scope", "tasks"]);
pub static PROGRESS: Kind = Kind::new("progress", Syntax::Yaml, "progress").known_by(&["cycles", "archive"]);

pub struct Agentera;

impl Format for Agentera {
    fn marker(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 2] = [&PLAN, &PROGRESS];
        &KINDS
    }

    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        layout::discover(root, snapshot)
    }

    fn kind_by_name(&self, path: &Path) -> Option<&'static Kind> {
        let is_named = |kind: &&Kind| {
            words::after(kind.name, paths::name(path)).is_some_and(|rest| rest.starts_with(['-', '_', '.']))
        };
        self.kinds().iter().copied().find(is_named).filter(|_| paths::is_yaml(path))
    }

    fn recognises(&self, kind: &Kind, root: Node, schema: &Schema) -> bool {
        root.entries().any(|(key, _)| key.text().is_some_and(|key| schema.has_root_field(kind.name, key)))
    }

    fn earlier(&self, unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
        unit.members
            .iter()
            .filter(|member| *member.kind == PROGRESS && revision.kind(&member.path).is_some())
            .cloned()
            .collect()
    }

    fn check(&self, context: &mut Context) {
        for (file, record) in context.records_of(&PLAN) {
            plan_rules::check(context, file.index, &plan::Plan::new(record));
        }
        for (_, record) in context.records_of(&PROGRESS) {
            let log = progress::Progress::new(record);
            progress_rules::check(context, &log);
            history::check(context, &log);
        }
    }
}
