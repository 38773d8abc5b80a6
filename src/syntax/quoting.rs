//! Converts between a text and the YAML scalar that holds it.

use crate::text::{lines, words};

/// Puts quotes around source text and keeps its line breaks. It picks the quotes that need the fewest escapes.
pub fn quoted_source(source: &str) -> String {
    if source.contains(['"', '\\']) { format!("'{}'", source.replace('\'', "''")) } else { format!("\"{source}\"") }
}

/// Any text as one line of YAML.
pub fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            _ if words::is_invisible(c) || matches!(c, '\u{fffe}' | '\u{ffff}') => {
                quoted += &format!("\\u{:04x}", u32::from(c))
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// Joins the lines of a value as YAML does: a break becomes a space, and each blank line a break.
pub fn fold(source: &str) -> String {
    let mut folded = String::with_capacity(source.len());
    for line in lines::within(source, 0..source.len()) {
        match line.content() {
            "" => folded.push('\n'),
            content if folded.is_empty() || folded.ends_with('\n') => folded.push_str(content),
            content => folded.extend([" ", content]),
        }
    }
    folded
}
