//! Merges two branches' plans, logs and task lists: as git's merge driver, or after git has stopped at a conflict.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::Workspace;
use super::check::{self, Baseline, Options};
use super::config::Config;
use super::select::Selector;
use super::write::Planned;
use crate::finding::{Finding, Level, Rule};
use crate::formats::merging::{MergeInput, MergeOutput, Renumbered, Unmergeable};
use crate::formats::{self, File, Member, plain};
use crate::model::error::{Error, Result, bail};
use crate::store::git::{self, LineMerge, Repository};
use crate::store::overlay::Overlay;
use crate::store::writer::FileChange;
use crate::text::markers::{self, Conflicts, MarkedText, MarkerStyle, USUAL_MARKER_SIZE};
use crate::text::three_way::{Side, ThreeWay};
use crate::text::{MAX_FILE_SIZE, paths};

const JJ_ADVICE: &str = "if jj wrote the conflict, edit the file or run `jj resolve`";

/// What became of one file.
pub struct Resolution {
    pub path: PathBuf,
    pub status: MergeStatus,
    pub renumbered: Vec<Renumbered>,
}

pub enum MergeStatus {
    Merged,
    /// Someone has finished the merge of this file already.
    AlreadyResolved,
    /// With the reasons.
    Conflict(Vec<String>),
}

impl Resolution {
    fn new(path: &Path, status: MergeStatus) -> Resolution {
        Resolution { path: path.into(), status, renumbered: Vec::new() }
    }

    fn conflict(path: &Path, reason: impl Into<String>) -> Resolution {
        Resolution::new(path, MergeStatus::Conflict(vec![reason.into()]))
    }
}

/// What git gives its merge driver.
pub struct DriverRequest {
    /// The result replaces ours.
    pub files: ThreeWay<PathBuf>,
    /// The file that these are versions of.
    pub path: Option<PathBuf>,
    pub marker_size: usize,
}

/// Runs as git's merge driver. Every failure leaves conflict markers, because git would otherwise keep only our side.
pub fn run_as_driver(workspace: &Workspace, request: &DriverRequest) -> Result<Planned<Resolution>> {
    let DriverRequest { files, path, marker_size } = request;
    let contents = ThreeWay::try_from_fn(|side| read_whole(workspace, &files[side]))?;
    let merger = FileMerger { workspace, contents: contents.map(Vec::as_slice), marker_size: *marker_size };
    let (after, mut result) = match file_being_merged(workspace, request, &contents.ours) {
        Ok(member) if member.kind.is_mergeable() => merger.merge(&member),
        // A pattern in `.gitattributes` may match other files too. They get the merge that git would give them.
        Ok(_) if path.is_some() => merger.leave_to_git(&files.ours, "both sides changed the same lines"),
        Ok(_) => (merger.mark_lines(), Resolution::conflict(&files.ours, "it is not a plan, a log or a task list")),
        Err(error) => (merger.mark_lines(), Resolution::conflict(&files.ours, workspace.describe(&error))),
    };
    result.path = path.as_ref().unwrap_or(&files.ours).clone();
    let change = FileChange::new(paths::parent(&files.ours), &files.ours, Some(contents.ours), Some(after));
    let mut changes = Vec::new();
    if change.before != change.after {
        changes.push(FileChange { is_named: true, ..change });
    }
    Ok(Planned { result, changes })
}

fn read_whole(workspace: &Workspace, path: &Path) -> Result<Vec<u8>> {
    let bytes = workspace.files.read(path)?;
    if bytes.len() > MAX_FILE_SIZE {
        return Err(Error::about(path, format!("is larger than {} MiB, so it was not merged", MAX_FILE_SIZE >> 20)));
    }
    Ok(bytes)
}

/// Git's temporary files have meaningless names, so the kind comes from the real path, or else from the content.
fn file_being_merged(workspace: &Workspace, request: &DriverRequest, ours: &[u8]) -> Result<Member> {
    let Some(path) = &request.path else {
        let kind = formats::kind_by_content(&request.files.ours, ours.into());
        let path = formats::format_of(kind).usual_path(kind, &workspace.project_root(None)?, workspace.files);
        return Ok(Member::new(path.unwrap_or_else(|| request.files.ours.clone()), kind));
    };
    let snapshot = Overlay::with_file(workspace.files, path, ours);
    let mut selector = Selector::new(&snapshot).near([path].into_iter().collect());
    selector.path(path, None)?;
    let member = selector.finish().members().find(|member| member.path == *path).cloned();
    Ok(member.unwrap_or_else(|| Member::new(path, &plain::YAML)))
}

/// The repository whose index holds the conflicts to resolve.
pub fn repository(workspace: &Workspace) -> Result<Repository> {
    if Repository::around(&workspace.folder).is_none() && is_in_jj_workspace(workspace) {
        bail!("merge reads conflicts from git's index, and this jj workspace has none; {JJ_ADVICE}");
    }
    Repository::required_by("merge", &workspace.folder)
}

/// Merges the files that git has stopped at, and reports the checked files that still have a conflict.
pub fn resolve(workspace: &Workspace, repository: &Repository) -> Result<Planned<Vec<Resolution>>> {
    let unmerged = repository.unmerged()?;
    let mut selector = Selector::new(workspace.files);
    selector.nearest_project(&workspace.folder);
    for path in &unmerged {
        if !selector.member(path, None) && formats::is_in_archive(path) && workspace.files.has_file(path)? {
            selector.path(path, None)?;
        }
    }
    let selection = selector.finish();

    let mut result = Vec::new();
    let mut changes = Vec::new();
    for member in selection.members().filter(|member| member.kind.is_mergeable() && unmerged.contains(&member.path)) {
        let (resolution, change) = resolve_file(workspace, repository, member)?;
        result.push(resolution);
        changes.extend(change);
    }
    for diagnostic in check::examine(workspace, workspace.files, &selection, Options::default())?.errors() {
        let path = &diagnostic.location.source.path;
        if diagnostic.finding.rule == Rule::MergeConflict && result.iter().all(|known| known.path != *path) {
            let reason = match unmerged.contains(path) {
                true => "it has conflict markers, and is not a plan, a log or a task list",
                false if is_in_jj_workspace(workspace) => "it has conflict markers, but git has no conflict for it",
                false => {
                    "it has conflict markers, but git has no conflict for it; if it was added too soon, run `git checkout -m` on it first"
                }
            };
            result.push(Resolution::conflict(path, reason));
        }
    }
    if is_in_jj_workspace(workspace) {
        for resolution in &mut result {
            if let MergeStatus::Conflict(reasons) = &mut resolution.status
                && let Some(reason) = reasons.first_mut()
            {
                *reason = format!("{reason}; {JJ_ADVICE}");
            }
        }
    }
    Ok(Planned { result, changes })
}

/// Jujutsu writes markers of its own, and git keeps no record of them. So we cannot tell whether they were edited.
fn is_in_jj_workspace(workspace: &Workspace) -> bool {
    workspace.folder.ancestors().any(|folder| workspace.files.kind(&folder.join(".jj")).is_some())
}

fn resolve_file(
    workspace: &Workspace,
    repository: &Repository,
    member: &Member,
) -> Result<(Resolution, Option<FileChange>)> {
    let path = &member.path;
    let [base, Some(ours), Some(theirs)] = repository.stages(path) else {
        return Ok((Resolution::conflict(path, "one side removed the file, and the other changed it"), None));
    };
    let on_disk = workspace.files.read(path)?;
    let base = base.unwrap_or_default();
    let marked = MarkedText::new(&on_disk);
    let contents = ThreeWay { base: &base[..], ours: &ours, theirs: &theirs };
    let merger = FileMerger { workspace, contents, marker_size: marked.marker_size.unwrap_or(USUAL_MARKER_SIZE) };
    let (merged, resolution) = merger.merge(member);
    let is_clean = matches!(resolution.status, MergeStatus::Merged);
    if merged == on_disk {
        return Ok((if is_clean { Resolution::new(path, MergeStatus::AlreadyResolved) } else { resolution }, None));
    }

    // An old git does not record what it wrote. A driver that could not start leaves our side as it was.
    let written_by_git = repository.as_git_merged(path).unwrap_or_else(|| ours.clone());
    let by_lines = merger.merge_lines().map_or_else(|_| ours.clone(), |merge| merge.text);
    if [&written_by_git, &by_lines].into_iter().any(|original| marked.is_unedited(&MarkedText::new(original))) {
        return Ok((resolution, Some(FileChange::new(&repository.root, path, Some(on_disk), Some(merged)))));
    }
    if marked.marker_size.is_some() && is_in_jj_workspace(workspace) {
        return Ok((Resolution::conflict(path, "its conflict markers are not as git writes them"), None));
    }
    let discard = "finish it by hand, or run `git checkout -m` on it to discard the edits and start again";
    let problem = match marked.marker_size {
        Some(_) => Some("still has conflict markers".into()),
        None => merger.new_error(member, &on_disk)?.map(|error| format!("has a new error ({})", error.message)),
    };
    Ok(match problem {
        Some(problem) => {
            (Resolution::conflict(path, format!("it was edited after the conflict and {problem}; {discard}")), None)
        }
        None => (Resolution::new(path, MergeStatus::AlreadyResolved), None),
    })
}

/// The three versions of one file.
pub struct FileMerger<'a> {
    pub workspace: &'a Workspace,
    /// The base is empty if both sides created the file.
    pub contents: ThreeWay<&'a [u8]>,
    pub marker_size: usize,
}

impl FileMerger<'_> {
    /// The merged bytes, which have conflict markers unless the merge is clean.
    pub fn merge(&self, member: &Member) -> (Vec<u8>, Resolution) {
        self.merge_entries(member)
            .unwrap_or_else(|Unmergeable(reason)| (self.mark_lines(), Resolution::conflict(&member.path, reason)))
    }

    fn merge_lines(&self) -> Result<LineMerge> {
        git::merge_lines(&self.workspace.folder, self.contents, self.marker_size)
    }

    /// The merge that git would make without us. `reason` is given if that has a conflict.
    fn leave_to_git(&self, path: &Path, reason: &str) -> (Vec<u8>, Resolution) {
        match self.merge_lines() {
            Ok(merge) if merge.has_conflicts => (merge.text, Resolution::conflict(path, reason)),
            Ok(merge) => (merge.text, Resolution::new(path, MergeStatus::Merged)),
            Err(error) => (self.mark_all(), Resolution::conflict(path, self.workspace.describe(&error))),
        }
    }

    /// A merge by lines. If that has no conflict, every difference between the two sides is marked as one.
    fn mark_lines(&self) -> Vec<u8> {
        match self.merge_lines() {
            Ok(merge) if merge.has_conflicts => merge.text,
            _ => self.mark_all(),
        }
    }

    fn mark_all(&self) -> Vec<u8> {
        markers::mark_differences(self.contents.ours, self.contents.theirs, Conflicts::One, self.marker_style())
    }

    fn marker_style(&self) -> MarkerStyle<'_> {
        let base = if git::shows_base_in_conflicts(&self.workspace.folder) { Some(self.contents.base) } else { None };
        MarkerStyle { size: self.marker_size, base }
    }

    /// Why the base cannot say which entry is which, if that is so.
    fn unusable_base(&self, config: &Config, member: &Member) -> Option<&'static str> {
        if member.kind.syntax.is_prose() && self.contents.base.is_empty() {
            return Some("both sides added the list, with different lines");
        }
        // `rerere` passes a recorded conflict as the base, and a criss-cross merge passes the merge of two ancestors.
        let (_, errors) = config.read(0, member, self.contents.base.into());
        if errors.iter().any(|error| error.rule == Rule::MergeConflict) {
            return Some("the common ancestor has conflict markers, and both sides changed the same lines");
        }
        None
    }

    fn merge_entries(&self, member: &Member) -> Result<(Vec<u8>, Resolution), Unmergeable> {
        let failed = |error: Error| Unmergeable(self.workspace.describe(&error));
        let project = Selector::new(self.workspace.files).roots(paths::parent(&member.path)).project;
        let config = Config::load(self.workspace.files, project.as_deref(), None).map_err(failed)?;
        if let Some(reason) = self.unusable_base(&config, member) {
            return Ok(self.leave_to_git(&member.path, reason));
        }
        let files = ThreeWay::try_from_fn(|side| self.read(&config, member, side))?;

        let published = OnceCell::new();
        let read_published = || {
            let tiers = Repository::around(&member.path).map(|git| git.published_versions(&member.path));
            let read_all = |tier: Vec<Vec<u8>>| tier.into_iter().map(|bytes| config.read(0, member, bytes).0).collect();
            Vec::from_iter(tiers.into_iter().flatten().map(read_all))
        };
        let merge = |prefer, disputed_field| {
            let published = || published.get_or_init(read_published).as_slice();
            let input = MergeInput { files: files.map(|file| file), prefer, disputed_field, published: &published };
            let merger = formats::format_of(member.kind).merger(member.kind);
            merger.ok_or_else(|| Unmergeable("it is not a plan, a log or a task list".into()))?.merge(&input)
        };

        let MergeOutput { mut text, mut conflicts, renumbered } = merge(Side::Ours, None)?;
        let mut disputed_field = None;
        if conflicts.is_empty() {
            let Some(error) = self.new_error(member, text.as_bytes()).map_err(failed)? else {
                return Ok((
                    text.into(),
                    Resolution { renumbered, ..Resolution::new(&member.path, MergeStatus::Merged) },
                ));
            };
            conflicts.push(format!("the result would have an error that neither side has: {}", error.message));
            disputed_field = error.field;
        }
        let disputed_field = disputed_field.as_deref();
        if disputed_field.is_some() {
            text = merge(Side::Ours, disputed_field)?.text;
        }
        let theirs = merge(Side::Theirs, disputed_field)?.text;
        if text == theirs {
            return Err(Unmergeable(conflicts.swap_remove(0)));
        }
        let count = if conflicts.len() == 1 { Conflicts::One } else { Conflicts::Separate };
        let marked = markers::mark_differences(text.as_bytes(), theirs.as_bytes(), count, self.marker_style());
        Ok((marked, Resolution { renumbered, ..Resolution::new(&member.path, MergeStatus::Conflict(conflicts)) }))
    }

    /// The two sides are edited and copied from, so they must parse. The base may have errors, as long as it can be read.
    fn read<'a>(&self, config: &'a Config, member: &'a Member, side: Side) -> Result<File<'a>, Unmergeable> {
        let (file, errors) = config.read(0, member, self.contents[side].into());
        let is_empty = self.contents[side].trim_ascii().is_empty();
        let name = match side {
            Side::Base if is_empty || file.document.is_readable() => return Ok(file),
            Side::Base => "the common ancestor",
            Side::Ours => "our side",
            Side::Theirs => "their side",
        };
        errors.first().map_or(Ok(file), |error| Err(Unmergeable(format!("{name} does not parse: {}", error.message))))
    }

    /// The first error of `merged` that neither side has.
    fn new_error(&self, member: &Member, merged: &[u8]) -> Result<Option<Finding>> {
        let snapshot = Overlay::with_file(self.workspace.files, &member.path, merged);
        let ours = Overlay::with_file(self.workspace.files, &member.path, self.contents.ours);
        let theirs = Overlay::with_file(self.workspace.files, &member.path, self.contents.theirs);
        let baseline = Baseline::of_states(ours, Some(theirs));
        let mut selector = Selector::new(&snapshot);
        selector.path(&member.path, Some(member.kind))?;
        let selection = selector.finish();
        let outcome =
            check::new_findings(self.workspace, &snapshot, &selection, &baseline, |it| it.level == Level::Error)?;
        Ok(outcome.diagnostics.into_iter().next().map(|diagnostic| diagnostic.finding))
    }
}
