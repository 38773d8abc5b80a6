//! Files that belong to no known format. They are checked only for encoding and syntax.

use std::path::Path;

use super::{Context, Format, Kind, Unit};
use crate::finding::Finding;
use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;

pub static YAML: Kind = without_schema("yaml", Syntax::Yaml);
pub static JSON: Kind = without_schema("json", Syntax::Json);
pub static MARKDOWN: Kind = without_schema("markdown", Syntax::Markdown);

const fn without_schema(name: &'static str, syntax: Syntax) -> Kind {
    Kind { name, syntax, schema: None, signature: &[], has_tasks: false }
}

pub struct Plain;

impl Format for Plain {
    fn marker(&self) -> Option<&'static str> {
        None
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 3] = [&YAML, &JSON, &MARKDOWN];
        &KINDS
    }

    fn discover(&self, _root: &Path, _snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        Ok(Vec::new())
    }

    fn check(&self, _context: &Context) -> Vec<Finding> {
        Vec::new()
    }
}
