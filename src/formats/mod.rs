//! The systems whose files are checked. Each has a folder here, a schema, and a line in [`ALL`].

pub mod agentera;
pub mod checklist;
mod codeweave;
mod context;
mod credentials;
pub mod entry_changes;
mod erpaval;
mod ids;
mod kiro;
pub mod losses;
pub mod merging;
mod pi;
pub mod plain;
pub mod recording;
mod regression;
pub mod speckit;
mod task_list;

use std::path::{Path, PathBuf};

use merging::{MergeInput, MergeOutput, Unmergeable};
use recording::{EditablePlan, RecordRequest, RecordResult};

use crate::finding::{Finding, Rule};
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::matching::Identity;
use crate::model::schema::Schema;
use crate::model::snapshot::Snapshot;
use crate::syntax::{Document, Node, Syntax};
use crate::text::{Place, paths};

pub use checklist::CHECKLIST;
pub use context::{BaseFile, BaseFiles, Context, File, Snapshots};

pub const ALL: &[&dyn Format] = &[
    &agentera::Agentera,
    &pi::Pi,
    &erpaval::Erpaval,
    &codeweave::CodeWeave,
    &regression::Regression,
    &kiro::Kiro,
    &speckit::SpecKit,
    &checklist::PlainList,
    &plain::Plain,
];

/// The kinds that an entry of `task_lists` may give its files.
pub const LIST_KINDS: [&Kind; 3] = [&CHECKLIST, &kiro::TASKS, &speckit::TASKS];

pub trait Format: Sync {
    /// The path that makes the folder above it a project.
    fn marker(&self) -> Option<&'static str>;

    /// The folder of a project in which the format keeps its files.
    fn folder(&self) -> Option<&'static str> {
        self.marker()
    }

    fn kinds(&self) -> &'static [&'static Kind];

    /// Finds the format's files in a project that has its marker.
    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>>;

    /// Whether each unit is the files of one folder, and does not depend on the folders beside it. Discovery then only
    /// looks at the folders that lead to the paths it is asked about.
    fn has_unit_per_folder(&self) -> bool {
        false
    }

    /// The paths outside the marker at which the project may keep files of this format.
    fn files_elsewhere(&self, _root: &Path, _snapshot: &dyn Snapshot) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Runs the rules that a schema cannot express.
    fn check(&self, context: &Context) -> Vec<Finding>;

    /// Runs the rules that compare a unit's place among the project's folders with the base. Only called with a base.
    fn check_folders(&self, _context: &Context, _versions: &Snapshots) -> Vec<Finding> {
        Vec::new()
    }

    /// The kind of a file that is read together with a Markdown list in the same folder.
    fn kind_beside_list(&self, _path: &Path) -> Option<&'static Kind> {
        None
    }

    /// The plans that `next` and `graph` show. A plan with a circular dependency is left out.
    fn schedules(&self, _context: &Context) -> Vec<Schedule> {
        Vec::new()
    }

    /// [`Format::check`] and [`Format::schedules`] together, so that a format can read its tasks once for both.
    fn check_and_schedule(&self, context: &Context) -> (Vec<Finding>, Vec<Schedule>) {
        (self.check(context), self.schedules(context))
    }

    /// In a unit with several plans, the index of each file and that of its plan's main file. An error in the file then
    /// hides only that plan. None means that the plan is not shown anyway, so its errors do not stop `next`.
    fn plan_of_each_file(&self, _context: &Context) -> Vec<(usize, Option<usize>)> {
        Vec::new()
    }

    /// Whether a plan needs the files of several units, which [`Format::regroup_for_schedules`] then puts together.
    fn has_plans_across_units(&self) -> bool {
        false
    }

    /// Groups one project's units so that each has all the files of its plans.
    fn regroup_for_schedules(&self, units: Vec<Unit>, _snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        Ok(units)
    }

    /// The plan that a `task` or `plan` command works on. Fails if this format does not support the command.
    fn editable_plan<'a>(
        &self,
        context: &'a Context<'a>,
        _request: &RecordRequest,
    ) -> RecordResult<Box<dyn EditablePlan<'a> + 'a>> {
        Err(recording::unsupported(context, "is written by its own harness, so agentera leaves it alone"))
    }

    /// The tasks in a file, in the order of the graph, for comparing with another version of the file.
    fn task_list<'a>(&self, _file: &'a File<'a>) -> Option<losses::TaskList<'a>> {
        None
    }

    /// The files whose findings are not all reported as usual, by index.
    fn policies(&self, _context: &Context) -> Vec<(usize, FilePolicy)> {
        Vec::new()
    }

    /// What happened to the tasks or cycles of a file. `old` is None for a new file, and `new` for a deleted one. A file
    /// that cannot be read gives no changes.
    fn entry_changes(&self, old: Option<&File>, new: Option<&File>) -> Vec<entry_changes::EntryChange> {
        entry_changes::of_task_files(old, new, losses::ListKind::Checkboxes)
    }

    /// Whether [`Format::merge`] takes files of this kind.
    fn can_merge(&self, _kind: &Kind) -> bool {
        false
    }

    /// Merges three versions of a file entry by entry.
    fn merge(&self, _input: &MergeInput) -> Result<MergeOutput, Unmergeable> {
        Err(Unmergeable("it is not a plan, a log or a task list".into()))
    }

    /// The files that `init --kind` writes.
    fn starter(&self) -> Option<Starter> {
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

    /// The files of an earlier revision that a unit is compared with.
    fn base_members(&self, _unit: &Unit, _revision: &dyn Snapshot) -> Vec<Member> {
        Vec::new()
    }

    /// The subject and identity of each task or log entry in a file, so that its findings are recognised after it is
    /// renumbered.
    fn entries<'a>(&self, _file: &'a File) -> Vec<(String, Identity<'a>)> {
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
}

impl Kind {
    pub const fn new(name: &'static str, syntax: Syntax, schema: &'static str) -> Kind {
        Kind { name, syntax, schema: Some(schema), signature: &[], has_tasks: false }
    }

    /// A kind that a user's schema declares. It is leaked, so that it is `'static` like the bundled ones.
    pub fn declared(name: &str, schema: &str) -> &'static Kind {
        Box::leak(Box::new(Kind::new(name.to_owned().leak(), Syntax::Yaml, schema.to_owned().leak())))
    }

    pub const fn with_tasks(self) -> Kind {
        Kind { has_tasks: true, ..self }
    }

    pub const fn with_signature(self, signature: &'static [&'static str]) -> Kind {
        Kind { signature, ..self }
    }

    /// Whether `agentera merge` merges files of this kind.
    pub fn is_mergeable(&self) -> bool {
        format_of(self).can_merge(self)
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
    /// Only the mistakes that keep the file from being parsed are fixed.
    SyntaxFixesOnly,
    /// Front matter that does not parse, or is not a map, is not an error, because a rule of the format reports it.
    LooseFrontMatter,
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

    /// The files in a folder to which `kind_of` gives a kind.
    pub fn all_in(
        folder: &Path,
        snapshot: &dyn Snapshot,
        kind_of: fn(&Path) -> Option<&'static Kind>,
    ) -> Result<Vec<Member>> {
        let files = snapshot.files(folder, &|path| kind_of(path).is_some())?;
        Ok(files.iter().filter_map(|path| Some(Member::new(path, kind_of(path)?))).collect())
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

pub fn format_of(kind: &Kind) -> &'static dyn Format {
    let format = ALL.iter().copied().find(|format| format.kinds().contains(&kind));
    // A kind that no format lists is one that a project declared for its `.agentera/`.
    format.unwrap_or(&agentera::Agentera)
}

pub fn starters() -> impl Iterator<Item = Starter> {
    ALL.iter().filter_map(|format| format.starter())
}

pub fn markers() -> impl Iterator<Item = &'static str> {
    ALL.iter().filter_map(|format| format.marker())
}

pub fn folders() -> impl Iterator<Item = &'static str> {
    ALL.iter().filter_map(|format| format.folder())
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
