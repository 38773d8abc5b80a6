//! Finds where the state file contradicts itself. A stale artifact is normal during a run, so it is not reported.

use std::collections::HashSet;

use super::gate::{self, GateFailure};
use super::state::{Artifact, BudgetUsage, Freshness, ProjectState, QA, REVIEW, RunState, criterion_id};
use crate::finding::{Finding, Rule};
use crate::formats::ids;
use crate::model::schema::Record;
use crate::text::words::{self, plural, quoted};

pub fn check(state: &ProjectState) -> Vec<Finding> {
    let failures = &gate::failures(state);
    let mut findings: Vec<Finding> = state
        .artifacts
        .iter()
        .zip(&state.artifacts[1..])
        .filter_map(|(upstream, artifact)| lineage(upstream, artifact))
        .collect();
    if let Some(qa) = state.current(QA) {
        findings.extend(
            contradictions(qa, "PASS", gate::evidence_against_pass(qa)).chain(verdict_without_evidence(qa, "FAIL")),
        );
        findings.extend(coverage(state, qa, "acceptance_coverage"));
    }
    if let Some(review) = state.current(REVIEW) {
        let against = gate::unmet_criteria(review).chain(gate::severe_findings(review.records("findings")));
        findings.extend(contradictions(review, "APPROVE", against).chain(verdict_without_evidence(review, "REVISE")));
        findings.extend(coverage(state, review, "acceptance_gate"));
    }
    findings.extend(ids::repeats(state.criteria().into_iter().filter(|(id, _)| id.starts_with("AC-"))).map(
        |(first, repeat)| {
            let id = criterion_id(repeat).unwrap_or_default();
            Finding::duplicate(&format!("the id {}", quoted(&id)), first.place(), repeat.place()).subject(id).warning()
        },
    ));
    findings.extend(failures.iter().filter(|_| state.control.state == RunState::Finalized).map(|failure| {
        let finding =
            run_state_finding(state, Rule::PrematureFinalize, format!("the run is finalized, but {}", failure.reason));
        finding
            .related(failure.place, "the gate fails here")
            .warning_if(!failure.is_certain)
            .help("set the state back to ACTIVE; `agentera next` then gives the route")
    }));
    findings.extend(budgets(state, failures).into_iter().chain(recommendation(state, failures)));
    findings.extend(state.artifacts.iter().filter_map(|artifact| missing_reflection(artifact.record?)));
    findings.extend(state.control.unknown_states().map(|entry| {
        let written = quoted(entry.value.filled().unwrap_or_default());
        let message = format!("{} is {written}, which is not a run state", quoted(entry.key));
        let finding = Finding::new(Rule::InvalidValue, entry.value.place(), message).field(entry.key).warning();
        finding.help("`agentera schema codeweave` lists the states; the run counts as ACTIVE")
    }));
    findings.extend(private_keys(state.record));
    findings
}

fn run_state_finding(state: &ProjectState, rule: Rule, message: String) -> Finding {
    let (key, place) = state.control.field;
    Finding::new(rule, place, message).field(key)
}

fn missing_reflection(artifact: Record) -> Option<Finding> {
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
                format!("the state holds {}, but must not hold transcripts or private reasoning", quoted(name));
            let finding = Finding::new(Rule::ForbiddenField, key.place(), message).field(name).warning();
            findings.push(finding.help("keep a short summary and a reference to the evidence"));
        }
    });
    findings
}

fn lineage(upstream: &Artifact, artifact: &Artifact) -> Option<Finding> {
    let (record, stage, source) = (artifact.record?, artifact.stage, upstream.stage.key);
    let based_on = record.integer(stage.based_on);
    if artifact.freshness == Freshness::Missing {
        let lacks_counter = stage.counter(record).is_none()
            && stage.counters.iter().all(|key| record.entry(key).is_none())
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
        .and_then(|record| upstream.stage.counter(record))
        .is_some_and(|counter| counter.integer().is_none_or(|value| value < 0));
    let problem = match based_on {
        _ if !record.has(stage.based_on) => {
            let finding = record.fault(Rule::MissingField, stage.based_on, format!("has no `{}`", stage.based_on));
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
            .fault(Rule::BrokenLineage, stage.based_on, problem)
            .help("revisions never go down, so one of these two numbers is wrong")
            .breaking_graph(),
    )
}

fn contradictions<'a>(
    artifact: Record<'a>,
    verdict: &'a str,
    against: impl Iterator<Item = GateFailure> + 'a,
) -> impl Iterator<Item = Finding> + 'a {
    against.filter(move |_| artifact.is("verdict", verdict)).map(move |failure| {
        let finding =
            artifact.fault(Rule::InconsistentState, "verdict", format!("says {verdict}, but {}", failure.reason));
        let finding = finding.related(failure.place, "this says otherwise").warning_if(!failure.is_certain);
        finding.help("correct the verdict, or the entry if it is out of date")
    })
}

fn verdict_without_evidence(artifact: Record, verdict: &str) -> Option<Finding> {
    let failed_tests = artifact.records("tests_run").filter(|test| test.is("result", "fail"));
    let has_evidence = artifact
        .all_records("findings")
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

fn coverage(state: &ProjectState, artifact: Record, list: &str) -> Vec<Finding> {
    let known: HashSet<String> = state.criteria().into_iter().map(|(id, _)| id).collect();
    if artifact.records(list).next().is_none() || !known.iter().any(|id| id.starts_with("AC-")) {
        return Vec::new();
    }
    let cited = artifact
        .records(list)
        .filter_map(|entry| Some((criterion_id(entry.node)?, entry)))
        .filter(|(id, _)| !known.contains(id));
    let unknown = cited.map(|(id, entry)| {
        let message = format!("{} cites {}, which is not an acceptance criterion", artifact.name(), quoted(&id));
        entry.finding(Rule::UnknownReference, "criterion", message).warning().help("cite an id from the requirements")
    });
    let uncovered = Some(gate::uncovered(state, artifact, list)).filter(|ids| !ids.is_empty()).map(|ids| {
        let predicate = format!("does not cover {}", words::list(ids.iter().map(|id| quoted(id)), "or"));
        artifact.fault(Rule::UncoveredCriterion, list, predicate).help("give each criterion an entry with a status")
    });
    unknown.chain(uncovered).collect()
}

fn budgets(state: &ProjectState, failures: &[GateFailure]) -> Vec<Finding> {
    let check = |usage: BudgetUsage| {
        let used = format!(
            "{}{} of {}",
            if usage.is_recorded { "" } else { "at least " },
            plural(usage.used, usage.noun),
            usage.limit
        );
        let state_finding = |message| run_state_finding(state, Rule::InconsistentState, message).warning();
        if usage.used > usage.limit {
            let finding = Finding::new(Rule::BudgetExceeded, usage.place, format!("the run has used {used} allowed"));
            Some(finding.field(usage.key).help(format!("stop with {}, and report what is unresolved", usage.stop)))
        } else if usage.used == usage.limit {
            (state.control.state == RunState::Active && !failures.is_empty()).then(|| {
                state_finding(format!("the run is ACTIVE, but has used {used} and cannot be finalized"))
                    .help(format!("stop with {}", usage.stop))
            })
        } else {
            (state.control.state == usage.stop && usage.is_recorded).then(|| {
                state_finding(format!("the state is {}, but the run has used only {used}", usage.stop))
                    .help("correct the state or the count")
            })
        }
    };
    state.budget_usage().into_iter().filter_map(check).collect()
}

/// Checks the route that the last current artifact recommends. Earlier recommendations are out of date.
fn recommendation(state: &ProjectState, failures: &[GateFailure]) -> Option<Finding> {
    const FIELD: &str = "recommended_route";
    let latest = (0..state.artifacts.len()).rev().find_map(|position| state.current(position))?;
    let written = latest.text(FIELD)?;
    let problem = match failures.iter().find(|failure| failure.is_certain) {
        Some(failure) if words::alike(written, "finalize") && state.control.state != RunState::Finalized => {
            format!("recommends finalize, but {}", failure.reason)
        }
        _ if words::alike(written, "code-reviewer") && state.artifacts[QA].freshness == Freshness::Stale => {
            "recommends code-reviewer, but `qa` is stale".into()
        }
        _ => return None,
    };
    Some(
        latest
            .fault(Rule::InconsistentState, FIELD, problem)
            .warning()
            .help("`agentera next` gives the route that the state calls for"),
    )
}
