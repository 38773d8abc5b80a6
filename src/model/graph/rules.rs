//! The rules that apply to any task graph.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use petgraph::graph::NodeIndex;
use petgraph::unionfind::UnionFind;

use super::schedule::Step;
use super::{Graph, State};
use crate::finding::{Finding, Rule};
use crate::text::Place;
use crate::text::words::{self, plural};

/// The message of a circular dependency shows this many edges, and counts the rest.
const MAX_EDGES_SHOWN: usize = 10;

impl Graph<'_> {
    pub fn finding(&self, rule: Rule, task: usize, place: Place, message: String) -> Finding {
        Finding::new(rule, place, message).subject(self.subject(task)).field(self.terms.field)
    }

    /// One finding for each set of tasks that depend on each other (a strongly connected component).
    pub fn cycles(&self) -> Vec<Finding> {
        // In most plans every task comes after its dependencies, and then there can be no cycle.
        if self.graph.raw_edges().iter().all(|edge| edge.target() < edge.source()) {
            return Vec::new();
        }
        // Unlike `tarjan_scc`, this does not recurse, so a long chain cannot overflow the stack.
        let components = petgraph::algo::kosaraju_scc(&self.graph);
        let is_circular = |component: &&Vec<NodeIndex>| {
            component.len() > 1 || component.iter().any(|&task| self.graph.contains_edge(task, task))
        };
        components.iter().filter(is_circular).filter_map(|component| self.cycle(component)).collect()
    }

    fn cycle(&self, component: &[NodeIndex]) -> Option<Finding> {
        let lowest = component
            .iter()
            .map(|task| task.index())
            .min_by(|&a, &b| words::natural_order(&self.task(a).id, &self.task(b).id))?;
        let edges = self.shortest_cycle(lowest, component)?;
        let mut path = self.short_name(lowest);
        edges.iter().take(MAX_EDGES_SHOWN).for_each(|&(_, to, _)| path.extend([" → ", &self.short_name(to)]));
        if edges.len() > MAX_EDGES_SHOWN {
            path += &format!(" → … ({})", plural(edges.len() - MAX_EDGES_SHOWN, "more edge"));
        }
        let (message, mut help) = match edges.len() {
            1 => (format!("{} waits on itself: {path}", self.name(lowest)), "remove this dependency".to_owned()),
            _ => (
                format!("circular dependency: {path}"),
                "none of these can ever start; remove one of the dependencies".into(),
            ),
        };
        if component.len() > edges.len() {
            help += &format!(
                ". Other circular paths through these involve {}",
                plural(component.len() - edges.len(), &format!("more {}", self.terms.noun))
            );
        }
        let related = edges
            .iter()
            .map(|&(from, to, place)| (place, format!("{} waits on {}", self.label(from), self.label(to))))
            .collect();
        Some(Finding {
            related,
            ..self.finding(Rule::CircularDependency, lowest, edges.first()?.2, message).help(help).breaking_graph()
        })
    }

    /// The edges of a shortest path from `start` back to itself, as `(from, to, place)`.
    fn shortest_cycle(&self, start: usize, component: &[NodeIndex]) -> Option<Vec<(usize, usize, Place)>> {
        let mut reached_by: HashMap<usize, Option<(usize, Place)>> =
            component.iter().map(|task| (task.index(), None)).collect();
        let mut queue = VecDeque::from([start]);
        while reached_by.get(&start)?.is_none() {
            let task = queue.pop_front()?;
            for (dependency, place) in self.dependencies(task) {
                if let Some(edge @ None) = reached_by.get_mut(&dependency) {
                    *edge = Some((task, place));
                    queue.push_back(dependency);
                }
            }
        }
        let (mut edges, mut to) = (Vec::new(), start);
        while edges.is_empty() || to != start {
            let (from, place) = (*reached_by.get(&to)?)?;
            edges.push((from, to, place));
            to = from;
        }
        edges.reverse();
        Some(edges)
    }

    /// One finding for each task that is running or complete while one of its dependencies is unfinished.
    pub fn premature_starts(&self) -> impl Iterator<Item = Finding> {
        let has_started = |&task: &usize| matches!(self.task(task).state, State::Running | State::Complete);
        self.indices().filter(has_started).filter_map(|task| self.premature_start(task))
    }

    fn premature_start(&self, task: usize) -> Option<Finding> {
        let mut open = self.dependencies(task);
        open.retain(|&(dependency, _)| dependency != task && self.task(dependency).state.is_open());
        let &(_, first_place) = open.first()?;
        let names = words::list(open.iter().map(|&(dependency, _)| self.name(dependency)), "and");
        let message = format!("{} is {}, but still waits on {names}", self.name(task), self.task(task).status);
        let mut finding = self.finding(Rule::PrematureStart, task, first_place, message);
        for (dependency, _) in open {
            let label = format!("{} is {}", self.label(dependency), self.task(dependency).status);
            finding = finding.related(self.task(dependency).place, label);
        }
        Some(finding.help("correct the status that is out of date, or drop the dependency"))
    }

    /// One finding for each written dependency on a later step, unless it is part of a circular dependency.
    pub fn forward_references(&self, steps: &[Step]) -> Vec<Finding> {
        let component_of = LazyCell::new(|| {
            let mut component_of = vec![0; steps.len()];
            for (component, tasks) in petgraph::algo::kosaraju_scc(&self.graph).into_iter().enumerate() {
                tasks.into_iter().for_each(|task| component_of[task.index()] = component);
            }
            component_of
        });
        let (mut findings, mut reported) = (Vec::new(), HashSet::new());
        for task in self.indices() {
            for (later, place) in self.dependencies(task) {
                let is_forward = steps[later].is_after(steps[task]) && component_of[later] != component_of[task];
                if is_forward && reported.insert(place) {
                    let message = format!("{} depends on {}, which comes later", self.name(task), self.name(later));
                    let finding = self.finding(Rule::ForwardReference, task, place, message);
                    let help = "put the tasks in the order in which they can be done";
                    findings.push(finding.related(self.task(later).place, "defined here").help(help));
                }
            }
        }
        findings
    }

    pub fn has_edges(&self) -> bool {
        self.graph.edge_count() > 0
    }

    /// A warning for each set of linked tasks that has no edge to the largest set. [`Graph::orphans`] reports single tasks.
    pub fn disconnected_groups(&self) -> Vec<Finding> {
        let mut joined = UnionFind::new(self.graph.node_count());
        for edge in self.graph.raw_edges() {
            joined.union(edge.source().index(), edge.target().index());
        }
        let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        self.indices().for_each(|task| groups.entry(joined.find_mut(task)).or_default().push(task));
        let is_island =
            |group: &Vec<usize>| group.len() > 1 && group.iter().all(|&task| !self.task(task).has_unresolved_link);
        let mut groups: Vec<Vec<usize>> = groups.into_values().filter(is_island).collect();
        groups.sort_by_key(|group| (std::cmp::Reverse(group.len()), group[0]));
        let island = |group: &Vec<usize>| {
            let names = words::list(group.iter().map(|&task| self.short_name(task)), "and");
            let message = format!("{}s {names} have no dependency to or from the rest", self.terms.noun);
            let help = format!("if they have a place in the order of work, say so in `{}`", self.terms.field);
            self.finding(Rule::OrphanTask, group[0], self.task(group[0]).place, message).warning().help(help)
        };
        groups.iter().skip(1).map(island).collect()
    }

    /// One finding for each task that has no edge, in a graph where other tasks have some.
    pub fn orphans(&self) -> impl Iterator<Item = Finding> {
        let is_orphan = |&task: &usize| {
            self.has_edges()
                && !self.task(task).has_unresolved_link
                && self.graph.neighbors_undirected(NodeIndex::new(task)).next().is_none()
        };
        self.indices().filter(is_orphan).map(|task| {
            let message = format!("{} waits on nothing, and nothing waits on it", self.name(task));
            let help = format!("if it has a place in the order of work, say so in `{}`", self.terms.field);
            self.finding(Rule::OrphanTask, task, self.task(task).place, message).help(help)
        })
    }
}
