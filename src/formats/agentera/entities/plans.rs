//! Gathers each plan with its tasks, and hands them to the rules that single files use.

use std::collections::HashMap;

use super::envelope::{Entity, Index, Target};
use super::{PLAN, TASK, tasks};
use crate::formats::agentera::plan::{Plan, Task};
use crate::formats::agentera::{budget, plan_rules};
use crate::formats::{Context, Treatment, ids};
use crate::model::graph::schedule::Schedule;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::words::quoted;

fn header<'a>(plan: &Entity<'a>) -> Option<Record<'a>> {
    plan.record.record("header")
}

fn status<'a>(plan: &Entity<'a>) -> Option<&'a str> {
    header(plan)?.choice("status")
}

/// A plan's record with those of its tasks.
pub struct Family<'a> {
    pub plan: Entity<'a>,
    pub tasks: Vec<Entity<'a>>,
    /// Whether `next` and `graph` show it.
    is_shown: bool,
}

/// Each plan with its tasks, and the tasks that have no plan.
pub fn gather<'a>(context: &Context, index: &Index<'a>) -> (Vec<Family<'a>>, Vec<Entity<'a>>) {
    let (mut tasks_by_plan, mut homeless): (HashMap<usize, Vec<Entity>>, Vec<Entity>) = Default::default();
    for task in index.all(&TASK) {
        match tasks::plan_of(index, &task) {
            Target::Found(plan) => tasks_by_plan.entry(plan.file.index).or_default().push(task),
            _ => homeless.push(task),
        }
    }
    let is_one_named = context.files.iter().any(|file| file.member.is_named && (file.is(&PLAN) || file.is(&TASK)));
    let family = |plan: Entity<'a>| {
        let tasks = tasks_by_plan.remove(&plan.file.index).unwrap_or_default();
        let is_named = tasks.iter().chain([&plan]).any(|entity| entity.file.member.is_named);
        let is_live = !matches!(status(&plan), Some("complete" | "archived"));
        Family { plan, tasks, is_shown: if is_one_named { is_named } else { is_live } }
    };
    (index.all(&PLAN).map(family).collect(), homeless)
}

impl<'a> Family<'a> {
    pub fn typed(&self) -> Plan<'a> {
        let tasks = self.tasks.iter().map(|task| Task::new(task.record)).collect();
        Plan { record: self.plan.record, header: header(&self.plan), tasks }
    }

    pub fn schedule(&self, index: &Index<'a>) -> Option<Schedule> {
        self.is_shown.then(|| self.typed().schedule(self.plan.file.index, &tasks::graph(index, &self.tasks).0))?
    }

    pub fn treatments(&self) -> impl Iterator<Item = (usize, Treatment)> {
        let archived = (status(&self.plan) == Some("archived")).then_some(Treatment::ErrorsOnly);
        let for_next = if self.is_shown { Treatment::InPlan(self.plan.file.index) } else { Treatment::Unscheduled };
        let treatments = archived.into_iter().chain([for_next]);
        treatments.flat_map(|treatment| {
            self.tasks.iter().chain([&self.plan]).map(move |entity| (entity.file.index, treatment))
        })
    }
}

pub fn check(context: &Context, index: &Index) -> Vec<Finding> {
    let mut findings: Vec<Finding> = index.all(&TASK).flat_map(|task| tasks::check(index, &task)).collect();
    let (families, homeless) = gather(context, index);
    let (graph, unresolved) = tasks::graph(index, &homeless);
    findings.extend(unresolved.into_iter().chain(graph.cycles()));
    for family in families {
        let (graph, unresolved) = tasks::graph(index, &family.tasks);
        findings.extend(plan_rules::in_any_layout(&family.typed(), &graph, context.edition));
        let tasks = family.tasks.iter().map(|task| task.record);
        findings.extend(
            tasks.filter_map(|task| budget::over(task, task.node.word_count(), budget::TASK)).chain(unresolved),
        );
    }
    findings.extend(lineage(index));
    let mut open = index.all(&PLAN).filter(|plan| status(plan) == Some("open")).filter_map(|plan| header(&plan));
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

fn lineage(index: &Index) -> Vec<Finding> {
    const FIELD: &str = "previous_plan_archived";
    let mut successions = Vec::new();
    let mut findings = Vec::new();
    for plan in index.all(&PLAN) {
        let Some(node) = plan.record.get(FIELD) else { continue };
        let finding = |rule, what: String| {
            plan.record.finding(rule, FIELD, format!("{} follows {what}", plan.name())).schema_id("unresolved_relation")
        };
        match index.follow(plan.record, FIELD, node, &PLAN) {
            Target::Doubtful => {}
            Target::Absent => {
                let what = format!("plan {}, which does not exist", quoted(node.filled().unwrap_or_default()));
                findings.push(
                    finding(Rule::UnknownReference, what).help("give the id of an archived plan, or remove the key"),
                );
            }
            Target::Found(previous) if previous.id == plan.id => {
                findings.push(
                    finding(Rule::InconsistentState, "itself".into())
                        .help("give the id of the plan before it, or remove the key"),
                );
            }
            Target::Found(previous) => {
                if let Some(header) =
                    header(&previous).filter(|_| matches!(status(&previous), Some("open" | "complete")))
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
