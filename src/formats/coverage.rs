//! Each requirement of a list, with the tasks that cite it. This is a report: an uncited requirement is often a constraint
//! that needs no task of its own.

use crate::model::index::{Index, SymbolKind};

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum CoverageState {
    /// Every required task that cites it is finished.
    Done,
    Open,
    Uncited,
}

/// The numbers are positions in the index.
pub struct Covered {
    pub requirement: usize,
    pub tasks: Vec<usize>,
    pub state: CoverageState,
}

pub struct Coverage {
    /// The stories come first.
    pub requirements: Vec<Covered>,
    /// Why the rows may not tell the whole truth.
    pub note: Option<String>,
}

pub fn of(index: &Index) -> Coverage {
    let citing = index.citing_tasks();
    let (cited, total) = cited_functional_requirements(index, &citing);
    let cites_requirements = 2 * cited >= total;
    let mut requirements = Vec::new();
    for (requirement, tasks) in citing.into_iter().enumerate() {
        let is_story = index.requirements[requirement].kind == SymbolKind::Story;
        if (is_story || cites_requirements) && !index.has_criteria(requirement) {
            requirements.push(Covered { requirement, state: state_of(index, &tasks), tasks });
        }
    }
    requirements.sort_by_key(|covered| index.requirements[covered.requirement].kind != SymbolKind::Story);

    let note = if index.requirements.is_empty() {
        Some("No requirement is defined beside this list.".into())
    } else if !cites_requirements {
        Some(format!(
            "This list does not cite its requirements ({cited} of {total} FR ids), so only stories are shown."
        ))
    } else if index.has_vague_citation {
        Some("A citation such as `All` could cover any requirement, and is not counted.".into())
    } else {
        None
    };
    Coverage { requirements, note }
}

/// How many of Spec Kit's `FR-` ids are cited, and how many there are. Most lists cite none, and name only stories.
fn cited_functional_requirements(index: &Index, citing: &[Vec<usize>]) -> (usize, usize) {
    let functional = index.requirements.iter().zip(citing).filter(|(requirement, _)| requirement.id.starts_with("FR-"));
    (functional.clone().filter(|(_, tasks)| !tasks.is_empty()).count(), functional.count())
}

fn state_of(index: &Index, tasks: &[usize]) -> CoverageState {
    if tasks.is_empty() {
        return CoverageState::Uncited;
    }
    let mut tasks = tasks.iter().map(|&task| &index.tasks[task]);
    if tasks.all(|task| task.is_optional || task.state.is_finished()) {
        CoverageState::Done
    } else {
        CoverageState::Open
    }
}
