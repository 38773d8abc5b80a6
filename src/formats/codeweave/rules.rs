//! Where the state contradicts itself. Stale work in a running project is state, and no fault.

use std::collections::HashSet;

use super::control::{RunState, Spending};
use super::gate::{self, Gap};
use super::state::{Artifact, Freshness, QA, REVIEW, State, criterion_id};
use crate::formats::ids;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::words::{self, plural, quoted};

pub fn check(state: &State) -> Vec<Finding> {
    let gaps = &gate::gaps(state);
    let mut findings: Vec<Finding> = state
        .artifacts
        .iter()
        .zip(&state.artifacts[1..])
        .filter_map(|(upstream, artifact)| lineage(upstream, artifact))
        .collect();
    if let Some(qa) = state.current(QA) {
        findings.extend(contradictions(qa, "PASS", gate::against_pass(qa)).chain(unexplained(qa, "FAIL")));
        findings.extend(coverage(state, qa, "acceptance_coverage"));
    }
    if let Some(review) = state.current(REVIEW) {
        let against = gate::unmet_criteria(review).chain(gate::grave_findings(review.records("findings")));
        findings.extend(contradictions(review, "APPROVE", against).chain(unexplained(review, "REVISE")));
        findings.extend(coverage(state, review, "acceptance_gate"));
    }
    findings.extend(ids::repeats(state.criteria().into_iter().filter(|(id, _)| id.starts_with("AC-"))).map(
        |(first, repeat)| {
            let id = criterion_id(repeat).unwrap_or_default();
            Finding::duplicate(&format!("the id {}", quoted(&id)), first.place(), repeat.place()).subject(id).warning()
        },
    ));
    findings.extend(gaps.iter().filter(|_| state.control.state == RunState::Finalized).map(|gap| {
        let finding =
            about_control(state, Rule::PrematureFinalize, format!("the run is finalized, but {}", gap.reason));
        finding
            .related(gap.place, "the gate fails here")
            .warning_if(!gap.is_certain)
            .help("set the state back to ACTIVE; `agentera next` then gives the route")
    }));
    findings.extend(budgets(state, gaps).into_iter().chain(recommendation(state, gaps)));
    findings.extend(state.artifacts.iter().filter_map(|artifact| unreflected(artifact.record?)));
    findings.extend(state.control.unknown_states().map(|entry| {
        let written = quoted(entry.value.filled().unwrap_or_default());
        let message = format!("{} is {written}, which is no state of a run", quoted(entry.key));
        let finding = Finding::new(Rule::InvalidValue, entry.value.place(), message).field(entry.key).warning();
        finding.help("`agentera schema codeweave` lists the states; the run counts as ACTIVE")
    }));
    findings.extend(private_keys(state.record));
    findings
}

fn about_control(state: &State, rule: Rule, message: String) -> Finding {
    let (key, place) = state.control.field;
    Finding::new(rule, place, message).field(key)
}

fn unreflected(artifact: Record) -> Option<Finding> {
    const FIELD: &str = "reflection_summary";
    (artifact.is("status", "revised") && !artifact.has(FIELD)).then(|| {
        let finding = artifact.fault(Rule::MissingField, FIELD, format!("has the status revised, but no `{FIELD}`"));
        finding.warning().help("say what evidence was accepted, what the root cause was, and what was changed")
    })
}

fn private_keys(state: Record) -> Vec<Finding> {
    let (private, mut findings) = (state.words("private"), Vec::new());
    state.node.walk(&mut |node| {
        let filled = node.entries().filter(|(_, value)| !value.is_empty() && value.plain().is_none());
        for (key, name) in filled.filter_map(|(key, _)| Some((key, key.text().filter(|name| private.occur_in(name))?)))
        {
            let message =
                format!("the state holds {}, but is no place for transcripts or private reasoning", quoted(name));
            let finding = Finding::new(Rule::ForbiddenField, key.place(), message).field(name).warning();
            findings.push(finding.help("keep a short summary and a reference to the evidence"));
        }
    });
    findings
}

fn lineage(upstream: &Artifact, artifact: &Artifact) -> Option<Finding> {
    let (record, link, source) = (artifact.record?, artifact.link, upstream.link.key);
    let based_on = record.integer(link.based_on);
    if artifact.freshness == Freshness::Missing {
        let lacks_counter = link.counter(record).is_none()
            && link.counters.iter().all(|key| record.entry(key).is_none())
            && based_on > Some(0);
        return lacks_counter.then(|| {
            record
                .fault(Rule::MissingField, "revision", "has no `revision`, so it counts as missing")
                .warning()
                .help("number it from 1")
        });
    }
    // An upstream counter that cannot be read has a finding of its own.
    let is_upstream_broken = upstream
        .record
        .and_then(|record| upstream.link.counter(record))
        .is_some_and(|counter| counter.integer().is_none_or(|value| value < 0));
    let fault = match based_on {
        _ if !record.has(link.based_on) => {
            let finding = record.fault(Rule::MissingField, link.based_on, format!("has no `{}`", link.based_on));
            return Some(finding.help(format!("record the revision of `{source}` that it was made from")));
        }
        _ if is_upstream_broken => return None,
        _ if upstream.freshness == Freshness::Missing => format!("is based on `{source}`, which is missing"),
        Some(based_on) if based_on > upstream.revision => {
            format!("is based on revision {based_on} of `{source}`, which is only at {}", upstream.revision)
        }
        _ => return None,
    };
    Some(
        record
            .fault(Rule::BrokenLineage, link.based_on, fault)
            .help("counters only rise, so one of the two was written wrongly")
            .breaking_graph(),
    )
}

fn contradictions<'a>(
    artifact: Record<'a>,
    verdict: &'a str,
    against: impl Iterator<Item = Gap> + 'a,
) -> impl Iterator<Item = Finding> + 'a {
    against.filter(move |_| artifact.is("verdict", verdict)).map(move |gap| {
        let finding = artifact.fault(Rule::InconsistentState, "verdict", format!("says {verdict}, but {}", gap.reason));
        let finding = finding.related(gap.place, "this says otherwise").warning_if(!gap.is_certain);
        finding.help("correct the verdict, or the entry if it is out of date")
    })
}

fn unexplained(artifact: Record, verdict: &str) -> Option<Finding> {
    let failed_tests = artifact.records("tests_run").filter(|test| test.is("result", "fail"));
    let has_evidence = artifact
        .slots("findings")
        .chain(failed_tests)
        .any(|entry| entry.has("evidence") || entry.node.filled().is_some());
    (artifact.is("verdict", verdict) && !has_evidence).then(|| {
        artifact
            .fault(
                Rule::WeakEvidence,
                "verdict",
                format!("says {verdict}, but gives no finding or failed test with evidence"),
            )
            .help("record what is wrong, and how to see it")
    })
}

fn coverage(state: &State, artifact: Record, list: &str) -> Vec<Finding> {
    let known: HashSet<String> = state.criteria().into_iter().map(|(id, _)| id).collect();
    if artifact.records(list).next().is_none() || !known.iter().any(|id| id.starts_with("AC-")) {
        return Vec::new();
    }
    let cited = artifact
        .records(list)
        .filter_map(|entry| Some((criterion_id(entry.node)?, entry)))
        .filter(|(id, _)| !known.contains(id));
    let unknown = cited.map(|(id, entry)| {
        let message = format!("{} cites {}, which is no acceptance criterion", artifact.name(), quoted(&id));
        entry.finding(Rule::UnknownReference, "criterion", message).warning().help("cite an id from the requirements")
    });
    let left_out = Some(gate::left_out(state, artifact, list)).filter(|ids| !ids.is_empty()).map(|ids| {
        let predicate = format!("does not cover {}", words::list(ids.iter().map(|id| quoted(id)), "or"));
        artifact.fault(Rule::UncoveredCriterion, list, predicate).help("give each criterion an entry with a status")
    });
    unknown.chain(left_out).collect()
}

fn budgets(state: &State, gaps: &[Gap]) -> Vec<Finding> {
    let judge = |spending: Spending| {
        let used = format!(
            "{}{} of {}",
            if spending.is_recorded { "" } else { "at least " },
            plural(spending.used, spending.noun),
            spending.most
        );
        let state_finding = |message| about_control(state, Rule::InconsistentState, message).warning();
        if spending.used > spending.most {
            let finding =
                Finding::new(Rule::BudgetExceeded, spending.place, format!("the run has used {used} allowed"));
            Some(
                finding.field(spending.key).help(format!("stop with {}, and report what is unresolved", spending.stop)),
            )
        } else if spending.used == spending.most {
            (state.control.state == RunState::Active && !gaps.is_empty()).then(|| {
                state_finding(format!("the run is ACTIVE, but has used {used} and cannot be finalized"))
                    .help(format!("stop with {}", spending.stop))
            })
        } else {
            (state.control.state == spending.stop && spending.is_recorded).then(|| {
                state_finding(format!("the state is {}, but the run has used only {used}", spending.stop))
                    .help("correct the state or the count")
            })
        }
    };
    state.spending().into_iter().filter_map(judge).collect()
}

/// The latest recommendation is that of the last current artifact.
fn recommendation(state: &State, gaps: &[Gap]) -> Option<Finding> {
    const FIELD: &str = "recommended_route";
    let latest = (0..state.artifacts.len()).rev().find_map(|position| state.current(position))?;
    let written = latest.text(FIELD)?;
    let fault = match gaps.iter().find(|gap| gap.is_certain) {
        Some(gap) if words::alike(written, "finalize") && state.control.state != RunState::Finalized => {
            format!("recommends finalize, but {}", gap.reason)
        }
        _ if words::alike(written, "code-reviewer") && state.artifacts[QA].freshness == Freshness::Stale => {
            "recommends code-reviewer, but `qa` is stale".into()
        }
        _ => return None,
    };
    Some(
        latest
            .fault(Rule::InconsistentState, FIELD, fault)
            .warning()
            .help("`agentera next` gives the route that the state calls for"),
    )
}
