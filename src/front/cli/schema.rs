//! `agentera schema`

use clap::{Args, ValueEnum};

use super::{Status, edition_parser, kind_parser};
use crate::formats::Kind;
use crate::front::report::terminal::print;
use crate::front::report::write_json;
use crate::model::error::{Result, refuse};
use crate::model::schema::{self, Edition, Library, json_schema};

/// Print a bundled schema, as it is or as JSON Schema for editors
#[derive(Args)]
#[command(after_help = "Example:\n  agentera schema plan --format json-schema > .agentera/plan.schema.json")]
pub struct Arguments {
    /// The kind of file
    #[arg(value_parser = kind_parser(|kind| kind.schema.is_some()))]
    kind: &'static Kind,
    /// The language to print it in
    #[arg(long, value_enum, default_value_t)]
    format: Language,
    /// The edition that a JSON Schema describes [default: 2026-05]
    #[arg(long, value_parser = edition_parser())]
    edition: Option<Edition>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Language {
    #[default]
    Yaml,
    JsonSchema,
}

pub fn run(Arguments { kind, format, edition }: Arguments) -> Result<Status> {
    let (name, library) = (kind.schema.unwrap_or_default(), Library::default());
    match format {
        Language::Yaml => print(|out| out.write_all(schema::bundled_yaml(name).unwrap_or_default().as_bytes()))?,
        Language::JsonSchema => match library
            .get(name)
            .and_then(|schema| json_schema::derive(schema, kind.name, kind.syntax, edition.unwrap_or_default()))
        {
            Some(derived) => print(|out| write_json(out, &derived))?,
            None => refuse!("a file of kind {} is prose, and has no JSON Schema", kind.name),
        },
    }
    Ok(Status::Passed)
}
