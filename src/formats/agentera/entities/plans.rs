//! The rules for plan and task records. Each plan is put together with its tasks, so the rules of `plan.yaml` apply too.

use std::collections::HashMap;

use super::envelope::{Entity, EntityIndex, Lookup};
use super::{PLAN, TASK};
use crate::finding::{Finding, Rule};
use crate::formats::agentera::budget;
use crate::formats::agentera::plan::{self, Plan, PlanStatus, PlanTask};
use crate::formats::{Context, ids};
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{self, Graph, Ids, State, Terms};
use crate::model::schema::Record;
use crate::text::words::quoted;

fn header<'a>(plan: &Entity<'a>) -> Option<Record<'a>> {
    plan.record.record("header")
}

fn status(plan: &Entity) -> Option<PlanStatus> {
    PlanStatus::of(header(plan)?)
}

/// A plan's record and the records of its tasks.
pub struct PlanRecords<'a> {
    pub plan: Entity<'a>,
    pub tasks: Vec<Entity<'a>>,
    /// Whether `next` and `graph` show it.
    is_shown: bool,
}

/// Each plan with its tasks, and the tasks that have no plan.
pub fn gather<'a>(context: &Context, index: &EntityIndex<'a>) -> (Vec<PlanRecords<'a>>, Vec<Entity<'a>>) {
    let (mut tasks_by_plan, mut without_plan): (HashMap<usize, Vec<Entity>>, Vec<Entity>) = Default::default();
    for task in index.all(&TASK) {
        match plan_of(index, &task) {
            Lookup::Found(plan) => tasks_by_plan.entry(plan.file.index).or_default().push(task),
            _ => without_plan.push(task),
        }
    }
    let is_one_named = context.files.iter().any(|file| file.member.is_named && (file.is(&PLAN) || file.is(&TASK)));
    let records = |plan: Entity<'a>| {
        let tasks = tasks_by_plan.remove(&plan.file.index).unwrap_or_default();
        let is_named = tasks.iter().chain([&plan]).any(|entity| entity.file.member.is_named);
        let is_live = !matches!(status(&plan), Some(PlanStatus::Complete | PlanStatus::Archived));
        PlanRecords { plan, tasks, is_shown: if is_one_named { is_named } else { is_live } }
    };
    (index.all(&PLAN).map(records).collect(), without_plan)
}

impl<'a> PlanRecords<'a> {
    pub fn typed(&self) -> Plan<'a> {
        let tasks = self.tasks.iter().map(|task| PlanTask::new(task.record)).collect();
        Plan { record: self.plan.record, header: header(&self.plan), tasks }
    }

    pub fn schedule(&self, index: &EntityIndex<'a>) -> Option<Schedule> {
        self.is_shown.then(|| self.typed().schedule(self.plan.file.index, &task_graph(index, &self.tasks).0))?
    }

    pub fn is_archived(&self) -> bool {
        status(&self.plan) == Some(PlanStatus::Archived)
    }

    /// The index of the plan's own file, unless `next` leaves the plan out.
    pub fn shown_file(&self) -> Option<usize> {
        self.is_shown.then_some(self.plan.file.index)
    }

    /// The indices of the files of the plan and its tasks.
    pub fn files(&self) -> impl Iterator<Item = usize> {
        self.tasks.iter().chain([&self.plan]).map(|entity| entity.file.index)
    }
}

pub fn check(context: &Context, index: &EntityIndex) -> Vec<Finding> {
    let mut findings: Vec<Finding> = index.all(&TASK).flat_map(|task| check_task(index, &task)).collect();
    let (plans, without_plan) = gather(context, index);
    let (graph, unresolved) = task_graph(index, &without_plan);
    findings.extend(unresolved.into_iter().chain(graph.cycles()));
    for records in plans {
        let (graph, unresolved) = task_graph(index, &records.tasks);
        findings.extend(plan::check_in_any_layout(&records.typed(), &graph, context.edition));
        let tasks = records.tasks.iter().map(|task| task.record);
        findings.extend(
            tasks.filter_map(|task| budget::over(task, task.node.word_count(), budget::TASK)).chain(unresolved),
        );
    }
    findings.extend(check_previous_plans(index));
    let mut open =
        index.all(&PLAN).filter(|plan| status(plan) == Some(PlanStatus::Open)).filter_map(|plan| header(&plan));
    if let Some(first) = open.next() {
        findings.extend(open.map(|other| {
            let finding = other.finding(
                Rule::SeveralOpenPlans,
                "status",
                format!("{} is open, and so is {}", other.name(), first.name()),
            );
            finding
                .related(first.place("status"), "also open")
                .help("complete or archive one, or agents cannot tell which to follow")
        }));
    }
    findings
}

/// Checks that each plan's `previous_plan_archived` names an archived plan that has no other successor.
fn check_previous_plans(index: &EntityIndex) -> Vec<Finding> {
    const FIELD: &str = "previous_plan_archived";
    let mut successions = Vec::new();
    let mut findings = Vec::new();
    for plan in index.all(&PLAN) {
        let Some(node) = plan.record.get(FIELD) else { continue };
        let finding = |rule, what: String| {
            plan.record.finding(rule, FIELD, format!("{} follows {what}", plan.name())).schema_id("unresolved_relation")
        };
        match index.follow(plan.record, FIELD, node, &PLAN) {
            Lookup::AlreadyReported => {}
            Lookup::Absent => {
                let what = format!("plan {}, which does not exist", quoted(node.filled().unwrap_or_default()));
                findings.push(
                    finding(Rule::UnknownReference, what).help("give the id of an archived plan, or remove the key"),
                );
            }
            Lookup::Found(previous) if previous.id == plan.id => {
                findings.push(
                    finding(Rule::InconsistentState, "itself".into())
                        .help("give the id of the plan before it, or remove the key"),
                );
            }
            Lookup::Found(previous) => {
                if let Some(header) = header(&previous)
                    .filter(|_| matches!(status(&previous), Some(PlanStatus::Open | PlanStatus::Complete)))
                {
                    let finding =
                        finding(Rule::InconsistentState, format!("{}, which is not archived", previous.name()));
                    findings.push(
                        finding
                            .related(header.place("status"), "its status")
                            .help("archive that plan, or remove the key"),
                    );
                }
                successions.push((previous.id, plan));
            }
        }
    }
    findings.extend(ids::repeats(successions).map(|(first, second)| {
        let finding = second.record.finding(
            Rule::InconsistentState,
            FIELD,
            format!("{} follows the same plan as {}", second.name(), first.name()),
        );
        finding
            .related(first.record.place(FIELD), "also named here")
            .help("a plan has one successor; remove one of the two")
            .schema_id("conflicting_ownership")
    }));
    findings
}

fn plan_of<'a>(index: &EntityIndex<'a>, task: &Entity) -> Lookup<'a> {
    task.record.get("plan").map_or(Lookup::AlreadyReported, |node| index.follow(task.record, "plan", node, &PLAN))
}

fn are_in_other_plans(index: &EntityIndex, a: &Entity, b: &Entity) -> bool {
    matches!((plan_of(index, a), plan_of(index, b)), (Lookup::Found(a), Lookup::Found(b)) if a.id != b.id)
}

/// The graph of the tasks of one plan.
pub fn task_graph<'a>(index: &EntityIndex<'a>, tasks: &[Entity<'a>]) -> (Graph<'a>, Vec<Finding>) {
    let mut findings = Vec::new();
    let mut graph = Graph::new(Terms { noun: "task", field: "depends_on", ids: Ids::Opaque });
    for entity in tasks {
        let PlanTask { name, state, record, .. } = PlanTask::new(entity.record);
        graph.add(graph::Task::new(entity.id, name, state, record.place("name")));
    }
    for (position, task) in tasks.iter().enumerate() {
        for node in task.record.items("depends_on") {
            let id = node.filled().unwrap_or_default();
            match index.follow(task.record, "depends_on", node, &TASK) {
                Lookup::Found(other) if are_in_other_plans(index, task, &other) => {
                    let target = format!("{}, which belongs to another plan", other.name());
                    let finding = graph.bad_dependency(position, node.place(), &target);
                    let finding = finding.related(other.record.place("plan"), "its plan");
                    findings.push(finding.help("a task can only wait on tasks of its own plan"));
                }
                // One of the two tasks has no plan, which is reported already.
                Lookup::Found(_) if graph.find(id).is_none() => graph.mark_unresolved(position),
                Lookup::Found(_) | Lookup::Absent => findings.extend(graph.link_named(position, id, node.place())),
                Lookup::AlreadyReported => graph.mark_unresolved(position),
            }
        }
    }
    (graph, findings)
}

/// Checks a task's references to other records, and the fields that depend on its status.
fn check_task(index: &EntityIndex, task: &Entity) -> Vec<Finding> {
    let record = task.record;
    let mut findings = Vec::new();
    if let Lookup::Absent = plan_of(index, task) {
        let message = format!(
            "{} belongs to plan {}, which does not exist",
            task.name(),
            quoted(record.text("plan").unwrap_or_default())
        );
        findings.push(
            record
                .finding(Rule::UnknownReference, "plan", message)
                .help("give the name of a file in `plan/plan/`")
                .breaking_graph(),
        );
    }
    let state = State::named(record.choice("status"));
    for field in ["superseded_by", "superseded_reason"] {
        if state == State::Superseded && !record.has(field) {
            let message = format!("{} is superseded, but has no `{field}`", task.name());
            findings
                .push(record.finding(Rule::MissingField, field, message).help("say which tasks replace it, and why"));
        } else if !matches!(state, State::Superseded | State::Unknown) && record.get(field).is_some() {
            let message = format!("{} has `{field}`, but is {}", task.name(), state.word());
            findings.push(
                record.finding(Rule::ForbiddenField, field, message).help("remove it, or set `status: superseded`"),
            );
        }
    }
    if state == State::Superseded {
        findings.extend(check_replacements(index, task));
    }
    findings.extend(record.record("evaluation").into_iter().flat_map(|evaluation| check_evaluation(evaluation, state)));
    findings
}

fn check_replacements(index: &EntityIndex, task: &Entity) -> Vec<Finding> {
    const FIELD: &str = "superseded_by";
    let record = task.record;
    let mut findings = Vec::new();
    for (first, repeat) in ids::repeats(record.texts(FIELD)) {
        let finding = Finding::duplicate("this replacement", first.place(), repeat.place())
            .subject(record.subject())
            .field(FIELD);
        findings.push(Finding { breaks_graph: false, ..finding.help("list it once").schema_id("malformed_entity") });
    }
    for node in record.items(FIELD) {
        let finding = |rule, what: String| {
            let finding =
                record.finding_at(rule, node.place(), format!("{} is superseded by {what}", task.name())).field(FIELD);
            finding.help("name other tasks of the same plan that are complete").schema_id("unresolved_relation")
        };
        findings.push(match index.follow(record, FIELD, node, &TASK) {
            Lookup::Absent => finding(
                Rule::UnknownReference,
                format!("task {}, which does not exist", node.filled().unwrap_or_default()),
            ),
            Lookup::Found(other) if other.id == task.id => finding(Rule::InconsistentState, "itself".into()),
            Lookup::Found(other) if are_in_other_plans(index, task, &other) => {
                finding(Rule::UnknownReference, format!("{}, which belongs to another plan", other.name()))
                    .related(other.record.place("plan"), "its plan")
            }
            Lookup::Found(other) if other.record.choice("status").is_some_and(|status| status != "complete") => {
                finding(Rule::InconsistentState, format!("{}, which is not complete", other.name()))
                    .related(other.record.place("status"), "its status")
            }
            _ => continue,
        });
    }
    findings
}

fn check_evaluation(evaluation: Record, state: State) -> impl Iterator<Item = Finding> {
    let (name, failures) = (evaluation.name(), evaluation.integer("failure_count").unwrap_or(0));
    let has_failed_too_often =
        usize::try_from(failures).is_ok_and(|failures| failures >= evaluation.limit("failures_that_block").value);
    let contradiction =
        |field, message, help: &str| evaluation.finding(Rule::InconsistentState, field, message).help(help);
    [
        evaluation.integer("attempt_count").filter(|&attempts| attempts > 0 && failures > attempts).map(|attempts| {
            contradiction(
                "failure_count",
                format!("{name} has more failures ({failures}) than attempts ({attempts})"),
                "correct the counts",
            )
        }),
        (evaluation.is("last_verdict", "fail")
            && evaluation.entry("last_failure_evidence").is_some_and(|(_, evidence)| evidence.is_empty()))
        .then(|| {
            contradiction(
                "last_failure_evidence",
                format!("{name} failed its last evaluation, but gives no evidence"),
                "say what failed",
            )
        }),
        (has_failed_too_often && !matches!(state, State::Blocked | State::Superseded | State::Unknown)).then(|| {
            contradiction(
                "failure_count",
                format!("{name} has failed {failures} times, but is {}", state.word()),
                "set its status to blocked or superseded",
            )
        }),
    ]
    .into_iter()
    .flatten()
}
