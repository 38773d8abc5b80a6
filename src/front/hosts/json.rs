//! Reads a payload one value at a time.
//!
//! Parsing it into a `serde_json::Value` would fail on a part that the hook never looks at, such as a tool's output
//! that was cut in the middle of an emoji, and the write would then go unchecked.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde_json::value::RawValue;

/// The source text of one value.
#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a str);

pub struct JsonObject<'a>(HashMap<LossyString, &'a RawValue>);

impl<'a> Json<'a> {
    fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        T::deserialize(&mut serde_json::Deserializer::from_str(self.0)).ok()
    }

    /// Empty if the value is not an array.
    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        self.parse::<Vec<&RawValue>>().unwrap_or_default().into_iter().map(|item| Json(item.get()))
    }

    /// Empty if the value is not an object.
    pub fn object(self) -> JsonObject<'a> {
        JsonObject(self.parse().unwrap_or_default())
    }

    pub fn text(self) -> Option<String> {
        self.parse::<LossyString>().map(|string| string.0)
    }
}

/// Hosts use different keys for the same thing, so each method takes the keys to try, in order.
impl<'a> JsonObject<'a> {
    fn values(&self, keys: &[&str]) -> impl Iterator<Item = Json<'a>> {
        keys.iter().filter_map(|&key| self.0.get(&LossyString(key.into()))).map(|&value| Json(value.get()))
    }

    pub fn get(&self, keys: &[&str]) -> Option<Json<'a>> {
        self.values(keys).find(|value| value.0 != "null")
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        self.get(keys).is_some()
    }

    pub fn text(&self, keys: &[&str]) -> Option<String> {
        self.values(keys).find_map(Json::text)
    }

    pub fn count(&self, keys: &[&str]) -> Option<usize> {
        // The cast saturates, so a number that is too large becomes `usize::MAX`.
        self.get(keys)?.0.parse::<f64>().ok().map(|number| number as usize)
    }

    pub fn is_true(&self, keys: &[&str]) -> bool {
        self.get(keys).is_some_and(|value| value.0 == "true")
    }
}

/// A string that may contain half of a surrogate pair. serde_json accepts that only when it is asked for bytes.
#[derive(PartialEq, Eq, Hash)]
struct LossyString(String);

impl<'de> Deserialize<'de> for LossyString {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(LossyStringVisitor)
    }
}

struct LossyStringVisitor;

impl Visitor<'_> for LossyStringVisitor {
    type Value = LossyString;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<LossyString, E> {
        Ok(LossyString(String::from_utf8_lossy(bytes).into()))
    }
}
