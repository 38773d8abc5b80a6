//! The faults that any task graph can have.

use std::collections::{BTreeMap, HashMap, VecDeque};

use petgraph::graph::NodeIndex;
use petgraph::unionfind::UnionFind;

use super::{Graph, State};
use crate::model::{Finding, Rule};
use crate::text::Place;
use crate::text::words::{self, plural};

const EDGES_NAMED: usize = 10;

impl Graph<'_> {
    pub fn finding(&self, rule: Rule, task: usize, place: Place, message: String) -> Finding {
        Finding::new(rule, place, message).subject(self.subject(task)).field(self.terms.field)
    }

    /// `target` says what the dependency names, and why that will not do.
    pub fn bad_dependency(&mut self, task: usize, place: Place, target: &str) -> Finding {
        self.note_loose_end(task);
        let message = format!("{} depends on {target}", self.name(task));
        self.finding(Rule::UnknownDependency, task, place, message).breaking_graph()
    }

    /// One finding for each knot of tasks that wait on each other.
    pub fn cycles(&self) -> Vec<Finding> {
        // Unlike `tarjan_scc`, this does not recurse, and so survives a long chain.
        let knots = petgraph::algo::kosaraju_scc(&self.graph);
        let is_knot =
            |knot: &&Vec<NodeIndex>| knot.len() > 1 || knot.iter().any(|&task| self.graph.contains_edge(task, task));
        knots.iter().filter(is_knot).filter_map(|knot| self.cycle(knot)).collect()
    }

    fn cycle(&self, knot: &[NodeIndex]) -> Option<Finding> {
        let lowest = knot
            .iter()
            .map(|task| task.index())
            .min_by(|&a, &b| words::natural_order(&self.task(a).id, &self.task(b).id))?;
        let edges = self.shortest_loop(lowest, knot)?;
        let mut path = self.short_name(lowest);
        edges.iter().take(EDGES_NAMED).for_each(|&(_, to, _)| path.extend([" → ", &self.short_name(to)]));
        if edges.len() > EDGES_NAMED {
            path += &format!(" → … ({})", plural(edges.len() - EDGES_NAMED, "more edge"));
        }
        let (message, mut help) = match edges.len() {
            1 => (format!("{} waits on itself: {path}", self.name(lowest)), "remove this dependency".to_owned()),
            _ => (
                format!("circular dependency: {path}"),
                "none of these can ever start; remove one of the dependencies".into(),
            ),
        };
        if knot.len() > edges.len() {
            help += &format!(
                ". The same knot holds {} on other paths",
                plural(knot.len() - edges.len(), &format!("more {}", self.terms.noun))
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

    /// The edges of a shortest way from `start` back to itself, as `(from, to, place)`.
    fn shortest_loop(&self, start: usize, knot: &[NodeIndex]) -> Option<Vec<(usize, usize, Place)>> {
        let mut reached_by: HashMap<usize, Option<(usize, Place)>> =
            knot.iter().map(|task| (task.index(), None)).collect();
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

    pub fn premature_starts(&self) -> impl Iterator<Item = Finding> {
        self.indices().filter(|&task| matches!(self.task(task).state, State::Running | State::Complete)).filter_map(
            |task| {
                let mut open = self.dependencies(task);
                open.retain(|&(dependency, _)| dependency != task && self.task(dependency).state.is_open());
                let &(_, first) = open.first()?;
                let names = words::list(open.iter().map(|&(dependency, _)| self.name(dependency)), "and");
                let message = format!("{} is {}, but still waits on {names}", self.name(task), self.task(task).status);
                let status = |&(dependency, _): &(usize, Place)| {
                    (
                        self.task(dependency).place,
                        format!("{} is {}", self.label(dependency), self.task(dependency).status),
                    )
                };
                let finding = self
                    .finding(Rule::PrematureStart, task, first, message)
                    .help("correct the status that is out of date, or drop the dependency");
                Some(Finding { related: open.iter().map(status).collect(), ..finding })
            },
        )
    }

    pub fn has_edges(&self) -> bool {
        self.graph.edge_count() > 0
    }

    /// A warning for each group of tasks that has no edge to the largest one. A group of one is an orphan.
    pub fn islands(&self) -> Vec<Finding> {
        let mut joined = UnionFind::new(self.graph.node_count());
        for edge in self.graph.raw_edges() {
            joined.union(edge.source().index(), edge.target().index());
        }
        let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        self.indices().for_each(|task| groups.entry(joined.find_mut(task)).or_default().push(task));
        let is_closed =
            |group: &Vec<usize>| group.len() > 1 && group.iter().all(|&task| !self.task(task).has_loose_end);
        let mut groups: Vec<Vec<usize>> = groups.into_values().filter(is_closed).collect();
        groups.sort_by_key(|group| (std::cmp::Reverse(group.len()), group[0]));
        let island = |group: &Vec<usize>| {
            let names = words::list(group.iter().map(|&task| self.short_name(task)), "and");
            let message = format!("{}s {names} have no dependency to or from the rest", self.terms.noun);
            let help = format!("if they have a place in the order of work, say so in `{}`", self.terms.field);
            self.finding(Rule::OrphanTask, group[0], self.task(group[0]).place, message).warning().help(help)
        };
        groups.iter().skip(1).map(island).collect()
    }

    pub fn orphans(&self) -> impl Iterator<Item = Finding> {
        let is_orphan = |&task: &usize| {
            self.has_edges()
                && !self.task(task).has_loose_end
                && self.graph.neighbors_undirected(NodeIndex::new(task)).next().is_none()
        };
        self.indices().filter(is_orphan).map(|task| {
            let message = format!("{} waits on nothing, and nothing waits on it", self.name(task));
            let help = format!("if it has a place in the order of work, say so in `{}`", self.terms.field);
            self.finding(Rule::OrphanTask, task, self.task(task).place, message).help(help)
        })
    }
}
