//! Gathers each plan with its tasks, and hands them to the rules that single files use.

use std::collections::{HashMap, HashSet};

use super::envelope::{Entity, Index, Target};
use super::{PLAN, TASK, tasks};
use crate::formats::agentera::plan::{Plan, Task};
use crate::formats::agentera::{budget, plan_rules};
use crate::formats::{Context, ids};
use crate::model::schema::Record;
use crate::model::{Level, Rule};
use crate::text::words::quoted;

fn header<'a>(plan: &Entity<'a>) -> Option<Record<'a>> {
    plan.record.record("header")
}

fn status<'a>(plan: &Entity<'a>) -> Option<&'a str> {
    header(plan)?.choice("status")
}

pub fn check<'a>(context: &mut Context<'a>, index: &Index<'a>) {
    let (mut tasks_by_plan, mut homeless): (HashMap<usize, Vec<Entity>>, Vec<Entity>) = Default::default();
    for task in index.all(&TASK) {
        tasks::check(context, index, &task);
        match tasks::plan_of(index, &task) {
            Target::Found(plan) => tasks_by_plan.entry(plan.file.index).or_default().push(task),
            _ => homeless.push(task),
        }
    }
    let graph = tasks::graph(context, index, &homeless);
    context.report_all(graph.cycles());

    let is_one_named = context.files.iter().any(|file| file.member.is_named && (file.is(&PLAN) || file.is(&TASK)));
    let (mut archived_files, mut unshown_files) = (HashSet::new(), HashSet::new());
    for entity in index.all(&PLAN) {
        let tasks = tasks_by_plan.remove(&entity.file.index).unwrap_or_default();
        let files = || tasks.iter().chain([&entity]).map(|entity| entity.file);
        let is_shown = if is_one_named {
            files().any(|file| file.member.is_named)
        } else {
            !matches!(status(&entity), Some("complete" | "archived"))
        };
        check_plan(context, index, &entity, &tasks, is_shown);
        archived_files.extend(files().map(|file| file.index).filter(|_| status(&entity) == Some("archived")));
        unshown_files.extend(files().map(|file| file.index).filter(|_| !is_shown));
    }
    lineage(context, index);
    let mut open = index.all(&PLAN).filter(|plan| status(plan) == Some("open")).filter_map(|plan| header(&plan));
    if let Some(first) = open.next() {
        context.report_all(open.map(|other| {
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

    let files = context.files;
    context.findings.retain_mut(|finding| {
        finding.breaks_graph &= !unshown_files.contains(&finding.place.file);
        !archived_files.contains(&finding.place.file) || files[finding.place.file].level(finding) == Level::Error
    });
}

fn check_plan<'a>(
    context: &mut Context<'a>,
    index: &Index<'a>,
    entity: &Entity<'a>,
    tasks: &[Entity<'a>],
    is_shown: bool,
) {
    let plan = Plan {
        record: entity.record,
        header: header(entity),
        tasks: tasks.iter().map(|task| Task::new(task.record)).collect(),
    };
    context.report_all(plan_rules::review_and_completeness(&plan, context.edition));
    context.report_all(plan_rules::unfinished_tasks(&plan));
    for task in &plan.tasks {
        context.report_all(plan_rules::acceptance_form(task).into_iter().chain(budget::over(
            task.record,
            task.record.node.word_count(),
            budget::TASK,
        )));
    }
    let graph = tasks::graph(context, index, tasks);
    context.report_all(graph.cycles().into_iter().chain(graph.premature_starts()).chain(graph.orphans()));
    if is_shown {
        context.offer_agenda(|| plan_rules::agenda(entity.file.index, &plan, &graph));
    }
}

fn lineage(context: &mut Context, index: &Index) {
    const FIELD: &str = "previous_plan_archived";
    let mut successions = Vec::new();
    for plan in index.all(&PLAN) {
        let Some(node) = plan.record.get(FIELD) else { continue };
        let finding = |rule, what: String| {
            plan.record.finding(rule, FIELD, format!("{} follows {what}", plan.name())).schema_id("unresolved_relation")
        };
        match index.follow(plan.record, FIELD, node, &PLAN) {
            Target::Doubtful => {}
            Target::Absent => {
                let what = format!("plan {}, which does not exist", quoted(node.filled().unwrap_or_default()));
                context.report(
                    finding(Rule::UnknownReference, what).help("give the id of an archived plan, or remove the key"),
                );
            }
            Target::Found(previous) if previous.id == plan.id => {
                context.report(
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
                    context.report(
                        finding
                            .related(header.place("status"), "its status")
                            .help("archive that plan, or remove the key"),
                    );
                }
                successions.push((previous.id, plan));
            }
        }
    }
    context.report_all(ids::repeats(successions).map(|(first, second)| {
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
}
