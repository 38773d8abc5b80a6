//! The fenced JSON block that puts tasks in waves.

use crate::model::{Finding, Rule};
use crate::syntax::checklist::Checklist;
use crate::syntax::{Document, Node, Syntax};
use crate::text::Place;

pub const FIELD: &str = "waves";

/// A conflict marker may come before the opening brace.
fn starts_as_json(block: &str) -> bool {
    block.starts_with('{') || block.starts_with("<<<<<<<")
}

/// The entries of each wave, as they are written. None if the list has no waves.
pub fn read<'a>(list: &Checklist<'a>) -> Option<Result<Vec<Vec<&'a str>>, Box<Finding>>> {
    let mut blocks = list.page.fenced.iter().map(|block| block.trim()).filter(|_| list.is_numbered);
    let block = blocks.find(|block| starts_as_json(block) && block.contains("\"waves\""))?;
    if let Some(conflict) = list.document.conflicts_in(block).into_iter().next() {
        return Some(Err(Box::new(conflict.into())));
    }
    let refused = |place: Place, cause: &str| {
        let at = block.get(place.span.range()).unwrap_or(&block[..1]);
        let finding = Finding::new(Rule::Syntax, list.document.place_of(at), format!("the waves {cause}"));
        let help = r#"write {"waves": [{"id": 0, "tasks": ["1.1", "1.2"]}]}; until then, tasks run in file order"#;
        Box::new(finding.help(help).field(FIELD))
    };
    let (json, faults) = Document::read(0, block.into(), Syntax::Json, &|_| false);
    let Some(root) = json.root().filter(|_| json.is_readable()) else {
        return Some(Err(refused(faults.first()?.place, "are not valid JSON")));
    };
    let Some(waves) = root.get(FIELD).filter(|waves| waves.is_list()) else {
        return Some(Err(refused(root.head(), "are not a list under the key `waves`")));
    };
    let wave = |wave: Node| match wave.get("tasks").unwrap_or(wave) {
        tasks if tasks.is_list() => {
            Ok(tasks.items().map(|entry| block[entry.span().range()].trim_matches('"').trim()).collect())
        }
        other => Err(refused(other.head(), "include one that has no list of tasks")),
    };
    Some(waves.items().map(wave).collect())
}
