//! Prints file changes as a unified diff.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use similar::{Algorithm, TextDiff};

use crate::store::writer::FileChange;
use crate::text::words::printable;
use crate::workspace::Workspace;

/// After this long, the diff is still correct but may not be the shortest.
const TIMEOUT: Duration = Duration::from_secs(1);

pub fn write(workspace: &Workspace, changes: &[FileChange], out: &mut dyn Write) -> io::Result<()> {
    for change in changes {
        let path = printable(&workspace.display_path(&change.path)).into_owned();
        let Some((before, after)) = change.masked_texts() else {
            writeln!(out, "Binary files a/{path} and b/{path} differ: the file becomes UTF-8")?;
            continue;
        };
        let diff = TextDiff::configure().algorithm(Algorithm::Patience).timeout(TIMEOUT).diff_lines(&before, &after);
        let name =
            |side, bytes: &Option<_>| if bytes.is_some() { format!("{side}/{path}") } else { "/dev/null".into() };
        let text = diff.unified_diff().header(&name("a", &change.before), &name("b", &change.after)).to_string();
        // A terminal gets control characters replaced. A pipe gets the exact bytes, which `git apply` needs.
        if io::stdout().is_terminal() {
            text.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        } else {
            out.write_all(text.as_bytes())?;
        }
    }
    Ok(())
}
