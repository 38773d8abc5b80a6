//! Moves entries of a map down into a new map.

use super::render::{Style, column};
use super::rows::{self, Row};
use super::{Edit, Intent};
use crate::syntax::{Data, Node, Origin};
use crate::text::{Splice, lines};

impl Edit {
    /// Makes `entries` the value of `name`, which so far is absent or has none. The comments on them move too.
    pub fn nest(map: Node, name: &str, entries: &[(Node, Node)]) -> Option<Edit> {
        let (text, line_break) = (map.document().text(), Style::of(map.document()).line_break());
        if map.is_flow() || map.entries().any(|(key, _)| key.origin() == Origin::ViaAlias) {
            return None;
        }
        let (margin, holder) = (" ".repeat(column(map)), map.entry(name).map(|(key, _)| key));
        let is_moved = |key: Node| entries.iter().any(|(moved, _)| moved.id() == key.id());
        let anchor = holder.or(entries.first().map(|&(key, _)| key))?;

        let (mut moved, mut splices, mut kept) = (String::new(), Vec::new(), Vec::new());
        let (mut floor, mut target) = (None, 0..0);
        for (key, value) in map.entries() {
            let body =
                key.span().start()..rows::end_of_block(value, margin.len()).max(lines::end(text, key.span().end()));
            // The comments above the first key are about the whole map.
            let row = Row::new(text, floor.unwrap_or(body.start), body);
            floor = Some(row.end());
            if key.id() == anchor.id() {
                target = if holder.is_some() { row.end()..row.end() } else { row.start..row.end() };
                let inner = entries.iter().map(|(key, value)| (key.data(), value.data()));
                kept.push((Data::text(name), Data::Map(inner.collect())));
            } else if is_moved(key) {
                let start = text[..row.start].trim_end_matches(['\r', '\n']).len();
                splices.push(Splice { range: start..row.end(), text: String::new() });
            } else {
                kept.push((key.data(), value.data()));
            }
            if is_moved(key) {
                row.margin?;
                moved += line_break;
                moved.extend(text[row.start..row.end()].split_inclusive('\n').flat_map(indented));
            }
        }
        let heading = if holder.is_some() { String::new() } else { format!("{margin}{name}:") };
        splices.push(Splice { range: target, text: heading + &moved });
        Some(Edit::intending(map, Intent::Becomes(Data::Map(kept)), splices))
    }
}

fn indented(line: &str) -> [&str; 2] {
    [if line.trim_end_matches(['\r', '\n']).is_empty() { "" } else { "  " }, line]
}
