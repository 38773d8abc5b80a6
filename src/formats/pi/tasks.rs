//! The three lists of tasks, which differ only in the names of their keys.

use crate::model::Finding;
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;

pub struct TaskList {
    noun: &'static str,
    list: &'static str,
    id: &'static str,
    name: &'static str,
    dependencies: &'static str,
    has_status: bool,
}

pub const NODES: TaskList = TaskList {
    noun: "node",
    list: "nodes",
    id: "task_id",
    name: "title",
    dependencies: "dependencies",
    has_status: true,
};
pub const DAG_TASKS: TaskList = TaskList {
    noun: "task",
    list: "tasks",
    id: "id",
    name: "description",
    dependencies: "dependsOn",
    has_status: false,
};
pub const WORK_ITEMS: TaskList = TaskList {
    noun: "work item",
    list: "work_items",
    id: "work_item_id",
    name: "title",
    dependencies: "depends_on",
    has_status: false,
};

impl TaskList {
    /// The graph of the tasks that `holder` lists, with its faults.
    pub fn graph<'a>(&self, holder: Record<'a>) -> (Graph<'a>, Vec<Finding>) {
        let mut graph = Graph::new(Terms { noun: self.noun, field: self.dependencies, ids: Ids::Named });
        let mut findings = Vec::new();
        for task in holder.records(self.list) {
            let [id, name] = [self.id, self.name].map(|key| task.text(key).unwrap_or_default());
            let state = State::named(task.choice("status").filter(|_| self.has_status));
            let (_, duplicate) = graph.add_named(Task::new(id, name, state, task.place(self.id)));
            findings.extend(duplicate.map(|finding| finding.field(self.id)));
        }
        for (index, task) in holder.records(self.list).enumerate() {
            findings.extend(
                task.texts(self.dependencies).filter_map(|(id, node)| graph.link_named(index, &id, node.place())),
            );
        }
        findings.extend(graph.cycles());
        (graph, findings)
    }
}
