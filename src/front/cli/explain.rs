//! `agentera explain`

use std::io::{self, Write};

use clap::Args;
use strum::IntoEnumIterator;

use super::ExitStatus;
use crate::finding::Rule;
use crate::front::report::terminal::{Terminal, print, wrapped};
use crate::model::error::Result;
use crate::syntax::markdown::{self, BlockKind};

#[derive(Args)]
#[command(after_help = "Example:\n  agentera explain circular-dependency")]
pub struct Arguments {
    /// The name in a finding's brackets
    #[arg(value_parser = Rule::named)]
    rule: Option<Rule>,
}

pub fn run(arguments: Arguments) -> Result<ExitStatus> {
    print(|out| match arguments.rule {
        Some(rule) => write_page(out, rule),
        None => Rule::iter().try_for_each(|rule| {
            write_wrapped(out, &format!("{:<22} {:<8} ", rule.name(), rule.default_level().name()), rule.summary())
        }),
    })?;
    Ok(ExitStatus::Passed)
}

/// Prints a rule's Markdown page as plain text. Examples are indented and never wrapped, so that they can be copied.
fn write_page(out: &mut dyn Write, rule: Rule) -> io::Result<()> {
    writeln!(out, "{}\n", rule.name())?;
    let mut previous = None;
    for (kind, text) in markdown::plain_blocks(rule.explanation()) {
        let continues_list = kind == BlockKind::Item && previous == Some(BlockKind::Item);
        if previous.is_some() && !continues_list {
            writeln!(out)?;
        }
        match kind {
            BlockKind::Paragraph => write_wrapped(out, "", &text)?,
            BlockKind::Item => write_wrapped(out, "- ", &text)?,
            BlockKind::Code => {
                for line in text.lines() {
                    writeln!(out, "    {line}")?;
                }
            }
        }
        previous = Some(kind);
    }
    Ok(())
}

/// Writes `text` after `label`, and indents its further lines to match.
fn write_wrapped(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    let lines = wrapped(text, Terminal::PLAIN.wrap_width().saturating_sub(label.len()));
    writeln!(out, "{label}{}", lines.join(&format!("\n{}", " ".repeat(label.len()))))
}
