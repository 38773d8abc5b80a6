//! The Pi harness: Structured Planning's plans and specs, task DAGs, and plan packets.

mod packet;
mod plan;

use std::path::Path;

use super::{Analysis, Context, Format, FormatInfo, Kind, Member, Starter, Unit};
use crate::finding::Finding;
use crate::formats::Finder;
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;
use crate::syntax::Syntax;
use crate::text::paths;

const FOLDER: &str = ".pi/harness";
const PACKET_FILE: &str = "plan-packet.yaml";

static PLAN: Kind =
    Kind::new("pi-plan", Syntax::Json, "pi").with_tasks().with_signature(&["nodes", "review_status", "dag_valid"]);
static SPEC: Kind =
    Kind::new("pi-spec", Syntax::Json, "pi").with_signature(&["success_criteria", "ambiguity_flags", "intent_summary"]);
static DAG: Kind = Kind::new("pi-dag", Syntax::Yaml, "pi").with_tasks().with_signature(&["tasks", "generated"]);
static PACKET: Kind =
    Kind::new("pi-packet", Syntax::Yaml, "pi").with_tasks().with_signature(&["plan_id", "execution_plan"]);

pub struct Pi;

impl Format for Pi {
    fn info(&self) -> FormatInfo {
        let files = &[
            (".pi/harness/specs/starter.json", include_str!("starter/spec.json")),
            (".pi/harness/plans/starter.json", include_str!("starter/plan.json")),
        ];
        let starter = Some(Starter { name: "pi", files });
        FormatInfo { starter, ..FormatInfo::marked_by(&[FOLDER]) }
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 4] = [&PLAN, &SPEC, &DAG, &PACKET];
        &KINDS
    }

    fn discover(&self, root: &Path, finder: &Finder) -> Vec<Unit> {
        let folder = root.join(FOLDER);
        let is_json = |path: &Path| paths::has_extension(path, "json") && !paths::stem(path).ends_with(".schema");
        let tentative = |path: &Path, kind| Unit { is_tentative: true, ..Unit::single(path, kind) };
        // Plans and specs are one unit, so that a spec is read only once however many plans refer to it.
        let mut members = Vec::new();
        for (name, kind) in [("specs", &SPEC), ("plans", &PLAN)] {
            let files = finder.files(&folder.join(name), &is_json);
            members.extend(files.into_iter().map(|path| Member::new(path, kind)));
        }
        let mut units = vec![Unit { is_tentative: true, ..Unit::new(&Pi, members) }];
        units.extend(finder.files(&folder.join("plans"), &paths::is_yaml).iter().map(|path| tentative(path, &DAG)));
        for run in finder.folders(&folder.join("runs")) {
            let packets = finder.files(&run, &|path| self.kind_by_name(path).is_some());
            units.extend(packets.iter().map(|path| Unit::single(path, &PACKET)));
        }
        units
    }

    fn kind_by_name(&self, path: &Path) -> Option<&'static Kind> {
        paths::name(path).eq_ignore_ascii_case(PACKET_FILE).then_some(&PACKET)
    }

    fn analyze(&self, context: &Context) -> Analysis {
        let mut analysis = Analysis { findings: check(context), ..Analysis::default() };
        if context.needs_plans {
            analysis.plans = schedules(context);
            analysis.plan_of_file = plan_of_each_file(context);
        }
        analysis
    }
}

fn check(context: &Context) -> Vec<Finding> {
    let specs = plan::SpecIndex::new(context);
    let plans = context.records_of(&PLAN).flat_map(|(file, plan)| plan::check(&specs, file, plan));
    plans
        .chain(context.records_of(&SPEC).flat_map(|(_, spec)| plan::open_ambiguities(spec)))
        .chain(context.records_of(&PACKET).flat_map(|(_, packet)| packet::check(packet)))
        .chain(context.records_of(&DAG).flat_map(|(_, dag)| DAG_TASKS.graph(dag).1))
        .collect()
}

fn schedules(context: &Context) -> Vec<Schedule> {
    let plans = context
        .records_of(&PLAN)
        .filter(|(file, _)| file.member.is_selected)
        .map(|(file, plan)| plan::schedule(file.index, plan));
    let packets = context.records_of(&PACKET).map(|(file, packet)| packet::schedule(file.index, packet));
    let dags = context
        .records_of(&DAG)
        .map(|(file, dag)| Schedule::new(file.index, paths::stem(file.path()), &DAG_TASKS.graph(dag).0));
    plans.chain(packets).chain(dags).flatten().collect()
}

fn plan_of_each_file(context: &Context) -> Vec<(usize, Option<usize>)> {
    context.files_of(&PLAN).map(|file| (file.index, file.member.is_selected.then_some(file.index))).collect()
}

/// Plans, DAGs and packets each have a list of tasks. The lists differ only in the names of their keys.
struct TaskKeys {
    noun: &'static str,
    list: &'static str,
    id: &'static str,
    name: &'static str,
    dependencies: &'static str,
    has_status: bool,
}

const NODES: TaskKeys = TaskKeys {
    noun: "node",
    list: "nodes",
    id: "task_id",
    name: "title",
    dependencies: "dependencies",
    has_status: true,
};
const DAG_TASKS: TaskKeys = TaskKeys {
    noun: "task",
    list: "tasks",
    id: "id",
    name: "description",
    dependencies: "dependsOn",
    has_status: false,
};
const WORK_ITEMS: TaskKeys = TaskKeys {
    noun: "work item",
    list: "work_items",
    id: "work_item_id",
    name: "title",
    dependencies: "depends_on",
    has_status: false,
};

impl TaskKeys {
    /// The graph of the tasks in `parent`, and the findings about their ids and dependencies.
    fn graph<'a>(&self, parent: Record<'a>) -> (Graph<'a>, Vec<Finding>) {
        let mut graph = Graph::new(Terms { noun: self.noun, field: self.dependencies, ids: Ids::Named });
        let mut findings = Vec::new();
        for task in parent.records(self.list) {
            let [id, name] = [self.id, self.name].map(|key| task.text(key).unwrap_or_default());
            let state = State::named(task.choice("status").filter(|_| self.has_status));
            let (_, duplicate) = graph.add_named(Task::new(id, name, state, task.place(self.id)));
            findings.extend(duplicate.map(|finding| finding.field(self.id)));
        }
        for (index, task) in parent.records(self.list).enumerate() {
            findings.extend(
                task.texts(self.dependencies).filter_map(|(id, node)| graph.link_named(index, &id, node.place())),
            );
        }
        findings.extend(graph.cycles());
        (graph, findings)
    }
}
