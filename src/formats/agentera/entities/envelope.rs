//! What every record file has in common, and the index of all records by id.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{ARTIFACTS, RecordPath, is_record};
use crate::finding::{Finding, Rule};
use crate::formats::{Context, File, Kind, ids};
use crate::model::schema::Record;
use crate::syntax::Node;
use crate::text::paths;
use crate::text::words::{self, quoted};

#[derive(Clone, Copy)]
pub struct Entity<'a> {
    pub file: &'a File<'a>,
    pub id: &'a str,
    pub envelope: Record<'a>,
    pub record: Record<'a>,
}

pub struct EntityIndex<'a> {
    entities: Vec<Entity<'a>>,
    by_id: HashMap<&'a str, usize>,
    /// The ids of records that are unreadable, misnamed or repeated. A reference to one gets no second finding.
    broken_ids: HashSet<&'a str>,
}

/// The result of looking up an id that a record refers to.
pub enum Lookup<'a> {
    Found(Entity<'a>),
    Absent,
    /// The id or its record is broken, and has a finding of its own.
    AlreadyReported,
}

impl<'a> Entity<'a> {
    pub fn new(file: &'a File<'a>) -> Option<Self> {
        let envelope = file.record()?;
        Some(Entity {
            file,
            id: envelope.text("id").unwrap_or(paths::stem(file.path())),
            envelope,
            record: envelope.record("record")?,
        })
    }

    pub fn name(&self) -> String {
        self.envelope.name()
    }
}

impl<'a> EntityIndex<'a> {
    pub fn new(files: &'a [File<'a>]) -> Self {
        let mut index = EntityIndex { entities: Vec::new(), by_id: HashMap::new(), broken_ids: HashSet::new() };
        for file in files {
            let (stem, entity) = (paths::stem(file.path()), Entity::new(file).filter(|_| is_record(file.member.kind)));
            if entity.is_none_or(|entity| entity.id != stem) {
                index.broken_ids.insert(stem);
            }
            let Some(entity) = entity else { continue };
            if index.by_id.insert(entity.id, index.entities.len()).is_some() {
                index.broken_ids.insert(entity.id);
            }
            index.entities.push(entity);
        }
        index
    }

    pub fn all(&self, kind: &'static Kind) -> impl Iterator<Item = Entity<'a>> + Clone {
        self.entities.iter().copied().filter(move |entity| entity.file.is(kind))
    }

    /// Looks up the id in `node`, which is in `field` of `record` and should name an entity of this kind.
    pub fn follow(&self, record: Record, field: &str, node: Node, kind: &Kind) -> Lookup<'a> {
        let Some(id) = node.filled().filter(|id| !self.broken_ids.contains(id)) else { return Lookup::AlreadyReported };
        match self.by_id.get(id).map(|&position| self.entities[position]).filter(|entity| entity.file.is(kind)) {
            Some(entity) => Lookup::Found(entity),
            None if record.is_well_formed(field, id) => Lookup::Absent,
            None => Lookup::AlreadyReported,
        }
    }
}

pub fn check(context: &Context, index: &EntityIndex) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in context.files.iter().filter(|file| is_record(file.member.kind)) {
        let stem = paths::stem(file.path());
        if let Some(envelope) = file.record().filter(|_| stem != paths::STDIN) {
            findings.extend(ids::mismatch(envelope, "id", stem, "file"));
            findings.extend(ownership(envelope, &RecordPath::of(file.path())));
        }
    }

    let mut reported = BTreeSet::new();
    for (first, repeat) in ids::repeats(index.entities.iter().map(|entity| (entity.id, entity))) {
        // Neither record is the original, so both are reported, as upstream does.
        for (holder, other) in
            [(first, repeat), (repeat, first)].into_iter().filter(|(holder, _)| reported.insert(holder.file.index))
        {
            let finding =
                holder.envelope.finding(Rule::DuplicateId, "id", format!("the id {} is used twice", quoted(holder.id)));
            let help = "give one of the records a new id of ten letters, and rename its file to match";
            findings.push(finding.related(other.envelope.place("id"), "also used here").help(help).breaking_graph());
        }
    }
    findings
}

/// Checks that a record's `artifact` agrees with the folder that it is in.
fn ownership(envelope: Record, path_parts: &RecordPath) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_known = |artifact| ARTIFACTS.iter().any(|(known, _)| *known == artifact);
    match (envelope.text("artifact"), path_parts.owner()) {
        (Some(artifact), _) if !is_known(artifact) && artifact != path_parts.artifact => findings.push(
            envelope
                .finding(Rule::InvalidValue, "artifact", format!("{} is not an artifact", quoted(artifact)))
                .help(format!("use {}", words::list(ARTIFACTS.map(|(artifact, _)| artifact), "or")))
                .schema_id("invalid_artifact"),
        ),
        (Some(artifact), Some(owner)) if artifact != owner && path_parts.artifact == owner => findings.push(
            envelope
                .finding(
                    Rule::IdMismatch,
                    "artifact",
                    format!("`artifact` is {}, but the file is in the folder of `{owner}`", quoted(artifact)),
                )
                .help(format!("write `artifact: {owner}`"))
                .schema_id("conflicting_ownership"),
        ),
        _ => {}
    }
    if envelope.get("migration_provenance").is_some() && matches!(path_parts.owner(), Some("plan" | "progress")) {
        let message = format!("{} may not have `migration_provenance` beside `record`", envelope.name());
        findings.push(
            envelope
                .finding(Rule::ForbiddenField, "migration_provenance", message)
                .help("remove it; only decisions have it there"),
        );
    }
    findings
}
