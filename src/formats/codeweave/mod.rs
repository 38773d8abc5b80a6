//! CodeWeave: the one state file that its orchestrator keeps.

mod gate;
mod route;
mod rules;
mod state;

use std::path::Path;

use state::{ProjectState, STAGES};

use super::{Analysis, Context, File, Format, FormatInfo, Kind, Starter, Unit, credentials};
use crate::finding::Finding;
use crate::formats::Finder;
use crate::model::graph::schedule::Schedule;
use crate::model::schema::Schema;
use crate::syntax::{Node, Syntax};
use crate::text::{Place, paths};

const FILE: &str = "workspace/project_state.json";

static STATE: Kind = Kind::new("codeweave", Syntax::Json, "codeweave").with_tasks().with_signature(&[
    "routing_history",
    "run_control",
    "architecture",
    "qa",
]);

pub struct CodeWeave;

impl Format for CodeWeave {
    fn info(&self) -> FormatInfo {
        let files = &[("workspace/project_state.json", include_str!("starter/state.json"))];
        let starter = Some(Starter { name: "codeweave", files });
        FormatInfo { starter, ..FormatInfo::marked_by(&[FILE]) }
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 1] = [&STATE];
        &KINDS
    }

    fn discover(&self, root: &Path, finder: &Finder) -> Vec<Unit> {
        let path = root.join(FILE);
        if !finder.has_file(&path) {
            return Vec::new();
        }
        vec![Unit { is_tentative: true, ..Unit::single(&path, &STATE) }]
    }

    fn kind_by_name(&self, path: &Path) -> Option<&'static Kind> {
        paths::name(path).eq_ignore_ascii_case(paths::name(Path::new(FILE))).then_some(&STATE)
    }

    fn recognises(&self, _kind: &Kind, root: Node, _schema: &Schema) -> bool {
        let artifacts = STAGES.iter().filter_map(|stage| Some((stage, root.get(stage.key)?)));
        root.at("requirements.version").is_some()
            || artifacts.clone().any(|(stage, node)| node.get(stage.based_on).is_some())
            || artifacts.count() >= 3
    }

    fn secrets(&self, files: &[File]) -> (Vec<Place>, Vec<Finding>) {
        let mut hidden: Vec<Place> = files.iter().flat_map(|file| credentials::find(&file.document)).collect();
        let help = "take it out of the state, and revoke it if it is real";
        let findings = hidden.iter().map(|&place| credentials::finding(place).help(help)).collect();
        let unparsed = files.iter().filter(|file| file.document.root().is_none());
        hidden.extend(unparsed.flat_map(|file| credentials::possible_secrets(&file.document)));
        (hidden, findings)
    }

    fn analyze(&self, context: &Context) -> Analysis {
        let mut analysis = Analysis { findings: check(context), ..Analysis::default() };
        if context.needs_plans {
            analysis.plans = schedules(context);
        }
        analysis
    }
}

fn check(context: &Context) -> Vec<Finding> {
    context.records_of(&STATE).flat_map(|(_, record)| rules::check(&ProjectState::new(record))).collect()
}

fn schedules(context: &Context) -> Vec<Schedule> {
    context
        .records_of(&STATE)
        .filter_map(|(file, record)| route::schedule(file.index, &ProjectState::new(record)))
        .collect()
}
