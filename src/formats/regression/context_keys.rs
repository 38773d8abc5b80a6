//! Placeholders, and whether the keys that they name have a value by the time that they are used.

use std::collections::{HashMap, HashSet};

use super::package::Package;
use super::supplies::Supplies;
use crate::formats::ids;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::syntax::Node;
use crate::text::words::quoted;

/// In parts between dots.
const LONGEST_KEY: usize = 16;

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

struct Scope<'a> {
    plan: &'a str,
    supplies: &'a Supplies<'a>,
    /// The prerequisites, and what the verifications so far have extracted.
    declared: HashSet<&'a str>,
    /// The earliest step to extract each key, by its order.
    extracted: HashMap<&'a str, (i64, Record<'a>)>,
}

/// Who uses keys, and the order of the last step whose extracts it can see.
#[derive(Clone, Copy)]
struct User<'a> {
    record: Record<'a>,
    sees_up_to: i64,
    is_watcher: bool,
}

pub fn check<'a>(package: &Package<'a>, contract: Record<'a>, supplies: &'a Supplies<'a>) -> Vec<Finding> {
    let declared = contract.records("prerequisites").filter_map(|prerequisite| prerequisite.text("key")).collect();
    let mut scope = Scope { plan: package.name, supplies, declared, extracted: HashMap::new() };
    let mut findings = Vec::new();
    findings.extend(ids::duplicates(contract.records("prerequisites"), "key").map(Finding::warning));
    contract
        .records("prerequisites")
        .for_each(|prerequisite| findings.extend(scope.prerequisite(prerequisite, package).into_iter().flatten()));
    for step in super::steps::in_order(contract) {
        for (key, extract) in step.records("extract").filter_map(|extract| Some((extract.text("as")?, extract))) {
            scope.extracted.entry(key).or_insert((step.integer("order").unwrap_or(0), extract));
        }
    }

    let user = |record, sees_up_to: Option<i64>, is_watcher| User {
        record,
        sees_up_to: sees_up_to.unwrap_or(i64::MAX),
        is_watcher,
    };
    for step in contract.records("steps") {
        let before = step.integer("order").map(|order| order.saturating_sub(1));
        findings.extend(scope.expand(user(step, before, false), "transport", true));
        findings.extend(scope.conditions(user(step, before, false)));
    }
    for watcher in contract.records("watchers") {
        let after = watcher.record("dependency").and_then(|dependency| dependency.integer("stepOrder"));
        let Some(provider) = watcher.record("provider") else { continue };
        findings.extend(scope.expand(user(provider, after, true), "transport", true));
    }
    for verification in contract.records("externalVerification") {
        let Some(request) = verification.record("request") else { continue };
        findings.extend(scope.expand(user(request, None, false), "http", true));
        for parameter in request.record("sql").into_iter().flat_map(|sql| sql.records("parameters")) {
            let keys = parameter.texts("valueFromContext").filter(|(key, _)| !key.starts_with("context."));
            findings.extend(
                keys.filter_map(|(key, node)| {
                    scope.usage(user(parameter, None, false), "valueFromContext", &key, node)
                }),
            );
        }
        scope.declared.extend(verification.records("extract").filter_map(|extract| extract.text("as")));
    }
    if let Some(key) = contract
        .record("correlation")
        .filter(|correlation| correlation.is_true("enabled"))
        .and_then(|correlation| correlation.record("key"))
    {
        findings.extend(scope.expand(user(key, None, false), "value", false));
    }
    findings
}

fn noncanonical(record: Record, field: &str, key: &str, node: Node) -> Option<Finding> {
    let is_shouted = key.starts_with(|c: char| c.is_ascii_uppercase())
        && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    is_shouted.then(|| {
        let finding = record.finding_at(
            Rule::NoncanonicalKey,
            node.place(),
            format!("the context key {} is named like an environment variable", quoted(key)),
        );
        finding.field(field).help("use a key such as `auth.bearer`, and bind it to the variable in projects.json")
    })
}

impl Scope<'_> {
    fn prerequisite(&self, prerequisite: Record, package: &Package) -> [Option<Finding>; 3] {
        let key = prerequisite.texts("key").next();
        let is_discoverable = prerequisite.is("provisioning", "discoverable");
        let may_discover = package
            .execution
            .is_none_or(|execution| execution.is("discoveryPolicy", "allow_discoverable_prerequisites"));
        let is_supplied = prerequisite.entry("default").is_some()
            || key.as_ref().is_some_and(|(key, _)| self.supplies.has(self.plan, key));
        [
            key.and_then(|(key, node)| noncanonical(prerequisite, "key", &key, node)),
            (is_discoverable && prerequisite.get("discoverySource").is_none()).then(|| {
                prerequisite
                    .fault(Rule::MissingField, "discoverySource", "is discoverable, but has no `discoverySource`")
                    .help("set it to datasource or runtime_context")
            }),
            (is_discoverable && prerequisite.is_true("required") && !may_discover && !is_supplied).then(|| {
                let finding = prerequisite.fault(
                    Rule::InconsistentState,
                    "provisioning",
                    "must be discovered, but the `discoveryPolicy` forbids that",
                );
                finding.warning().help("allow discovery in metadata.json, or supply the key in projects.json")
            }),
        ]
    }

    /// Checks the placeholders in every text under one of the user's fields.
    fn expand(&self, user: User, field: &str, with_braces: bool) -> Vec<Finding> {
        let mut findings = Vec::new();
        let Some(value) = user.record.get(field) else { return findings };
        value.walk(&mut |node| match node.text().map(|text| placeholders(text, with_braces)) {
            Some(Some(keys)) => findings.extend(keys.into_iter().filter_map(|key| self.usage(user, field, key, node))),
            Some(None) if with_braces => {
                let finding = user.record.finding_at(
                    Rule::InvalidPlaceholder,
                    node.place(),
                    format!("{} has a malformed placeholder", user.record.name()),
                );
                findings.push(finding.field(field).help(
                    "write `${key}`; no other `{{` or `}}` may stand in a text, so write nested JSON as an object",
                ));
            }
            _ => {}
        });
        findings
    }

    /// Checks each `context.KEY` in a step's `when`. What follows the key may be a path into its value.
    fn conditions(&self, user: User) -> Vec<Finding> {
        let mut findings = Vec::new();
        let Some(when) = user.record.get("when") else { return findings };
        when.walk(&mut |condition| {
            let Some(left) = condition.get("left") else { return };
            let Some(path) = left.filled().and_then(|left| left.strip_prefix("context.")) else { return };
            let heads = path.match_indices('.').take(LONGEST_KEY).map(|(at, _)| &path[..at]);
            let key = heads.filter(|key| self.is_known(key)).last().filter(|_| !self.is_known(path)).unwrap_or(path);
            findings.extend(self.unsupplied(user, "when", key, left).map(Finding::warning));
        });
        findings
    }

    fn is_known(&self, key: &str) -> bool {
        let is_built_in = key == "apiBaseUrl" || key.starts_with("runtime.") || key.starts_with("suite.correlation.");
        is_built_in
            || self.declared.contains(key)
            || self.extracted.contains_key(key)
            || self.supplies.has(self.plan, key)
    }

    fn usage(&self, user: User, field: &str, key: &str, node: Node) -> Option<Finding> {
        if let Some(finding) = noncanonical(user.record, field, key, node) {
            // A prerequisite of that name has the finding already.
            return (!self.declared.contains(key)).then(|| finding.warning_if(user.is_watcher));
        }
        self.unsupplied(user, field, key, node)
    }

    fn unsupplied(&self, user: User, field: &str, key: &str, node: Node) -> Option<Finding> {
        let finding = |rule, fault: &str| {
            user.record
                .finding_at(rule, node.place(), format!("{} uses {}, {fault}", user.record.name(), quoted(key)))
                .field(field)
        };
        match self.extracted.get(key) {
            Some(&(order, extract)) if order > user.sees_up_to => Some(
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
