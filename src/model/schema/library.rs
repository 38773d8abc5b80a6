//! The bundled schemas, and the schemas with which a project replaces or extends them.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::Schema;
use super::validate::{self, SchemaError, SchemaResult};

struct Bundled {
    name: &'static str,
    yaml: &'static str,
    json: &'static str,
}

const BUNDLED: &[Bundled] = &include!(concat!(env!("OUT_DIR"), "/schemas.rs"));

pub fn bundled_yaml(name: &str) -> Option<&'static str> {
    BUNDLED.iter().find(|bundled| bundled.name == name).map(|bundled| bundled.yaml)
}

/// Loads a schema on first use, so that a run pays only for the formats that it meets.
fn bundled(name: &str) -> Option<&'static Schema> {
    static LOADED: [OnceLock<Option<Schema>>; BUNDLED.len()] = [const { OnceLock::new() }; BUNDLED.len()];
    let index = BUNDLED.iter().position(|bundled| bundled.name == name)?;
    LOADED[index].get_or_init(|| serde_json::from_str(BUNDLED[index].json).ok()).as_ref()
}

#[derive(Default)]
pub struct Library {
    /// A project's schemas, by the names of their files.
    added: BTreeMap<String, Schema>,
}

impl Library {
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        BUNDLED.iter().map(|bundled| bundled.name)
    }

    pub fn get(&self, name: &str) -> Option<&Schema> {
        self.added.get(name).or_else(|| bundled(name))
    }

    /// The schema called `name`. If a user's copy is older than this kind of file, the bundled schema is used.
    pub fn for_kind(&self, name: &str, kind: &str) -> Option<&Schema> {
        let has_kind = |schema: &&Schema| schema.kinds.contains_key(kind);
        self.get(name).filter(has_kind).or_else(|| bundled(name).filter(has_kind)).or_else(|| self.get(name))
    }

    pub fn add(&mut self, name: &str, mut schema: Schema) -> SchemaResult {
        validate::check_names(&schema, bundled(name))?;
        validate::check_copy(&schema, bundled(name))?;
        for (file, other) in &self.added {
            if let Some(kind) = other.kinds().find(|kind| schema.kinds.contains_key(*kind)) {
                return SchemaError::about(kind, format!("the kind `{kind}` is in {file}.yaml already"));
            }
        }
        if let Some(original) = bundled(name) {
            schema.complete_from(original);
        }
        self.added.insert(name.into(), schema);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bundled_schema_loads_as_a_users_copy_would() {
        for Bundled { name, yaml, .. } in BUNDLED {
            let schema: Schema = serde_yaml::from_str(yaml).unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_eq!(bundled(name).map(|loaded| loaded.groups.len()), Some(schema.groups.len()), "{name}");
            assert_eq!(Library::default().add(name, schema), Ok(()), "{name}");
        }
    }
}
