//! A verdict in words for a model.

use crate::front::report::concise::Line;
use crate::front::report::terminal::Terminal;
use crate::model::Level;
use crate::text::words::{plural, printable};
use crate::workspace::Workspace;
use crate::workspace::hook::{Moment, Verdict};

/// Enough for a model to act on.
const MOST_FINDINGS: usize = 10;
const MOST_TROUBLES: usize = 3;
/// In bytes. It keeps a message under the 10,000 that hosts pass along.
const LONGEST_LINE: usize = 400;

pub enum Message {
    Nothing,
    /// Warnings, which must not stop the agent.
    Advice(String),
    Objection(String),
}

impl Message {
    pub fn new(workspace: &Workspace, verdict: &Verdict, tells_warnings: bool) -> Message {
        let errors: Vec<_> = verdict.at(Level::Error).collect();
        let warnings: Vec<_> = verdict.at(Level::Warning).filter(|_| tells_warnings).collect();
        if !verdict.objects() && warnings.is_empty() {
            return Message::Nothing;
        }
        let trouble = |error| format!("agentera could not check everything: {}", printable(&workspace.describe(error)));
        let mut lines: Vec<String> = verdict.file_errors.iter().take(MOST_TROUBLES).map(trouble).collect();
        let counts = [(errors.len(), "error"), (warnings.len(), "warning")].into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts.map(|(count, noun)| plural(count, noun)).collect();
        let (verb, advice) = match verdict.moment {
            Moment::BeforeWrite => ("this edit would add", "Nothing was written. Correct the edit and try again."),
            _ if errors.is_empty() => ("found", "A warning stops nothing. Repair it if it is a mistake."),
            _ if warnings.is_empty() => ("found", "Repair them before you go on."),
            _ => ("found", "Repair the errors before you go on."),
        };
        if !counts.is_empty() {
            lines.push(format!("agentera: {verb} {}.", counts.join(" and ")));
            let mut found = errors.into_iter().chain(warnings);
            for diagnostic in found.by_ref().take(MOST_FINDINGS) {
                let help = format!("  help: {}", printable(&diagnostic.finding.help));
                lines.extend([Line(diagnostic, Terminal::PLAIN).to_string(), help]);
            }
            lines.extend(Some(found.count()).filter(|&rest| rest > 0).map(|rest| format!("And {rest} more.")));
            lines.push(advice.into());
        }
        let text = lines.iter().map(|line| clipped(line)).collect::<Vec<_>>().join("\n");
        if verdict.objects() { Message::Objection(text) } else { Message::Advice(text) }
    }
}

fn clipped(line: &str) -> &str {
    (0..=LONGEST_LINE).rev().find_map(|end| line.get(..end.min(line.len()))).unwrap_or_default()
}
