//! Text that is safe to show in a terminal.

use std::borrow::Cow;

/// Text that a terminal shows as it is: what would act on it or pass for a space is written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte)) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_invisible(c) || c == '\u{a0}' { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}
