//! A YAML or JSON value, without its formatting or its position in a file.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Data {
    Null,
    Text(String),
    /// An unquoted scalar that some YAML reader takes for a number, a boolean or a date.
    Literal(String),
    List(Vec<Data>),
    Map(Vec<(Data, Data)>),
}

impl Data {
    pub fn text(text: impl Into<String>) -> Data {
        Data::Text(text.into())
    }

    /// The value that `source` has if it is written without quotes.
    pub fn unquoted(source: &str) -> Data {
        match source {
            "" | "~" | "null" | "Null" | "NULL" => Data::Null,
            _ if is_literal(source) => Data::Literal(source.into()),
            _ => Data::text(source),
        }
    }

    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Data)>) -> Data {
        Data::Map(entries.into_iter().map(|(key, value)| (Data::text(key), value)).collect())
    }
}

/// Whether YAML 1.1 or 1.2 may read `source` as something other than text. A wrong `true` only costs a pair of quotes.
fn is_literal(source: &str) -> bool {
    let unsigned = source.trim_start_matches(['+', '-']);
    let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(unsigned));
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return is_one_of(&["true", "false", "yes", "no", "on", "off", "y", "n"]);
    }
    let is_made_of = |text: &str, others: &str| text.chars().all(|c| c.is_ascii_digit() || others.contains(c));
    let has_radix = |(prefix, digits)| unsigned.strip_prefix(prefix).is_some_and(|rest| is_made_of(rest, digits));
    is_one_of(&[".inf", ".nan"])
        || is_made_of(unsigned, "_.:+-")
        || unsigned.replace('_', "").parse::<f64>().is_ok()
        || [("0x", "_abcdefABCDEF"), ("0o", "_"), ("0b", "_")].into_iter().any(has_radix)
        || (unsigned.matches(':').count() > 1 && is_made_of(unsigned, ".:+- TtZ"))
}
