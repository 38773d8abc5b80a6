//! Counting words, which every budget does on every value.

/// The number of runs of characters between spaces.
pub fn count(text: &str) -> usize {
    let bytes = text.as_bytes();
    // A no-break space is rare enough to take the slow way.
    if memchr::memchr_iter(0xA0, bytes).any(|at| bytes[..=at].ends_with("\u{a0}".as_bytes())) {
        return text.split_whitespace().count();
    }
    let Some((first, rest)) = bytes.split_first() else { return 0 };
    // Chunks small enough for a one-byte sum let the compiler count many bytes at once.
    let starts = |(before, here): (&[u8], &[u8])| {
        usize::from(
            before.iter().zip(here).map(|(&a, &b)| u8::from((a <= b' ') & (b > b' '))).fold(0, u8::wrapping_add),
        )
    };
    usize::from(*first > b' ') + bytes.chunks(256).zip(rest.chunks(256)).map(starts).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_words_across_chunks() {
        for text in ["", " ", "a", " a  b\n", &"é ".repeat(700), &"a ".repeat(129), &"word ".repeat(300)] {
            assert_eq!(count(text), text.split_whitespace().count(), "{text:?}");
        }
    }
}
