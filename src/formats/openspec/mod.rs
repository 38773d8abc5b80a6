//! OpenSpec's main specs and deltas. Its task lists are plain checklists, which `checklist.rs` reads.
//!
//! An error is what makes `openspec archive` refuse a delta, or `openspec validate` fail a main spec. A warning is what
//! OpenSpec accepts and then gets wrong. A unit is one capability: its main spec, and its delta in each open change.

mod archive;
mod archived;
mod capability;
mod delta;
mod index;
mod layout;
mod outline;
mod overlap;
mod requirement;
mod spec;
mod stale;

use std::path::Path;

use capability::{Capability, Source};
use layout::Layout;

use super::{Analysis, Context, File, FilePolicy, Finder, Format, FormatInfo, Kind, Member, Unit};
use crate::finding::Rule;
use crate::model::index::Index;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;

pub static SPEC: Kind = Kind::new("openspec-spec", Syntax::Markdown, "openspec");
pub static DELTA: Kind = Kind::new("openspec-delta", Syntax::Markdown, "openspec");

pub struct OpenSpec;

impl Format for OpenSpec {
    fn info(&self) -> FormatInfo {
        FormatInfo {
            archive: Some(layout::ARCHIVE),
            follows_focus: true,
            may_be_empty: true,
            ..FormatInfo::marked_by(&[layout::SPECS, layout::CHANGES, layout::CONFIG])
        }
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 2] = [&SPEC, &DELTA];
        &KINDS
    }

    fn discover(&self, root: &Path, finder: &Finder) -> Vec<Unit> {
        Layout::of(root).discover(finder).into_iter().map(|members| Unit::new(&OpenSpec, members)).collect()
    }

    fn archived(&self, root: &Path, snapshot: &dyn Snapshot) -> Vec<Member> {
        let deltas = Layout::of(root).archived_deltas(snapshot).into_iter();
        deltas.map(|path| Member { is_archived: true, ..Member::new(path, &DELTA) }).collect()
    }

    fn analyze(&self, context: &Context) -> Analysis {
        let layout = context.project.map(Layout::of);
        let mut analysis = Analysis::default();
        if let Some(file) = context.files.iter().find(|file| file.member.is_archived) {
            analysis.findings.extend(layout.and_then(|layout| archived::unsynced(context, &layout, file)));
            analysis.policies.push((file.index, FilePolicy::Only(&[Rule::UnsyncedArchive])));
            return analysis;
        }

        let sources = Vec::from_iter(context.files.iter().map(Source::of));
        let capability = Capability::read(&sources, layout.as_ref());
        let checked = capability.check();
        analysis.policies = capability.policies.clone();
        if context.needs_index {
            analysis.index = index::of(&capability, &checked.applied);
        }
        if context.needs_plans {
            analysis.archive_order = capability.archive_order(&checked.applied);
        }
        analysis.findings = checked.findings;
        if let Some(spec) = &capability.spec {
            analysis.findings.extend(context.files[spec.file()].schema.and_then(|schema| spec.template_marker(schema)));
        }
        if let Some(layout) = &layout {
            stale::check(context, layout, &capability, &checked.applied, &mut analysis.findings);
            analysis.findings.extend(archived::lost_in_sync(context, layout, &capability));
        }
        analysis
    }

    fn index(&self, files: &[&File]) -> Option<Index> {
        if files.iter().any(|file| file.is(&SPEC) && !file.document.is_readable()) {
            return None;
        }
        let sources = Vec::from_iter(files.iter().filter(|file| file.is(&SPEC)).map(|file| Source::of(file)));
        Some(index::of(&Capability::read(&sources, None), &[]))
    }
}
