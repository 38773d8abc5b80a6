//! `status --base`: finds the plans, logs, lists and specs that have changed since a revision, and compares their versions.
//!
//! Only the units that git reports as changed are read, so the time depends on the branch and not on the project.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::Workspace;
use super::changes::Changes;
use super::check::{self, Baseline, Moves, Options, Outcome};
use super::config::Config;
use super::select::{Selection, Selector};
use super::targets::Targets;
use crate::formats::review::{self, ChangeKind, EntryChange, RequirementChange, RequirementChangeKind};
use crate::formats::{self, Member, Role, checklist};
use crate::model::error::Result;
use crate::model::index::Index;
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::git::{BaseCommits, Change, Repository};
use crate::syntax::Syntax;
use crate::text::paths;

pub struct Review {
    /// The revision, as the user named it.
    pub base: String,
    /// By the path that is shown. A deleted file has its old path.
    pub files: BTreeMap<String, ChangedFile>,
    /// The check of the changed units against the base. Its diagnostics are the new ones.
    pub checked: Outcome,
}

/// With no entries and no requirements, the file differs in some other way, or cannot be read.
#[derive(Default)]
pub struct ChangedFile {
    pub entries: Vec<EntryChange>,
    pub requirements: Vec<RequirementChange>,
}

impl ChangedFile {
    pub fn has_rows(&self) -> bool {
        !self.entries.is_empty() || !self.requirements.is_empty()
    }
}

/// The changes in and below the `tops` since the merge base of `base` and HEAD.
pub fn since(workspace: &Workspace, tops: &[PathBuf], base: &str) -> Result<Review> {
    let tops = Vec::from_iter(tops.iter().map(|top| workspace.absolute_in_git(top)));
    let repository = Repository::required_by("--base", tops.first().unwrap_or(&workspace.folder))?;
    let baseline = Baseline::from(BaseCommits::of_disk(&repository, base)?);
    let fork = baseline.fork();
    let mut changed = baseline.changed_since_fork()?;
    changed.retain(|entry| entry.change != Change::Ignored);
    let changes = Changes::new(changed.clone(), workspace.files, fork, None);

    let selector = Selector::new(workspace.files).against(fork, Some(&changes));
    let now = Targets::new(workspace, &tops, None).select_with(selector, true, |_| false)?;
    let options = Options { baseline: Some(&baseline), is_only_new: true, ..Options::default() };
    let checked = check::examine(workspace, workspace.files, &now, options)?;

    let moves = baseline.moves(&now, workspace.files);
    let mut old_paths = Vec::from_iter(now.members().filter(|it| it.is_selected).map(|it| moves.old_path(&it.path)));
    old_paths.extend(
        changed.into_iter().map(|entry| entry.path).filter(|path| tops.iter().any(|top| path.starts_with(top))),
    );
    old_paths.retain(|path| fork.kind(path) == Some(FileKind::File));
    let mut selector = Selector::new(fork).near(old_paths.iter().collect());
    selector.known_files(&old_paths);
    let before = selector.finish();
    let pairs = pair(plans_of(&before, fork, &changes)?, plans_of(&now, workspace.files, &changes)?, moves);
    baseline.git_error().map_or(Ok(()), Err)?;

    let mut review = Review { base: base.into(), files: BTreeMap::new(), checked };
    for (old, new) in &pairs {
        review.add_changes(workspace, old.as_ref(), new.as_ref(), moves);
    }
    review.add_archived(workspace, pairs.iter().filter_map(|(_, new)| new.as_ref()), fork);
    Ok(review)
}

/// One version of the files that have one index: a Markdown list with its spec, or a single file.
struct Version<'a> {
    members: Vec<&'a Member>,
    texts: Vec<String>,
    /// None if the files cannot be read, or their format has none.
    index: Option<Index>,
}

impl<'a> Version<'a> {
    fn read(members: Vec<&'a Member>, snapshot: &dyn Snapshot) -> Result<Version<'a>> {
        // Only names and statuses are read, and those do not depend on a project's own settings.
        let config = Config::default();
        let mut files = Vec::new();
        for (position, member) in members.iter().enumerate() {
            files.push(config.read(position, member, snapshot.read(&member.path)?).0);
        }
        let is_readable = files.iter().all(|file| file.document.is_readable());
        let index = formats::format_of(members[0].kind).index(&Vec::from_iter(&files)).filter(|_| is_readable);
        Ok(Version { texts: files.iter().map(|file| file.document.text().into()).collect(), members, index })
    }

    fn files(&self) -> impl Iterator<Item = (&Path, &String)> {
        self.members.iter().map(|member| member.path.as_path()).zip(&self.texts)
    }

    /// The file that has the tasks, or else the first one.
    fn main(&self) -> &'a Member {
        self.members.iter().find(|member| member.kind.has_tasks).unwrap_or(&self.members[0])
    }

    fn continues(&self, old: &Version) -> bool {
        self.index.as_ref().zip(old.index.as_ref()).is_some_and(|(new, old)| new.continues(old))
    }
}

/// The selected plans that have a changed file.
fn plans_of<'a>(selection: &'a Selection, snapshot: &dyn Snapshot, changes: &Changes) -> Result<Vec<Version<'a>>> {
    let mut plans = Vec::new();
    for job in &selection.jobs {
        let members = job.unit.members.iter().filter(|member| member.kind.syntax != Syntax::Unread);
        if job.unit.is_list() {
            plans.push(Version::read(members.collect(), snapshot)?);
            continue;
        }
        for member in members.filter(|it| it.role == Role::Checked && it.is_selected && changes.includes(&it.path)) {
            plans.push(Version::read(vec![member], snapshot)?);
        }
    }
    Ok(plans)
}

type Pair<'a> = (Option<Version<'a>>, Option<Version<'a>>);

fn pair<'a>(old: Vec<Version<'a>>, new: Vec<Version<'a>>, moves: &Moves) -> Vec<Pair<'a>> {
    let mut position_of: HashMap<&Path, usize> = HashMap::new();
    for (position, version) in old.iter().enumerate() {
        position_of.extend(
            version.members.iter().filter(|it| it.role == Role::Checked).map(|it| (it.path.as_path(), position)),
        );
    }
    let mut old = Vec::from_iter(old.into_iter().map(Some));
    let (mut pairs, mut archived) = (Vec::new(), Vec::new());
    for version in new {
        let mut own =
            [version.main()].into_iter().chain(version.members.iter().copied()).filter(|it| it.role == Role::Checked);
        let position = own.find_map(|member| position_of.get(moves.old_path(&member.path).as_path()));
        match position.and_then(|&position| old[position].take()) {
            None if version.main().is_archived => archived.push(version),
            earlier => pairs.push((earlier, Some(version))),
        }
    }
    pairs.extend(old.into_iter().flatten().map(|version| (Some(version), None)));
    let originals = Vec::from_iter(archived.iter().map(|copy| take_original(&mut pairs, copy)));
    pairs.extend(originals.into_iter().zip(archived.into_iter().map(Some)));
    pairs
}

/// Takes the old version of an archived plan out of its pair. `plan.yaml` is still there after it was archived, but
/// holds the next plan.
fn take_original<'a>(pairs: &mut [Pair<'a>], copy: &Version) -> Option<Version<'a>> {
    if !copy.main().kind.has_tasks {
        return None;
    }
    pairs.iter_mut().find_map(|(old, new)| {
        old.take_if(|old| {
            old.main().kind == copy.main().kind
                && !new.as_ref().is_some_and(|new| new.continues(old))
                && copy.continues(old)
        })
    })
}

impl Review {
    fn file(&mut self, workspace: &Workspace, path: &Path) -> &mut ChangedFile {
        self.files.entry(workspace.display_path(path)).or_default()
    }

    fn add_changes(&mut self, workspace: &Workspace, old: Option<&Version>, new: Option<&Version>, moves: &Moves) {
        let Some(shown) = new.or(old) else { return };
        for path in differing_files(old, new, moves) {
            self.file(workspace, path);
        }
        let none = Index::default();
        let [Some(old_index), Some(new_index)] = [old, new].map(|it| it.map_or(Some(&none), |it| it.index.as_ref()))
        else {
            return;
        };
        let (entries, requirements) = review::compare(old_index, new_index);
        // If the list was deleted and its spec remains, its tasks are shown under its old path.
        let mut mains = new.into_iter().chain(old).map(Version::main);
        // Decisions and audits are numbered as cycles are, but are not work.
        if let Some(main) =
            mains.find(|main| main.kind.has_tasks || main.kind.has_cycles).filter(|_| !entries.is_empty())
        {
            self.file(workspace, &main.path).entries.extend(entries);
        }
        for change in requirements {
            let version = if change.change == RequirementChangeKind::Removed { old } else { new };
            let path = &version.unwrap_or(shown).members[change.file].path;
            self.file(workspace, path).requirements.push(change);
        }
    }

    /// Adds one row for each plan or change that the base's archive does not have.
    fn add_archived<'v>(
        &mut self,
        workspace: &Workspace,
        versions: impl Iterator<Item = &'v Version<'v>>,
        fork: &dyn Snapshot,
    ) {
        let mut by_plan: BTreeMap<&Path, Vec<&Version>> = BTreeMap::new();
        for version in versions.filter(|version| version.main().is_archived) {
            let path = version.main().path.as_path();
            by_plan.entry(checklist::change_around(path).unwrap_or(path)).or_default().push(version);
        }
        for (plan, versions) in by_plan.into_iter().filter(|(plan, _)| fork.kind(plan).is_none()) {
            let indexes = versions.iter().filter_map(|version| version.index.as_ref());
            let open = indexes
                .clone()
                .flat_map(|index| &index.tasks)
                .filter(|task| !task.is_group() && !task.state.is_finished());
            let is_change = plan != versions[0].main().path;
            let id = if is_change { checklist::change_in_archive(plan) } else { paths::stem(plan) };
            let title = indexes.clone().map(|index| index.title.as_str()).find(|title| !is_change && !title.is_empty());
            let row = EntryChange {
                open: Some(open.count()),
                ..EntryChange::named(ChangeKind::Archived, id, title.unwrap_or(id))
            };
            let list = versions.iter().map(|version| version.main()).find(|main| main.kind.has_tasks);
            self.file(workspace, list.map_or(plan, |list| &list.path)).entries.push(row);
            // The row stands for the change's deltas too.
            for version in versions.iter().filter(|version| !version.main().kind.has_tasks) {
                self.files.remove(&workspace.display_path(&version.main().path));
            }
        }
    }
}

/// The files whose text or path differs between the two versions.
fn differing_files<'v>(old: Option<&'v Version>, new: Option<&'v Version>, moves: &Moves) -> BTreeSet<&'v Path> {
    let mut old_texts: HashMap<&Path, &String> = old.into_iter().flat_map(Version::files).collect();
    let mut differing = BTreeSet::new();
    for (path, text) in new.into_iter().flat_map(Version::files) {
        let old_path = moves.old_path(path);
        if old_texts.remove(old_path.as_path()) != Some(text) || old_path != path {
            differing.insert(path);
        }
    }
    // The old path of an archived plan is not news.
    if !new.is_some_and(|new| new.main().is_archived) {
        differing.extend(old_texts.into_keys());
    }
    differing
}
