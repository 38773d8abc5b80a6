//! `agentera explain`

use std::io::{self, Write};

use clap::Args;
use strum::IntoEnumIterator;

use super::ExitStatus;
use crate::finding::Rule;
use crate::front::report::terminal::{Terminal, print, wrapped};
use crate::model::error::Result;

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
    let mut lines = rule.explanation().lines().peekable();
    while let Some(line) = lines.next() {
        if line.starts_with("```") {
            let mut example = lines.by_ref().take_while(|line| !line.starts_with("```"));
            example.try_for_each(|line| writeln!(out, "    {line}"))?;
        } else if line.is_empty() {
            writeln!(out)?;
        } else {
            let (bullet, start) = line.split_at(if line.starts_with("- ") { 2 } else { 0 });
            let mut paragraph = vec![start];
            while let Some(next) = lines.next_if(|next| !next.is_empty() && !next.starts_with("- ")) {
                paragraph.push(next.trim_start());
            }
            write_wrapped(out, bullet, &without_links(&paragraph.join(" ")))?;
        }
    }
    Ok(())
}

/// Writes `text` after `label`, and indents its further lines to match.
fn write_wrapped(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    let lines = wrapped(text, Terminal::PLAIN.wrap_width().saturating_sub(label.len()));
    writeln!(out, "{label}{}", lines.join(&format!("\n{}", " ".repeat(label.len()))))
}

/// Keeps only the text of each link, because the path of a manual page is of no use in a terminal.
fn without_links(text: &str) -> String {
    let around_first_link = || {
        let (start, rest) = text.split_once("](")?;
        let (before, words) = start.rsplit_once('[')?;
        Some(format!("{before}{words}{}", without_links(rest.split_once(')')?.1)))
    };
    around_first_link().unwrap_or_else(|| text.into())
}
