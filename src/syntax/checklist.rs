//! Reads the checkboxes of a Markdown task list. The caller says what an id looks like.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use super::Document;
use super::page::{Page, after_bullet, heading};
use crate::text::Place;
use crate::text::words::{after, split_digits};

/// The characters that make an id bold, or mark it with a star.
pub const STARS: [char; 2] = ['*', '\\'];
/// What an id such as `T014` starts with. Longer prefixes come first.
pub const ID_PREFIXES: [&str; 3] = ["TASK-", "T-", "T"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Open,
    Done,
    Running,
    /// `~`, which means something different in each system.
    Tilde,
    Unknown,
}

impl Mark {
    /// The mark of a box, given with its brackets.
    pub fn of(brackets: &str) -> Mark {
        match brackets {
            "[ ]" => Mark::Open,
            "[x]" | "[X]" => Mark::Done,
            "[-]" => Mark::Running,
            "[~]" => Mark::Tilde,
            _ => Mark::Unknown,
        }
    }
}

/// What a line with a checkbox starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    /// `-`, `*` or `+`.
    Bullet,
    /// `1.` or `1)`, or an id in its place.
    Number,
    Heading,
}

#[derive(Clone, Copy)]
pub struct Checkbox<'a> {
    pub indent: usize,
    pub marker: Marker,
    /// The number or id before the box, as in `1. [ ]` or `- T001 [ ]`. Empty if there is none.
    pub label: &'a str,
    /// The brackets and what is between them.
    pub brackets: &'a str,
    /// Whether `*` follows the box.
    pub is_starred: bool,
    pub text: &'a str,
}

impl<'a> Checkbox<'a> {
    /// The checkbox of a list item or a heading. A number, an id or an emoji may come before it.
    pub fn on(line: &'a str) -> Option<Checkbox<'a>> {
        memchr::memchr(b'[', line.as_bytes())?;
        let (marker, item) = match (after_bullet(line), heading(line)) {
            (Some(item), _) => (Marker::Bullet, item),
            (None, Some((_, title))) => (Marker::Heading, after_bullet(title).unwrap_or(title)),
            (None, None) => (Marker::Number, line.trim_ascii_start()),
        };
        let (label, rest) = split_label(item.trim_start_matches(may_precede_box));
        let checkbox = Checkbox { marker, label, ..Checkbox::opening(rest.trim_start_matches(may_precede_box))? };
        let is_list_item = (marker == Marker::Bullet && item.starts_with('[')) || checkbox.is_numbered_item();
        // Anywhere else, brackets with an unknown mark are more likely a footnote or a tag.
        let is_box =
            is_list_item || (checkbox.mark() != Mark::Unknown && (marker != Marker::Number || !label.is_empty()));
        if is_box { Some(Checkbox { indent: indent_of(line), ..checkbox }) } else { None }
    }

    /// The box that a text starts with.
    pub fn opening(item: &'a str) -> Option<Checkbox<'a>> {
        let inside = item.strip_prefix('[')?;
        // `[P]` is the tag for parallel work.
        let mark = inside.chars().next().filter(|&mark| mark != 'P')?;
        let length = if mark == ']' { 0 } else { mark.len_utf8() };
        let rest = inside[length..].strip_prefix(']')?;
        let after_star = rest.strip_prefix('*').or_else(|| rest.strip_prefix("\\*"));
        let text = after_star.unwrap_or(rest).strip_prefix(char::is_whitespace)?.trim();
        if text.is_empty() {
            return None;
        }
        let brackets = &item[..length + 2];
        let is_starred = after_star.is_some();
        Some(Checkbox { indent: 0, marker: Marker::Bullet, label: "", brackets, is_starred, text })
    }

    /// What is between the brackets.
    pub fn sign(&self) -> &'a str {
        &self.brackets[1..self.brackets.len() - 1]
    }

    pub fn mark(&self) -> Mark {
        Mark::of(self.brackets)
    }

    /// Whether the box is in an item of a numbered Markdown list, as in `1. [ ] Text`.
    fn is_numbered_item(&self) -> bool {
        self.marker == Marker::Number && matches!(split_digits(self.label).1, "." | ")")
    }

    /// The id that the text starts with, and the rest of the text.
    fn id_in_text(&self, split_id: SplitId) -> Option<(&'a str, &'a str)> {
        let text = self.text.trim_start_matches(is_decoration);
        // In `- [ ] 1. T001 Add it`, the number only counts the items.
        split_id(text).or_else(|| split_id(split_number(text)?.1.trim_start_matches(is_decoration)))
    }

    /// The id before the box, and the text after the box.
    fn id_in_label(&self, split_id: SplitId) -> Option<(&'a str, &'a str)> {
        split_id(self.label).map(|(id, _)| (id, self.text))
    }

    /// The number that a person would use for this line, even if it is not an id: `3` in `3. [ ]` and in `[ ] Task 3:`.
    fn written_number(&self, split_id: SplitId) -> Option<&'a str> {
        let text = self.text.trim_start_matches(is_decoration);
        let text = after("task ", text).unwrap_or(text);
        let (number, _) =
            self.id_in_text(split_id).or_else(|| split_number(text)).or_else(|| split_number(self.label))?;
        Some(number)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Damage {
    /// `[ ] Text`
    NoBullet,
    /// `-[ ] Text`, `- [x ] Text` or `- [ ]Text`
    Spacing,
    /// `- \[ \] Text`
    Escapes,
}

/// A checkbox that Markdown does not read as one, and that has only one possible correction.
#[derive(Clone, Copy)]
pub struct DamagedBox<'a> {
    pub damage: Damage,
    /// The line from the end of its indentation to the start of `text`.
    pub written: &'a str,
    /// `-`, `*`, `+`, or a number such as `1.`.
    bullet: &'a str,
    pub sign: char,
    is_starred: bool,
    pub text: &'a str,
}

impl<'a> DamagedBox<'a> {
    /// The damaged box of a line. Call this only if [`Checkbox::on`] finds nothing there.
    pub fn on(line: &'a str) -> Option<DamagedBox<'a>> {
        memchr::memchr(b'[', line.as_bytes())?;
        let content = line.trim_ascii_start();
        let unescaped = content.strip_prefix('\\').unwrap_or(content);
        let (bullet, rest) = match split_digits(unescaped) {
            ("", rest) if rest.starts_with(['-', '+']) || after_bullet(rest).is_some() => rest.split_at(1),
            ("", rest) => ("", rest.strip_prefix(['•', '–', '—', '・', '－']).unwrap_or(rest)),
            (digits, rest) if rest.starts_with(['.', ')']) => unescaped.split_at(digits.len() + 1),
            _ => return None,
        };
        let inside = rest.trim_start().trim_start_matches('\\').strip_prefix('[')?;
        let (mark, after_box) = inside.split_once(']')?;
        let sign = match mark.trim_end_matches('\\').trim().as_bytes() {
            [] => ' ',
            &[sign @ (b'x' | b'X' | b'-' | b'~')] => char::from(sign),
            _ => return None,
        };
        // `[x](url)`, `[x][1]` and `[x]: url` are links, and `[]byte` is code.
        let is_link = after_box.starts_with(['(', '[', ':']) && mark != " " && !after_box.starts_with("[P]");
        let is_other_syntax = is_link || (mark.is_empty() && bullet.is_empty());
        let after_star = ["* ", "\\* "].iter().find_map(|star| after_box.strip_prefix(star));
        let text = after_star.unwrap_or(after_box).trim_start();
        let is_glued = text.len() == after_box.len();
        if text.is_empty()
            || is_other_syntax
            || (is_glued && (mark.is_empty() || bullet.is_empty() || text.starts_with([',', '.', '/'])))
        {
            return None;
        }
        let written = &content[..content.len() - text.len()];
        let damage = match bullet {
            "" => Damage::NoBullet,
            _ if content[..content.len() - after_box.len()].contains('\\') => Damage::Escapes,
            _ => Damage::Spacing,
        };
        Some(DamagedBox { damage, written, bullet, sign, is_starred: after_star.is_some(), text })
    }

    /// What `written` should be.
    pub fn corrected(&self) -> String {
        let bullet = if self.bullet.is_empty() { "-" } else { self.bullet };
        format!("{bullet} [{}]{} ", self.sign, if self.is_starred { "*" } else { "" })
    }
}

/// Stars, spaces (also invisible ones) and emoji, which may surround a box or an id without changing its meaning.
pub fn is_decoration(c: char) -> bool {
    let is_emoji =
        matches!(c, '\u{200b}'..='\u{200d}' | '\u{2190}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f000}'..='\u{1faff}');
    c == '*' || c == '\\' || c.is_whitespace() || is_emoji
}

/// A backslash before a box makes it a damaged one.
fn may_precede_box(c: char) -> bool {
    c != '\\' && is_decoration(c)
}

/// Splits off a first word that is a number or an id, such as `2.1` or `T001:`.
fn split_label(item: &str) -> (&str, &str) {
    let number = ID_PREFIXES.iter().find_map(|prefix| item.strip_prefix(prefix)).unwrap_or(item);
    if !number.starts_with(|c: char| c.is_ascii_digit()) {
        return ("", item);
    }
    item.split_once([' ', '\t', '\u{a0}']).unwrap_or(("", item))
}

/// Splits a text that starts with `3.`, `3)`, `3:` or `3.1` into that number and the rest.
fn split_number(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let after_sign = rest.strip_prefix([')', ':', '：']);
    let is_number = word.starts_with(|c: char| c.is_ascii_digit()) && (word.contains('.') || after_sign.is_some());
    if is_number { Some((word.trim_end_matches('.'), after_sign.unwrap_or(rest))) } else { None }
}

/// The width of a line's indentation. A tab counts as four spaces.
pub fn indent_of(line: &str) -> usize {
    line.bytes().take_while(u8::is_ascii_whitespace).map(|byte| if byte == b'\t' { 4 } else { 1 }).sum()
}

/// Whether a line ends the Markdown list above it: it is a heading, or prose that is not indented.
pub fn ends_block(line: &str) -> bool {
    heading(line).is_some() || (indent_of(line) == 0 && after_bullet(line).is_none() && Checkbox::on(line).is_none())
}

/// A line with a checkbox that counts as a task.
pub struct TaskLine<'a> {
    pub checkbox: Checkbox<'a>,
    /// The written id, or else the task's position as `#3`.
    pub id: Cow<'a, str>,
    /// The id or other number that is written on the line.
    pub number: Option<&'a str>,
    /// The place of its id, or else of its box.
    pub place: Place,
    /// The line after the id.
    pub text: &'a str,
    /// The index of its line in the page.
    pub line: usize,
    /// How many headings are above it. Its own line counts too.
    pub section: usize,
    /// How many lines above it end a Markdown list. This number is the same for all the items of one list.
    pub block: usize,
    details: Range<usize>,
}

impl TaskLine<'_> {
    pub fn has_written_id(&self) -> bool {
        !self.id.starts_with('#')
    }

    /// Whether a later task is nested in this one.
    fn contains(&self, inner: &TaskLine) -> bool {
        match self.checkbox.marker {
            Marker::Heading => self.section == inner.section,
            Marker::Bullet | Marker::Number => {
                self.block == inner.block && inner.checkbox.indent >= self.checkbox.indent + 2
            }
        }
    }

    pub fn is_done(&self) -> bool {
        self.checkbox.mark() == Mark::Done
    }
}

/// Splits a text into the id that it starts with, and the rest.
pub type SplitId = fn(&str) -> Option<(&str, &str)>;

/// How a checkbox is counted.
enum Counted<'a> {
    /// With this id, and the text after it.
    ById(&'a str, &'a str),
    ByPosition,
    No,
}

fn count_by_id(checkbox: Checkbox<'_>, split_id: SplitId) -> Counted<'_> {
    match checkbox.id_in_text(split_id).or_else(|| checkbox.id_in_label(split_id)) {
        Some((id, text)) => Counted::ById(id, text),
        None => Counted::No,
    }
}

pub struct Checklist<'a> {
    pub document: &'a Document,
    pub page: Page<'a>,
    pub split_id: SplitId,
    pub tasks: Vec<TaskLine<'a>>,
    /// The ids that are struck through.
    pub struck: Vec<&'a str>,
    /// Whether a box needs an id to be a task.
    pub is_numbered: bool,
}

impl<'a> Checklist<'a> {
    /// The boxes that have an id are the tasks. If none has, the list is read as [`Checklist::unnumbered`].
    pub fn read(document: &'a Document, split_id: SplitId) -> Checklist<'a> {
        let mut list = Checklist::without_tasks(document, split_id);
        list.tasks = list.find_tasks(|checkbox| count_by_id(checkbox, split_id));
        let false_ids = list.boxes_with_false_ids();
        if !false_ids.is_empty() {
            list.tasks = list.find_tasks(|checkbox| {
                if false_ids.contains(&document.place_of(checkbox.brackets)) {
                    return Counted::No;
                }
                count_by_id(checkbox, split_id)
            });
        }
        if list.tasks.is_empty() { list.unnumbered() } else { list }
    }

    /// Every box with a known mark is a task, and its id is its position.
    pub fn unnumbered(self) -> Checklist<'a> {
        let tasks = self.find_tasks(|checkbox| match checkbox.mark() {
            Mark::Unknown => Counted::No,
            _ => Counted::ByPosition,
        });
        Checklist { tasks, is_numbered: false, ..self }
    }

    /// Every box is a task, with the id that is written on its line or else with its position.
    pub fn read_every_box(document: &'a Document, split_id: SplitId) -> Checklist<'a> {
        let list = Checklist::without_tasks(document, split_id);
        let tasks = list.find_tasks(|checkbox| {
            let mut id = checkbox.id_in_text(split_id);
            if id.is_none() && !checkbox.is_numbered_item() {
                id = checkbox.id_in_label(split_id);
            }
            id.map_or(Counted::ByPosition, |(id, text)| Counted::ById(id, text))
        });
        Checklist { tasks, is_numbered: false, ..list }
    }

    fn without_tasks(document: &'a Document, split_id: SplitId) -> Checklist<'a> {
        let page = Page::read(document);
        let struck = page.lines.iter().filter_map(|line| Some(split_id(struck_text(line)?)?.0)).collect();
        Checklist { document, page, split_id, tasks: Vec::new(), struck, is_numbered: true }
    }

    /// The lines below a task that belong to it.
    pub fn details(&self, task: &TaskLine) -> &[&'a str] {
        &self.page.lines[task.details.clone()]
    }

    /// For each task, the index of the task that it is indented under.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let mut parents = Vec::with_capacity(self.tasks.len());
        let mut open: Vec<usize> = Vec::new();
        for (index, task) in self.tasks.iter().enumerate() {
            while open.pop_if(|outer| !self.tasks[*outer].contains(task)).is_some() {}
            parents.push(open.last().copied());
            open.push(index);
        }
        parents
    }

    fn find_tasks(&self, count: impl Fn(Checkbox<'a>) -> Counted<'a>) -> Vec<TaskLine<'a>> {
        let mut tasks: Vec<TaskLine> = Vec::new();
        let mut section = 0;
        let mut block = 0;
        for (index, line) in self.page.lines.iter().enumerate() {
            let checkbox = Checkbox::on(line);
            section += usize::from(heading(line).is_some());
            block += usize::from(ends_block(line));
            let (checkbox, id, number, place, text) = match checkbox.map(|checkbox| (checkbox, count(checkbox))) {
                Some((checkbox, Counted::ById(id, text))) => (checkbox, id.into(), Some(id), id, text),
                Some((checkbox, Counted::ByPosition)) => {
                    let id = format!("#{}", tasks.len() + 1);
                    (checkbox, id.into(), checkbox.written_number(self.split_id), checkbox.brackets, checkbox.text)
                }
                Some((_, Counted::No)) | None => {
                    if let Some(task) = tasks.last_mut().filter(|task| task.details.end == index) {
                        task.details.end += usize::from(is_detail_of(task, line, checkbox));
                    }
                    continue;
                }
            };
            let place = self.document.place_of(place);
            let details = index + 1..index + 1;
            tasks.push(TaskLine { checkbox, id, number, place, text, line: index, section, block, details });
        }
        tasks
    }

    /// The places of the boxes that were read with an id, but are not tasks. There are two sorts:
    ///
    /// - A heading that repeats the id of a task.
    /// - An item such as `3. [ ] Text`, whose number may only count the items of a closing checklist. Such items are
    ///   tasks if they are not indented, share a section with other tasks, and none of them repeats an id.
    fn boxes_with_false_ids(&self) -> HashSet<Place> {
        let has_id_before_box = |task: &TaskLine| task.place < self.box_of(task);
        let is_usual = |task: &&TaskLine| task.checkbox.marker != Marker::Heading && !has_id_before_box(task);
        if self.tasks.iter().all(|task| is_usual(&task)) {
            return HashSet::new();
        }
        let usual_ids: HashSet<&str> = self.tasks.iter().filter(is_usual).map(|task| &*task.id).collect();
        let (mut items, others): (Vec<&TaskLine>, Vec<&TaskLine>) =
            self.tasks.iter().partition(|task| task.checkbox.is_numbered_item() && has_id_before_box(task));

        let sections: HashSet<usize> = others.iter().map(|task| task.section).collect();
        let mut taken: HashSet<&str> = others.iter().map(|task| &*task.id).collect();
        let is_among_tasks = |item: &TaskLine| item.checkbox.indent < 2 && sections.contains(&item.section);
        if items.iter().filter(|item| is_among_tasks(item)).all(|item| taken.insert(&item.id)) {
            items.retain(|item| !is_among_tasks(item));
        }
        let headings =
            others.into_iter().filter(|task| task.checkbox.marker == Marker::Heading && usual_ids.contains(&*task.id));
        items.into_iter().chain(headings).map(|task| self.box_of(task)).collect()
    }

    fn box_of(&self, task: &TaskLine) -> Place {
        self.document.place_of(task.checkbox.brackets)
    }
}

/// Whether a line that is not a task continues the details of the task above it. `checkbox` is the line's own.
fn is_detail_of(task: &TaskLine, line: &str, checkbox: Option<Checkbox>) -> bool {
    if task.checkbox.marker == Marker::Heading {
        return heading(line).is_none();
    }
    // The lines below another item are about that item, even if it is not a task.
    let indent = indent_of(line);
    let is_neighbour = indent <= task.checkbox.indent && (checkbox.is_some() || struck_text(line).is_some());
    let is_struck_task = checkbox.is_some_and(|checkbox| checkbox.text.starts_with("~~"));
    indent > 0 && !is_neighbour && !is_struck_task
}

/// The text that a line strikes through from its start. The bullet and the box may be inside or outside the `~~`.
pub fn struck_text(line: &str) -> Option<&str> {
    fn item_text(line: &str) -> &str {
        let text = Checkbox::on(line).map(|checkbox| checkbox.text).or_else(|| after_bullet(line));
        text.or_else(|| Some(heading(line)?.1)).unwrap_or(line).trim_start_matches(is_decoration)
    }
    memchr::memchr(b'~', line.as_bytes())?;
    let struck = item_text(line.trim_ascii_start()).strip_prefix("~~")?.split("~~").next()?;
    let after_box = struck.strip_prefix('[').and_then(|boxed| Some(boxed.split_once(']')?.1));
    Some(after_box.unwrap_or(item_text(struck)).trim_start_matches(is_decoration))
}
