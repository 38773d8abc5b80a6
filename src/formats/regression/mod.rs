//! Regression plan packages of mcp-java-dev-tools, under `.mcpjvm/<project>/plans/regression/<name>/`.

mod context_keys;
mod package;
mod probes;
mod prose;
mod secrets;
mod steps;
mod watchers;

use std::path::Path;

use super::{Context, File, Format, Kind, Member, Role, Starter, Unit};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;
use crate::text::{Place, paths};

const FOLDER: &str = ".mcpjvm";

static METADATA: Kind = Kind::new("regression-metadata", Syntax::Json, "regression").with_signature(&["specVersion"]);
static CONTRACT: Kind = Kind::new("regression-contract", Syntax::Json, "regression")
    .with_tasks()
    .with_signature(&["prerequisites", "externalVerification"]);
static PROSE: Kind = Kind::new("regression-plan", Syntax::Markdown, "regression");
static PROJECTS: Kind = Kind::new("regression-projects", Syntax::Json, "regression");

static PARTS: [(&str, &Kind); 3] = [("metadata.json", &METADATA), ("contract.json", &CONTRACT), ("plan.md", &PROSE)];

pub struct Regression;

fn part_kind(path: &Path) -> Option<&'static Kind> {
    PARTS.iter().find(|(name, _)| paths::name(path).eq_ignore_ascii_case(name)).map(|(_, kind)| *kind)
}

impl Format for Regression {
    fn marker(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 3] = [&METADATA, &CONTRACT, &PROSE];
        &KINDS
    }

    /// The packages of one project are one unit, because a plan may use a key that an earlier plan extracts.
    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        let mut units = Vec::new();
        for project in snapshot.folders(&root.join(FOLDER))? {
            let mut members = Vec::new();
            for package in snapshot.folders(&project.join("plans/regression"))? {
                members.extend(Member::all_in(&package, snapshot, part_kind)?);
            }
            let projects = project.join("projects.json");
            members
                .extend(snapshot.has_file(&projects)?.then(|| Member::new(projects, &PROJECTS).in_role(Role::Context)));
            units.push(Unit::new(&Regression, members));
        }
        Ok(units)
    }

    fn kind_by_name(&self, path: &Path) -> Option<&'static Kind> {
        part_kind(path).filter(|kind| **kind == CONTRACT)
    }

    fn secrets(&self, files: &[File]) -> (Vec<Place>, Vec<Finding>) {
        secrets::find(files)
    }

    fn starter(&self) -> Option<Starter> {
        let files = &[
            (".mcpjvm/project/plans/regression/starter/metadata.json", include_str!("starter/metadata.json")),
            (".mcpjvm/project/plans/regression/starter/contract.json", include_str!("starter/contract.json")),
            (".mcpjvm/project/plans/regression/starter/plan.md", include_str!("starter/plan.md")),
        ];
        Some(Starter { name: "regression", files })
    }

    fn check(&self, context: &Context) -> Vec<Finding> {
        let packages = package::gather(context.files);
        let project_keys = context_keys::ProjectKeys::new(context, &packages);
        let has_defaults = context.files_of(&PROJECTS).next().is_some();
        let mut findings = Vec::new();
        for package in &packages {
            findings.extend(package::check(package));
            findings.extend(prose::check(package));
            let Some(contract) = package.contract else { continue };
            findings.extend(probes::check_targets(package, contract));
            findings.extend(steps::check(contract));
            findings.extend(watchers::check(has_defaults, package, contract));
            findings.extend(probes::check_correlation(package, contract));
            findings.extend(context_keys::check(package, contract, &project_keys));
        }
        findings
    }

    fn plan_of_each_file(&self, context: &Context) -> Vec<(usize, Option<usize>)> {
        context.files_of(&CONTRACT).map(|file| (file.index, Some(file.index))).collect()
    }

    fn schedules(&self, context: &Context) -> Vec<Schedule> {
        package::gather(context.files).iter().filter_map(steps::schedule).collect()
    }
}
