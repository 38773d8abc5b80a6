//! Agentera's entity layout: one file for each plan, task and cycle under `.agentera/entities/`.

mod caveats;
mod cycles;
mod envelope;
mod layout;
mod plans;
mod summaries;
mod tasks;

use std::path::Path;

pub use layout::{ARTIFACTS, Address, MARKER_FILE, TREE, is_in_use};

use crate::formats::{Context, Format, Kind, Member, Unit, agentera};
use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;

const fn kind(name: &'static str, syntax: Syntax) -> Kind {
    Kind::new(name, syntax, "entities")
}

static MARKER: Kind = kind("state-mode", Syntax::Yaml).with_tasks();
static PLAN: Kind = kind("entity-plan", Syntax::Yaml).with_tasks();
static TASK: Kind = kind("entity-task", Syntax::Yaml).with_tasks();
static CYCLE: Kind = kind("entity-cycle", Syntax::Yaml);
static SUMMARY: Kind = kind("entity-summary", Syntax::Yaml);
static OTHER: Kind = kind("entity", Syntax::Yaml);
static ABSENT_MARKER: Kind = kind("absent", Syntax::Unread).with_tasks();
static LINK: Kind = kind("link", Syntax::Unread).with_tasks();
static STRAY: Kind = kind("stray", Syntax::Unread);

pub fn is_record(kind: &Kind) -> bool {
    [&PLAN, &TASK, &CYCLE, &SUMMARY, &OTHER].contains(&kind)
}

pub struct Entities;

impl Format for Entities {
    fn marker(&self) -> Option<&'static str> {
        Some(agentera::FOLDER)
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 6] = [&MARKER, &PLAN, &TASK, &CYCLE, &SUMMARY, &OTHER];
        &KINDS
    }

    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        layout::discover(root, snapshot)
    }

    fn earlier(&self, unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
        let marker = unit.members.iter().find(|member| *member.kind == MARKER && member.path.ends_with(MARKER_FILE));
        let tree = marker.and_then(|marker| layout::tree(&marker.path.with_file_name("entities"), revision).ok());
        tree.into_iter().flatten().filter(|member| [&CYCLE, &SUMMARY].contains(&member.kind)).collect()
    }

    fn check(&self, context: &mut Context) {
        let index = envelope::check(context);
        // A file that was given a kind by hand has no project around it for its relations to resolve in.
        if context.files.iter().any(|file| !is_record(file.member.kind)) {
            layout::check(context);
            cycles::check(context, &index);
            caveats::check(context, &index);
            summaries::check(context, &index);
            plans::check(context, &index);
        }
    }
}
