//! A package is the three files of one plan. This checks that all three exist, and that they have no forbidden keys.

use std::collections::HashSet;

use super::{CONTRACT, METADATA, PARTS, PROSE};
use crate::formats::{File, Kind, Role};
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::syntax::Node;
use crate::text::paths;
use crate::text::words::quoted;

pub struct Package<'a> {
    pub name: &'a str,
    files: &'a [File<'a>],
    pub contract: Option<Record<'a>>,
    pub execution: Option<Record<'a>>,
    /// The `order` of every step. None if one is invalid, because references to steps cannot be checked then.
    orders: Option<HashSet<i64>>,
}

pub fn gather<'a>(files: &'a [File<'a>]) -> Vec<Package<'a>> {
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

pub fn check(package: &Package) -> Vec<Finding> {
    let first = &package.files[0];
    // Outside a project, only the file that the user named has been read, so the others may well exist.
    let is_in_project = first.path().ancestors().nth(5).is_some_and(|folder| folder.ends_with(super::FOLDER));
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
