//! The Pi harness: Structured Planning's plans and specs, task DAGs, and plan packets.

mod packet;
mod plan;

use std::path::Path;

use super::{Context, Format, Kind, Member, Role, Unit};
use crate::model::error::Result;
use crate::model::graph::agenda::Agenda;
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;
use crate::text::paths;

const FOLDER: &str = ".pi/harness";
const PACKET_FILE: &str = "plan-packet.yaml";

static PLAN: Kind =
    Kind::new("pi-plan", Syntax::Json, "pi").with_tasks().known_by(&["nodes", "review_status", "dag_valid"]);
static SPEC: Kind =
    Kind::new("pi-spec", Syntax::Json, "pi").known_by(&["success_criteria", "ambiguity_flags", "intent_summary"]);
static DAG: Kind = Kind::new("pi-dag", Syntax::Yaml, "pi").with_tasks().known_by(&["tasks", "generated"]);
static PACKET: Kind = Kind::new("pi-packet", Syntax::Yaml, "pi").with_tasks().known_by(&["plan_id", "execution_plan"]);

pub struct Pi;

impl Format for Pi {
    fn marker(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 4] = [&PLAN, &SPEC, &DAG, &PACKET];
        &KINDS
    }

    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        let folder = root.join(FOLDER);
        let is_json = |path: &Path| paths::has_extension(path, "json") && !paths::stem(path).ends_with(".schema");
        let tentative = |path: &Path, kind| Unit { is_tentative: true, ..Unit::single(path, kind) };
        let specs = snapshot.files(&folder.join("specs"), &is_json)?;
        let mut units: Vec<Unit> = specs.iter().map(|path| tentative(path, &SPEC)).collect();
        for path in snapshot.files(&folder.join("plans"), &is_json)? {
            let mut unit = tentative(&path, &PLAN);
            unit.members.extend(specs.iter().map(|spec| Member::new(spec, &SPEC).in_role(Role::Context)));
            units.push(unit);
        }
        units.extend(snapshot.files(&folder.join("plans"), &paths::is_yaml)?.iter().map(|path| tentative(path, &DAG)));
        for run in snapshot.folders(&folder.join("runs"))? {
            units.extend(
                snapshot
                    .files(&run, &|path| self.kind_by_name(path).is_some())?
                    .iter()
                    .map(|path| Unit::single(path, &PACKET)),
            );
        }
        Ok(units)
    }

    fn kind_by_name(&self, path: &Path) -> Option<&'static Kind> {
        paths::name(path).eq_ignore_ascii_case(PACKET_FILE).then_some(&PACKET)
    }

    fn check(&self, context: &mut Context) {
        context.records_of(&PLAN).for_each(|(file, record)| plan::check(context, file, record));
        context.records_of(&SPEC).for_each(|(_, spec)| context.report_all(plan::open_ambiguities(spec)));
        context.records_of(&PACKET).for_each(|(file, record)| packet::check(context, file.index, record));
        for (file, dag) in context.records_of(&DAG) {
            let graph =
                graph(context, dag.records("tasks"), "task", ["id", "description", "dependsOn"], |_| State::Unknown);
            context.offer_agenda(|| Agenda::new(file.index, paths::stem(file.path()), &graph));
        }
    }
}

/// The graph of `tasks`, with its faults reported. The keys are those of a task's id, name and dependencies.
fn graph<'a>(
    context: &mut Context,
    tasks: impl Iterator<Item = Record<'a>> + Clone,
    noun: &'static str,
    [id, name, field]: [&'static str; 3],
    state: fn(Record) -> State,
) -> Graph<'a> {
    let mut graph = Graph::new(Terms { noun, field, ids: Ids::Named });
    for task in tasks.clone() {
        let (_, duplicate) = graph.add_named(Task::new(
            task.text(id).unwrap_or_default(),
            task.text(name).unwrap_or_default(),
            state(task),
            task.place(id),
        ));
        context.report_all(duplicate.map(|finding| finding.field(id)));
    }
    for (index, task) in tasks.enumerate() {
        context.report_all(
            task.texts(field).filter_map(|(dependency, node)| graph.link_named(index, &dependency, node.place())),
        );
    }
    context.report_all(graph.cycles());
    graph
}
