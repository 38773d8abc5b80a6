//! `agentera explain`

use clap::Args;
use strum::IntoEnumIterator;

use super::Status;
use crate::front::report::terminal::print;
use crate::model::Rule;
use crate::model::error::Result;

#[derive(Args)]
#[command(after_help = "Example:\n  agentera explain circular-dependency")]
pub struct Arguments {
    /// The name in a finding's brackets
    #[arg(value_parser = Rule::named)]
    rule: Option<Rule>,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    print(|out| {
        let Some(rule) = arguments.rule else {
            return Rule::iter().try_for_each(|rule| {
                writeln!(out, "{:<22} {:<8} {}", rule.name(), rule.default_level().name(), rule.summary())
            });
        };
        writeln!(out, "{}\n", rule.name())?;
        let mut is_code = false;
        for line in rule.explanation().lines() {
            match line.starts_with("```") {
                true => is_code = !is_code,
                false => writeln!(out, "{}{line}", if is_code { "    " } else { "" })?,
            }
        }
        Ok(())
    })?;
    Ok(Status::Passed)
}
