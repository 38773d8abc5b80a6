//! The rules of a plan that reach across fields.

use super::budget;
use super::plan::{CriticIssues, Plan, Task};
use super::recording::ARCHIVE;
use crate::formats::{BaseFiles, ids};
use crate::model::graph::Graph;
use crate::model::schema::{Edition, Record};
use crate::model::{Finding, Rule};
use crate::text::paths;
use crate::text::words::{self, plural};

pub fn check(plan: &Plan, edition: Edition) -> Vec<Finding> {
    let (graph, unresolved) = plan.graph();
    let mut findings = numbering(plan);
    findings.extend(in_any_layout(plan, &graph, edition));
    findings.extend(budget::check(plan.record, "tasks", budget::TASK, budget::PLAN).into_iter().chain(unresolved));
    findings
}

/// The rules that hold whether the tasks are in the plan's file or each in its own.
pub fn in_any_layout(plan: &Plan, graph: &Graph, edition: Edition) -> Vec<Finding> {
    let mut findings = review_and_completeness(plan, edition);
    findings.extend(unfinished_tasks(plan));
    findings.extend(plan.tasks.iter().filter_map(acceptance_form));
    findings.extend(graph.cycles().into_iter().chain(graph.premature_starts()).chain(graph.orphans()));
    findings
}

fn numbering(plan: &Plan) -> Vec<Finding> {
    let numbered =
        plan.tasks.iter().zip(1..).filter_map(|(task, position)| Some((task.number?, position, task.record)));
    let Some((number, position, record)) = numbered.clone().find(|(number, position, _)| number != position) else {
        return Vec::new();
    };
    let mut repeats = ids::repeats(numbered.map(|(number, _, record)| (number, (number, record)))).peekable();
    if repeats.peek().is_none() {
        let message = format!("task {number} stands where task {position} should");
        let help = "number the tasks 1, 2, 3 and so on from the top, and update `depends_on` to match";
        return vec![record.finding(Rule::IdSequence, "number", message).help(help)];
    }
    repeats
        .map(|((number, first), (_, repeat))| {
            let finding =
                Finding::duplicate(&format!("task number {number}"), first.place("number"), repeat.place("number"));
            finding
                .subject(repeat.subject())
                .field("number")
                .help("after a git conflict, run `agentera merge`; otherwise renumber the tasks, and update `depends_on` to match")
        })
        .collect()
}

/// The review's tally, and what a full plan must have.
fn review_and_completeness(plan: &Plan, edition: Edition) -> Vec<Finding> {
    let mut findings = Vec::from_iter(plan.header.and_then(|header| tally(header, plan.is_full(), edition)));
    if plan.is_full() {
        let records = [plan.record].into_iter().chain(plan.header).chain(plan.tasks.iter().map(|task| task.record));
        findings.extend(records.filter(|record| record.node.is_map()).flat_map(lacks_for_full_plan));
    }
    findings
}

fn lacks_for_full_plan(record: Record) -> impl Iterator<Item = Finding> {
    record.fields().iter().filter(move |field| field.required_in_full_plan && !record.has(&field.name)).map(
        move |field| {
            let message = format!("{} has no `{}`, which a full plan needs", record.name(), field.name);
            record
                .finding(Rule::IncompleteFullPlan, &field.name, message)
                .help("fill it in, or set `level: light` in the header")
        },
    )
}

fn tally(header: Record, is_full: bool, edition: Edition) -> Option<Finding> {
    let finding = |rule, message: &str| header.finding(rule, "critic_issues", message);
    let Some(CriticIssues { found, addressed, dismissed }) = CriticIssues::parse(header.text("critic_issues")?) else {
        let unreadable = finding(Rule::IncompleteFullPlan, "`critic_issues` does not give the review's three counts");
        return is_full.then(|| unreadable.help("write it as `3 found, 2 addressed, 1 dismissed`"));
    };
    let limit = header.limit("fewest_issues_found");
    let fewest = limit.later.filter(|later| edition >= later.since).map_or(limit.value, |later| later.value);
    if is_full && found < fewest as u64 {
        let message = format!(
            "the review found {}, but that of a full plan must find at least {fewest}",
            plural(found as usize, "issue")
        );
        let later = limit
            .later
            .filter(|later| found >= later.value as u64)
            .map(|later| format!(". Otherwise, {}", later.since.advice()));
        let help = format!("review the plan again, or set `level: light`{}", later.unwrap_or_default());
        return Some(finding(Rule::IncompleteFullPlan, &message).help(help));
    }
    (addressed + dismissed != found).then(|| {
        let message = format!(
            "the review found {found}, but {addressed} addressed and {dismissed} dismissed make {}",
            addressed + dismissed
        );
        finding(Rule::CriticCounts, &message).help("address or dismiss each issue, or correct the counts")
    })
}

fn unfinished_tasks(plan: &Plan) -> Option<Finding> {
    let header = plan.header.filter(|_| plan.status() == Some("complete"))?;
    let open: Vec<&Task> = plan.tasks.iter().filter(|task| task.state.is_open()).collect();
    let names = words::list(open.iter().map(|task| task.record.name()), "and");
    let verb = if open.len() == 1 { "is" } else { "are" };
    let finding =
        header.finding(Rule::UnfinishedTasks, "status", format!("the plan is complete, but {names} {verb} not"));
    let related = open
        .iter()
        .map(|task| (task.record.place("status"), format!("{} is {}", task.record.name(), task.state.word())));
    (!open.is_empty())
        .then(|| Finding { related: related.collect(), ..finding.help("finish the tasks, or reopen the plan") })
}

/// Git follows the rename when a plan is archived, and merges another branch's tasks into the archived file. Each task
/// gets its own finding, so that an old one does not hide a new one under `--only-new`.
pub fn unfinished_in_archive(plan: &Plan, earlier: &BaseFiles) -> Vec<Finding> {
    let mut versions = earlier.fork.iter().chain(earlier.tip.iter().flatten());
    let is_newly_archived = !earlier.is_empty() && !versions.any(|old| paths::parent(old.path()).ends_with(ARCHIVE));
    // `plan archive --force` leaves the status as it was. Those tasks were given up on purpose.
    if is_newly_archived && !matches!(plan.status(), Some("complete" | "archived")) {
        return Vec::new();
    }
    let finding = |task: &Task| {
        let (name, state) = (task.record.name(), task.state.word());
        let message = format!("{name} ({}) is {state}, but its plan is archived", words::quoted(&task.name));
        task.record.finding(Rule::UnfinishedTasks, "status", message).help("move the task to the current plan")
    };
    plan.tasks.iter().filter(|task| task.state.is_open()).map(finding).collect()
}

fn acceptance_form(task: &Task) -> Option<Finding> {
    const KEYWORDS: [&str; 3] = ["GIVEN", "WHEN", "THEN"];
    let mut loose = task.record.texts("acceptance").filter_map(|(criterion, node)| {
        let mut unseen = KEYWORDS.map(Some);
        for word in criterion.as_bytes().split(|byte| !byte.is_ascii_alphabetic()) {
            unseen = unseen.map(|keyword| keyword.filter(|keyword| !word.eq_ignore_ascii_case(keyword.as_bytes())));
            if unseen == [None; 3] {
                return None;
            }
        }
        Some((unseen, node))
    });
    let (unseen, node) = loose.next()?;
    let others = Some(loose.count()).filter(|&others| others > 0).map(|others| {
        format!("; {} the same form", plural(others, "other") + if others == 1 { " lacks" } else { " lack" })
    });
    let message = format!(
        "a criterion of {} has no {}{}",
        task.record.name(),
        words::list(unseen.into_iter().flatten(), "or"),
        others.unwrap_or_default()
    );
    let finding = task.record.finding_at(Rule::AcceptanceForm, node.place(), message).field("acceptance");
    Some(finding.help("write it as GIVEN a state WHEN something happens THEN a result that can be seen"))
}
