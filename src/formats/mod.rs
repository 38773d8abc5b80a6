//! The systems whose files are checked. Each has a folder here, a schema, and a line in [`ALL`].

pub mod agentera;
pub mod checklist;
mod codeweave;
mod context;
pub mod coverage;
mod credentials;
mod erpaval;
mod finder;
mod ids;
mod kiro;
pub mod losses;
mod merge_proof;
pub mod merging;
pub mod openspec;
mod pi;
pub mod plain;
pub mod recording;
mod regression;
pub mod review;
pub mod speckit;
mod stale_references;
mod task_list;
mod tracked_lists;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use merging::{FilesToCome, Merge};
use recording::{CycleSummary, Editor};

use crate::finding::{Finding, Rule};
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::index::Index;
use crate::model::schema::Schema;
use crate::model::snapshot::Snapshot;
use crate::syntax::{Document, Node, Syntax};
use crate::text::{Place, paths};

pub use checklist::CHECKLIST;
pub use context::{BaseFile, BaseFiles, Context, File, Snapshots};
pub use finder::Finder;

pub const ALL: &[&dyn Format] = &[
    &agentera::Agentera,
    &pi::Pi,
    &erpaval::Erpaval,
    &codeweave::CodeWeave,
    &regression::Regression,
    &kiro::Kiro,
    &speckit::SpecKit,
    &openspec::OpenSpec,
    &checklist::PlainList,
    &plain::Plain,
];

/// The kinds that an entry of `task_lists` may give its files.
pub const LIST_KINDS: [&Kind; 3] = [&CHECKLIST, &kiro::TASKS, &speckit::TASKS];

/// The folder of a project that holds agentera's configuration, and the plan and log that agentera itself writes.
pub const OWN_FOLDER: &str = ".agentera";
pub const CONFIG_FILE: &str = ".agentera/check.yaml";

/// What the workspace needs to know about a format before it reads any file. Paths start at the project's root.
#[derive(Clone, Copy, Default)]
pub struct FormatInfo {
    /// Any of these paths makes a folder a project.
    pub markers: &'static [&'static str],
    /// The folder in which the format keeps its files.
    pub folder: Option<&'static str>,
    /// The folder to which finished plans are moved.
    pub archive: Option<&'static str>,
    /// Whether discovery keeps to [`Finder::focus`] by itself. Any other format is asked for all its files or for none.
    pub follows_focus: bool,
    /// Whether a project is healthy with no file to check, because its tool has planned nothing yet or archived it all.
    pub may_be_empty: bool,
    /// Whether a plan needs the files of several units, which [`Format::regroup_for_schedules`] then puts together.
    pub has_plans_across_units: bool,
    /// Whether its tasks cite requirements, which `coverage` then shows.
    pub has_cited_requirements: bool,
    /// The files that `init --kind` writes.
    pub starter: Option<Starter>,
}

impl FormatInfo {
    pub fn marked_by(markers: &'static [&'static str]) -> FormatInfo {
        FormatInfo { markers, folder: markers.first().copied(), ..FormatInfo::default() }
    }

    pub fn is_used_in(&self, root: &Path, snapshot: &dyn Snapshot) -> bool {
        if self.has_marker_in(root, snapshot) {
            return true;
        }
        // Some projects commit Spec Kit's `specs/` but not its `.specify/`, so git's versions of them have no marker.
        let own_folder = self.folder.filter(|folder| !self.markers.contains(folder));
        own_folder.is_some_and(|folder| snapshot.is_folder(&root.join(folder)))
            && self.has_marker_in(root, snapshot.working_tree())
    }

    fn has_marker_in(&self, root: &Path, snapshot: &dyn Snapshot) -> bool {
        self.markers.iter().any(|marker| snapshot.kind(&root.join(marker)).is_some())
    }
}

/// All that a format learns from one unit. It may leave out the plans and the index, unless the [`Context`] asks for them.
#[derive(Default)]
pub struct Analysis {
    pub findings: Vec<Finding>,
    /// The files whose findings are not all reported as usual, by index.
    pub policies: Vec<(usize, FilePolicy)>,
    /// The plans that `next` and `graph` show. A plan with a circular dependency is left out.
    pub plans: Vec<Schedule>,
    /// In a unit with several plans, the index of each file and that of its plan's main file. An error in the file then
    /// hides only that plan. None means that the plan is not shown anyway, so its errors do not stop `next`.
    pub plan_of_file: Vec<(usize, Option<usize>)>,
    /// Newest first.
    pub cycles: Vec<CycleSummary>,
    pub index: Index,
    pub archive_order: Vec<ArchiveOrder>,
}

/// The folders of two open OpenSpec changes. The second edits a requirement that the first brings in.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ArchiveOrder {
    pub first: PathBuf,
    pub then: PathBuf,
}

pub trait Format: Sync {
    fn info(&self) -> FormatInfo;

    fn kinds(&self) -> &'static [&'static Kind];

    /// Finds the format's files in a project that has its marker.
    fn discover(&self, root: &Path, finder: &Finder) -> Vec<Unit>;

    /// Reads a unit, and runs the rules that a schema cannot express.
    fn analyze(&self, context: &Context) -> Analysis;

    /// The index of another version of a unit, or of some of its files. None if they cannot be read.
    fn index(&self, _files: &[&File]) -> Option<Index> {
        None
    }

    /// None unless files of this kind are merged entry by entry.
    fn merger(&self, _kind: &Kind) -> Option<&dyn Merge> {
        None
    }

    /// What the merge driver must cover in a project, besides the files that it has now.
    fn files_to_come(&self, _root: &Path, _snapshot: &dyn Snapshot) -> Result<FilesToCome> {
        Ok(FilesToCome::default())
    }

    /// None if only the format's own harness writes its files.
    fn editor(&self) -> Option<&dyn Editor> {
        None
    }

    /// The folders in which the system's users expect a plan, as far as `is_wanted` is true for them.
    fn plan_folders(&self, _root: &Path, _finder: &Finder, _is_wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The plans in [`FormatInfo::archive`]. Discovery leaves them out, because they are history.
    fn archived(&self, _root: &Path, _snapshot: &dyn Snapshot) -> Vec<Member> {
        Vec::new()
    }

    /// The paths outside the marker at which the project may keep files of this format.
    fn files_elsewhere(&self, _root: &Path, _snapshot: &dyn Snapshot) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Where the project keeps its one file of this kind, or would keep it.
    fn usual_path(&self, _kind: &Kind, _root: &Path, _snapshot: &dyn Snapshot) -> Option<PathBuf> {
        None
    }

    /// The kind of a file that is read together with a Markdown list in the same folder.
    fn kind_beside_list(&self, _path: &Path) -> Option<&'static Kind> {
        None
    }

    /// The kind of a named file that discovery does not find.
    fn kind_by_name(&self, _path: &Path) -> Option<&'static Kind> {
        None
    }

    /// Whether a file that was found by its name alone has the content of this format.
    fn recognises(&self, kind: &Kind, root: Node, _schema: &Schema) -> bool {
        kind.signature_keys_in(root) > 0
    }

    /// Groups one project's units so that each has all the files of its plans.
    fn regroup_for_schedules(&self, units: Vec<Unit>, _snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        Ok(units)
    }

    /// The files of an earlier revision that a unit is compared with.
    fn base_members(&self, _unit: &Unit, _revision: &dyn Snapshot) -> Vec<Member> {
        Vec::new()
    }

    /// Text that must never be printed, and the findings about it. The workspace masks it in all output.
    fn secrets(&self, _files: &[File]) -> (Vec<Place>, Vec<Finding>) {
        Default::default()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Kind {
    pub name: &'static str,
    pub syntax: Syntax,
    /// The name of the file in `schemas/` that has its fields and the levels of its rules.
    pub schema: Option<&'static str>,
    /// Top-level keys that identify a file of this kind when its name does not.
    pub signature: &'static [&'static str],
    /// Whether `next` and `graph` read it.
    pub has_tasks: bool,
    /// Whether it is a log of cycles, each of which may name a commit.
    pub has_cycles: bool,
}

impl Kind {
    pub const fn new(name: &'static str, syntax: Syntax, schema: &'static str) -> Kind {
        Kind { name, syntax, schema: Some(schema), signature: &[], has_tasks: false, has_cycles: false }
    }

    /// A kind that a user's schema declares. It is leaked, so that it is `'static` like the bundled ones, but only once:
    /// the language server loads the schemas again at every keystroke.
    pub fn declared(name: &str, schema: &str) -> &'static Kind {
        static DECLARED: Mutex<Vec<&Kind>> = Mutex::new(Vec::new());
        let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = declared.iter().find(|kind| kind.name == name && kind.schema == Some(schema)) {
            return known;
        }
        let kind = Box::leak(Box::new(Kind::new(name.to_owned().leak(), Syntax::Yaml, schema.to_owned().leak())));
        declared.push(kind);
        kind
    }

    pub const fn with_tasks(self) -> Kind {
        Kind { has_tasks: true, ..self }
    }

    pub const fn with_signature(self, signature: &'static [&'static str]) -> Kind {
        Kind { signature, ..self }
    }

    /// Whether `agentera merge` merges files of this kind.
    pub fn is_mergeable(&self) -> bool {
        format_of(self).merger(self).is_some()
    }

    pub fn signature_keys_in(&self, root: Node) -> usize {
        self.signature.iter().filter(|key| root.get(key).is_some()).count()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Checked,
    /// Only read to check the unit's other files. It is checked in another unit, or not at all.
    Context,
    /// Never checked or written, not even when it is named.
    Frozen,
}

#[derive(Clone, Copy)]
pub struct Starter {
    pub name: &'static str,
    /// Each path from the project's root, with its text. `TODAY` stands for the date.
    pub files: &'static [(&'static str, &'static str)],
}

/// Limits the findings or the fixes in one file.
#[derive(Clone, Copy)]
pub enum FilePolicy {
    Only(&'static [Rule]),
    ErrorsOnly,
    /// For a file that cannot be read, where one finding says enough.
    FirstFindingOnly,
    /// Its content shows that the file is not the format's. It gets no finding, and is not counted.
    Foreign,
    /// Only the mistakes that keep the file from being parsed are fixed.
    SyntaxFixesOnly,
    /// Front matter that does not parse, or is not a map, is not an error, because a rule of the format reports it.
    LooseFrontMatter,
}

impl FilePolicy {
    /// An archived plan is history, so it is only checked for work that a merge has put into it.
    pub const ARCHIVED: FilePolicy = FilePolicy::Only(&[Rule::MergeConflict, Rule::UnfinishedTasks]);
}

/// One file of a [`Unit`].
#[derive(Clone)]
pub struct Member {
    pub path: PathBuf,
    pub kind: &'static Kind,
    pub role: Role,
    /// Whether its findings are reported.
    pub is_selected: bool,
    /// Whether the user named this very file.
    pub is_named: bool,
    /// Whether it is an archived plan that is only checked because it differs from the base.
    pub is_archived: bool,
}

impl Member {
    pub fn new(path: impl Into<PathBuf>, kind: &'static Kind) -> Member {
        Member { path: path.into(), kind, role: Role::Checked, is_selected: false, is_named: false, is_archived: false }
    }

    pub fn in_role(self, role: Role) -> Member {
        Member { role, ..self }
    }
}

/// Files that are checked together, because rules relate them.
pub struct Unit {
    pub format: &'static dyn Format,
    pub members: Vec<Member>,
    /// Whether the files were found by names that other tools use too. A file with another tool's content is skipped.
    pub is_tentative: bool,
    /// The project whose discovery found it.
    pub project: Option<PathBuf>,
}

impl Unit {
    pub fn new(format: &'static dyn Format, members: Vec<Member>) -> Unit {
        Unit { format, members, is_tentative: false, project: None }
    }

    /// The first member that has tasks. A plan is known by this file's path.
    pub fn plan_member(&self) -> Option<&Member> {
        self.members.iter().find(|member| member.kind.has_tasks)
    }

    /// Whether it is a Markdown list with the files beside it, or just those files.
    pub fn is_list(&self) -> bool {
        LIST_KINDS.iter().any(|kind| self.format.kinds().contains(kind))
    }

    /// The path and kind of each member, for telling whether two versions of a unit consist of the same files.
    pub fn outline(&self) -> Vec<(&Path, &str)> {
        self.members.iter().map(|member| (member.path.as_path(), member.kind.name)).collect()
    }

    pub fn single(path: &Path, kind: &'static Kind) -> Unit {
        Member::new(path, kind).into()
    }
}

impl From<Member> for Unit {
    fn from(member: Member) -> Unit {
        Unit::new(format_of(member.kind), vec![member])
    }
}

/// A `tasks.md` and the files beside it are known by their folder, and any other plan by its file.
pub fn path_of_plan(member: &Member) -> &Path {
    let is_named_for_folder =
        !member.kind.has_tasks || paths::name(&member.path).eq_ignore_ascii_case(task_list::FILE_NAME);
    if is_named_for_folder { paths::parent(&member.path) } else { &member.path }
}

/// The name of a Markdown list comes from its path, because most of them have the same title, such as `Tasks`.
pub fn name_of_plan(member: &Member) -> &str {
    let path = path_of_plan(member);
    if path == member.path { paths::stem(path) } else { paths::name(path) }
}

pub fn format_of(kind: &Kind) -> &'static dyn Format {
    let format = ALL.iter().copied().find(|format| format.kinds().contains(&kind));
    // A kind that no format lists is one that a project declared for its `.agentera/`.
    format.unwrap_or(&agentera::Agentera)
}

pub fn starters() -> impl Iterator<Item = Starter> {
    ALL.iter().filter_map(|format| format.info().starter)
}

pub fn markers() -> impl Iterator<Item = &'static str> {
    ALL.iter().flat_map(|format| format.info().markers).copied()
}

/// See [`FormatInfo::may_be_empty`].
pub fn may_be_empty(root: &Path, snapshot: &dyn Snapshot) -> bool {
    ALL.iter().map(|format| format.info()).any(|info| info.may_be_empty && info.is_used_in(root, snapshot))
}

pub fn folders() -> impl Iterator<Item = &'static str> {
    ALL.iter().filter_map(|format| format.info().folder)
}

/// The usual paths of the plan and the log that agentera itself writes.
pub fn own_files() -> [String; 2] {
    agentera::SINGLE_FILES.map(|kind| format!("{OWN_FOLDER}/{}.yaml", kind.name))
}

pub fn archives() -> impl Iterator<Item = &'static str> {
    ALL.iter().filter_map(|format| format.info().archive)
}

/// Where the project at `root` keeps the plan that agentera itself writes, or would keep it.
pub fn own_plan_path(root: &Path, snapshot: &dyn Snapshot) -> Option<PathBuf> {
    agentera::Agentera.usual_path(&agentera::PLAN, root, snapshot)
}

pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    ALL.iter().flat_map(|format| format.kinds()).copied().filter(|kind| kind.syntax != Syntax::Unread)
}

pub fn kind_named(name: &str) -> Option<&'static Kind> {
    kinds().find(|kind| kind.name == name)
}

/// The kind of a file that a search picks up by its name, outside any project.
pub fn loose_kind(path: &Path) -> Option<&'static Kind> {
    kind_by_name(path).filter(|kind| agentera::SINGLE_FILES.contains(kind))
}

/// The prefixes of the names that a search looks for: the first folder of each marker, and the loose files.
pub fn search_prefixes() -> Vec<&'static str> {
    let tops = markers().filter_map(|marker| marker.split('/').next());
    tops.chain(agentera::SINGLE_FILES.iter().map(|kind| kind.name)).collect()
}

pub fn is_in_archive(path: &Path) -> bool {
    archives().any(|archive| path.ancestors().any(|folder| folder.ends_with(archive)))
}

pub fn kind_by_name(path: &Path) -> Option<&'static Kind> {
    // The agentera format is asked last, because it takes any name that starts with `plan`, even `plan-packet.yaml`.
    ALL.iter().rev().find_map(|format| format.kind_by_name(path))
}

/// The kind whose signature has the most keys of the file, or else a kind that only gets the syntax rules.
pub fn kind_by_content(path: &Path, bytes: Vec<u8>) -> &'static Kind {
    if paths::name(path).eq_ignore_ascii_case(task_list::FILE_NAME) {
        let (document, _) = Document::read(0, bytes, Syntax::Markdown, &|_| false);
        return if speckit::has_its_ids(&document) { &speckit::TASKS } else { &CHECKLIST };
    }
    if paths::has_extension(path, "md") {
        return &plain::MARKDOWN;
    }
    let (document, _) = Document::read(0, bytes, Syntax::Yaml, &|_| false);
    let mut best = (0, if paths::has_extension(path, "json") { &plain::JSON } else { &plain::YAML });
    let Some(root) = document.root() else { return best.1 };
    if let Some(kind) = agentera::artifacts::kind_by_name_and_keys(path, root) {
        return kind;
    }
    for kind in kinds().filter(|kind| kind.syntax != Syntax::Json || root.is_flow()) {
        let shared = kind.signature_keys_in(root);
        if shared > best.0 {
            best = (shared, kind);
        }
    }
    best.1
}
