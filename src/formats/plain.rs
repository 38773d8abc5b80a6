//! Files that belong to no known format. They are checked only for encoding and syntax.

use std::path::Path;

use super::{Analysis, Context, Format, FormatInfo, Kind, Unit};
use crate::formats::Finder;
use crate::syntax::Syntax;

pub static YAML: Kind = without_schema("yaml", Syntax::Yaml);
pub static JSON: Kind = without_schema("json", Syntax::Json);
pub static MARKDOWN: Kind = without_schema("markdown", Syntax::Markdown);

const fn without_schema(name: &'static str, syntax: Syntax) -> Kind {
    Kind { schema: None, ..Kind::new(name, syntax, "") }
}

pub struct Plain;

impl Format for Plain {
    fn info(&self) -> FormatInfo {
        FormatInfo::default()
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 3] = [&YAML, &JSON, &MARKDOWN];
        &KINDS
    }

    fn discover(&self, _root: &Path, _finder: &Finder) -> Vec<Unit> {
        Vec::new()
    }

    fn analyze(&self, _context: &Context) -> Analysis {
        Analysis::default()
    }
}
