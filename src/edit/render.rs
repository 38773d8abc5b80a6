//! Writes new data in the style of the data around it. Text is quoted where needed, so it reads back exactly.

use crate::syntax::{Data, Document, Node, Shape, double_quoted};
use crate::text::{lines, words};

const USUAL_STEP: usize = 2;

/// How a document is formatted. The methods also take a `model`: an existing node at the same depth as the new data,
/// whose formatting takes priority.
pub struct Formatting<'a> {
    text: &'a str,
    /// True for JSON, and for YAML that is written like it.
    quotes_all_text: bool,
    /// How far the keys of a nested map, and the dashes of a nested list, are indented from their parent key.
    map_step: usize,
    list_step: usize,
}

/// A whole file, in the style of `model`.
pub fn new_file(data: &Data, model: Option<&Document>) -> String {
    let usual = Formatting { text: "", quotes_all_text: false, map_step: USUAL_STEP, list_step: USUAL_STEP };
    let (style, root) = (model.map_or(usual, Formatting::of), model.and_then(Document::root));
    let text = if needs_block_style(data, root) { style.block(data, root, 0) } else { style.inline(data, root, false) };
    text + style.line_break()
}

pub fn column(node: Node) -> usize {
    node.span().start() - lines::start(node.document().text(), node.span().start())
}

fn is_block(node: &Node) -> bool {
    node.text().is_none() && !node.is_flow() && !node.is_alias()
}

/// The column of a block list's dashes. The list's span may start after its first dash.
fn dash_column(list: Node) -> usize {
    let text = list.document().text();
    let line = &text[lines::start(text, list.span().start())..];
    line.len() - line.trim_start_matches(' ').len()
}

impl<'a> Formatting<'a> {
    pub fn of(document: &'a Document) -> Formatting<'a> {
        let entries = document.root().into_iter().flat_map(Node::entries);
        let step = |shape, column_of: fn(Node) -> usize| {
            let (key, value) = entries.clone().find(|(_, value)| value.shape() == shape && is_block(value))?;
            column_of(value).checked_sub(column(key))
        };
        let (map_step, list_step) = (step(Shape::Map, column), step(Shape::List, dash_column));
        Formatting {
            text: document.text(),
            quotes_all_text: entries.clone().next().is_some_and(|(key, _)| key.source().starts_with('"')),
            map_step: map_step.or(list_step).unwrap_or(0).max(USUAL_STEP),
            list_step: list_step.or(map_step).unwrap_or(USUAL_STEP),
        }
    }

    /// This is searched for only when needed, because the whole file may be one long line.
    pub fn line_break(&self) -> &'a str {
        lines::line_break(self.text)
    }

    fn new_line(&self, column: usize) -> String {
        self.line_break().to_owned() + &" ".repeat(column)
    }

    /// Writes `key: value`. `column` is the column of the key, or None inside brackets.
    pub fn entry(&self, key: &Data, value: &Data, model: Option<Node>, column: Option<usize>) -> String {
        format!("{}:{}", self.inline(key, None, column.is_none()), self.value(value, model, column))
    }

    /// Writes what follows the colon of a key.
    pub fn value(&self, data: &Data, model: Option<Node>, key_column: Option<usize>) -> String {
        let Some(key_column) = key_column.filter(|_| needs_block_style(data, model)) else {
            return format!(" {}", self.inline(data, model, key_column.is_none()));
        };
        let model = model.filter(is_block);
        let column = match data {
            Data::List(_) => model.filter(|model| model.is_list()).map_or(key_column + self.list_step, dash_column),
            _ => model.filter(|model| model.is_map()).map_or(key_column + self.map_step, column),
        };
        self.new_line(column) + &self.block(data, model, column)
    }

    /// A dash at `dash_column`, and the item after it.
    pub fn item(&self, data: &Data, model: Option<Node>, dash_column: usize) -> String {
        let column = model.filter(is_block).map_or(0, column).max(dash_column + "- ".len());
        let source = if needs_block_style(data, model) {
            self.block(data, model, column)
        } else {
            self.inline(data, model, false)
        };
        format!("-{}{source}", " ".repeat(column - dash_column - 1))
    }

    fn block(&self, data: &Data, model: Option<Node>, column: usize) -> String {
        self.children(data, model, Some(column)).join(&self.new_line(column))
    }

    fn children(&self, data: &Data, model: Option<Node>, column: Option<usize>) -> Vec<String> {
        let first_item = model.and_then(|model| model.items().next());
        let item = |item| match column {
            Some(column) => self.item(item, first_item, column),
            None => self.inline(item, first_item, true),
        };
        let under = |key: &Data| if let Data::Text(name) = key { model?.get(name) } else { None };
        match data {
            Data::List(items) => items.iter().map(item).collect(),
            Data::Map(entries) => {
                entries.iter().map(|(key, value)| self.entry(key, value, under(key), column)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A scalar, or a collection in brackets.
    pub fn inline(&self, data: &Data, model: Option<Node>, is_in_brackets: bool) -> String {
        let [opening, closing] = match data {
            Data::Null => return "null".into(),
            Data::Literal(source) => return source.clone(),
            Data::Text(text) => return self.text(text, model, is_in_brackets),
            Data::List(_) => ['[', ']'],
            Data::Map(_) => ['{', '}'],
        };
        let children = self.children(data, model, None);
        match model.filter(|_| !children.is_empty()).and_then(margins_within_brackets) {
            Some([inner, outer]) => {
                let [inner, outer] = [inner, outer].map(|margin| self.line_break().to_owned() + margin);
                format!("{opening}{inner}{}{outer}{closing}", children.join(&format!(",{inner}")))
            }
            None => format!("{opening}{}{closing}", children.join(", ")),
        }
    }

    fn text(&self, text: &str, model: Option<Node>, is_in_brackets: bool) -> String {
        let quote = model.filter(|model| model.shape() == Shape::Quoted).and_then(|model| model.source().get(..1));
        let is_visible = !text.contains(|c: char| words::is_invisible(c) || matches!(c, '\u{fffe}' | '\u{ffff}'));
        let needs_quotes = !text.starts_with(|c: char| c.is_alphanumeric() || "./".contains(c))
            || text.ends_with(|c: char| c == ':' || c.is_whitespace())
            || text.contains(": ")
            || text.contains(" #")
            || (is_in_brackets && text.contains([',', '[', ']', '{', '}', ':', '?']))
            || !matches!(Data::unquoted(text), Data::Text(_));
        match quote {
            Some("'") if is_visible => format!("'{}'", text.replace('\'', "''")),
            None if is_visible && !needs_quotes && !self.quotes_all_text => text.into(),
            _ => double_quoted(text),
        }
    }
}

fn needs_block_style(data: &Data, model: Option<Node>) -> bool {
    let has_children = matches!(data, Data::List(items) if !items.is_empty())
        || matches!(data, Data::Map(entries) if !entries.is_empty());
    has_children && !model.is_some_and(Node::is_flow)
}

/// The indentation of the first child and of the closing bracket, if each starts a line.
fn margins_within_brackets(model: Node<'_>) -> Option<[&str; 2]> {
    let text = model.document().text();
    let first = model.items().chain(model.entries().map(|(key, _)| key)).next().filter(|_| model.is_flow())?;
    Some([lines::margin(text, first.span().start())?, lines::margin(text, model.span().end() - 1)?])
}
