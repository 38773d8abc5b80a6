//! ERPAVal: sessions, specs with their task lists, lessons and the index, under `.erpaval/`.

mod layout;
mod lessons;
mod notation;
mod packets;
mod schedule;
mod session;
mod specs;

use std::path::Path;

use super::{Analysis, Context, FilePolicy, Format, FormatInfo, Kind, Member, Role, Starter, Unit};
use crate::finding::Finding;
use crate::formats::Finder;
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;

const FOLDER: &str = ".erpaval";
const PHASES: [&str; 4] = ["explore", "research", "plan", "validate"];

const fn kind(name: &'static str, syntax: Syntax) -> Kind {
    Kind::new(name, syntax, "erpaval")
}

static TASK: Kind = kind("erpaval-task", Syntax::FrontMatter).with_tasks();
static PHASE: Kind = kind("erpaval-phase", Syntax::FrontMatter).with_tasks();
static INTAKE: Kind = kind("erpaval-intake", Syntax::Yaml).with_signature(&["raw_request"]);
static SESSION: Kind = kind("erpaval-session", Syntax::Yaml).with_signature(&["classifier_trace", "cycles_executed"]);
static VALIDATION: Kind = kind("erpaval-validation", Syntax::Yaml).with_signature(&["validation_id"]);
static EXPLORE: Kind = kind("erpaval-explore", Syntax::Yaml);
static RESEARCH: Kind = kind("erpaval-research", Syntax::Yaml);
static RECALL: Kind = kind("erpaval-recall", Syntax::Yaml);
static LESSONS: Kind = kind("erpaval-lessons", Syntax::Yaml);
static SPEC: Kind = kind("erpaval-spec", Syntax::Markdown).with_tasks();
static TASK_LIST: Kind = kind("erpaval-task-list", Syntax::Markdown).with_tasks();
static LESSON: Kind = kind("erpaval-lesson", Syntax::FrontMatter);
static INDEX: Kind = kind("erpaval-index", Syntax::Markdown);
static SESSIONS_FOLDER: Kind = kind("erpaval-sessions", Syntax::Unread);
static SESSION_FOLDER: Kind = kind("erpaval-session-folder", Syntax::Unread);
static MISPLACED_TASK: Kind = kind("erpaval-misplaced-task", Syntax::Unread);
static MISPLACED_LESSON: Kind = kind("erpaval-misplaced-lesson", Syntax::Unread);

pub struct Erpaval;

impl Format for Erpaval {
    fn info(&self) -> FormatInfo {
        // ERPAVal creates its sessions itself, so the starter has none.
        let files = &[
            (".erpaval/INDEX.md", include_str!("starter/index.md")),
            (".erpaval/specs/001-starter/spec.md", include_str!("starter/spec.md")),
        ];
        let starter = Some(Starter { name: "erpaval", files });
        FormatInfo { starter, has_plans_across_units: true, ..FormatInfo::marked_by(&[FOLDER]) }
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

    fn discover(&self, root: &Path, finder: &Finder) -> Vec<Unit> {
        layout::discover(&root.join(FOLDER), finder).into_iter().map(|members| Unit::new(&Erpaval, members)).collect()
    }

    /// If any session has tasks, `next` shows the sessions instead of the specs. They become one unit, so that each
    /// spec is read only once.
    fn regroup_for_schedules(&self, units: Vec<Unit>, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        let (sessions, others): (Vec<_>, Vec<_>) =
            units.into_iter().partition(|unit| unit.members.iter().any(|member| *member.kind == TASK));
        let mut members: Vec<Member> = sessions.into_iter().flat_map(|unit| unit.members).collect();
        let Some(first) = members.first() else { return Ok(others) };
        let folder = first.path.ancestors().find(|folder| folder.ends_with(FOLDER));
        let Some(folder) = folder else { return Ok(vec![Unit::new(&Erpaval, members)]) };
        let specs = Finder::strictly(snapshot, |finder| layout::specs(folder, finder))?.into_iter().flatten();
        members.extend(specs.filter(|member| *member.kind == SPEC).map(|spec| spec.in_role(Role::Context)));
        Ok(vec![Unit::new(&Erpaval, members)])
    }

    fn analyze(&self, context: &Context) -> Analysis {
        let mut analysis = Analysis { findings: check(context), ..Analysis::default() };
        analysis.policies = context.files_of(&LESSON).map(|file| (file.index, FilePolicy::LooseFrontMatter)).collect();
        if context.needs_plans {
            analysis.plans = schedules(context);
            analysis.plan_of_file = plan_of_each_file(context);
        }
        analysis
    }
}

fn check(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for session in layout::sessions(context) {
        let packets = packets::read(&session);
        findings.extend(packets::check(&packets).into_iter().chain(session::check(&session, &packets)));
    }
    findings.extend([layout::check(context), specs::check(context), lessons::check(context)].into_iter().flatten());
    findings
}

fn schedules(context: &Context) -> Vec<Schedule> {
    let specs = schedule::SpecGraphs::new(context);
    layout::sessions(context)
        .filter_map(|session| schedule::of_session(&session, &specs))
        .chain(specs::schedule(context))
        .collect()
}

fn plan_of_each_file(context: &Context) -> Vec<(usize, Option<usize>)> {
    let of_sessions = layout::sessions(context).flat_map(|session| {
        let plan = schedule::shown_file(&session).map(|file| file.index);
        session.files.iter().map(move |file| (file.index, plan))
    });
    of_sessions.collect()
}
