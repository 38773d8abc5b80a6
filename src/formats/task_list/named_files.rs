//! Finds the paths of files in the text of a task, for `done-without-file` and `file-conflict`.

/// A path with one of these stands for a file whose name is not known yet, such as `migrations/NNN_add_index.sql`.
const NAME_PLACEHOLDERS: [&str; 4] = ["XXX", "xxx", "NNN", "YYYY"];
const MAX_EXTENSION_LENGTH: usize = 10;

/// Chinese and Japanese put no spaces around a path, so their characters also end a word.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(ends_word).flat_map(|word| word.split("](")).filter(|word| !word.is_empty())
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, '`' | '"' | '\'' | ';' | '|') || c >= '\u{2000}'
}

/// The relative path in a word, without the punctuation around it and a line number after it.
pub fn file_in(word: &str) -> Option<&str> {
    let word = word.strip_prefix("**").filter(|bold| !bold.starts_with('/')).unwrap_or(word);
    let word = word.trim_end_matches(['.', ',', ':', ')', ']', '*', '!', '?']);
    let is_pattern = word.contains(['*', '{', '}', '<', '>', '$', '%', '=', '?', ','])
        || word.contains("...")
        || NAME_PLACEHOLDERS.iter().any(|placeholder| word.contains(placeholder));
    if is_pattern || word.contains("://") {
        return None;
    }
    // In `(app)/page.tsx` the bracket is part of the path, and in `(see/this.md` it is not.
    let is_unpaired = (word.starts_with('(') && !word.contains(')')) || (word.starts_with('[') && !word.contains(']'));
    let word = if is_unpaired { &word[1..] } else { word };
    let path = word.split([':', '#']).next()?.trim_start_matches("./");
    let (first_folder, _) = path.split_once('/')?;
    let (_, extension) = path.rsplit_once('/')?.1.rsplit_once('.')?;
    let is_relative = !first_folder.is_empty() && !first_folder.starts_with(['~', '@']);
    // `example.com/a.json` is an address, and `a.go/b.go`, `.yml/.yaml` and `React/Next.js` each name two things.
    let is_not_a_folder =
        first_folder.rsplit_once('.').is_some_and(|(stem, end)| !stem.is_empty() && is_extension(end));
    let is_two_products = extension == "js" && path.split('/').all(|part| part.starts_with(char::is_uppercase));
    let is_two_extensions = path.split('/').all(|part| part.strip_prefix('.').is_some_and(is_extension));
    if !is_relative || !is_extension(extension) || is_two_extensions || is_not_a_folder || is_two_products {
        return None;
    }
    Some(path)
}

/// This leaves out `1.0/2.0`, and Go's `pkg/client.New`.
fn is_extension(text: &str) -> bool {
    text.len() <= MAX_EXTENSION_LENGTH
        && text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}
