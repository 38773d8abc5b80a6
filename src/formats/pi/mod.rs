//! The Pi harness: Structured Planning's plans and specs, task DAGs, and plan packets.

mod packet;
mod plan;
mod tasks;

use std::path::Path;

use super::{Context, File, Format, Kind, Member, Starter, Treatment, Unit};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;
use crate::text::paths;
use tasks::DAG_TASKS;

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
        // One unit, so that the specs are read once however many plans answer them.
        let mut members = Vec::new();
        for (name, kind) in [("specs", &SPEC), ("plans", &PLAN)] {
            members
                .extend(snapshot.files(&folder.join(name), &is_json)?.into_iter().map(|path| Member::new(path, kind)));
        }
        let mut units = vec![Unit { is_tentative: true, ..Unit::new(&Pi, members) }];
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

    fn starter(&self) -> Option<Starter> {
        let files = &[
            (".pi/harness/specs/starter.json", include_str!("starter/spec.json")),
            (".pi/harness/plans/starter.json", include_str!("starter/plan.json")),
        ];
        Some(Starter { name: "pi", files })
    }

    fn check(&self, context: &Context) -> Vec<Finding> {
        let specs = plan::Specs::new(context);
        let plans = context.records_of(&PLAN).flat_map(|(file, plan)| plan::check(&specs, file, plan));
        plans
            .chain(context.records_of(&SPEC).flat_map(|(_, spec)| plan::open_ambiguities(spec)))
            .chain(context.records_of(&PACKET).flat_map(|(_, packet)| packet::check(packet)))
            .chain(context.records_of(&DAG).flat_map(|(_, dag)| DAG_TASKS.graph(dag).1))
            .collect()
    }

    fn treatments(&self, context: &Context) -> Vec<(usize, Treatment)> {
        let treatment =
            |file: &File| if file.member.is_wanted { Treatment::InPlan(file.index) } else { Treatment::Unscheduled };
        context.files_of(&PLAN).map(|file| (file.index, treatment(file))).collect()
    }

    fn schedules(&self, context: &Context) -> Vec<Schedule> {
        let plans = context
            .records_of(&PLAN)
            .filter(|(file, _)| file.member.is_wanted)
            .map(|(file, plan)| plan::schedule(file.index, plan));
        let packets = context.records_of(&PACKET).map(|(file, packet)| packet::schedule(file.index, packet));
        let dags = context
            .records_of(&DAG)
            .map(|(file, dag)| Schedule::new(file.index, paths::stem(file.path()), &DAG_TASKS.graph(dag).0));
        plans.chain(packets).chain(dags).flatten().collect()
    }
}
