//! Takes three versions of one file through the steps of a merge, each of them proven, and checks the result.

use std::collections::HashMap;
use std::path::Path;

use crate::edit::Edit;
use crate::edit::merge::has_new_comments_of;
use crate::formats::Member;
use crate::formats::agentera::merge::{Conflict, Files, Merge, Side};
use crate::model::Rule;
use crate::model::error::Result;
use crate::store::disk::Disk;
use crate::store::git::Repository;
use crate::store::overlay::Overlay;
use crate::text::paths;
use crate::workspace::Workspace;
use crate::workspace::check::{self, Options, Outcome};
use crate::workspace::config::Config;
use crate::workspace::draft::Draft;
use crate::workspace::select::Selector;

#[derive(Clone, Copy)]
pub struct Versions<'a> {
    /// Empty if both sides created the file.
    pub base: &'a [u8],
    pub ours: &'a [u8],
    pub theirs: &'a [u8],
}

impl Versions<'_> {
    pub fn merge(self, workspace: &Workspace, member: &Member) -> Result<Vec<u8>, Conflict> {
        let stopped = |error| Conflict(workspace.describe(&error));
        let config = config_of(workspace, &member.path).map_err(stopped)?;
        let merged = self.combine(member, &config)?;
        match self.new_error(workspace, member, &merged).map_err(stopped)? {
            Some(message) => Err(Conflict(format!("the result would have an error that neither side has: {message}"))),
            None => Ok(merged),
        }
    }

    fn combine(self, member: &Member, config: &Config) -> Result<Vec<u8>, Conflict> {
        let open = |bytes: &[u8], side: &str| {
            Draft::of_sound(member, bytes.into(), config).map_err(|_| Conflict(format!("{side} does not parse")))
        };
        let base = (!self.base.trim_ascii().is_empty()).then(|| open(self.base, "the common ancestor")).transpose()?;
        let (ours, theirs) = (open(self.ours, "our side")?, open(self.theirs, "their side")?);
        let default = Repository::around(&member.path).and_then(|git| git.on_default_branch(&member.path));
        let default = default.map(|bytes| Draft::new(member, bytes, config).0);
        let files = Files { base: base.as_ref().map(Draft::file), ours: ours.file(), theirs: theirs.file() };
        let merge = Merge::new(files, default.as_ref().map(Draft::file))?;

        let base = base.map(|base| edited(&base, merge.renumbering(Side::Base, base.file()))).transpose()?;
        let ours = edited(&ours, merge.renumbering(Side::Ours, ours.file()))?;
        let theirs = edited(&theirs, merge.renumbering(Side::Theirs, theirs.file()))?;
        let files = Files { base: base.as_ref().map(Draft::file), ours: ours.file(), theirs: theirs.file() };
        let base = files.base.map(|base| &base.document);

        let merged = edited(&ours, Some(merge.changed_fields(files)?))?;
        let (arrangement, edits) = merge.changed_lists(files, merged.file())?;
        let merged = edited(&merged, edits)?;
        // If their own source does not fit here, their values stay as they were written anew.
        let as_written = merge.counterparts(files, &arrangement, merged.file()).their_spelling();
        let merged = merged.tried(&[&as_written]).unwrap_or(merged);
        let comments = merge.counterparts(files, &arrangement, merged.file()).their_comments(base);
        let merged = edited(&merged, Some(comments))?;

        let merged = &merged.file().document;
        match [files.ours, files.theirs].iter().all(|side| has_new_comments_of(merged, &side.document, base)) {
            true => Ok(merged.text().into()),
            false => Err(Conflict("one side commented on what the other removed".into())),
        }
    }

    /// Numbers change in a merge, so errors are counted by rule and field.
    fn new_error(self, workspace: &Workspace, member: &Member, merged: &[u8]) -> Result<Option<String>> {
        let outcome = |bytes: &[u8]| {
            let snapshot = Overlay::with_file(&Disk, &member.path, bytes);
            let mut selector = Selector::new(&snapshot);
            selector.path(&member.path, Some(member.kind))?;
            check::examine(workspace, &snapshot, &selector.finish(), Options::default())
        };
        let result = outcome(merged)?;
        if result.errors().next().is_none() {
            return Ok(None);
        }
        let [base, ours, theirs] = [outcome(self.base)?, outcome(self.ours)?, outcome(self.theirs)?];
        let [base, ours, theirs, merged] = [&base, &ours, &theirs, &result].map(error_counts);
        let new = result.errors().map(|error| &error.finding).find(|finding| {
            let [base, ours, theirs, merged] = [&base, &ours, &theirs, &merged]
                .map(|counts| counts.get(&(finding.rule, finding.field.as_deref())).copied().unwrap_or(0));
            merged > ours.max(theirs).max((ours + theirs).saturating_sub(base))
        });
        Ok(new.map(|finding| finding.message.clone()))
    }
}

fn edited<'a>(draft: &Draft<'a>, edits: Option<Edit>) -> Result<Draft<'a>, Conflict> {
    let why = "the changes cannot be written without touching more, as when an alias points into a changed part";
    draft.edited(edits).map_err(|_| Conflict(why.into()))
}

fn error_counts(outcome: &Outcome) -> HashMap<(Rule, Option<&str>), usize> {
    let mut counts = HashMap::new();
    for error in outcome.errors() {
        *counts.entry((error.finding.rule, error.finding.field.as_deref())).or_default() += 1;
    }
    counts
}

fn config_of(workspace: &Workspace, path: &Path) -> Result<Config> {
    let project = Selector::new(&Disk).roots(paths::parent(path)).project;
    Config::load(workspace, &Disk, project.as_deref(), None)
}
