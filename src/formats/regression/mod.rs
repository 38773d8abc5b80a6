//! Regression plan packages of mcp-java-dev-tools, under `.mcpjvm/<project>/plans/regression/<name>/`.

mod context_keys;
mod probes;
mod prose;
mod secrets;
mod steps;

use std::collections::HashSet;
use std::path::Path;

use super::{Analysis, Context, File, Format, FormatInfo, Kind, Member, Role, Starter, Unit};
use crate::finding::{Finding, Rule};
use crate::formats::Finder;
use crate::model::graph::schedule::Schedule;
use crate::model::schema::Record;
use crate::syntax::{Node, Syntax};
use crate::text::words::quoted;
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
    fn info(&self) -> FormatInfo {
        let files = &[
            (".mcpjvm/project/plans/regression/starter/metadata.json", include_str!("starter/metadata.json")),
            (".mcpjvm/project/plans/regression/starter/contract.json", include_str!("starter/contract.json")),
            (".mcpjvm/project/plans/regression/starter/plan.md", include_str!("starter/plan.md")),
        ];
        let starter = Some(Starter { name: "regression", files });
        FormatInfo { starter, ..FormatInfo::marked_by(&[FOLDER]) }
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 3] = [&METADATA, &CONTRACT, &PROSE];
        &KINDS
    }

    /// The packages of one project are one unit, because a plan may use a key that an earlier plan extracts.
    fn discover(&self, root: &Path, finder: &Finder) -> Vec<Unit> {
        let mut units = Vec::new();
        for project in finder.folders(&root.join(FOLDER)) {
            let mut members = Vec::new();
            for package in finder.folders(&project.join("plans/regression")) {
                members.extend(finder.members(&package, part_kind));
            }
            let projects = project.join("projects.json");
            if finder.has_file(&projects) {
                members.push(Member::new(projects, &PROJECTS).in_role(Role::Context));
            }
            units.push(Unit::new(&Regression, members));
        }
        units
    }

    fn kind_by_name(&self, path: &Path) -> Option<&'static Kind> {
        part_kind(path).filter(|kind| **kind == CONTRACT)
    }

    fn secrets(&self, files: &[File]) -> (Vec<Place>, Vec<Finding>) {
        secrets::find(files)
    }

    fn analyze(&self, context: &Context) -> Analysis {
        let mut analysis = Analysis { findings: check(context), ..Analysis::default() };
        if context.needs_plans {
            analysis.plans = schedules(context);
            analysis.plan_of_file = plan_of_each_file(context);
        }
        analysis
    }
}

fn check(context: &Context) -> Vec<Finding> {
    let packages = packages(context.files);
    let project_keys = context_keys::ProjectKeys::new(context, &packages);
    let has_defaults = context.files_of(&PROJECTS).next().is_some();
    let mut findings = Vec::new();
    for package in &packages {
        findings.extend(check_package(package));
        findings.extend(prose::check(package));
        let Some(contract) = package.contract else { continue };
        findings.extend(probes::check_targets(package, contract));
        findings.extend(steps::check(contract));
        findings.extend(steps::check_watchers(has_defaults, package, contract));
        findings.extend(probes::check_correlation(package, contract));
        findings.extend(context_keys::check(package, contract, &project_keys));
    }
    findings
}

fn schedules(context: &Context) -> Vec<Schedule> {
    packages(context.files).iter().filter_map(steps::schedule).collect()
}

fn plan_of_each_file(context: &Context) -> Vec<(usize, Option<usize>)> {
    context.files_of(&CONTRACT).map(|file| (file.index, Some(file.index))).collect()
}

/// The three files of one plan.
pub struct Package<'a> {
    pub name: &'a str,
    files: &'a [File<'a>],
    pub contract: Option<Record<'a>>,
    pub execution: Option<Record<'a>>,
    /// The `order` of every step. None if one is invalid, because references to steps cannot be checked then.
    orders: Option<HashSet<i64>>,
}

fn packages<'a>(files: &'a [File<'a>]) -> Vec<Package<'a>> {
    let package = |files: &'a [File<'a>]| {
        let record = |kind| files.iter().find(|file| file.is(kind)).and_then(File::record);
        let contract = record(&CONTRACT);
        let orders = contract
            .filter(|contract| contract.has("steps"))
            .and_then(|contract| contract.all_records("steps").map(|step| step.integer("order")).collect());
        let execution = record(&METADATA).and_then(|metadata| metadata.record("execution"));
        Package { name: paths::name(paths::parent(files[0].path())), files, contract, execution, orders }
    };
    files
        .chunk_by(|a, b| a.path().parent() == b.path().parent())
        .filter(|files| files[0].member.role == Role::Checked)
        .map(package)
        .collect()
}

impl<'a> Package<'a> {
    pub fn file(&self, kind: &Kind) -> Option<&'a File<'a>> {
        self.files.iter().find(|file| file.is(kind))
    }

    /// Reports a `stepOrder` that matches no step.
    pub fn unknown_step(&self, record: Record) -> Option<Finding> {
        let order = record
            .integer("stepOrder")
            .filter(|order| *order > 0 && self.orders.as_ref().is_some_and(|orders| !orders.contains(order)))?;
        let predicate = format!("refers to step {order}, which does not exist");
        Some(record.fault(Rule::UnknownReference, "stepOrder", predicate).help("give the `order` of a step, from 1"))
    }
}

/// Checks that all three files exist, and that they have no forbidden keys.
fn check_package(package: &Package) -> Vec<Finding> {
    let first = &package.files[0];
    // Outside a project, only the file that the user named has been read, so the others may well exist.
    let is_in_project = first.path().ancestors().nth(5).is_some_and(|folder| folder.ends_with(FOLDER));
    let mut findings = Vec::new();
    for (name, _) in PARTS.iter().filter(|(_, kind)| is_in_project && package.file(kind).is_none()) {
        let message = format!("the package {} has no {name}", quoted(package.name));
        let finding = Finding::new(Rule::MissingFile, first.document.start(), message);
        findings.push(finding.field(name).help("a package is metadata.json, contract.json and plan.md"));
    }
    for root in package.files.iter().filter(|file| !file.is(&PROSE)).filter_map(File::record) {
        findings.extend(project_settings(root, "", root.node));
    }
    if let Some(contract) =
        package.contract.filter(|contract| contract.get("expectations").is_some_and(|old| old.items().len() > 0))
    {
        let predicate = "has top-level `expectations`, which the runner no longer reads";
        let finding = contract.fault(Rule::ForbiddenField, "expectations", predicate);
        findings.push(finding.help("move each into the `expect` of its step"));
    }
    findings
}

/// Reports the keys at or below `node` that configure resuming or polling. `parent` is the key that `node` is under.
fn project_settings(root: Record, parent: &str, node: Node) -> Vec<Finding> {
    let mut findings: Vec<Finding> = node.items().flat_map(|item| project_settings(root, parent, item)).collect();
    for (key, value) in node.entries() {
        let name = key.text().unwrap_or_default();
        let is_setting = root.words("project_keys").contains(name) || root.words("project_key_parts").occur_in(name);
        if is_setting && (parent, name) != ("waitForHit", "pollIntervalMs") {
            let message =
                format!("a plan may not set {}, because resuming and polling are project settings", quoted(name));
            let finding = Finding::new(Rule::ForbiddenField, key.place(), message).field(name);
            findings.push(finding.help("set it in projects.json, under `workspaces[].defaults.orchestrator`"));
        } else if !root.words("payloads").contains(name) {
            findings.extend(project_settings(root, name, value));
        }
    }
    findings
}
