//! One version of a capability: its main spec, and its delta in each open change.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::archive::{Applied, Target};
use super::delta::Delta;
use super::layout::{self, FILE_NAME, InChange, Layout};
use super::spec::MainSpec;
use super::{DELTA, SPEC, overlap};
use crate::finding::{Finding, Rule};
use crate::formats::{ArchiveOrder, File, FilePolicy, Kind};
use crate::syntax::Document;
use crate::text::paths;

/// A parsed file, of today or of the base.
pub struct Source<'a> {
    pub path: &'a Path,
    pub kind: &'static Kind,
    pub document: &'a Document,
}

impl<'a> Source<'a> {
    pub fn of(file: &'a File) -> Source<'a> {
        Source { path: file.path(), kind: file.kind, document: &file.document }
    }
}

pub struct OpenDelta<'a> {
    pub path: &'a Path,
    /// The folder of its change. None for a file that was named outside any project, which has no main spec to meet.
    pub change: Option<&'a Path>,
    pub delta: Delta<'a>,
    /// The change's `.openspec.yaml`.
    settings: Option<&'a Document>,
}

impl OpenDelta<'_> {
    /// OpenSpec ignores the settings of a file that names no schema.
    fn has_setting(&self, key: &str) -> bool {
        let Some(root) = self.settings.and_then(Document::root) else { return false };
        root.get("schema").is_some() && root.get(key).and_then(|value| value.boolean()) == Some(true)
    }
}

#[derive(Default)]
pub struct Capability<'a> {
    pub spec: Option<MainSpec<'a>>,
    /// Whether there is a main spec that cannot be read, as with conflict markers. Nothing is then compared with it.
    has_unreadable_spec: bool,
    pub deltas: Vec<OpenDelta<'a>>,
    /// The findings about files that OpenSpec would not read.
    misplaced: Vec<(&'a Document, &'static str, String)>,
    pub policies: Vec<(usize, FilePolicy)>,
}

pub struct Checked<'c> {
    pub findings: Vec<Finding>,
    /// For each delta, what each of its entries would do. Empty for a delta that was not compared with a main spec.
    pub applied: Vec<Vec<Applied<'c>>>,
}

impl<'a> Capability<'a> {
    pub fn read(sources: &[Source<'a>], layout: Option<&Layout>) -> Capability<'a> {
        let documents: HashMap<&Path, &Document> =
            sources.iter().map(|source| (source.path, source.document)).collect();
        let mut capability = Capability::default();
        for &Source { path, kind, document } in sources.iter().filter(|source| [&SPEC, &DELTA].contains(&source.kind)) {
            let place = layout.and_then(|layout| layout.in_change(path));
            let is_other_file = place.is_some() && !path.ends_with(FILE_NAME);
            if !document.is_readable() {
                capability.has_unreadable_spec |= *kind == SPEC;
                let policy = if is_other_file { FilePolicy::Foreign } else { FilePolicy::FirstFindingOnly };
                capability.policies.push((document.start().file, policy));
            } else if *kind == SPEC {
                capability.spec = Some(MainSpec::read(document));
            } else {
                let change = place.as_ref().map(|place| place.change);
                let settings =
                    change.and_then(|change| documents.get(layout::settings_path(change).as_path()).copied());
                capability.add_delta(OpenDelta { path, change, delta: Delta::read(document), settings }, place);
            }
        }
        capability
    }

    fn add_delta(&mut self, open: OpenDelta<'a>, place: Option<InChange>) {
        let Some((message, help)) = place.and_then(|place| misplacement(open.path, &place)) else {
            self.deltas.push(open);
            return;
        };
        // Notes such as `specs/README.md` may lie beside the deltas.
        if !open.path.ends_with(FILE_NAME) && !open.delta.has_sections {
            self.policies.push((open.delta.file(), FilePolicy::Foreign));
            return;
        }
        self.policies.push((open.delta.file(), FilePolicy::Only(&[Rule::MisplacedFile])));
        self.misplaced.push((open.delta.outline.document, message, help));
    }

    pub fn check(&self) -> Checked<'_> {
        let mut findings = self.spec.as_ref().map(MainSpec::check).unwrap_or_default();
        for (document, message, help) in &self.misplaced {
            findings.push(Finding::new(Rule::MisplacedFile, document.start(), *message).help(help));
        }
        let target = Target::new(self.spec.as_ref(), self.deltas.iter().map(|open| &open.delta));
        let mut applied = Vec::new();
        for (position, open) in self.deltas.iter().enumerate() {
            let delta = &open.delta;
            findings.extend(delta.check());
            if open.has_setting("skip_specs") {
                let message = "the change has this delta, but its .openspec.yaml sets `skip_specs`";
                let finding = Finding::new(Rule::InvalidStructure, delta.outline.document.start(), message);
                findings.push(finding.field("skip_specs").help("remove that setting, or delete the delta"));
            }
            if open.change.is_some() && !self.has_unreadable_spec {
                applied.push(target.apply(position, delta, open.has_setting("retire_capabilities"), &mut findings));
                continue;
            }
            findings.extend(delta.clashes().into_iter().flatten());
            findings
                .extend(delta.entries.iter().flat_map(|entry| &entry.block).flat_map(|block| delta.check_block(block)));
            applied.push(Vec::new());
        }
        findings.extend(overlap::check(&self.deltas, &applied));
        Checked { findings, applied }
    }

    /// The changes that edit a requirement which another open change brings in.
    pub fn archive_order(&self, applied: &[Vec<Applied>]) -> Vec<ArchiveOrder> {
        let mut order = BTreeSet::new();
        for (open, applied) in self.deltas.iter().zip(applied) {
            for first in applied.iter().filter_map(|entry| self.deltas[entry.stacked_on?].change) {
                order.extend(open.change.map(|then| ArchiveOrder { first: first.into(), then: then.into() }));
            }
        }
        order.into_iter().collect()
    }
}

/// Why OpenSpec would not read a delta at this place, and what to do.
fn misplacement(path: &Path, place: &InChange) -> Option<(&'static str, String)> {
    if place.is_nested {
        let help = format!("move `{}` directly into openspec/changes/", paths::name(place.change));
        return Some(("OpenSpec does not see this delta, because its change is nested in another folder", help));
    }
    let capability = match paths::relative(place.capability, Path::new("")) {
        folder if !place.capability.as_os_str().is_empty() => folder,
        _ if path.ends_with(FILE_NAME) => "CAPABILITY".into(),
        _ => paths::stem(path).into(),
    };
    if path.ends_with(FILE_NAME) && !place.capability.as_os_str().is_empty() {
        return None;
    }
    Some((
        "OpenSpec reads no delta at this path",
        format!("move its entries to specs/{capability}/{FILE_NAME} in the change"),
    ))
}
