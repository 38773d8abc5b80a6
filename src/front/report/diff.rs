//! Prints file changes as a unified diff.

use std::io::{self, IsTerminal, Write};

use crate::store::writer::FileChange;
use crate::text::diff;
use crate::text::words::printable;
use crate::workspace::Workspace;

pub fn write(workspace: &Workspace, changes: &[FileChange], out: &mut dyn Write) -> io::Result<()> {
    for change in changes {
        let path = printable(&workspace.display_path(&change.path)).into_owned();
        let Some((before, after)) = change.masked_texts() else {
            writeln!(out, "Binary files a/{path} and b/{path} differ: the file becomes UTF-8")?;
            continue;
        };
        let hunks = diff::unified(&before, &after);
        if hunks.is_empty() {
            continue;
        }
        let name =
            |side, bytes: &Option<_>| if bytes.is_some() { format!("{side}/{path}") } else { "/dev/null".into() };
        let text = format!("--- {}\n+++ {}\n{hunks}", name("a", &change.before), name("b", &change.after));
        // A terminal gets control characters replaced. A pipe gets the exact bytes, which `git apply` needs.
        if io::stdout().is_terminal() {
            text.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        } else {
            out.write_all(text.as_bytes())?;
        }
    }
    Ok(())
}
