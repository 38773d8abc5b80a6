//! Writing text as a YAML scalar.

use crate::text::words;

/// Quotes source text where it stands, line breaks and all, with the quotes that need the fewest escapes.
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
