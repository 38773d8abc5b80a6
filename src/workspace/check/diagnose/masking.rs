//! The one place where secrets are masked: all that a check has drawn from a unit's files leaves through here.

use std::sync::Arc;

use crate::formats::File;
use crate::model::Finding;
use crate::model::graph::schedule::Schedule;
use crate::store::writer::FileChange;
use crate::text::{Place, Secrets};
use crate::workspace::check::Checker;

impl Checker<'_> {
    /// Each secret of the unit, as it is written and as it is read.
    pub(super) fn secrets(&self, files: &[File]) -> Arc<Secrets> {
        let spellings = |Place { file, span }| {
            let written = &files[file].document.text()[span.range()];
            [Some(written.to_owned()), serde_json::from_str(&format!("\"{written}\"")).ok()]
        };
        Arc::new(Secrets::new(self.job.unit.format.secrets(files).0.into_iter().flat_map(spellings).flatten()))
    }
}

/// Something that holds text from the files, and that a front may print.
pub trait Shown {
    fn mask(&mut self, secrets: &Arc<Secrets>);
}

impl Shown for Finding {
    fn mask(&mut self, secrets: &Arc<Secrets>) {
        let Finding { message, help, subject, label, field, related, .. } = self;
        let labels = related.iter_mut().map(|(_, label)| label);
        [message, help, subject]
            .into_iter()
            .chain(label)
            .chain(field)
            .chain(labels)
            .for_each(|text| secrets.mask(text));
    }
}

impl Shown for Schedule {
    fn mask(&mut self, secrets: &Arc<Secrets>) {
        let Schedule { title, note, route, tasks, .. } = self;
        let of_items =
            tasks.iter_mut().flat_map(|item| [&mut item.id, &mut item.name].into_iter().chain(&mut item.gates));
        of_items.chain([title]).chain(note).chain(route).for_each(|text| secrets.mask(text));
    }
}

impl Shown for FileChange {
    /// Its bytes are to be written as they are, so only [`Change::shown`] applies the mask.
    fn mask(&mut self, secrets: &Arc<Secrets>) {
        self.secrets = secrets.clone();
    }
}
