//! Finds the files of the entity layout: the marker, the records, and the retired single files that they replace.

use std::path::Path;

use super::{ABSENT_MARKER, LINK, MARKER, STRAY, is_record};
use crate::finding::{Finding, Rule};
use crate::formats::Finder;
use crate::formats::agentera::artifacts::VISION;
use crate::formats::agentera::layout::{Mapping, objectives, yaml_files};
use crate::formats::agentera::{Agentera, FOLDER};
use crate::formats::{Context, Member, Role, Unit, plain};
use crate::model::error::Result;
use crate::model::snapshot::{FileKind, Snapshot};
use crate::text::{paths, words};

pub const MARKER_FILE: &str = ".agentera/state-mode.yaml";
pub const TREE: &str = ".agentera/entities";
const RETIRED: [&str; 4] = ["plan", "progress", "decisions", "health"];

/// Each artifact with its kinds of record, which upstream calls boundaries.
pub const ARTIFACTS: [(&str, &[&str]); 8] = [
    ("plan", &["plan", "plan_task"]),
    ("progress", &["progress_cycle", "progress_summary"]),
    ("decisions", &["decision", "decision_satisfaction", "decision_revision", "decision_summary"]),
    ("health", &["health_audit", "health_summary"]),
    ("objective", &["objective"]),
    ("experiments", &["experiment"]),
    ("todo", &["todo_item"]),
    ("docs", &["documentation_inventory_entry"]),
];

/// The parts of `<artifact>/<boundary>/<stem>.yaml`.
pub struct RecordPath<'a> {
    pub artifact: &'a str,
    pub boundary: &'a str,
    pub stem: &'a str,
}

impl<'a> RecordPath<'a> {
    pub fn of(path: &'a Path) -> Self {
        let folder = paths::parent(path);
        RecordPath {
            artifact: paths::name(paths::parent(folder)),
            boundary: paths::name(folder),
            stem: paths::stem(path),
        }
    }

    /// The artifact that this kind of record belongs to.
    pub fn owner(&self) -> Option<&'static str> {
        ARTIFACTS.iter().find(|(_, boundaries)| boundaries.contains(&self.boundary)).map(|(artifact, _)| *artifact)
    }
}

/// Records without the marker count too, so that the retired files of a half-migrated project are never rewritten.
pub fn is_in_use(root: &Path, snapshot: &dyn Snapshot) -> Result<bool> {
    Ok(snapshot
        .list(&root.join(FOLDER))?
        .iter()
        .any(|entry| entry.path.ends_with(MARKER_FILE) || entry.path.ends_with(TREE)))
}

pub fn discover(root: &Path, finder: &Finder) -> Vec<Unit> {
    let snapshot = finder.snapshot;
    let entries = [finder.list(root), finder.list(&root.join(FOLDER))];
    let entry = |path| entries.iter().flatten().find(|entry| entry.path.ends_with(path)).map(|entry| entry.kind);
    let marker = match entry(MARKER_FILE) {
        Some(FileKind::File) => &MARKER,
        Some(FileKind::Link) => &LINK,
        _ => &ABSENT_MARKER,
    };
    let mut members = vec![Member::new(root.join(MARKER_FILE), marker)];
    members.extend(
        [FOLDER, TREE]
            .into_iter()
            .filter(|path| entry(path) == Some(FileKind::Link))
            .map(|path| Member::new(root.join(path), &LINK)),
    );
    match entry(TREE) {
        Some(FileKind::Folder) => members.extend(tree(&root.join(TREE), finder)),
        Some(FileKind::File | FileKind::Other) => members.push(Member::new(root.join(TREE), &STRAY)),
        _ => {}
    }

    let mapping = Mapping::find(root, finder);
    let is_retired = |path: &Path| RETIRED.iter().any(|name| paths::stem(path).eq_ignore_ascii_case(name));
    let (mut retired, others): (Vec<_>, Vec<_>) = yaml_files(root, finder)
        .into_iter()
        .filter(|path| !path.ends_with(MARKER_FILE))
        .partition(|path| is_retired(path));
    for moved in RETIRED.iter().filter_map(|name| mapping.mapped(name).ok()?) {
        retired.extend((!retired.contains(&moved) && snapshot.kind(&moved) == Some(FileKind::File)).then_some(moved));
    }
    retired.extend(objectives(root, finder).into_iter().map(|member| member.path));
    let live = mapping.members(&[&VISION], others, finder).into_iter().filter(|member| !retired.contains(&member.path));
    let mut units: Vec<Unit> = live.map(|member| Unit::new(&Agentera, vec![member])).collect();
    members.extend(retired.into_iter().map(|path| Member::new(path, &plain::YAML).in_role(Role::Frozen)));
    units.push(Unit::new(&Agentera, members));
    units
}

/// Every file under `entities/`, with the kind that its path implies. Links are not followed.
pub fn tree(top: &Path, finder: &Finder) -> Vec<Member> {
    let (mut members, mut folders) = (Vec::new(), vec![(top.to_path_buf(), 1)]);
    while let Some((folder, depth)) = folders.pop() {
        for entry in finder.list(&folder) {
            let kind = match (entry.kind, paths::name(&folder)) {
                (FileKind::Folder, _) if depth < 3 => {
                    folders.push((entry.path, depth + 1));
                    continue;
                }
                (FileKind::Link, _) => &LINK,
                (kind, _) if kind != FileKind::File || depth != 3 || !paths::name(&entry.path).ends_with(".yaml") => {
                    &STRAY
                }
                (_, boundary) => super::kind_in(boundary),
            };
            members.push(Member::new(entry.path, kind));
        }
    }
    members
}

pub fn check(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in context.files {
        let finding = |rule, message: &str| Finding::new(rule, file.document.start(), message);
        let path_parts = RecordPath::of(file.path());
        findings.push(match path_parts.owner() {
            _ if file.is(&ABSENT_MARKER) => {
                finding(Rule::MissingFile, "the project has `entities/`, but this marker file is missing")
                    .help("restore it; it holds `schemaVersion: agentera.stateMode.v1` and `mode: entities`")
                    .breaking_graph()
            }
            _ if file.is(&LINK) => {
                finding(Rule::MisplacedFile, "this is a symbolic link, which the entity layout does not follow")
                    .help("replace the link with the file or folder that it points to")
                    .schema_id("unsafe_path")
                    .breaking_graph()
            }
            _ if file.is(&STRAY) => {
                finding(Rule::MisplacedFile, "only files named `<artifact>/<kind>/<id>.yaml` belong under `entities/`")
                    .help("move, rename or delete it")
            }
            owner if !is_record(file.member.kind) || owner == Some(path_parts.artifact) => continue,
            owner => {
                match ARTIFACTS.iter().find(|(artifact, _)| *artifact == path_parts.artifact) {
                    None => finding(
                        Rule::MisplacedFile,
                        &format!("{} is not an artifact", words::quoted(path_parts.artifact)),
                    )
                    .help(format!("the artifacts are {}", words::list(ARTIFACTS.map(|(artifact, _)| artifact), "and")))
                    .schema_id("invalid_artifact"),
                    Some((artifact, boundaries)) => {
                        let help = owner.map_or_else(
                            || format!("its kinds are {}", words::list(*boundaries, "and")),
                            |owner| format!("move it to `{owner}/{}/`", path_parts.boundary),
                        );
                        let message =
                            format!("`{artifact}` has no kind of record called {}", words::quoted(path_parts.boundary));
                        finding(Rule::MisplacedFile, &message).help(help).schema_id("conflicting_ownership")
                    }
                }
            }
        });
    }
    findings
}
