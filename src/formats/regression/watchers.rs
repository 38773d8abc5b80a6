//! Checks watchers and external verifications, which run after the steps.

use super::context_keys::has_placeholder;
use super::package::Package;
use crate::formats::ids;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::words::quoted;

/// `has_defaults` is true if the project has a `projects.json`, which can set a default timeout.
pub fn check(has_defaults: bool, package: &Package, contract: Record) -> Vec<Finding> {
    let mut findings = Vec::new();
    for list in ["watchers", "externalVerification"] {
        findings.extend(
            ids::duplicates(contract.records(list), "id").map(|finding| Finding { breaks_graph: false, ..finding }),
        );
    }
    for watcher in contract.records("watchers") {
        findings.extend(watcher.record("dependency").and_then(|dependency| package.unknown_step(dependency)));
        findings.extend(watcher.record("provider").into_iter().flat_map(provider));
        if watcher.get("waitPolicy").is_none() && !has_defaults {
            let finding =
                watcher.fault(Rule::MissingField, "waitPolicy", "has no `waitPolicy`, so it may wait forever");
            findings.push(finding.warning().help("give `timeoutMs` and `retryMax`, or set defaults in projects.json"));
        }
        if watcher.record("waitPolicy").is_some_and(|policy| policy.node.entries().all(|(_, value)| value.is_null())) {
            let finding = watcher.fault(Rule::MissingField, "waitPolicy", "has an empty `waitPolicy`");
            findings.push(finding.help("give `timeoutMs` or `retryMax`, or leave it out for the project's defaults"));
        }
    }
    findings.extend(contract.records("externalVerification").flat_map(request));
    findings
}

fn provider(provider: Record) -> Vec<Finding> {
    let mut findings = Vec::new();
    let kind = provider.text("type");
    if provider.get("transport").is_none() && (kind == Some("http") || provider.get("config").is_none()) {
        let finding = provider.fault(Rule::MissingField, "transport", "has no `transport`");
        findings.push(finding.warning().help("describe the request that it polls with"));
    }
    if let Some(kind) = kind.filter(|&kind| kind != "http") {
        let predicate = format!("uses {}, which the runner cannot poll", quoted(kind));
        findings.push(provider.fault(Rule::UnsupportedTransport, "type", predicate).help("only `http` is supported"));
    }
    findings
}

fn request(verification: Record) -> Vec<Finding> {
    let Some(request) = verification.record("request").filter(|request| !request.node.is_empty()) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    if let Some(kind) = verification.record("provider").and_then(|provider| provider.choice("type"))
        && ["http", "sql"].into_iter().any(|block| (block == kind) != request.get(block).is_some())
    {
        let predicate = format!("has a provider of type `{kind}`, so its `request` must be just a `{kind}` block");
        let finding = verification.fault(Rule::TransportMismatch, "request", predicate);
        findings.push(finding.help("make the two agree"));
    }
    if let Some(http) = request.record("http") {
        findings.extend(exactly_one(http, ["url", "pathTemplate"].map(|key| (key, http.has(key)))));
    }
    if let Some(sql) = request.record("sql").filter(|sql| sql.text("statement").is_some_and(has_placeholder)) {
        let finding = sql.fault(
            Rule::InvalidPlaceholder,
            "statement",
            "has a placeholder in its SQL, where placeholders are not replaced",
        );
        findings.push(finding.warning().help("write `:name`, and give a parameter of that name a `valueFromContext`"));
    }
    for parameter in request.record("sql").into_iter().flat_map(|sql| sql.records("parameters")) {
        const FROM: &str = "valueFromContext";
        let sources = [("value", parameter.entry("value").is_some()), (FROM, parameter.has(FROM))];
        findings.extend(exactly_one(parameter, sources));
        if let Some(key) = parameter.text(FROM).and_then(|key| key.strip_prefix("context.")) {
            let finding = parameter.fault(Rule::InvalidValue, FROM, "starts a context key with `context.`");
            findings.push(finding.help(format!("leave out the prefix: write {}", quoted(key))));
        }
    }
    findings
}

/// Reports a record that has both of two keys, or neither. Each key comes with whether the record has it.
fn exactly_one(record: Record, [(first, has_first), (second, has_second)]: [(&str, bool); 2]) -> Option<Finding> {
    if has_first && has_second {
        let finding = record.fault(Rule::ForbiddenField, second, format!("has both `{first}` and `{second}`"));
        return Some(finding.help("keep one"));
    }
    (!has_first && !has_second).then(|| {
        let finding = record.fault(Rule::MissingField, first, format!("has neither `{first}` nor `{second}`"));
        finding.warning().help("give one")
    })
}
