//! The fenced JSON block in which Kiro puts tasks into waves: `{"waves": [{"id": 0, "tasks": ["1.1", "1.2"]}]}`.

use std::collections::HashMap;

use crate::formats::ids;
use crate::formats::task_list::{MarkdownList, dotted_id as id};
use crate::model::graph::schedule::Step;
use crate::model::{Finding, Rule};
use crate::syntax::checklist::Checklist;
use crate::syntax::{Document, Syntax};
use crate::text::Place;
use crate::text::words::clipped;

const FIELD: &str = "waves";

/// An id that a wave names.
pub struct WaveEntry<'a> {
    id: &'a str,
    /// The first wave is 1.
    wave: usize,
}

/// A conflict marker may come before the opening brace.
fn starts_as_json(block: &str) -> bool {
    block.starts_with('{') || block.starts_with("<<<<<<<")
}

/// The entries of all waves. None if the list has no waves, and an error if they cannot be read.
pub fn read<'a>(checklist: &Checklist<'a>) -> Result<Option<Vec<WaveEntry<'a>>>, Box<Finding>> {
    let mut blocks = checklist.page.fenced.iter().map(|block| block.trim()).filter(|_| checklist.is_numbered);
    let Some(block) = blocks.find(|block| starts_as_json(block) && block.contains("\"waves\"")) else {
        return Ok(None);
    };
    if let Some(conflict) = checklist.document.conflicts_in(block).into_iter().next() {
        return Err(Box::new(conflict));
    }
    let invalid = |place: Place, cause: &str| {
        let text = block.get(place.span.range()).unwrap_or(&block[..1]);
        let finding = Finding::new(Rule::Syntax, checklist.document.place_of(text), format!("the waves {cause}"));
        let help = r#"write {"waves": [{"id": 0, "tasks": ["1.1", "1.2"]}]}; until then, tasks run in file order"#;
        Box::new(finding.help(help).field(FIELD))
    };
    let (json, faults) = Document::read(0, block.into(), Syntax::Json, &|_| false);
    let Some(root) = json.root().filter(|_| json.is_readable()) else {
        return faults.first().map_or(Ok(None), |fault| Err(invalid(fault.place, "are not valid JSON")));
    };
    let Some(waves) = root.get(FIELD).filter(|waves| waves.is_list()) else {
        return Err(invalid(root.head(), "are not a list under the key `waves`"));
    };
    let mut entries = Vec::new();
    for (node, wave) in waves.items().zip(1..) {
        let tasks = node.get("tasks").unwrap_or(node);
        if !tasks.is_list() {
            return Err(invalid(tasks.head(), "include one that has no list of tasks"));
        }
        // The source text is used, so that the number `1.10` is not read as `1.1`.
        let written = tasks.items().map(|entry| block[entry.span().range()].trim_matches('"').trim());
        entries.extend(written.filter_map(id::whole).map(|id| WaveEntry { id, wave }));
    }
    Ok(Some(entries))
}

/// The step of each leaf. It is the first wave that names the leaf, or else the wave of its nearest named group. Any
/// other leaf gets a step of its own, after the latest step of the leaves above it.
pub fn steps<'a>(entries: &[WaveEntry], leaves: impl Iterator<Item = &'a str>) -> Vec<Step> {
    let first_wave: HashMap<&str, usize> = entries.iter().rev().map(|entry| (entry.id, entry.wave)).collect();
    // A position is a wave, and a count of the steps after that wave.
    let (mut positions, mut latest) = (Vec::new(), (0, 0));
    for leaf in leaves {
        let wave = [leaf].into_iter().chain(id::groups_of(leaf)).find_map(|id| first_wave.get(id));
        let position = wave.map_or((latest.0, latest.1 + 1), |&wave| (wave, 0));
        latest = latest.max(position);
        positions.push(position);
    }
    let mut sorted = positions.clone();
    sorted.sort_unstable();
    positions.iter().map(|position| Step::new(sorted.partition_point(|other| other < position))).collect()
}

/// Reports the entries that name no task, and those that name a task for the second time.
pub fn check(entries: &[WaveEntry], list: &MarkdownList) -> Vec<Finding> {
    let named = || entries.iter().map(|entry| entry.id);
    let unknown = named().filter_map(|id| list.graph.require("a wave", id, list.place_of(id)));
    let known = named().filter(|id| list.graph.knows(id));
    let repeated = ids::repeats(known.map(|id| (id, id))).map(|(first, repeat)| {
        let message = format!("the waves name task {} twice", clipped(repeat));
        let finding = Finding::new(Rule::DuplicateId, list.place_of(repeat), message).subject(repeat).warning();
        finding.related(list.place_of(first), "it runs in this wave").help("keep it in one wave only")
    });
    unknown.chain(repeated).map(|finding| finding.field(FIELD)).collect()
}
