//! The code under test, and the probes pinned to it.

use super::package::Package;
use crate::formats::ids;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::words::{plural, quoted};

const PROBE_KEY: &str = "strictProbeKey";

fn probe_key(target: Record<'_>) -> Option<&str> {
    target.record("runtimeVerification")?.text(PROBE_KEY)
}

pub fn check(package: &Package, contract: Record) -> Vec<Finding> {
    let targets: Vec<Record> = contract.slots("targets").collect();
    let flag = |name| package.execution.and_then(|execution| execution.get(name)?.boolean());
    let (has_probes, is_pinned) = (flag("probeVerification"), flag("pinStrictProbeKey") == Some(true));
    let mut findings = Vec::new();
    for &target in targets.iter().filter(|target| target.node.is_map()) {
        if let Some(selectors) =
            target.record("selectors").filter(|selectors| target.is("type", "class_method") && !selectors.has("method"))
        {
            let finding = selectors.fault(Rule::MissingField, "method", "of a `class_method` target has no `method`");
            findings.push(finding.warning().help("name the method, or use `class_scope`"));
        }
        findings.extend(pinned_key(target).filter(|_| is_pinned && has_probes == Some(true)));
    }
    findings.extend(ids::repeats(targets.iter().map(|target| (target.node.data(), target.head()))).map(
        |(first, repeat)| {
            Finding::duplicate("this target", first, repeat)
                .field("targets")
                .warning()
                .help("keep one, and point the steps at it")
        },
    ));
    if let Some(execution) = package.execution.filter(|_| is_pinned && has_probes == Some(false)) {
        let finding = execution.fault(
            Rule::InconsistentState,
            "pinStrictProbeKey",
            "pins probe keys, but `probeVerification` is off",
        );
        findings.push(finding.warning().help("turn both on, or both off"));
    }

    for step in contract.records("steps").filter(|_| !targets.is_empty()) {
        let Some(index) = step.integer("targetRef").and_then(|index| usize::try_from(index).ok()) else { continue };
        let Some(&target) = targets.get(index) else {
            let finding = step.fault(
                Rule::UnknownReference,
                "targetRef",
                format!("refers to target {index}, but the contract has {}", plural(targets.len(), "target")),
            );
            findings.push(finding.help("`targetRef` counts from 0"));
            continue;
        };
        let obstacle = match has_probes {
            Some(false) => "`probeVerification` is off",
            _ if probe_key(target).is_none() && !is_pinned => "its target has no `strictProbeKey`",
            _ => continue,
        };
        findings.extend(step.records("expect").filter(|expectation| expectation.is("operator", "probe_line_hit")).map(
            |expectation| {
                let finding = expectation.fault(
                    Rule::InconsistentState,
                    "operator",
                    format!("asserts a probe hit, but {obstacle}"),
                );
                finding.warning().help("turn probes on and give the target a key, or drop the expectation")
            },
        ));
    }
    findings
}

fn pinned_key(target: Record) -> Option<Finding> {
    const HELP: &str = "give a class, method and line, as in `com.shop.Cart#add:42`";
    let Some(verification) = target.record("runtimeVerification") else {
        let finding = target.fault(
            Rule::MissingField,
            "runtimeVerification",
            "has no `runtimeVerification.strictProbeKey`, which pinning needs",
        );
        return target.get("runtimeVerification").is_none().then(|| finding.help(HELP));
    };
    let key = verification.get(PROBE_KEY)?.text()?.trim();
    let is_name = |name: &str, others: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
    };
    let parts = key.split_once('#').and_then(|(class, rest)| Some((class, rest.split_once(':')?)));
    let is_valid = parts.is_some_and(|(class, (method, line))| {
        is_name(class, "_.$")
            && is_name(method, "_$")
            && line.bytes().all(|byte| byte.is_ascii_digit())
            && !line.is_empty()
    });
    (!is_valid).then(|| {
        verification.finding(Rule::InvalidValue, PROBE_KEY, format!("{} is not a probe key", quoted(key))).help(HELP)
    })
}
