//! ERPAVal: sessions, specs with their task lists, lessons and the index, under `.erpaval/`.

mod agenda;
mod lessons;
mod notation;
mod packets;
mod references;
mod session;
mod specs;

use std::path::Path;

use super::{Context, Format, Kind, Member, Role, Treatment, Unit};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::graph::agenda::Agenda;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;
use crate::text::{paths, words};

const FOLDER: &str = ".erpaval";
const PHASES: [&str; 4] = ["explore", "research", "plan", "validate"];

const fn kind(name: &'static str, syntax: Syntax) -> Kind {
    Kind::new(name, syntax, "erpaval")
}

static TASK: Kind = kind("erpaval-task", Syntax::FrontMatter).with_tasks();
static PHASE: Kind = kind("erpaval-phase", Syntax::FrontMatter).with_tasks();
static INTAKE: Kind = kind("erpaval-intake", Syntax::Yaml).known_by(&["raw_request"]);
static SESSION: Kind = kind("erpaval-session", Syntax::Yaml).known_by(&["classifier_trace", "cycles_executed"]);
static VALIDATION: Kind = kind("erpaval-validation", Syntax::Yaml).known_by(&["validation_id"]);
static EXPLORE: Kind = kind("erpaval-explore", Syntax::Yaml);
static RESEARCH: Kind = kind("erpaval-research", Syntax::Yaml);
static RECALL: Kind = kind("erpaval-recall", Syntax::Yaml);
static LESSONS: Kind = kind("erpaval-lessons", Syntax::Yaml);
static SPEC: Kind = kind("erpaval-spec", Syntax::Markdown).with_tasks();
static TASK_LIST: Kind = kind("erpaval-task-list", Syntax::Markdown).with_tasks();
static LESSON: Kind = kind("erpaval-lesson", Syntax::FrontMatter);
static INDEX: Kind = kind("erpaval-index", Syntax::Markdown);
static SESSIONS_FOLDER: Kind = kind("erpaval-sessions", Syntax::Unread);

pub struct Erpaval;

fn packet_kind(path: &Path) -> Option<&'static Kind> {
    match &*paths::stem(path).to_ascii_lowercase() {
        _ if !paths::is_yaml(path) => None,
        "intake" => Some(&INTAKE),
        "session" => Some(&SESSION),
        "validation" => Some(&VALIDATION),
        "explore" => Some(&EXPLORE),
        "recall" => Some(&RECALL),
        "lessons" => Some(&LESSONS),
        stem => stem.starts_with("research-").then_some(&RESEARCH),
    }
}

fn task_kind(path: &Path) -> Option<&'static Kind> {
    let stem = paths::stem(path);
    match stem.split('-').next() {
        _ if !paths::has_extension(path, "md") => None,
        _ if words::after("T-", stem).is_some() => Some(&TASK),
        first => PHASES.iter().any(|&phase| first == Some(phase)).then_some(&PHASE),
    }
}

fn spec_kind(path: &Path) -> Option<&'static Kind> {
    [("spec.md", &SPEC), ("tasks.md", &TASK_LIST)]
        .into_iter()
        .find(|(name, _)| paths::name(path).eq_ignore_ascii_case(name))
        .map(|(_, kind)| kind)
}

impl Format for Erpaval {
    fn marker(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 13] = [
            &TASK,
            &PHASE,
            &INTAKE,
            &SESSION,
            &VALIDATION,
            &EXPLORE,
            &RESEARCH,
            &RECALL,
            &LESSONS,
            &SPEC,
            &TASK_LIST,
            &LESSON,
            &INDEX,
        ];
        &KINDS
    }

    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        let folder = root.join(FOLDER);
        let mut units = Vec::new();
        for spec in snapshot.folders(&folder.join("specs"))? {
            units.push(Unit::new(&Erpaval, Member::all_in(&spec, snapshot, spec_kind)?));
        }
        let specs = units.iter().flat_map(|unit| &unit.members).filter(|member| *member.kind == SPEC);
        let specs: Vec<Member> = specs.map(|spec| spec.clone().in_role(Role::Context)).collect();

        let mut sessions = snapshot.folders(&folder.join("sessions"))?;
        sessions.retain(|session| paths::name(session).starts_with("session-"));
        for session in &sessions {
            let mut members = Member::all_in(&session.join("tasks"), snapshot, task_kind)?;
            let has_tasks = members.iter().any(|member| *member.kind == TASK);
            members.extend(Member::all_in(session, snapshot, packet_kind)?);
            members.extend(specs.iter().filter(|_| has_tasks).cloned());
            units.push(Unit::new(&Erpaval, members));
        }

        let mut knowledge = Member::all_in(&folder, snapshot, |path| {
            paths::name(path).eq_ignore_ascii_case("INDEX.md").then_some(&INDEX)
        })?;
        for category in snapshot.folders(&folder.join("solutions"))? {
            knowledge.extend(Member::all_in(&category, snapshot, |path| {
                paths::has_extension(path, "md").then_some(&LESSON)
            })?);
        }
        knowledge.extend(sessions.first().map(|session| Member::new(paths::parent(session), &SESSIONS_FOLDER)));
        units.push(Unit::new(&Erpaval, knowledge));
        Ok(units)
    }

    /// Sessions with tasks stand in for the specs.
    fn regroup_for_agendas(&self, units: Vec<Unit>, _snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        let (sessions, others): (Vec<_>, Vec<_>) =
            units.into_iter().partition(|unit| unit.members.iter().any(|member| *member.kind == TASK));
        Ok(if sessions.is_empty() { others } else { sessions })
    }

    fn check(&self, context: &Context) -> Vec<Finding> {
        let packets = packets::read(context);
        let parts = [
            packets::check(&packets),
            session::check(context, &packets),
            specs::check(context),
            lessons::check(context),
        ];
        parts.into_iter().flatten().collect()
    }

    fn agendas(&self, context: &Context) -> Vec<Agenda> {
        agenda::of_session(context, &packets::read(context)).into_iter().chain(specs::agenda(context)).collect()
    }

    fn treatments(&self, context: &Context) -> Vec<(usize, Treatment)> {
        context.files_of(&LESSON).map(|file| (file.index, Treatment::LooseFrontMatter)).collect()
    }
}
