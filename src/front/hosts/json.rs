//! JSON that is read only as far as it is asked about. So no depth, number or half of a character can spoil the rest.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserializer, IgnoredAny, Visitor};

/// One value, as it is written.
#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a str);

/// Anything but an object has no keys.
pub struct Object<'a>(HashMap<String, Json<'a>>);

impl<'a> Json<'a> {
    fn children(self, opening: char) -> impl Iterator<Item = Json<'a>> {
        let mut rest = self.0.trim_start().strip_prefix(opening).unwrap_or_default();
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            values.next()?.ok()?;
            let child;
            (child, rest) = rest.split_at_checked(values.byte_offset())?;
            Some(Json(child))
        })
    }

    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        self.children('[')
    }

    pub fn object(self) -> Object<'a> {
        let mut children = self.children('{');
        Object(std::iter::from_fn(|| Some((children.next()?.text()?, children.next()?))).collect())
    }

    pub fn text(self) -> Option<String> {
        let mut string = serde_json::Deserializer::from_str(Some(self.0).filter(|json| json.starts_with('"'))?);
        string.deserialize_bytes(AnyText).ok()
    }
}

impl<'a> Object<'a> {
    /// The value under the first of `keys` that has one.
    pub fn get(&self, keys: &[&str]) -> Option<Json<'a>> {
        keys.iter().find_map(|key| self.0.get(*key).copied().filter(|value| value.0 != "null"))
    }

    pub fn text(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.0.get(*key)?.text())
    }

    pub fn count(&self, keys: &[&str]) -> Option<usize> {
        // The cast makes a number that is too large the largest.
        self.get(keys)?.0.parse::<f64>().ok().map(|number| number as usize)
    }

    pub fn is_true(&self, keys: &[&str]) -> bool {
        self.get(keys).is_some_and(|value| value.0 == "true")
    }
}

/// serde_json takes half of a surrogate pair only when it is asked for bytes.
struct AnyText;

impl Visitor<'_> for AnyText {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(crate::text::decode(bytes.into()).0)
    }
}
