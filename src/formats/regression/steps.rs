//! The steps of a plan: their order, transport and conditions.

use super::CONTRACT;
use super::package::Package;
use crate::formats::ids;
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::syntax::Node;
use crate::text::words::{self, quoted};

/// The steps in the order in which the runner takes them.
pub fn in_order(contract: Record) -> Vec<Record> {
    let mut steps: Vec<Record> = contract.records("steps").collect();
    steps.sort_by_cached_key(|step| step.integer("order"));
    steps
}

pub fn check(contract: Record) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(numbering(contract));
    findings.extend(ids::duplicates(contract.records("steps"), "id").map(Finding::warning));
    for step in contract.records("steps") {
        findings.extend(transport(step).into_iter().chain(http_path(step)));
        findings.extend(step.record("when").into_iter().flat_map(|when| condition(step, when)));
        let leaves_plan = |extract: &Record| {
            extract.is("scope", "suite") && extract.get("secret").is_none_or(|secret| secret.boolean() == Some(true))
        };
        findings.extend(step.records("extract").filter(leaves_plan).map(|extract| {
            let rule = if extract.has("secret") { Rule::InvalidValue } else { Rule::MissingField };
            extract
                .fault(rule, "secret", "hands a value to the suite without `secret: false`")
                .warning_if(rule == Rule::MissingField)
                .help("only a value that is declared to be no secret may leave its plan")
        }));
    }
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
    if !duplicates.is_empty() || contract.slots("steps").any(|step| step.integer("order") < Some(1)) {
        return duplicates;
    }
    let first_out_of_place = |steps: Vec<Record>, predicate: &str, help: &str| {
        let (step, position) =
            steps.into_iter().zip(1..).find(|(step, position)| step.integer("order") != Some(*position))?;
        Some(
            step.fault(
                Rule::IdSequence,
                "order",
                format!("has order {}, but {predicate} {position}", step.integer("order")?),
            )
            .help(help),
        )
    };
    let gap = first_out_of_place(in_order(contract), "no step has order", "number the steps from 1, without gaps")
        .map(Finding::breaking_graph);
    let shuffled = || {
        first_out_of_place(contract.records("steps").collect(), "stands at position", "list the steps in their order")
            .map(Finding::warning)
    };
    Vec::from_iter(gap.or_else(shuffled))
}

fn transport(step: Record) -> Option<Finding> {
    let (protocol, transport) = (step.text("protocol")?, step.record("transport")?);
    let others = transport.node.entries().filter_map(|(key, _)| key.text()).filter(|&key| key != protocol);
    let others = words::list(others.map(quoted), "and");
    if transport.get(protocol).is_none() {
        let finding = step.fault(
            Rule::TransportMismatch,
            "protocol",
            format!("has the protocol {}, but its `transport` has no such key", quoted(protocol)),
        );
        Some(finding.related(step.place("transport"), "the transport").help("make the two agree"))
    } else if protocol != "http" {
        Some(
            step.fault(
                Rule::UnsupportedTransport,
                "protocol",
                format!("uses {}, which the runner cannot send", quoted(protocol)),
            )
            .help("only `http` runs"),
        )
    } else {
        (!others.is_empty()).then(|| {
            step.fault(
                Rule::UnsupportedTransport,
                "transport",
                format!("has {others} in its `transport`, which is never used"),
            )
            .help("remove it")
        })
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

fn condition(step: Record, node: Record) -> Vec<Finding> {
    // The runner takes the first of these that is there.
    let mut findings = Vec::new();
    if let Some(key) = ["all", "any", "not"].into_iter().find(|key| node.get(key).is_some()) {
        if node.get(key).is_some_and(|list| key != "not" && list.is_list() && list.is_empty()) {
            findings.push(
                node.fault(Rule::MissingField, key, format!("has a condition whose `{key}` is empty"))
                    .help("list at least one condition"),
            );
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
        findings.push(
            node.fault(Rule::WrongType, "right", "has an `in` condition whose `right` is no list")
                .help("put the values in brackets"),
        );
    }
    let cited = node.text("left").and_then(|left| left.strip_prefix("step[")?.split_once(']')?.0.parse::<i64>().ok());
    if let Some(cited) = cited.filter(|&cited| cited == 0 || step.integer("order").is_some_and(|order| cited >= order))
    {
        let finding = node.fault(
            Rule::ForwardReference,
            "left",
            format!("has a condition on step {cited}, which has not run by then"),
        );
        findings.push(finding.help("`step[n]` is the `order` of an earlier step, from 1"));
    }
    findings
}
