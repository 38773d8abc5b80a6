//! The ids that may be written at a position.
//!
//! No notation is known here. An id is put at the cursor, and if the format then reads a reference there, all the ids of
//! that sort fit. So every spelling that a format reads gets completion.

use std::ops::Range;

use super::{Buffer, Session, Target, View};
use crate::model::index::{ReferenceKind, SymbolKind};
use crate::store::overlay::Overlay;

pub struct Completions {
    pub view: View,
    /// The word that an id replaces.
    pub range: Range<usize>,
    pub targets: Vec<Target>,
}

impl Session<'_> {
    pub fn complete(&self, buffer: Buffer, offset: usize) -> Option<Completions> {
        let view = self.view(buffer)?;
        let range = word_around(view.text(), offset);
        let typed = view.text()[range.start..offset].to_ascii_lowercase();
        for mut targets in sorts_of_id(&view) {
            let mut ids = targets.iter().map(|&target| &view.symbol(target).id);
            let Some(sample) = ids.find(|id| id.to_ascii_lowercase().starts_with(&typed)) else { continue };
            let text = [&view.text()[..range.start], sample, &view.text()[range.end..]].concat();
            let files = Overlay::with_file(buffer.files, buffer.path, text);
            let trial = self.view(Buffer { files: &files, ..buffer })?;
            let Some(reference) = trial.reference_at(range.start + sample.len()) else { continue };
            if (reference.kind == ReferenceKind::Citation) != matches!(targets[0], Target::Requirement(_)) {
                continue;
            }
            let own_id = reference.task.map(|task| &trial.index.tasks[task].id);
            targets
                .retain(|&target| matches!(target, Target::Requirement(_)) || Some(&view.symbol(target).id) != own_id);
            return Some(Completions { view, range, targets });
        }
        None
    }
}

/// The tasks, the stories, and the other requirements. A requirement that has a name for its id is left out.
fn sorts_of_id(view: &View) -> [Vec<Target>; 3] {
    let index = &view.index;
    let tasks = (0..index.tasks.len()).map(Target::Task).filter(|&task| view.symbol(task).has_written_id());
    let requirements = (0..index.requirements.len()).map(Target::Requirement).filter(|_| !index.has_named_requirements);
    let (stories, others) = requirements.partition(|&target| view.symbol(target).kind == SymbolKind::Story);
    [tasks.collect(), stories, others]
}

fn word_around(text: &str, offset: usize) -> Range<usize> {
    let is_in_id = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-');
    let before = &text[text[..offset].trim_end_matches(is_in_id).len()..offset];
    let after = &text[offset..text.len() - text[offset..].trim_start_matches(is_in_id).len()];
    // A full stop after the id ends the sentence.
    offset - before.len()..offset + after.trim_end_matches(['.', '-']).len()
}
