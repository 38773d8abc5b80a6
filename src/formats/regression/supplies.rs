//! The context keys that `projects.json` gives to a plan.

use std::collections::{HashMap, HashSet};

use super::PROJECTS;
use super::package::Package;
use crate::formats::Context;
use crate::syntax::Node;

#[derive(Default)]
pub struct Supplies<'a> {
    to_all: HashSet<&'a str>,
    to_plan: HashSet<(&'a str, &'a str)>,
    /// For each key, the plans that hand it on to their suite.
    exporters: HashMap<&'a str, Vec<&'a str>>,
    /// For each plan and each profile that runs it, its first and its last turn.
    turns: HashMap<&'a str, HashMap<usize, (usize, usize)>>,
}

fn items<'a>(node: Node<'a>, key: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    node.get(key).into_iter().flat_map(Node::items)
}

fn keys<'a>(node: Node<'a>, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    node.at(path).into_iter().flat_map(Node::entries).filter_map(|(key, _)| key.text())
}

impl<'a> Supplies<'a> {
    pub fn new(context: &Context<'a>, packages: &[Package<'a>]) -> Self {
        let mut supplies = Supplies::default();
        for (name, contract) in packages.iter().filter_map(|package| Some((package.name, package.contract?))) {
            supplies.turns.entry(name).or_default();
            let extracts = contract.records("steps").flat_map(|step| step.records("extract"));
            for key in extracts.filter(|extract| extract.is("scope", "suite")).filter_map(|extract| extract.text("as"))
            {
                supplies.exporters.entry(key).or_default().push(name);
            }
        }
        let roots = context.files_of(&PROJECTS).filter_map(|file| file.document.root());
        let workspaces: Vec<Node> = roots.flat_map(|root| items(root, "workspaces")).collect();
        supplies.to_all.extend(workspaces.iter().flat_map(|&workspace| keys(workspace, "variables.contextBindings")));
        let profiles = workspaces.iter().flat_map(|&workspace| items(workspace, "executionProfiles"));
        for (index, profile) in profiles.enumerate() {
            let mut plans: Vec<Node> = items(profile, "plans").collect();
            plans.sort_by_cached_key(|plan| plan.get("order").and_then(Node::integer));
            for (turn, plan) in plans.into_iter().enumerate() {
                let mut texts = plan.entries().map(|(_, value)| value).chain([plan]).filter_map(Node::text);
                let Some(name) = texts.find(|text| supplies.turns.contains_key(text)) else { continue };
                supplies.turns.entry(name).or_default().entry(index).or_insert((turn, turn)).1 = turn;
                supplies.to_plan.extend(keys(plan, "providedContext").map(|key| (name, key)));
            }
        }
        supplies
    }

    pub fn has(&self, plan: &str, key: &str) -> bool {
        self.to_all.contains(key)
            || self.to_plan.contains(&(plan, key))
            || self.exporters.get(key).into_iter().flatten().any(|exporter| self.runs_before(exporter, plan))
    }

    fn runs_before(&self, earlier: &str, later: &str) -> bool {
        let (Some(earlier), Some(later)) = (self.turns.get(earlier), self.turns.get(later)) else { return false };
        later.iter().any(|(profile, (_, last))| earlier.get(profile).is_some_and(|(first, _)| first < last))
    }
}
