//! What the commands that keep upstream's flags and JSON have in common.

use clap::ValueEnum;
use serde_json::Value;

use crate::error::Result;
use crate::report::terminal::print;
use crate::report::write_json;
use crate::words::printable;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "pretty")]
    Text,
    Json,
}

impl Format {
    pub fn print(self, json: &Value, lines: &[String]) -> Result<()> {
        Ok(print(|out| match self {
            Format::Json => write_json(out, json),
            Format::Text => lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))),
        })?)
    }
}

pub fn verdict(has_passed: bool) -> &'static str {
    if has_passed { "pass" } else { "fail" }
}
