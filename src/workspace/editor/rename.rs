//! Gives a Markdown task or a requirement a new id, in every place that refers to it.

use std::collections::BTreeSet;

use super::{Buffer, Session, Target, View};
use crate::model::index::NewIds;
use crate::store::overlay::Overlay;
use crate::text::words::quoted;
use crate::text::{Place, Splice};

/// Why the id cannot be changed, as a sentence for the user.
type Refusal = String;

impl View {
    /// What may be renamed at `offset`, and the place of the id there.
    pub fn renamable_at(&self, offset: usize) -> Result<(Target, Place), Refusal> {
        let target = self.target_at(offset).filter(|_| self.index.is_markdown);
        let Some((target, span)) = target.and_then(|target| Some((target, self.symbol(target).id_span?))) else {
            return Err("Only the id of a Markdown task, or an FR- or SC- id, can be renamed.".into());
        };
        let own_place = Place { file: self.symbol(target).place.file, span };
        Ok((target, self.reference_at(offset).map_or(own_place, |reference| reference.place)))
    }
}

impl Session<'_> {
    /// The splices for each file of the view.
    pub fn rename(
        &self,
        buffer: Buffer,
        view: &View,
        offset: usize,
        new_id: &str,
    ) -> Result<Vec<Vec<Splice>>, Refusal> {
        let (target, _) = view.renamable_at(offset)?;
        let old_id = &view.symbol(target).id;
        let new_id = new_id.trim();
        if is_taken(view, target, new_id) {
            return Err(format!("The id {} is taken.", quoted(new_id)));
        }
        let renumbering = match target {
            Target::Task(task) => view.index.renumber_tasks(&NewIds::from([(task, new_id.into())])),
            Target::Requirement(position) => {
                view.index.renumber_requirements(&NewIds::from([(position, new_id.into())]))
            }
        };
        if !renumbering.ranges.is_empty() {
            return Err(format!("{} is inside a range of ids. Write that range as a list first.", quoted(old_id)));
        }

        let mut splices = vec![Vec::new(); view.files.len()];
        for (place, text) in renumbering.replacements {
            splices[place.file].push(Splice::new(place.span.range(), text));
        }
        let mut renamed = Overlay::new(buffer.files);
        for ((path, text), splices) in view.files.iter().zip(&mut splices) {
            splices.sort_by_key(|splice| splice.range.start);
            renamed.files.insert(path.clone(), Some(spliced(text, splices).into()));
        }
        let after = self.view(Buffer { files: &renamed, ..buffer }).map(|after| meaning(&after, None));
        if after != Some(meaning(view, Some((target, new_id)))) {
            return Err(format!(
                "{} is not an id that fits here: the list would mean something else with it.",
                quoted(new_id)
            ));
        }
        Ok(splices)
    }
}

fn is_taken(view: &View, target: Target, new_id: &str) -> bool {
    let index = &view.index;
    match target {
        Target::Task(own) => {
            let key = index.id_key.map_or(new_id, |key| key(new_id));
            index.tasks.iter().enumerate().any(|(at, task)| at != own && index.id_key_of(task) == Some(key))
        }
        Target::Requirement(own) => index.requirements.iter().enumerate().any(|(at, it)| at != own && it.id == new_id),
    }
}

fn spliced(text: &str, sorted: &[Splice]) -> String {
    let mut result = String::new();
    let mut done = 0;
    for splice in sorted {
        result.extend([&text[done..splice.range.start.max(done)], &splice.text]);
        done = splice.range.end.max(done);
    }
    result + &text[done..]
}

/// All that a rename must keep, with each id spelled as it is to be afterwards.
#[derive(PartialEq)]
struct Meaning {
    requirements: BTreeSet<String>,
    tasks: Vec<TaskMeaning>,
}

#[derive(PartialEq)]
struct TaskMeaning {
    id: String,
    parent: Option<usize>,
    dependencies: BTreeSet<usize>,
    citations: BTreeSet<String>,
}

/// Only the `renamed` symbol gets the new id. Another may have the old one, as Kiro's task 2.1 and criterion 2.1 do.
fn meaning(view: &View, renamed: Option<(Target, &str)>) -> Meaning {
    let index = &view.index;
    let mut tasks = Vec::new();
    for (position, task) in index.tasks.iter().enumerate() {
        let cited = index.cited_by(position).into_iter().map(Target::Requirement);
        tasks.push(TaskMeaning {
            id: id_after(view, Target::Task(position), renamed),
            parent: task.parent,
            dependencies: index.dependencies_of(position),
            citations: cited.map(|target| id_after(view, target, renamed)).collect(),
        });
    }
    let requirements = (0..index.requirements.len()).map(Target::Requirement);
    Meaning { requirements: requirements.map(|target| id_after(view, target, renamed)).collect(), tasks }
}

fn id_after(view: &View, target: Target, renamed: Option<(Target, &str)>) -> String {
    match renamed {
        Some((renamed, new_id)) if renamed == target => new_id.into(),
        _ => view.symbol(target).id.clone(),
    }
}
