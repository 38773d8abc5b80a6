//! Converts between `file:` URIs and paths.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// None for any other scheme, such as `untitled:` or `git:`.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    let (scheme, rest) = uri.split_once(':')?;
    if !scheme.eq_ignore_ascii_case("file") {
        return None;
    }
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    let path = percent_decode_str(path).decode_utf8().ok()?;
    match host {
        // Windows has `file:///c%3A/work` for `c:/work`, and `file://server/share` for a network folder.
        "" | "localhost" if cfg!(windows) => Some(path.trim_start_matches('/').into()),
        "" | "localhost" => Some(path.as_ref().into()),
        _ if cfg!(windows) => Some(format!("//{host}{path}").into()),
        _ => None,
    }
}

/// The URI of `path`, spelled as the client spells `known`, which is the URI of `known_path`. An editor would take another
/// spelling for another document.
pub fn beside(known: &str, known_path: &Path, path: &Path) -> String {
    let shared = known_path.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let steps_up = known_path.components().count() - shared;
    let mut uri = known.rsplitn(steps_up + 1, '/').last().unwrap_or(known).to_owned();
    for name in path.iter().skip(shared) {
        uri.push('/');
        uri.extend(utf8_percent_encode(&name.to_string_lossy(), RESERVED));
    }
    uri
}
