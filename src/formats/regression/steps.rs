//! Checks the steps of a contract: their order, transports, conditions and expectations. Also checks the watchers and
//! external verifications, which run after the steps.

use super::context_keys::has_placeholder;
use super::{CONTRACT, Package};
use crate::finding::{Finding, Rule};
use crate::formats::ids;
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;
use crate::syntax::{Node, Shape};
use crate::text::words::{self, quoted};

/// The lists whose items can have `expect` and `extract`.
pub const ACTIONS: [&str; 3] = ["steps", "watchers", "externalVerification"];

/// The steps in the order in which they run.
pub fn in_order(contract: Record) -> Vec<Record> {
    let mut steps: Vec<Record> = contract.records("steps").collect();
    steps.sort_by_cached_key(|step| step.integer("order"));
    steps
}

pub fn check(contract: Record) -> Vec<Finding> {
    let mut findings = numbering(contract);
    findings.extend(ids::duplicates(contract.records("steps"), "id").map(Finding::warning));
    for step in contract.records("steps") {
        findings.extend(transport(step).into_iter().chain(http_path(step)));
        findings.extend(step.record("when").into_iter().flat_map(|when| condition(step, when)));
        let may_share_secret = |extract: &Record| {
            extract.is("scope", "suite") && extract.get("secret").is_none_or(|secret| secret.boolean() == Some(true))
        };
        findings.extend(step.records("extract").filter(may_share_secret).map(|extract| {
            let rule = if extract.has("secret") { Rule::InvalidValue } else { Rule::MissingField };
            extract
                .fault(rule, "secret", "shares a value with the suite without `secret: false`")
                .warning_if(rule == Rule::MissingField)
                .help("only a value that is declared not to be secret may be shared with other plans")
        }));
    }
    findings.extend(expectations(contract));
    findings
}

pub fn schedule(package: &Package) -> Option<Schedule> {
    let mut graph = Graph::new(Terms { noun: "step", field: "order", ids: Ids::Named });
    for step in in_order(package.contract?) {
        let [id, protocol] = ["id", "protocol"].map(|key| step.text(key).unwrap_or_default());
        graph.append(Task::new(id, protocol, State::Unknown, step.head()));
    }
    Schedule::new(package.file(&CONTRACT)?.index, package.name, &graph)
}

fn numbering(contract: Record) -> Vec<Finding> {
    let duplicates: Vec<Finding> = ids::duplicates(contract.records("steps"), "order").collect();
    if !duplicates.is_empty() || contract.all_records("steps").any(|step| step.integer("order") < Some(1)) {
        return duplicates;
    }
    let first_out_of_place = |steps: Vec<Record>, problem: &str, help: &str| {
        let (step, position) =
            steps.into_iter().zip(1..).find(|(step, position)| step.integer("order") != Some(*position))?;
        let predicate = format!("has order {}, but {problem} {position}", step.integer("order")?);
        Some(step.fault(Rule::IdSequence, "order", predicate).help(help))
    };
    let gap = first_out_of_place(in_order(contract), "no step has order", "number the steps from 1, without gaps")
        .map(Finding::breaking_graph);
    let shuffled = || {
        first_out_of_place(contract.records("steps").collect(), "is at position", "list the steps in their order")
            .map(Finding::warning)
    };
    Vec::from_iter(gap.or_else(shuffled))
}

fn transport(step: Record) -> Option<Finding> {
    let (protocol, transport) = (step.text("protocol")?, step.record("transport")?);
    let others = transport.node.entries().filter_map(|(key, _)| key.text()).filter(|&key| key != protocol);
    let others = words::list(others.map(quoted), "and");
    if transport.get(protocol).is_none() {
        let predicate = format!("has the protocol {}, but its `transport` has no such key", quoted(protocol));
        let finding = step.fault(Rule::TransportMismatch, "protocol", predicate);
        Some(finding.related(step.place("transport"), "the transport").help("make the two agree"))
    } else if protocol != "http" {
        let predicate = format!("uses {}, which the runner cannot send", quoted(protocol));
        Some(step.fault(Rule::UnsupportedTransport, "protocol", predicate).help("only `http` is supported"))
    } else {
        let predicate = format!("has {others} in its `transport`, which is never used");
        (!others.is_empty()).then(|| step.fault(Rule::UnsupportedTransport, "transport", predicate).help("remove it"))
    }
}

fn http_path(step: Record) -> Option<Finding> {
    let http =
        step.record("transport")?.record("http").filter(|http| step.is("protocol", "http") && !http.has("url"))?;
    let finding = match ["pathTemplate", "path"].into_iter().find_map(|key| Some((key, http.text(key)?))) {
        None => http
            .fault(Rule::MissingField, "pathTemplate", "has neither a `url` nor a path")
            .help("give `pathTemplate` or `url`"),
        Some((key, path)) if ["http://", "https://"].iter().any(|scheme| words::after(scheme, path).is_some()) => {
            http.fault(Rule::InvalidValue, key, "has a whole URL as its path").help("put it under `url`")
        }
        Some(_) => return None,
    };
    Some(finding.warning())
}

/// The `2` in `step[2].status`.
fn cited_step(path: &str) -> Option<i64> {
    let (order, _) = path.strip_prefix("step[")?.split_once(']')?;
    order.parse().ok()
}

fn condition(step: Record, node: Record) -> Vec<Finding> {
    let mut findings = Vec::new();
    // If a condition has several of these keys, the runner uses only the first.
    if let Some(key) = ["all", "any", "not"].into_iter().find(|key| node.get(key).is_some()) {
        if node.get(key).is_some_and(|list| key != "not" && list.is_list() && list.is_empty()) {
            let finding = node.fault(Rule::MissingField, key, format!("has a condition whose `{key}` is empty"));
            findings.push(finding.help("list at least one condition"));
        }
        findings.extend(node.records(key).chain(node.record(key)).flat_map(|inner| condition(step, inner)));
        return findings;
    }
    let needs_right = node.choice("op").is_some_and(|op| op != "exists");
    let absent = [
        ("left", node.get("left").is_none()),
        ("op", node.get("op").is_none()),
        ("right", needs_right && node.entry("right").is_none()),
    ];
    findings.extend(absent.into_iter().filter(|(_, is_absent)| *is_absent).map(|(key, _)| {
        node.fault(Rule::MissingField, key, format!("has a condition without `{key}`"))
            .help("a condition is `all`, `any`, `not`, or `left` with `op` and `right`")
    }));
    if node.is("op", "in") && node.entry("right").is_some_and(|(_, right)| !Node::is_list(right)) {
        let finding = node.fault(Rule::WrongType, "right", "has an `in` condition whose `right` is not a list");
        findings.push(finding.help("put the values in brackets"));
    }
    let cited = node.text("left").and_then(cited_step);
    if let Some(cited) = cited.filter(|&cited| cited == 0 || step.integer("order").is_some_and(|order| cited >= order))
    {
        let predicate = format!("has a condition on step {cited}, which has not run by then");
        let finding = node.fault(Rule::ForwardReference, "left", predicate);
        findings.push(finding.help("`step[n]` is the `order` of an earlier step, from 1"));
    }
    findings
}

/// Watchers and external verifications have expectations too, in the same form as steps.
fn expectations(contract: Record) -> Vec<Finding> {
    let mut findings = Vec::new();
    for action in ACTIONS.into_iter().flat_map(|list| contract.records(list)) {
        for expectation in action.records("expect") {
            findings.extend(expected(expectation).into_iter().chain(below_raw_body(expectation, "actualPath")));
        }
        findings.extend(action.records("extract").filter_map(|extract| below_raw_body(extract, "from")));
    }
    findings
}

fn expected(expectation: Record) -> Option<Finding> {
    let operator = expectation.choice("operator").filter(|&operator| operator != "field_exists")?;
    let Some((_, value)) = expectation.entry("expected") else {
        let predicate = format!("has no `expected`, which `{operator}` needs");
        return Some(
            expectation.fault(Rule::MissingField, "expected", predicate).help("give the value to compare with"),
        );
    };
    let mut contains_placeholder = false;
    value.walk(&mut |node: Node| contains_placeholder |= node.text().is_some_and(has_placeholder));
    if contains_placeholder {
        let predicate = "has a placeholder in `expected`, where placeholders are not replaced";
        let finding = expectation.fault(Rule::InvalidPlaceholder, "expected", predicate);
        return Some(finding.warning().help("compare with a literal value"));
    }
    let expected = match operator {
        "field_matches_regex" | "outcome_status" if value.shape() != Shape::Quoted => "text",
        "probe_line_hit" if value.plain().is_none() || value.boolean().is_none() => "true or false",
        "numeric_gte" | "numeric_lte"
            if !value.filled().is_some_and(|text| text.parse::<f64>().is_ok_and(f64::is_finite)) =>
        {
            "a number"
        }
        _ => return None,
    };
    let finding =
        expectation.fault(Rule::WrongType, "expected", format!("uses `{operator}`, so `expected` must be {expected}"));
    Some(finding.warning().help("change the value or the operator"))
}

fn below_raw_body(record: Record, field: &str) -> Option<Finding> {
    record.text(field)?.strip_prefix("response.body.")?;
    let finding = record.fault(Rule::InvalidValue, field, "has a path below `response.body`, which is raw text");
    Some(finding.warning().help("the parsed response is under `response.bodyJson`"))
}

/// `has_defaults` is true if the project has a `projects.json`, which can set a default timeout.
pub fn check_watchers(has_defaults: bool, package: &Package, contract: Record) -> Vec<Finding> {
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
