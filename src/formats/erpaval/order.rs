//! The order that the specs give to the tasks of a session.

use std::collections::{HashMap, HashSet};

use super::packets::Packet;
use super::{SPEC, specs};
use crate::formats::{Context, Role};
use crate::model::graph::Graph;
use crate::text::paths;

#[derive(Default)]
pub struct Specs<'a> {
    graphs: Vec<Graph<'a>>,
    by_folder: HashMap<&'a str, usize>,
    by_criterion: HashMap<String, Vec<usize>>,
}

impl<'a> Specs<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let mut specs = Specs::default();
        for (index, file) in context.files_of(&SPEC).filter(|file| file.member.role == Role::Context).enumerate() {
            let (graph, _) = specs::criteria(file);
            for criterion in graph.indices() {
                specs.by_criterion.entry(graph.task(criterion).id.to_string()).or_default().push(index);
            }
            specs.by_folder.insert(paths::name(paths::parent(file.path())), index);
            specs.graphs.push(graph);
        }
        specs
    }

    fn cited_by(&self, task: &Packet) -> Option<usize> {
        let mut parts = task.record?.text("ac_source")?.split(['/', '\\', '#', ' ', ':', ',', '(', ')']);
        parts.find_map(|part| self.by_folder.get(part).copied())
    }

    /// The one spec that has the most of these tasks' criteria. If any are cited, it is one of those.
    fn closest_to(&self, tasks: &[&Packet]) -> Option<usize> {
        let cited: HashSet<usize> = tasks.iter().filter_map(|task| self.cited_by(task)).collect();
        let mut shared = vec![0; self.graphs.len()];
        let holders = tasks.iter().filter_map(|task| self.by_criterion.get(task.criterion()?)).flatten();
        holders.filter(|spec| cited.is_empty() || cited.contains(spec)).for_each(|&spec| shared[spec] += 1);
        let most = shared.iter().max().filter(|&&most| most > 0)?;
        let first = shared.iter().position(|count| count == most);
        first.filter(|_| first == shared.iter().rposition(|count| count == most))
    }

    /// Gives each task without a list of its own the dependencies of its criterion. False if no spec has any of them.
    pub fn link(&self, tasks: &[&Packet], graph: &mut Graph) -> bool {
        let (closest, mut has_linked) = (self.closest_to(tasks), false);
        for (index, task) in tasks.iter().enumerate().filter(|(_, task)| task.blockers.is_none()) {
            let Some(spec) = self.cited_by(task).or(closest).map(|spec| &self.graphs[spec]) else { continue };
            let mut open = Vec::from_iter(task.criterion().and_then(|id| spec.find(id)));
            has_linked |= !open.is_empty();
            let mut seen = HashSet::new();
            while let Some(criterion) = open.pop() {
                for (dependency, _) in spec.dependencies(criterion).into_iter().filter(|&(next, _)| seen.insert(next)) {
                    match graph.find(&spec.task(dependency).id) {
                        Some(other) => graph.link(index, other, task.place("task_id")),
                        // A criterion without a packet still passes on what it waits on.
                        None => open.push(dependency),
                    }
                }
            }
        }
        has_linked
    }
}
