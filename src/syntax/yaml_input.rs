//! A faster input for granit-parser.
//!
//! The parser's own input returns a scalar one word at a time, which is slow on files that are mostly prose.
//! This one returns all the words up to the next character that could end the scalar, which saves a fifth of
//! the instructions in a batch.
//!
//! It assumes two things that granit does not promise: that a chunk of a scalar may hold inner spaces, and that a chunk
//! may be longer than the count asked for. So the version is pinned, and tests here and in `fuzz.rs` compare the
//! two inputs' events and spans.

use granit_parser::{BorrowedInput, Input};

/// Any length works, because the whole text is in memory. The parser reserves this much for each line of a scalar.
const LOOKAHEAD: usize = 32;
const PARAGRAPH: usize = 1000;

pub struct FastInput<'a> {
    text: &'a str,
    rest: &'a str,
}

/// So many bytes are tested together, which the compiler turns into a few vector instructions.
const STRIDE: usize = 16;

fn may_end_plain(byte: u8, is_in_flow: bool) -> bool {
    matches!(byte, b'\0' | b'\t' | b'\n' | b'\r' | b':' | b'#')
        || (is_in_flow && matches!(byte, b',' | b'[' | b']' | b'{' | b'}'))
}

/// The length of the start of `bytes` in which no byte `may_stop`, rounded down to whole strides.
fn length_without_stop(bytes: &[u8], may_stop: impl Fn(u8) -> bool) -> usize {
    let (strides, _) = bytes.as_chunks::<STRIDE>();
    let is_clear = |stride: &&[u8; STRIDE]| stride.iter().fold(0, |stops, &byte| stops | u8::from(may_stop(byte))) == 0;
    STRIDE * strides.iter().take_while(is_clear).count()
}

impl<'a> FastInput<'a> {
    pub fn new(text: &'a str) -> Self {
        FastInput { text, rest: text }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    /// The offset of the first byte from `from` on that `is_stop`, or the length of the rest.
    fn next_stop(&self, from: usize, is_stop: impl Fn(u8) -> bool) -> usize {
        let bytes = &self.rest.as_bytes()[from..];
        from + bytes.iter().position(|&byte| is_stop(byte)).unwrap_or(bytes.len())
    }

    fn next_end_of_plain(&self, mut from: usize, is_in_flow: bool) -> usize {
        if !is_in_flow {
            from += length_without_stop(&self.rest.as_bytes()[from..], |byte| {
                (byte <= b'\r') | (byte == b':') | (byte == b'#')
            });
        }
        self.next_stop(from, |byte| may_end_plain(byte, is_in_flow))
    }

    /// Spaces at the end are left, since whether they belong to the scalar depends on what follows.
    fn take_words(&mut self, length: usize) -> &'a str {
        self.take(self.rest.as_bytes()[..length].iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1))
    }

    fn take_plain(&mut self, is_in_flow: bool) -> &'a str {
        let bytes = self.rest.as_bytes();
        let is_part_of_word = |at: usize| match bytes[at..] {
            [b':', b':' | b'#', ..] => true,
            [b':', next, ..] => next != b' ' && !may_end_plain(next, is_in_flow),
            [b'#', ..] => !bytes[..at].ends_with(b" "),
            _ => false,
        };
        let mut end = self.next_end_of_plain(0, is_in_flow);
        while is_part_of_word(end) {
            end = self.next_end_of_plain(end + 1, is_in_flow);
        }
        self.take_words(end)
    }
}

fn characters(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// Reserves room for a paragraph at once, so that the string does not grow line by line.
fn append(out: &mut String, text: &str) -> usize {
    out.reserve(PARAGRAPH.saturating_sub(out.len()));
    out.push_str(text);
    characters(text)
}

impl Input for FastInput<'_> {
    fn lookahead(&mut self, _count: usize) {}

    fn buflen(&self) -> usize {
        LOOKAHEAD
    }

    fn bufmaxlen(&self) -> usize {
        LOOKAHEAD
    }

    fn raw_read_ch(&mut self) -> char {
        let next = self.peek();
        self.skip();
        next
    }

    fn raw_read_non_breakz_ch(&mut self) -> Option<char> {
        (!self.next_is_breakz()).then(|| self.raw_read_ch())
    }

    #[inline]
    fn skip(&mut self) {
        let mut characters = self.rest.chars();
        characters.next();
        self.rest = characters.as_str();
    }

    fn skip_n(&mut self, count: usize) {
        (0..count).for_each(|_| self.skip());
    }

    #[inline]
    fn peek(&self) -> char {
        self.rest.chars().next().unwrap_or('\0')
    }

    #[inline]
    fn peek_nth(&self, n: usize) -> char {
        match self.rest.as_bytes().get(..=n) {
            Some(ahead @ [.., last]) if ahead.iter().all(u8::is_ascii) => char::from(*last),
            _ => self.rest.chars().nth(n).unwrap_or('\0'),
        }
    }

    fn next_is_z(&self) -> bool {
        self.rest.is_empty()
    }

    fn byte_offset(&self) -> Option<usize> {
        Some(self.text.len() - self.rest.len())
    }

    fn slice_bytes(&self, start: usize, end: usize) -> Option<&str> {
        self.slice_borrowed(start, end)
    }

    fn fetch_block_scalar_line(&mut self, out: &mut String) -> usize {
        let line = self.take(memchr::memchr3(b'\n', b'\r', 0, self.rest.as_bytes()).unwrap_or(self.rest.len()));
        append(out, line)
    }

    fn take_quoted_scalar_ascii_chunk(&mut self, single: bool) -> &str {
        let (quote, escape) = if single { (b'\'', b'\'') } else { (b'"', b'\\') };
        let is_stop = |byte| !(b' '..=b'~').contains(&byte) | (byte == quote) | (byte == escape);
        self.take_words(self.next_stop(length_without_stop(self.rest.as_bytes(), is_stop), is_stop))
    }

    fn fetch_plain_scalar_chunk(&mut self, out: &mut String, _count: usize, is_in_flow: bool) -> (bool, usize) {
        (true, append(out, self.take_plain(is_in_flow)))
    }

    fn skip_plain_scalar_chunk(&mut self, _count: usize, is_in_flow: bool) -> (bool, usize) {
        (true, characters(self.take_plain(is_in_flow)))
    }
}

impl<'a> BorrowedInput<'a> for FastInput<'a> {
    fn slice_borrowed(&self, start: usize, end: usize) -> Option<&'a str> {
        self.text.get(start..end)
    }
}

#[cfg(any(fuzzing, test))]
pub fn assert_reads_as_the_parser_would(text: &str) {
    use granit_parser::Parser;
    let described = |event| format!("{event:?}");
    let ours: Vec<String> = Parser::new(FastInput::new(text)).map(described).collect();
    assert_eq!(ours, Vec::from_iter(Parser::new_from_str(text).map(described)), "in {text:?}");
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_short_scalar_reads_as_the_parser_would() {
        const PARTS: [&str; 13] = ["a", "é", " ", "\t", "\n ", "\r\n", ":", "#", ",", "'", "\"", "\\", "\0"];
        for (opening, closing) in [("k: a", ""), ("[a", "]"), ("k: 'a", "'"), ("k: \"a", "\""), ("k: >\n a", "")] {
            for number in 0..PARTS.len().pow(3) {
                let middle = [0, 1, 2].map(|place| PARTS[number / PARTS.len().pow(place) % PARTS.len()]);
                super::assert_reads_as_the_parser_would(&[opening, &middle.concat(), closing].concat());
                let long = "b".repeat(super::STRIDE + number % super::STRIDE);
                super::assert_reads_as_the_parser_would(&[opening, &middle.concat(), "b", closing].concat());
                super::assert_reads_as_the_parser_would(&[opening, &long, &middle.concat(), &long, closing].concat());
            }
        }
    }

    #[test]
    fn indentation_longer_than_the_lookahead_reads_as_the_parser_would() {
        let indent = " ".repeat(3 * super::LOOKAHEAD);
        for opening in ["k: >", "k: |", "k: a"] {
            super::assert_reads_as_the_parser_would(&format!("{opening}\n{indent}b\n\n{indent} c\nl: d\n"));
        }
    }
}
