//! The bundled schemas, and a project's replacements for them.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::{Field, Schema};

struct Bundled {
    name: &'static str,
    yaml: &'static str,
    json: &'static str,
}

const BUNDLED: &[Bundled] = &include!(concat!(env!("OUT_DIR"), "/schemas.rs"));
const LANGUAGE: u32 = 1;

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
    replaced: BTreeMap<String, Schema>,
}

impl Library {
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUNDLED.iter().map(|bundled| bundled.name)
    }

    pub fn get(&self, name: &str) -> Option<&Schema> {
        self.replaced.get(name).or_else(|| bundled(name))
    }

    /// Limits that the replacement lacks keep their bundled values, so that a copy outlives the release it came from.
    pub fn replace(&mut self, name: &str, mut schema: Schema) -> Result<(), String> {
        validate(&schema)?;
        for (limit_name, limit) in bundled(name).iter().flat_map(|original| &original.limits) {
            schema.limits.entry(limit_name.clone()).or_insert_with(|| limit.clone());
        }
        self.replaced.insert(name.into(), schema);
        Ok(())
    }
}

fn validate(schema: &Schema) -> Result<(), String> {
    if schema.schema_language != LANGUAGE {
        return Err(format!("this release reads schema_language {LANGUAGE}, not {}", schema.schema_language));
    }
    let fields = schema.groups.values().flat_map(|group| &group.fields);
    let with_items: Vec<&Field> =
        fields.flat_map(|field| std::iter::successors(Some(field), |field| field.of.as_deref())).collect();
    let mut named_groups = schema.kinds.values().chain(with_items.iter().filter_map(|field| field.group.as_ref()));
    if let Some(missing) = named_groups.find(|&name| !schema.groups.contains_key(name)) {
        return Err(format!("there is no group `{missing}`"));
    }
    match with_items.iter().find_map(|field| field.pattern.as_ref().filter(|_| field.regex().is_none())) {
        Some(pattern) => Err(format!("the pattern `{pattern}` does not compile; write classes out, as in [0-9]")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bundled_schema_loads_as_a_users_copy_would() {
        for Bundled { name, yaml, .. } in BUNDLED {
            let schema: Schema = serde_yaml::from_str(yaml).unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_eq!(validate(&schema), Ok(()), "{name}");
            assert_eq!(bundled(name).map(|loaded| loaded.groups.len()), Some(schema.groups.len()), "{name}");
        }
    }
}
