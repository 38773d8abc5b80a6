//! Document symbols: tasks under their groups and headings, requirements, a delta's entries, and cycles.

use std::ops::Range;

use serde_json::{Value, json};

use super::Server;
use super::documents::{ClientFile, DocumentParams};
use super::hover::word_for;
use crate::front::report::terminal::one_line;
use crate::model::graph::State;
use crate::model::index::{Symbol, SymbolKind};
use crate::workspace::editor::View;

const MAX_NAME_WIDTH: usize = 100;
/// A deeper task is listed at this depth, so that no file can overflow the stack.
const MAX_DEPTH: usize = 16;

struct Item<'a> {
    symbol: &'a Symbol,
    parent: Option<usize>,
    children: Vec<usize>,
    depth: usize,
}

/// The symbols of one file. A parent comes before its children.
#[derive(Default)]
struct Tree<'a>(Vec<Item<'a>>);

impl Server<'_> {
    pub(super) fn outline(&self, params: DocumentParams) -> Option<Value> {
        let (document, view) = self.view_of(&params.text_document.uri)?;
        let file = self.client_file(document, &document.path, &document.text);
        let tree = Tree::of(&view);
        if !self.client.nests_symbols {
            let flat = tree.in_order().into_iter().map(|item| &tree.0[item]).map(|Item { symbol, .. }| {
                json!({"name": name_of(symbol, &view), "kind": kind_of(symbol), "location": file.location(symbol.place.span.range())})
            });
            return Some(flat.collect());
        }
        let tops = tree.in_order().into_iter().filter(|&item| tree.0[item].parent.is_none());
        Some(tops.map(|item| tree.nested(item, &view, &file).0).collect())
    }
}

impl<'a> Tree<'a> {
    fn of(view: &'a View) -> Tree<'a> {
        let index = &view.index;
        let mut tree = Tree::default();
        // Editors have an outline of Markdown already, so a list shows only the headings that have tasks.
        let mut item_of_heading = vec![None; index.headings.len()];
        let mut item_of_task: Vec<Option<usize>> = vec![None; index.tasks.len()];
        for (position, task) in index.tasks.iter().enumerate().filter(|(_, task)| task.place.file == view.current) {
            let mut parent = task.parent.and_then(|parent| item_of_task[parent]);
            if let (None, Some(heading)) = (parent, task.heading) {
                parent =
                    Some(*item_of_heading[heading].get_or_insert_with(|| tree.add(&index.headings[heading], None)));
            }
            item_of_task[position] = Some(tree.add(task, parent));
        }
        let mut item_of_requirement: Vec<Option<usize>> = vec![None; index.requirements.len()];
        for (position, requirement) in
            index.requirements.iter().enumerate().filter(|(_, it)| it.place.file == view.current)
        {
            let parent = requirement.parent.and_then(|parent| item_of_requirement[parent]);
            item_of_requirement[position] = Some(tree.add(requirement, parent));
        }
        let entries = index.headings.iter().filter(|_| index.has_named_requirements);
        for symbol in entries.chain(&index.cycles).filter(|symbol| symbol.place.file == view.current) {
            tree.add(symbol, None);
        }
        tree
    }

    fn add(&mut self, symbol: &'a Symbol, mut parent: Option<usize>) -> usize {
        if let Some(too_deep) = parent.filter(|&parent| self.0[parent].depth == MAX_DEPTH) {
            parent = self.0[too_deep].parent;
        }
        let position = self.0.len();
        let depth = parent.map_or(0, |parent| self.0[parent].depth + 1);
        self.0.push(Item { symbol, parent, children: Vec::new(), depth });
        if let Some(parent) = parent {
            self.0[parent].children.push(position);
        }
        position
    }

    /// The items as they come in the file.
    fn in_order(&self) -> Vec<usize> {
        let mut items = Vec::from_iter(0..self.0.len());
        items.sort_by_key(|&item| self.0[item].symbol.place.span.start());
        items
    }

    /// A `DocumentSymbol`, and its offsets. They must include its name and its children.
    fn nested(&self, item: usize, view: &View, file: &ClientFile) -> (Value, Range<usize>) {
        let Item { symbol, children, .. } = &self.0[item];
        let mut offsets = union(symbol.extent.range(), symbol.place.span.range());
        let mut nested = Vec::new();
        for &child in children {
            let (value, inner) = self.nested(child, view, file);
            offsets = union(offsets, inner);
            nested.push(value);
        }
        let detail = if symbol.state == State::Unknown {
            symbol.time.as_deref().unwrap_or_default()
        } else {
            word_for(symbol.state)
        };
        let mut value = json!({"name": name_of(symbol, view), "detail": detail, "kind": kind_of(symbol)});
        value["range"] = json!(file.positions.range(offsets.clone()));
        value["selectionRange"] = json!(file.positions.range(symbol.place.span.range()));
        value["children"] = nested.into();
        (value, offsets)
    }
}

fn union(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}

/// A client refuses a name that is blank.
fn name_of(symbol: &Symbol, view: &View) -> String {
    // The id of an OpenSpec requirement is its title, and its text is all of its scenarios.
    let has_title = view.index.has_named_requirements && symbol.kind == SymbolKind::Requirement;
    let text = if has_title { "" } else { symbol.bare_name() };
    let id = if symbol.has_written_id() { symbol.id.as_str() } else { "" };
    let name = one_line(&format!("{id} {text}"), MAX_NAME_WIDTH);
    if name.is_empty() { "(no name)".into() } else { name }
}

/// The protocol's kinds are those of programming languages. They only choose an icon.
fn kind_of(symbol: &Symbol) -> u8 {
    const NAMESPACE: u8 = 3;
    const FUNCTION: u8 = 12;
    const INTERFACE: u8 = 11;
    const EVENT: u8 = 24;
    match symbol.kind {
        SymbolKind::Group | SymbolKind::Heading | SymbolKind::Story => NAMESPACE,
        SymbolKind::Task => FUNCTION,
        SymbolKind::Requirement => INTERFACE,
        SymbolKind::Cycle | SymbolKind::ArchiveRow => EVENT,
    }
}
