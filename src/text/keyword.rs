//! Deserializes settings that are written as one word, such as a level or an edition.

use std::fmt;
use std::str::FromStr;

use serde::Deserializer;
use serde::de::{self, Visitor};
use strum::IntoEnumIterator;

use super::words;

struct KeywordVisitor<T>(fn(&str) -> Result<T, String>);

impl<T> Visitor<'_> for KeywordVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("text")
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<T, E> {
        self.0(word).map_err(E::custom)
    }
}

/// Parses inside serde's visitor, so that an error has the word's own position.
pub fn read<'de, D: Deserializer<'de>, T>(from: D, parse: fn(&str) -> Result<T, String>) -> Result<T, D::Error> {
    from.deserialize_str(KeywordVisitor(parse))
}

pub fn one_of<T: FromStr + IntoEnumIterator + Into<&'static str>>(noun: &str, word: &str) -> Result<T, String> {
    let choices = || words::list(T::iter().map(T::into), "or");
    word.parse().map_err(|_| format!("unknown {noun} {}; use {}", words::quoted(word), choices()))
}
