//! Agentera's state under `.agentera/`: in single files such as `plan.yaml`, or in the layout of [`entities`].

pub mod artifacts;
pub mod budget;
pub mod compaction;
pub mod entities;
pub mod history;
mod index;
pub mod layout;
pub mod log;
mod merge;
mod numbering;
pub mod plan;
pub mod progress;
pub mod recording;
mod references;
pub mod starter;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::merging::{FilesToCome, Merge, MergeInput, MergeOutput, Unmergeable};
use super::recording::{EditablePlan, Editor, RecordRequest, RecordResult};
use super::{Analysis, Context, File, FilePolicy, Format, FormatInfo, Kind, Member, Unit};
use crate::formats::Finder;
use crate::model::error::Result;
use crate::model::index::Index;
use crate::model::schema::Schema;
use crate::model::snapshot::Snapshot;
use crate::syntax::{Node, Syntax};

pub use super::{CONFIG_FILE, OWN_FOLDER as FOLDER};

pub static PLAN: Kind =
    Kind::new("plan", Syntax::Yaml, "plan").with_tasks().with_signature(&["header", "what", "why", "scope", "tasks"]);
pub static PROGRESS: Kind =
    Kind { has_cycles: true, ..Kind::new("progress", Syntax::Yaml, "progress").with_signature(&["cycles", "archive"]) };
/// A placeholder for a missing progress log, so that the rules against a base can report that it was deleted.
static ABSENT_LOG: Kind = Kind { schema: None, ..Kind::new("absent", Syntax::Unread, "") };
pub static SINGLE_FILES: [&Kind; 2] = [&PLAN, &PROGRESS];

pub struct Agentera;

impl Format for Agentera {
    fn info(&self) -> FormatInfo {
        FormatInfo { archive: Some(recording::ARCHIVE), ..FormatInfo::marked_by(&[FOLDER]) }
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: LazyLock<Vec<&Kind>> =
            LazyLock::new(|| SINGLE_FILES.into_iter().chain(artifacts::KINDS).chain(entities::kinds()).collect());
        &KINDS
    }

    fn discover(&self, root: &Path, finder: &Finder) -> Vec<Unit> {
        if finder.or_report(entities::is_in_use(root, finder.snapshot)) {
            return entities::discover(root, finder);
        }
        layout::discover(root, finder)
    }

    fn files_elsewhere(&self, root: &Path, snapshot: &dyn Snapshot) -> Vec<PathBuf> {
        layout::Mapping::read(root, snapshot).map(|mapping| mapping.paths()).unwrap_or_default()
    }

    fn kind_by_name(&self, path: &Path) -> Option<&'static Kind> {
        SINGLE_FILES.into_iter().find(|kind| artifacts::is_named_for(kind, path))
    }

    fn recognises(&self, kind: &Kind, root: Node, schema: &Schema) -> bool {
        schema.shares_a_key(kind.name, root)
    }

    fn base_members(&self, unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
        history::base_members(unit, revision).into_iter().chain(entities::base_members(unit, revision)).collect()
    }

    fn archived(&self, root: &Path, snapshot: &dyn Snapshot) -> Vec<Member> {
        layout::archived_plans(root, snapshot)
    }

    fn usual_path(&self, kind: &Kind, root: &Path, snapshot: &dyn Snapshot) -> Option<PathBuf> {
        if !SINGLE_FILES.contains(&kind) {
            return None;
        }
        layout::locate(root, snapshot, kind).ok()
    }

    fn analyze(&self, context: &Context) -> Analysis {
        let mut analysis = entities::analyze(context);
        analysis.findings.extend(history::check_logs(context));
        for (file, record) in context.records_of(&PLAN) {
            analyze_plan(context, file, &plan::Plan::new(record), &mut analysis);
        }
        for (_, record) in context.records_of(&PROGRESS) {
            let log = log::Log::new(record);
            analysis.findings.extend(progress::check(context, &log));
            if context.needs_index {
                analysis.index = index::of_log(&log);
            }
        }
        for file in context.files {
            if file.member.is_archived {
                analysis.policies.push((file.index, FilePolicy::ARCHIVED));
            }
            let is_artifact = artifacts::KINDS.contains(&file.kind) || !self.kinds().contains(&file.kind);
            if is_artifact && let Some(root) = file.record() {
                analysis.findings.extend(artifacts::check(file, root));
            }
        }
        if context.needs_plans {
            analysis.cycles = recording::cycles(context);
        }
        analysis
    }

    fn index(&self, files: &[&File]) -> Option<Index> {
        index::read(files)
    }

    fn merger(&self, kind: &Kind) -> Option<&dyn Merge> {
        let is_mergeable = *kind == PLAN || history::LOGS.contains(&kind) || *kind == entities::TASK;
        if is_mergeable { Some(self) } else { None }
    }

    /// `plan new` and `log add` create the plan and the log. A folder with only a configuration gets neither.
    fn files_to_come(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<FilesToCome> {
        let mut files = FilesToCome::default();
        if entities::is_in_use(root, snapshot)? {
            files.globs.push(format!("{}/plan/plan_task/*.yaml", entities::TREE));
            return Ok(files);
        }
        let units = Finder::strictly(snapshot, |finder| layout::discover(root, finder))?;
        let mut members = units.into_iter().flat_map(|unit| unit.members);
        if members.any(|member| member.kind.schema.is_some()) {
            files.paths.extend(SINGLE_FILES.iter().filter_map(|kind| self.usual_path(kind, root, snapshot)));
        }
        Ok(files)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }
}

fn analyze_plan(context: &Context, file: &File, plan: &plan::Plan, analysis: &mut Analysis) {
    if file.member.is_archived {
        analysis.findings.extend(plan::unfinished_in_archive(plan, context.base));
        return;
    }
    let (graph, unresolved) = plan.graph();
    analysis.findings.extend(plan::check(plan, &graph, context.edition));
    analysis.findings.extend(unresolved);
    analysis.findings.extend(references::previous_plan(plan.record));
    if context.needs_plans {
        analysis.plans.extend(plan.schedule(file.index, &graph));
    }
    if context.needs_index || !context.base.is_empty() {
        analysis.index = index::of_plan(plan, &graph);
        history::check_plan(context, file, &analysis.index, &mut analysis.findings);
    }
}

impl Merge for Agentera {
    fn merge(&self, input: &MergeInput) -> Result<MergeOutput, Unmergeable> {
        merge::merge(input)
    }
}

impl Editor for Agentera {
    fn plan<'a>(
        &self,
        context: &'a Context<'a>,
        request: &RecordRequest,
    ) -> RecordResult<Box<dyn EditablePlan<'a> + 'a>> {
        Ok(Box::new(recording::YamlPlan::read(context, request)?))
    }
}
