//! Words that were meant to be the same.

/// No key, value or id is longer, so a longer text is no slip for one.
const LONGEST_WORD: usize = 60;

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-' | '\u{200b}' | '\u{feff}'))
        .flat_map(char::to_lowercase)
}

/// Equal but for letter case and spacing: `In Progress` and `in_progress`.
pub fn alike(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

/// The one candidate that `text` is a slip of the hand for, if there is just one.
pub fn near_miss<'a>(text: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if text.len() > LONGEST_WORD {
        return None;
    }
    let written: String = letters(text).filter(|c| !"“”‘’".contains(*c)).collect();
    let mut close: Vec<(usize, &str)> = Vec::new();
    for candidate in candidates {
        let slips_allowed = (candidate.len() / 4).min(2);
        if written.len().abs_diff(candidate.len()) <= slips_allowed + 3 {
            let slips = strsim::osa_distance(&written, &letters(candidate).collect::<String>());
            close.extend((slips <= slips_allowed).then_some((slips, candidate)));
        }
    }
    close.sort_unstable();
    match close[..] {
        [(best, _), (second, _), ..] if best == second => None,
        _ => close.first().map(|&(_, candidate)| candidate),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_is_no_near_miss() {
        assert_eq!(near_miss("Depend-On", ["depends_on", "status"]), Some("depends_on"));
        assert_eq!(near_miss("xxcluded", ["excluded", "included"]), Some("excluded"));
        assert_eq!(near_miss("encluded", ["excluded", "included"]), None);
        assert_eq!(near_miss("notes", ["name", "next"]), None);
    }
}
