//! Checks placeholders such as `${cartId}`, and that each key has a value by the time it is used.

use std::collections::{HashMap, HashSet};

use super::{PROJECTS, Package};
use crate::finding::{Finding, Rule};
use crate::formats::{Context, ids};
use crate::model::schema::Record;
use crate::syntax::Node;
use crate::text::words::quoted;

/// The most parts, separated by dots, that a key in a condition may have.
const MAX_KEY_PARTS: usize = 16;

pub fn has_placeholder(text: &str) -> bool {
    placeholders(text, true).is_some_and(|keys| !keys.is_empty())
}

/// The keys of `${key}` and, if `with_braces`, of `{{key}}` and `{{{key}}}`. None if a placeholder is malformed.
fn placeholders(text: &str, with_braces: bool) -> Option<Vec<&str>> {
    let (mut keys, mut rest) = (Vec::new(), text);
    while let Some(at) = rest.find(['$', '{', '}']) {
        rest = &rest[at..];
        let is_key = |key: &str| {
            !key.trim().is_empty() && key.trim().chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
        };
        let braced = [("{{{", "}}}"), ("{{", "}}")].into_iter().filter(|_| with_braces).find_map(|(open, close)| {
            let inner = rest.strip_prefix(open)?;
            let (key, after) = inner.split_at(inner.find(['{', '}'])?);
            Some((key, after.strip_prefix(close)?)).filter(|_| is_key(key))
        });
        let (key, after) = match (braced, rest.strip_prefix("${")) {
            (Some(found), _) => found,
            (None, Some(inner)) => inner.split_once('}').filter(|(key, _)| !key.trim().is_empty())?,
            _ if with_braces && (rest.starts_with("{{") || rest.starts_with("}}")) => return None,
            _ => ("", &rest[1..]),
        };
        keys.extend(Some(key.trim()).filter(|key| !key.is_empty()));
        rest = after;
    }
    Some(keys)
}

/// The keys that one plan can use.
struct PlanKeys<'a> {
    plan: &'a str,
    project_keys: &'a ProjectKeys<'a>,
    /// The keys of the prerequisites, and those that earlier verifications extract.
    declared: HashSet<&'a str>,
    /// For each key that a step extracts, the `order` of the first such step, and its `extract` entry.
    extracted: HashMap<&'a str, (i64, Record<'a>)>,
}

/// A part of the contract that uses keys, such as a step or a watcher.
#[derive(Clone, Copy)]
struct KeyUser<'a> {
    record: Record<'a>,
    /// The `order` of the last step that runs before it.
    runs_after: i64,
    is_watcher: bool,
}

pub fn check<'a>(package: &Package<'a>, contract: Record<'a>, project_keys: &'a ProjectKeys<'a>) -> Vec<Finding> {
    let declared = contract.records("prerequisites").filter_map(|prerequisite| prerequisite.text("key")).collect();
    let mut plan_keys = PlanKeys { plan: package.name, project_keys, declared, extracted: HashMap::new() };
    let mut findings = Vec::from_iter(ids::duplicates(contract.records("prerequisites"), "key").map(Finding::warning));
    for prerequisite in contract.records("prerequisites") {
        findings.extend(plan_keys.check_prerequisite(prerequisite, package).into_iter().flatten());
    }
    for step in super::steps::in_order(contract) {
        for (key, extract) in step.records("extract").filter_map(|extract| Some((extract.text("as")?, extract))) {
            plan_keys.extracted.entry(key).or_insert((step.integer("order").unwrap_or(0), extract));
        }
    }

    let user = |record, runs_after: Option<i64>, is_watcher| KeyUser {
        record,
        runs_after: runs_after.unwrap_or(i64::MAX),
        is_watcher,
    };
    for step in contract.records("steps") {
        let before = step.integer("order").map(|order| order.saturating_sub(1));
        findings.extend(plan_keys.check_placeholders(user(step, before, false), "transport", true));
        findings.extend(plan_keys.check_conditions(user(step, before, false)));
    }
    for watcher in contract.records("watchers") {
        let after = watcher.record("dependency").and_then(|dependency| dependency.integer("stepOrder"));
        let Some(provider) = watcher.record("provider") else { continue };
        findings.extend(plan_keys.check_placeholders(user(provider, after, true), "transport", true));
    }
    for verification in contract.records("externalVerification") {
        let Some(request) = verification.record("request") else { continue };
        findings.extend(plan_keys.check_placeholders(user(request, None, false), "http", true));
        for parameter in request.record("sql").into_iter().flat_map(|sql| sql.records("parameters")) {
            for (key, node) in parameter.texts("valueFromContext").filter(|(key, _)| !key.starts_with("context.")) {
                findings.extend(plan_keys.check_key(user(parameter, None, false), "valueFromContext", &key, node));
            }
        }
        plan_keys.declared.extend(verification.records("extract").filter_map(|extract| extract.text("as")));
    }
    let correlation = contract.record("correlation").filter(|correlation| correlation.is_true("enabled"));
    if let Some(key) = correlation.and_then(|correlation| correlation.record("key")) {
        findings.extend(plan_keys.check_placeholders(user(key, None, false), "value", false));
    }
    findings
}

fn noncanonical(record: Record, field: &str, key: &str, node: Node) -> Option<Finding> {
    let is_upper_case = key.starts_with(|c: char| c.is_ascii_uppercase())
        && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    is_upper_case.then(|| {
        let message = format!("the context key {} is named like an environment variable", quoted(key));
        let finding = record.finding_at(Rule::NoncanonicalKey, node.place(), message);
        finding.field(field).help("use a key such as `auth.bearer`, and bind it to the variable in projects.json")
    })
}

impl PlanKeys<'_> {
    fn check_prerequisite(&self, prerequisite: Record, package: &Package) -> [Option<Finding>; 3] {
        let key = prerequisite.texts("key").next();
        let is_discoverable = prerequisite.is("provisioning", "discoverable");
        let may_discover = package
            .execution
            .is_none_or(|execution| execution.is("discoveryPolicy", "allow_discoverable_prerequisites"));
        let is_supplied = prerequisite.entry("default").is_some()
            || key.as_ref().is_some_and(|(key, _)| self.project_keys.has(self.plan, key));
        [
            key.and_then(|(key, node)| noncanonical(prerequisite, "key", &key, node)),
            (is_discoverable && prerequisite.get("discoverySource").is_none()).then(|| {
                prerequisite
                    .fault(Rule::MissingField, "discoverySource", "is discoverable, but has no `discoverySource`")
                    .help("set it to datasource or runtime_context")
            }),
            (is_discoverable && prerequisite.is_true("required") && !may_discover && !is_supplied).then(|| {
                let predicate = "must be discovered, but the `discoveryPolicy` forbids that";
                let finding = prerequisite.fault(Rule::InconsistentState, "provisioning", predicate);
                finding.warning().help("allow discovery in metadata.json, or supply the key in projects.json")
            }),
        ]
    }

    /// Checks the placeholders in every text under `field`.
    fn check_placeholders(&self, user: KeyUser, field: &str, with_braces: bool) -> Vec<Finding> {
        let mut findings = Vec::new();
        let Some(value) = user.record.get(field) else { return findings };
        value.walk(&mut |node| match node.text().map(|text| placeholders(text, with_braces)) {
            Some(Some(keys)) => {
                findings.extend(keys.into_iter().filter_map(|key| self.check_key(user, field, key, node)))
            }
            Some(None) if with_braces => {
                let message = format!("{} has a malformed placeholder", user.record.name());
                let finding = user.record.finding_at(Rule::InvalidPlaceholder, node.place(), message);
                findings.push(finding.field(field).help(
                    "write `${key}`; a text may not contain any other `{{` or `}}`, so write nested JSON as an object",
                ));
            }
            _ => {}
        });
        findings
    }

    /// Checks each `context.KEY` in a step's `when`. The key may be followed by a path into its value.
    fn check_conditions(&self, user: KeyUser) -> Vec<Finding> {
        let mut findings = Vec::new();
        let Some(when) = user.record.get("when") else { return findings };
        when.walk(&mut |condition| {
            let Some(left) = condition.get("left") else { return };
            let Some(path) = left.filled().and_then(|left| left.strip_prefix("context.")) else { return };
            let heads = path.match_indices('.').take(MAX_KEY_PARTS).map(|(at, _)| &path[..at]);
            let key = heads.filter(|key| self.is_known(key)).last().filter(|_| !self.is_known(path)).unwrap_or(path);
            findings.extend(self.check_available(user, "when", key, left).map(Finding::warning));
        });
        findings
    }

    fn is_known(&self, key: &str) -> bool {
        let is_built_in = key == "apiBaseUrl" || key.starts_with("runtime.") || key.starts_with("suite.correlation.");
        is_built_in
            || self.declared.contains(key)
            || self.extracted.contains_key(key)
            || self.project_keys.has(self.plan, key)
    }

    fn check_key(&self, user: KeyUser, field: &str, key: &str, node: Node) -> Option<Finding> {
        if let Some(finding) = noncanonical(user.record, field, key, node) {
            // If a prerequisite has this key, it is reported there.
            return (!self.declared.contains(key)).then(|| finding.warning_if(user.is_watcher));
        }
        self.check_available(user, field, key, node)
    }

    fn check_available(&self, user: KeyUser, field: &str, key: &str, node: Node) -> Option<Finding> {
        let finding = |rule, problem: &str| {
            user.record
                .finding_at(rule, node.place(), format!("{} uses {}, {problem}", user.record.name(), quoted(key)))
                .field(field)
        };
        match self.extracted.get(key) {
            Some(&(order, extract)) if order > user.runs_after => Some(
                finding(Rule::ForwardReference, "which is not extracted until later")
                    .related(extract.place("as"), "extracted here")
                    .help("reorder the steps"),
            ),
            None if !self.is_known(key) => Some(
                finding(Rule::UnknownContextKey, "which nothing supplies")
                    .help("list it in `prerequisites`, or extract it in an earlier step"),
            ),
            _ => None,
        }
    }
}

/// The keys that a plan gets from outside: from `projects.json`, or from a plan that runs before it.
#[derive(Default)]
pub struct ProjectKeys<'a> {
    for_all_plans: HashSet<&'a str>,
    for_one_plan: HashSet<(&'a str, &'a str)>,
    /// For each key, the plans that extract it with `scope: suite`.
    exporters: HashMap<&'a str, Vec<&'a str>>,
    /// For each plan and each execution profile that runs it, the plan's first and last position in that profile.
    positions: HashMap<&'a str, HashMap<usize, (usize, usize)>>,
}

fn items<'a>(node: Node<'a>, key: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    node.get(key).into_iter().flat_map(Node::items)
}

fn keys<'a>(node: Node<'a>, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    node.at(path).into_iter().flat_map(Node::entries).filter_map(|(key, _)| key.text())
}

impl<'a> ProjectKeys<'a> {
    pub fn new(context: &Context<'a>, packages: &[Package<'a>]) -> Self {
        let mut project_keys = ProjectKeys::default();
        for (name, contract) in packages.iter().filter_map(|package| Some((package.name, package.contract?))) {
            project_keys.positions.entry(name).or_default();
            let extracts = contract.records("steps").flat_map(|step| step.records("extract"));
            for key in extracts.filter(|extract| extract.is("scope", "suite")).filter_map(|extract| extract.text("as"))
            {
                project_keys.exporters.entry(key).or_default().push(name);
            }
        }
        let roots = context.files_of(&PROJECTS).filter_map(|file| file.document.root());
        let workspaces: Vec<Node> = roots.flat_map(|root| items(root, "workspaces")).collect();
        project_keys
            .for_all_plans
            .extend(workspaces.iter().flat_map(|&workspace| keys(workspace, "variables.contextBindings")));
        let profiles = workspaces.iter().flat_map(|&workspace| items(workspace, "executionProfiles"));
        for (index, profile) in profiles.enumerate() {
            let mut plans: Vec<Node> = items(profile, "plans").collect();
            plans.sort_by_cached_key(|plan| plan.get("order").and_then(Node::integer));
            for (position, plan) in plans.into_iter().enumerate() {
                let mut texts = plan.entries().map(|(_, value)| value).chain([plan]).filter_map(Node::text);
                let Some(name) = texts.find(|text| project_keys.positions.contains_key(text)) else { continue };
                project_keys.positions.entry(name).or_default().entry(index).or_insert((position, position)).1 =
                    position;
                project_keys.for_one_plan.extend(keys(plan, "providedContext").map(|key| (name, key)));
            }
        }
        project_keys
    }

    pub fn has(&self, plan: &str, key: &str) -> bool {
        self.for_all_plans.contains(key)
            || self.for_one_plan.contains(&(plan, key))
            || self.exporters.get(key).into_iter().flatten().any(|exporter| self.runs_before(exporter, plan))
    }

    fn runs_before(&self, earlier: &str, later: &str) -> bool {
        let (Some(earlier), Some(later)) = (self.positions.get(earlier), self.positions.get(later)) else {
            return false;
        };
        later.iter().any(|(profile, (_, last))| earlier.get(profile).is_some_and(|(first, _)| first < last))
    }
}
