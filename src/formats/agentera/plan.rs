//! A plan and its tasks as typed data, and the rules that its schema cannot state.
//!
//! A field that is missing or invalid is None, and the other fields are still read.

use std::borrow::Cow;

use super::budget;
use super::recording::ARCHIVE;
use crate::edit::{Applicability, Edit, Fix};
use crate::finding::{Finding, Rule};
use crate::formats::{BaseFiles, ids};
use crate::model::graph::resolve::number_in;
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{self, Graph, Ids, State, Terms};
use crate::model::index::{NewIds, ReferenceKind};
use crate::model::schema::{Edition, Record};
use crate::text::paths;
use crate::text::words::{self, plural};

pub struct Plan<'a> {
    pub record: Record<'a>,
    pub header: Option<Record<'a>>,
    pub tasks: Vec<PlanTask<'a>>,
}

pub struct PlanTask<'a> {
    pub record: Record<'a>,
    pub number: Option<i64>,
    pub name: Cow<'a, str>,
    pub state: State,
}

/// `Active` is the earlier edition's word for `Open`.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum PlanStatus {
    Active,
    Open,
    Complete,
    Archived,
}

/// The counts in `critic_issues`.
pub struct CriticIssues {
    pub found: u64,
    pub addressed: u64,
    pub dismissed: u64,
}

impl<'a> Plan<'a> {
    pub fn new(record: Record<'a>) -> Self {
        Plan {
            record,
            header: record.record("header"),
            tasks: record.all_records("tasks").map(PlanTask::new).collect(),
        }
    }

    pub fn title(&self) -> &'a str {
        self.header.and_then(|header| header.text("title")).unwrap_or_default()
    }

    pub fn status(&self) -> Option<PlanStatus> {
        PlanStatus::of(self.header?)
    }

    /// The graph of a plan that holds its own tasks, and the dependencies that do not resolve.
    pub fn graph(&self) -> (Graph<'a>, Vec<Finding>) {
        let mut graph = Graph::new(Terms { noun: "task", field: "depends_on", ids: Ids::Numbered });
        for (task, position) in self.tasks.iter().zip(1..) {
            // A task with an invalid number is known by its position, so that dependencies on it are not reported too.
            let id = task.number.unwrap_or(position).to_string();
            graph.add(graph::Task::new(id, task.name.clone(), task.state, task.record.head()));
        }
        let mut findings = Vec::new();
        for (index, PlanTask { record, .. }) in self.tasks.iter().enumerate() {
            let is_list = record.get("depends_on").is_none_or(|value| value.is_list() || value.is_empty());
            if !is_list || !record.node.is_map() {
                graph.mark_unresolved(index);
            }
            for node in record.items("depends_on") {
                match node.meant_text().or_else(|| node.text().filter(|_| !node.is_null()).map(Into::into)) {
                    Some(reference) => {
                        // `depends_on: none` and `depends_on: 1, 2` are already reported as not being a list.
                        let is_reported = is_list || number_in(&reference).is_some();
                        findings.extend(graph.link_named(index, &reference, node.place()).filter(|_| is_reported));
                    }
                    None => graph.mark_unresolved(index),
                }
            }
        }
        (graph, findings)
    }

    pub fn schedule(&self, file: usize, graph: &Graph) -> Option<Schedule> {
        let mut schedule = Schedule::new(file, self.title(), graph)?;
        if self.status() == Some(PlanStatus::Archived) {
            schedule.hold("The plan is archived.".into());
        }
        Some(schedule)
    }

    pub fn is_full(&self) -> bool {
        self.header.is_some_and(|header| header.is("level", "full"))
    }
}

impl<'a> PlanTask<'a> {
    pub fn new(record: Record<'a>) -> Self {
        PlanTask {
            record,
            number: record.integer("number").filter(|&number| number > 0),
            name: record.get("name").and_then(|name| name.meant_text()).unwrap_or_default(),
            state: State::named(record.choice("status")),
        }
    }
}

impl PlanStatus {
    pub fn of(header: Record) -> Option<PlanStatus> {
        header.choice("status")?.parse().ok()
    }
}

impl CriticIssues {
    /// Reads `3 found, 2 addressed, 1 dismissed`, whatever follows it.
    pub fn parse(text: &str) -> Option<CriticIssues> {
        let mut rest = text;
        let mut count = |word| {
            let (digits, after) = words::split_digits(rest.trim_start_matches(',').trim_start());
            rest = words::after(word, after.trim_start())?;
            digits.parse::<u32>().ok().map(u64::from)
        };
        Some(CriticIssues { found: count("found")?, addressed: count("addressed")?, dismissed: count("dismissed")? })
    }
}

pub fn check(plan: &Plan, graph: &Graph, edition: Edition) -> Vec<Finding> {
    let mut findings = numbering(plan, graph);
    findings.extend(check_in_any_layout(plan, graph, edition));
    findings.extend(budget::check(plan.record, "tasks", budget::TASK, budget::PLAN));
    findings
}

/// The rules that hold whether the tasks are in the plan's file or each in its own.
pub fn check_in_any_layout(plan: &Plan, graph: &Graph, edition: Edition) -> Vec<Finding> {
    let mut findings = review_and_completeness(plan, edition);
    findings.extend(unfinished_tasks(plan));
    findings.extend(plan.tasks.iter().filter_map(acceptance_form));
    findings.extend(graph.cycles().into_iter().chain(graph.premature_starts()).chain(graph.orphans()));
    findings
}

fn numbering(plan: &Plan, graph: &Graph) -> Vec<Finding> {
    let numbered =
        plan.tasks.iter().zip(1..).filter_map(|(task, position)| Some((task.number?, position, task.record)));
    let Some((number, position, record)) = numbered.clone().find(|(number, position, _)| number != position) else {
        return Vec::new();
    };
    let mut repeats = ids::repeats(numbered.map(|(number, _, record)| (number, (number, record)))).peekable();
    if repeats.peek().is_none() {
        let message = format!("task {number} is in the place of task {position}");
        let help = "number the tasks 1, 2, 3 and so on from the top, and update `depends_on` to match";
        return vec![
            record.finding(Rule::IdSequence, "number", message).help(help).fix(renumber_from_one(plan, graph)),
        ];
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

/// The fix is unsafe, because the plan's prose and other files may refer to the tasks by their numbers too.
fn renumber_from_one(plan: &Plan, graph: &Graph) -> Option<Fix> {
    let index = super::index::of_plan(plan, graph);
    let has_unresolved = index.references.iter().any(|it| it.kind == ReferenceKind::Dependency && it.target.is_none());
    if has_unresolved || plan.tasks.iter().any(|task| task.number.is_none()) {
        return None;
    }
    let mut new_ids = NewIds::new();
    for (position, task) in index.tasks.iter().enumerate() {
        let id = (position + 1).to_string();
        if task.id != id {
            new_ids.insert(position, id);
        }
    }
    let edit = Edit::replace_ids(plan.record.node.document(), &index.renumber_tasks(&new_ids).replacements)?;
    Some(Fix { applicability: Applicability::Unsafe, edit })
}

/// Checks the review's counts, and the fields that a full plan must have.
fn review_and_completeness(plan: &Plan, edition: Edition) -> Vec<Finding> {
    let mut findings = Vec::from_iter(plan.header.and_then(|header| critic_counts(header, plan.is_full(), edition)));
    if plan.is_full() {
        let records = [plan.record].into_iter().chain(plan.header).chain(plan.tasks.iter().map(|task| task.record));
        findings.extend(records.filter(|record| record.node.is_map()).flat_map(missing_in_full_plan));
    }
    findings
}

fn missing_in_full_plan(record: Record) -> impl Iterator<Item = Finding> {
    record.fields().iter().filter(move |field| field.required_in_full_plan && !record.has(&field.name)).map(
        move |field| {
            let message = format!("{} has no `{}`, which a full plan needs", record.name(), field.name);
            record
                .finding(Rule::IncompleteFullPlan, &field.name, message)
                .help("fill it in, or set `level: light` in the header")
        },
    )
}

fn critic_counts(header: Record, is_full: bool, edition: Edition) -> Option<Finding> {
    let finding = |rule, message: &str| header.finding(rule, "critic_issues", message);
    let Some(CriticIssues { found, addressed, dismissed }) = CriticIssues::parse(header.text("critic_issues")?) else {
        let unreadable = finding(Rule::IncompleteFullPlan, "`critic_issues` does not give the review's three counts");
        return is_full.then(|| unreadable.help("write it as `3 found, 2 addressed, 1 dismissed`"));
    };
    let limit = header.limit("fewest_issues_found");
    let fewest = limit.later.filter(|later| edition >= later.since).map_or(limit.value, |later| later.value);
    if is_full && found < fewest as u64 {
        let message = format!(
            "the review found {}, but the review of a full plan must find at least {fewest}",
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
    let header = plan.header.filter(|_| plan.status() == Some(PlanStatus::Complete))?;
    let open: Vec<&PlanTask> = plan.tasks.iter().filter(|task| task.state.is_open()).collect();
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
    if is_newly_archived && !matches!(plan.status(), Some(PlanStatus::Complete | PlanStatus::Archived)) {
        return Vec::new();
    }
    let finding = |task: &PlanTask| {
        let (name, state) = (task.record.name(), task.state.word());
        let message = format!("{name} ({}) is {state}, but its plan is archived", words::quoted(&task.name));
        task.record.finding(Rule::UnfinishedTasks, "status", message).help("move the task to the current plan")
    };
    plan.tasks.iter().filter(|task| task.state.is_open()).map(finding).collect()
}

fn acceptance_form(task: &PlanTask) -> Option<Finding> {
    const KEYWORDS: [&str; 3] = ["GIVEN", "WHEN", "THEN"];
    let mut incomplete = task.record.texts("acceptance").filter_map(|(criterion, node)| {
        let mut missing = KEYWORDS.map(Some);
        for word in criterion.as_bytes().split(|byte| !byte.is_ascii_alphabetic()) {
            missing = missing.map(|keyword| keyword.filter(|keyword| !word.eq_ignore_ascii_case(keyword.as_bytes())));
            if missing == [None; 3] {
                return None;
            }
        }
        Some((missing, node))
    });
    let (missing, node) = incomplete.next()?;
    let others = Some(incomplete.count()).filter(|&others| others > 0).map(|others| {
        format!("; {} the same form", plural(others, "other") + if others == 1 { " lacks" } else { " lack" })
    });
    let message = format!(
        "a criterion of {} has no {}{}",
        task.record.name(),
        words::list(missing.into_iter().flatten(), "or"),
        others.unwrap_or_default()
    );
    let finding = task.record.finding_at(Rule::AcceptanceForm, node.place(), message).field("acceptance");
    Some(finding.help("write it as GIVEN a state WHEN something happens THEN a result that can be seen"))
}
