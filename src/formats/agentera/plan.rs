//! A plan as typed data. A field that is missing or broken is None, and the rest is still there.

use std::borrow::Cow;

use crate::model::Finding;
use crate::model::graph::resolve::number_in;
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{self, Graph, Ids, State, Terms};
use crate::model::matching::Identity;
use crate::model::schema::Record;
use crate::text::words;

pub struct Plan<'a> {
    pub record: Record<'a>,
    pub header: Option<Record<'a>>,
    pub tasks: Vec<Task<'a>>,
}

pub struct Task<'a> {
    pub record: Record<'a>,
    pub number: Option<i64>,
    pub name: Cow<'a, str>,
    pub state: State,
}

/// The tally of a review.
pub struct CriticIssues {
    pub found: u64,
    pub addressed: u64,
    pub dismissed: u64,
}

impl<'a> Plan<'a> {
    pub fn new(record: Record<'a>) -> Self {
        Plan { record, header: record.record("header"), tasks: record.slots("tasks").map(Task::new).collect() }
    }

    pub fn title(&self) -> &'a str {
        self.header.and_then(|header| header.text("title")).unwrap_or_default()
    }

    pub fn status(&self) -> Option<&'a str> {
        self.header?.choice("status")
    }

    /// The graph of a plan that holds its own tasks, and the dependencies that do not resolve.
    pub fn graph(&self) -> (Graph<'a>, Vec<Finding>) {
        let mut graph = Graph::new(Terms { noun: "task", field: "depends_on", ids: Ids::Numbered });
        for (task, position) in self.tasks.iter().zip(1..) {
            // A task whose number is broken goes by its position, so that those who wait on it are not blamed as well.
            let id = task.number.unwrap_or(position).to_string();
            graph.add(graph::Task::new(id, task.name.clone(), task.state, task.record.head()));
        }
        let mut findings = Vec::new();
        for (index, Task { record, .. }) in self.tasks.iter().enumerate() {
            let is_list = record.get("depends_on").is_none_or(|value| value.is_list() || value.is_empty());
            if !is_list || !record.node.is_map() {
                graph.mark_unresolved(index);
            }
            for node in record.items("depends_on") {
                match node.meant_text().or_else(|| node.text().filter(|_| !node.is_null()).map(Into::into)) {
                    Some(reference) => {
                        // `depends_on: none` and `depends_on: 1, 2` are already reported as being no list.
                        let is_news = is_list || number_in(&reference).is_some();
                        findings.extend(graph.link_named(index, &reference, node.place()).filter(|_| is_news));
                    }
                    None => graph.mark_unresolved(index),
                }
            }
        }
        (graph, findings)
    }

    pub fn schedule(&self, file: usize, graph: &Graph) -> Option<Schedule> {
        let mut schedule = Schedule::new(file, self.title(), graph)?;
        if self.status() == Some("archived") {
            schedule.hold("The plan is archived.".into());
        }
        Some(schedule)
    }

    pub fn is_full(&self) -> bool {
        self.header.is_some_and(|header| header.is("level", "full"))
    }
}

impl<'a> Task<'a> {
    pub fn new(record: Record<'a>) -> Self {
        Task {
            record,
            number: record.integer("number").filter(|&number| number > 0),
            name: record.get("name").and_then(|name| name.meant_text()).unwrap_or_default(),
            state: State::named(record.choice("status")),
        }
    }

    pub fn identity(&self) -> Identity<'a> {
        let acceptance: Vec<_> = self.record.texts("acceptance").map(|(text, _)| text).collect();
        Identity::new(&self.name)
            .with_id(self.number.map(|number| number.to_string()))
            .with_details(acceptance.join("\n"))
            .or_by_content(self.record.node)
    }
}

impl CriticIssues {
    /// Reads `3 found, 2 addressed, 1 dismissed`, whatever follows it.
    pub fn parse(text: &str) -> Option<CriticIssues> {
        let mut rest = text;
        let mut count = |word| {
            let (digits, after) = words::split_digits(rest.trim_start_matches(',').trim_start());
            rest = words::after(word, after.trim_start())?;
            digits.parse::<u32>().ok().map(u64::from)
        };
        Some(CriticIssues { found: count("found")?, addressed: count("addressed")?, dismissed: count("dismissed")? })
    }
}
