//! Reading the prefixes and numbers in ids.

use std::cmp::Ordering;

/// Splits after the leading ASCII digits.
pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The rest of `text` after an ASCII `prefix` in any letter case.
pub fn after<'a>(prefix: &str, text: &'a str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// Orders ids with their numbers compared as numbers: `T-2` before `T-10`.
pub fn natural_order(mut a: &str, mut b: &str) -> Ordering {
    loop {
        let ((digits_a, rest_a), (digits_b, rest_b)) = (split_digits(a), split_digits(b));
        let (mut chars_a, mut chars_b) = (rest_a.chars(), rest_b.chars());
        let next = chars_a.next();
        match (digits_a.len(), digits_a, next).cmp(&(digits_b.len(), digits_b, chars_b.next())) {
            Ordering::Equal if next.is_some() => (a, b) = (chars_a.as_str(), chars_b.as_str()),
            order => return order,
        }
    }
}
