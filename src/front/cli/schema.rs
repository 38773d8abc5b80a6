//! `agentera schema`

use clap::{Args, ValueEnum};

use super::{ExitStatus, KindParser, edition_parser};
use crate::front::report::terminal::print;
use crate::front::report::write_json;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::workspace::{Workspace, kinds};

#[derive(Args)]
#[command(after_help = "Example:\n  agentera schema plan --format json-schema > .agentera/plan.schema.json")]
pub struct Arguments {
    /// The kind of file: one of these, or one that the project's schemas declare
    #[arg(value_parser = KindParser(|kind| kind.schema.is_some()))]
    kind: String,
    /// Output format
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

pub fn run(workspace: &Workspace, Arguments { kind, format, edition }: Arguments) -> Result<ExitStatus> {
    let kind = kinds::named(workspace, &kind, None)?;
    match format {
        Language::Yaml => kind.yaml().and_then(|text| print(|out| out.write_all(text.as_bytes())))?,
        Language::JsonSchema => {
            let derived = kind.json_schema(edition.unwrap_or_default())?;
            print(|out| write_json(out, &derived))?
        }
    }
    Ok(ExitStatus::Passed)
}
