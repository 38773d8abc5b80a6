//! Writes a user's text into a Markdown page, where it must stay text.

use super::terminal::one_line;

/// These two keep a page below GitHub's limit of 1 MiB for a job summary.
pub const MAX_ITEMS: usize = 300;
pub const MAX_WIDTH: usize = 200;

/// A code span. A code host finds no HTML, link, mention or issue number in one.
pub fn code(text: &str) -> String {
    let text = one_line(text, MAX_WIDTH);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let gap = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{gap}{text}{gap}{fence}")
}
