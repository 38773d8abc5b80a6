//! Watchers and external verifications, which run after the steps.

use super::context_keys::has_placeholder;
use super::package::Package;
use crate::formats::ids;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::words::quoted;

/// `has_defaults` says that a `projects.json` is there to bound a wait.
pub fn check(has_defaults: bool, package: &Package, contract: Record) -> Vec<Finding> {
    let mut findings = Vec::new();
    for list in ["watchers", "externalVerification"] {
        findings.extend(
            ids::duplicates(contract.records(list), "id").map(|finding| Finding { breaks_graph: false, ..finding }),
        );
    }
    for watcher in contract.records("watchers") {
        findings.extend(watcher.record("dependency").and_then(|dependency| package.unknown_step(dependency)));
        findings.extend(watcher.record("provider").into_iter().flat_map(provider).flatten());
        if watcher.get("waitPolicy").is_none() && !has_defaults {
            let finding =
                watcher.fault(Rule::MissingField, "waitPolicy", "has no `waitPolicy`, so nothing here bounds its wait");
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

fn provider(provider: Record) -> [Option<Finding>; 2] {
    let kind = provider.text("type");
    let lacks_transport =
        provider.get("transport").is_none() && (kind == Some("http") || provider.get("config").is_none());
    [
        lacks_transport.then(|| {
            provider
                .fault(Rule::MissingField, "transport", "has no `transport`")
                .warning()
                .help("describe the request that it polls with")
        }),
        kind.filter(|&kind| kind != "http").map(|kind| {
            provider
                .fault(
                    Rule::UnsupportedTransport,
                    "type",
                    format!("uses {}, which the runner cannot poll", quoted(kind)),
                )
                .help("only `http` runs")
        }),
    ]
}

fn request(verification: Record) -> Vec<Finding> {
    let Some(request) = verification.record("request").filter(|request| !request.node.is_empty()) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    if let Some(kind) = verification.record("provider").and_then(|provider| provider.choice("type"))
        && ["http", "sql"].into_iter().any(|block| (block == kind) != request.get(block).is_some())
    {
        let finding = verification.fault(
            Rule::TransportMismatch,
            "request",
            format!("has a provider of type `{kind}`, so its `request` must be just a `{kind}` block"),
        );
        findings.push(finding.help("make the two agree"));
    }
    findings.extend(
        request
            .record("http")
            .and_then(|http| exactly_one(http, [("url", http.has("url")), ("pathTemplate", http.has("pathTemplate"))])),
    );
    if let Some(sql) = request.record("sql").filter(|sql| sql.text("statement").is_some_and(has_placeholder)) {
        let finding =
            sql.fault(Rule::InvalidPlaceholder, "statement", "has a placeholder in its SQL, where none is filled in");
        findings.push(finding.warning().help("write `:name`, and give a parameter of that name a `valueFromContext`"));
    }
    for parameter in request.record("sql").into_iter().flat_map(|sql| sql.records("parameters")) {
        const FROM: &str = "valueFromContext";
        findings.extend(exactly_one(
            parameter,
            [("value", parameter.entry("value").is_some()), (FROM, parameter.has(FROM))],
        ));
        if let Some(key) = parameter.text(FROM).and_then(|key| key.strip_prefix("context.")) {
            findings.push(
                parameter
                    .fault(Rule::InvalidValue, FROM, "starts a context key with `context.`")
                    .help(format!("keys are flat; write {}", quoted(key))),
            );
        }
    }
    findings
}

fn exactly_one(record: Record, [(first, has_first), (second, has_second)]: [(&str, bool); 2]) -> Option<Finding> {
    match (has_first, has_second) {
        (true, true) => Some(
            record.fault(Rule::ForbiddenField, second, format!("has both `{first}` and `{second}`")).help("keep one"),
        ),
        (false, false) => Some(
            record
                .fault(Rule::MissingField, first, format!("has neither `{first}` nor `{second}`"))
                .warning()
                .help("give one"),
        ),
        _ => None,
    }
}
