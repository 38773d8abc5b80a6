//! Checks how a contract proves that the code under test ran: its targets, their probes, and correlation.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::Package;
use crate::finding::{Finding, Rule};
use crate::formats::ids;
use crate::model::schema::Record;
use crate::text::words::{plural, quoted};

const PROBE_KEY: &str = "strictProbeKey";
const LINES: &str = "strictLineExpectations";
const LINE_KEY: &str = "strictLineKey";

/// A class, a method and a line, as in `com.shop.Cart#add:42`.
static PROBE_KEY_FORM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("^[A-Za-z0-9_.$]+#[A-Za-z0-9_$]+:[0-9]+$").expect("the pattern is valid"));

fn probe_key(target: Record<'_>) -> Option<&str> {
    target.record("runtimeVerification")?.text(PROBE_KEY)
}

pub fn check_targets(package: &Package, contract: Record) -> Vec<Finding> {
    let targets: Vec<Record> = contract.all_records("targets").collect();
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
    for (first, repeat) in ids::repeats(targets.iter().map(|target| (target.node.data(), target.head()))) {
        let finding = Finding::duplicate("this target", first, repeat).field("targets");
        findings.push(finding.warning().help("keep one, and point the steps at it"));
    }
    if let Some(execution) = package.execution.filter(|_| is_pinned && has_probes == Some(false)) {
        let predicate = "pins probe keys, but `probeVerification` is off";
        let finding = execution.fault(Rule::InconsistentState, "pinStrictProbeKey", predicate);
        findings.push(finding.warning().help("turn both on, or both off"));
    }

    for step in contract.records("steps").filter(|_| !targets.is_empty()) {
        let Some(index) = step.integer("targetRef").and_then(|index| usize::try_from(index).ok()) else { continue };
        let Some(&target) = targets.get(index) else {
            let predicate =
                format!("refers to target {index}, but the contract has {}", plural(targets.len(), "target"));
            let finding = step.fault(Rule::UnknownReference, "targetRef", predicate);
            findings.push(finding.help("`targetRef` counts from 0"));
            continue;
        };
        let obstacle = match has_probes {
            Some(false) => "`probeVerification` is off",
            _ if probe_key(target).is_none() && !is_pinned => "its target has no `strictProbeKey`",
            _ => continue,
        };
        for expectation in step.records("expect").filter(|expectation| expectation.is("operator", "probe_line_hit")) {
            let predicate = format!("asserts a probe hit, but {obstacle}");
            let finding = expectation.fault(Rule::InconsistentState, "operator", predicate).warning();
            findings.push(finding.help("turn probes on and give the target a key, or drop the expectation"));
        }
    }
    findings
}

fn pinned_key(target: Record) -> Option<Finding> {
    const HELP: &str = "give a class, method and line, as in `com.shop.Cart#add:42`";
    let Some(verification) = target.record("runtimeVerification") else {
        let predicate = "has no `runtimeVerification.strictProbeKey`, which pinning needs";
        let finding = target.fault(Rule::MissingField, "runtimeVerification", predicate);
        return target.get("runtimeVerification").is_none().then(|| finding.help(HELP));
    };
    let key = verification.get(PROBE_KEY)?.text()?.trim();
    (!PROBE_KEY_FORM.is_match(key)).then(|| {
        verification.finding(Rule::InvalidValue, PROBE_KEY, format!("{} is not a probe key", quoted(key))).help(HELP)
    })
}

pub fn check_correlation(package: &Package, contract: Record) -> Vec<Finding> {
    let Some(correlation) = contract.record("correlation").filter(|correlation| correlation.is_true("enabled")) else {
        return Vec::new();
    };
    let source = correlation.record("key").and_then(|key| key.record("source"));
    let citing_steps = source.into_iter().chain(correlation.records(LINES));
    let mut findings = Vec::from_iter(citing_steps.filter_map(|record| package.unknown_step(record)));
    let is_empty = |window: &Record| {
        window.text("maxWindowMs").and_then(|length| length.parse::<f64>().ok()).is_some_and(|length| length <= 0.0)
    };
    if let Some(window) = correlation.record("window").filter(is_empty) {
        let finding = window.fault(Rule::InvalidValue, "maxWindowMs", "has a window whose length is 0 or less");
        findings.push(finding.help("give a length above 0"));
    }
    if correlation.is_true("crossPlan") && correlation.get("correlationSessionId").is_none() {
        let predicate = "crosses plans, but has no `correlationSessionId`";
        let finding = correlation.fault(Rule::MissingField, "correlationSessionId", predicate);
        findings.push(finding.warning().help("give the plans one id to share"));
    }

    if !correlation.has(LINES) {
        let finding = correlation.fault(Rule::WeakEvidence, LINES, "is enabled, but expects no line to be hit");
        findings.push(finding.help(format!("add `{LINES}`")));
    }
    let is_confirmed_elsewhere = contract.has("watchers") || contract.has("externalVerification");
    correlation.records(LINES).for_each(|line| findings.extend(hit_counts(line, is_confirmed_elsewhere)));
    findings.extend(repeated_lines(&Vec::from_iter(correlation.records(LINES))));

    let duplicates = ids::duplicates(correlation.records("consumerBoundaries"), "id");
    findings.extend(duplicates.map(|finding| Finding { breaks_graph: false, ..finding }));
    findings.extend(correlation.records("consumerBoundaries").filter_map(|boundary| {
        let count = Some(boundary.record("selector")?.items("parameterTypes").count()).filter(|&count| count > 0)?;
        let index = boundary.integer("eventArgumentIndex").filter(|&index| index >= count as i64)?;
        let predicate = format!("takes argument {index} of a method with {}", plural(count, "parameter"));
        Some(boundary.fault(Rule::UnknownReference, "eventArgumentIndex", predicate).help("the index counts from 0"))
    }));
    findings
}

fn hit_counts(line: Record, is_confirmed_elsewhere: bool) -> Vec<Finding> {
    const RANGE: [&str; 2] = ["expectedMinHitDelta", "expectedMaxHitDelta"];
    let Some(operator) = line.choice("operator") else { return Vec::new() };
    let fields: &[&str] = if operator == "range" { &RANGE } else { &["expectedHitDelta"] };
    let mut findings = Vec::new();
    for field in fields.iter().filter(|field| line.get(field).is_none()) {
        let finding = line.fault(Rule::MissingField, field, format!("has no `{field}`, which `{operator}` needs"));
        findings.push(finding.help("give a number of hits"));
    }
    if let (Some(least), Some(most), "range") = (line.integer(RANGE[0]), line.integer(RANGE[1]), operator)
        && least > most
    {
        let finding = line.fault(Rule::InvalidValue, RANGE[0], format!("has a range from {least} down to {most}"));
        findings.push(finding.help("swap the two"));
    }
    if let Some(field) = fields.iter().find(|field| line.integer(field) > Some(1) && !is_confirmed_elsewhere) {
        let finding =
            line.fault(Rule::WeakEvidence, field, "counts several hits, which other traffic could cause as well");
        findings.push(finding.help("confirm the outcome with a watcher or an external verification"));
    }
    findings
}

/// Reports each line expectation that repeats an earlier one. If it does so in several ways, the most serious counts.
fn repeated_lines(lines: &[Record]) -> Vec<Finding> {
    let keys_without_step: HashSet<_> =
        lines.iter().filter(|line| !line.has("stepOrder")).map(|line| line.text(LINE_KEY)).collect();
    let mut findings: HashMap<usize, Finding> = HashMap::new();
    let mut compare = |fields: &[&str], is_considered: &dyn Fn(&Record) -> bool, is_warning, help: &str| {
        let keyed = lines.iter().enumerate().filter(|(_, line)| is_considered(line));
        let keyed = keyed.filter_map(|(index, line)| {
            Some((fields.iter().map(|field| line.text(field)).collect::<Option<Vec<_>>>()?, index))
        });
        for (first, repeat) in ids::repeats(keyed) {
            let what = format!("the {} {}", fields[0], quoted(lines[repeat].text(fields[0]).unwrap_or_default()));
            let finding = Finding::duplicate(&what, lines[first].place(fields[0]), lines[repeat].place(fields[0]))
                .subject(lines[repeat].subject());
            findings.entry(repeat).or_insert(Finding {
                breaks_graph: false,
                ..finding.field(fields[0]).warning_if(is_warning).help(help)
            });
        }
    };
    let lacks_step = |line: &Record| keys_without_step.contains(&line.text(LINE_KEY));
    compare(&[LINE_KEY, "sequenceOrder"], &|_| true, false, "remove one of the two");
    let help = "give every use of the key a `stepOrder`, or count the hits in one expectation";
    compare(&[LINE_KEY], &lacks_step, false, help);
    compare(&[LINE_KEY, "stepOrder"], &|_| true, true, "count the hits of one step in one expectation");
    compare(&["sequenceOrder"], &|_| true, true, "give each expectation its own `sequenceOrder`");
    findings.into_values().collect()
}
