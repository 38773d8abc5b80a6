//! What every record file has in common, and the index of all records by id.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{ARTIFACTS, Address, is_record};
use crate::formats::{Context, File, Kind, ids};
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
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

pub struct Index<'a> {
    entities: Vec<Entity<'a>>,
    by_id: HashMap<&'a str, usize>,
    /// The names of files that have a finding of their own, and that others are not blamed for naming.
    doubtful: HashSet<&'a str>,
}

/// What an id in a record leads to.
pub enum Target<'a> {
    Found(Entity<'a>),
    Absent,
    /// Another finding already covers it.
    Doubtful,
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

impl<'a> Index<'a> {
    pub fn new(files: &'a [File<'a>]) -> Self {
        let mut index = Index { entities: Vec::new(), by_id: HashMap::new(), doubtful: HashSet::new() };
        for file in files {
            let (stem, entity) = (paths::stem(file.path()), Entity::new(file).filter(|_| is_record(file.member.kind)));
            if entity.is_none_or(|entity| entity.id != stem) {
                index.doubtful.insert(stem);
            }
            let Some(entity) = entity else { continue };
            if index.by_id.insert(entity.id, index.entities.len()).is_some() {
                index.doubtful.insert(entity.id);
            }
            index.entities.push(entity);
        }
        index
    }

    pub fn all(&self, kind: &'static Kind) -> impl Iterator<Item = Entity<'a>> + Clone {
        self.entities.iter().copied().filter(move |entity| entity.file.is(kind))
    }

    /// The entity of this kind that `node`, in `field` of `record`, names.
    pub fn follow(&self, record: Record, field: &str, node: Node, kind: &Kind) -> Target<'a> {
        let Some(id) = node.filled().filter(|id| !self.doubtful.contains(id)) else { return Target::Doubtful };
        match self.by_id.get(id).map(|&position| self.entities[position]).filter(|entity| entity.file.is(kind)) {
            Some(entity) => Target::Found(entity),
            None if record.is_well_formed(field, id) => Target::Absent,
            None => Target::Doubtful,
        }
    }
}

pub fn check(context: &Context, index: &Index) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in context.files.iter().filter(|file| is_record(file.member.kind)) {
        let stem = paths::stem(file.path());
        if let Some(envelope) = file.record().filter(|_| stem != paths::STDIN) {
            findings.extend(ids::mismatch(envelope, "id", stem, "file"));
            findings.extend(ownership(envelope, &Address::of(file.path())));
        }
    }

    let mut reported = BTreeSet::new();
    for (first, repeat) in ids::repeats(index.entities.iter().map(|entity| (entity.id, entity))) {
        // Upstream reports every holder, as neither is the original.
        for (holder, other) in
            [(first, repeat), (repeat, first)].into_iter().filter(|(holder, _)| reported.insert(holder.file.index))
        {
            let finding =
                holder.envelope.finding(Rule::DuplicateId, "id", format!("the id {} is used twice", quoted(holder.id)));
            let help = "give one of the records ten new letters, as its id and as its file name";
            findings.push(finding.related(other.envelope.place("id"), "also used here").help(help).breaking_graph());
        }
    }
    findings
}

fn ownership(envelope: Record, address: &Address) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_known = |artifact| ARTIFACTS.iter().any(|(known, _)| *known == artifact);
    match (envelope.text("artifact"), address.owner()) {
        (Some(artifact), _) if !is_known(artifact) && artifact != address.artifact => findings.push(
            envelope
                .finding(Rule::InvalidValue, "artifact", format!("{} is not an artifact", quoted(artifact)))
                .help(format!("use {}", words::list(ARTIFACTS.map(|(artifact, _)| artifact), "or")))
                .schema_id("invalid_artifact"),
        ),
        (Some(artifact), Some(owner)) if artifact != owner && address.artifact == owner => findings.push(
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
    if envelope.get("migration_provenance").is_some() && matches!(address.owner(), Some("plan" | "progress")) {
        let message = format!("{} may not have `migration_provenance` beside `record`", envelope.name());
        findings.push(
            envelope
                .finding(Rule::ForbiddenField, "migration_provenance", message)
                .help("remove it; only decisions have it there"),
        );
    }
    findings
}
