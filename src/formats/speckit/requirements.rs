//! The requirements that a feature's `spec.md` defines, and the tasks' citations of them.

use std::collections::{BTreeMap, HashSet};

use super::references::{self, split_requirement};
use crate::finding::{Finding, Rule};
use crate::formats::task_list::{self, MarkdownList};
use crate::model::index::{Index, Reference, ReferenceKind, Spelling, Symbol, SymbolKind};
use crate::syntax::Document;
use crate::syntax::checklist::Checkbox;
use crate::syntax::page::{self, Page, after_bullet, range_in};
use crate::text::words::{clipped, split_digits};

/// The first letter of an id's prefix, its number, and the letter after that. `FR-7` and `FR-007` are one id.
type Key = (Option<char>, u64, Option<char>);

fn key(id: &str) -> Key {
    let (digits, letter) = split_digits(id.trim_start_matches(|c: char| !c.is_ascii_digit()));
    (id.chars().next(), digits.parse().unwrap_or(u64::MAX), letter.chars().next())
}

/// A line that starts with a requirement's id.
struct Definition<'a> {
    line: &'a str,
    id: &'a str,
    rest: &'a str,
}

impl<'a> Definition<'a> {
    /// A bullet, a heading's marks, a table's bar and emphasis may come before the id.
    fn on(line: &'a str) -> Option<Self> {
        let item = Checkbox::on(line).map_or(line, |checkbox| checkbox.text);
        let (id, rest) = split_requirement(item.trim_start_matches(|c: char| !c.is_alphabetic()))?;
        Some(Definition { line, id, rest })
    }

    /// Whether it is written as the template does, `- **FR-001**: text`. A table may list the same id again.
    fn is_usual(&self) -> bool {
        let is_struck = self.line[..range_in(self.line, self.id).start].contains("~~");
        after_bullet(self.line).is_some() && self.rest.trim_start_matches('*').starts_with([':', '：']) && !is_struck
    }

    fn symbol(&self, spec: &Document) -> Symbol {
        let place = spec.place_of(self.id);
        let start = range_in(spec.text(), self.line).start;
        let end = page::end_of_item(spec.text(), start, |line| Definition::on(line).is_some());
        let text = page::text_of_item(&spec.text()[place.span.end()..end]);
        let symbol = Symbol::new(SymbolKind::Requirement, self.id, text, place);
        Symbol { id_span: Some(place.span), extent: (start..end).into(), ..symbol }
    }
}

#[derive(Default)]
pub struct Requirements<'a> {
    /// The first line that defines each id.
    by_key: BTreeMap<Key, Definition<'a>>,
    pub duplicates: Vec<Finding>,
}

impl<'a> Requirements<'a> {
    pub fn read(spec: &'a Document, page: &Page<'a>) -> Self {
        let mut all = Requirements::default();
        let mut usual = BTreeMap::new();
        for definition in page.lines.iter().filter_map(|line| Definition::on(line)) {
            let id = definition.id;
            if definition.is_usual() {
                let first = *usual.entry(key(id)).or_insert(id);
                if !std::ptr::eq(first, id) {
                    all.duplicates.push(task_list::defined_twice(id, spec.place_of(first), spec.place_of(id)));
                }
            }
            all.by_key.entry(key(id)).or_insert(definition);
        }
        all
    }

    /// Whether a cited id is missing. Its letter is not judged, and nor is a prefix that the spec never defines.
    fn lacks(&self, id: &str) -> bool {
        let (prefix, number, _) = key(id);
        let defines =
            |first, last| self.by_key.range((prefix, first, None)..=(prefix, last, Some('z'))).next().is_some();
        !defines(number, number) && defines(0, u64::MAX)
    }

    /// Reports the citations of ids that the spec lacks. With an `index`, it adds the requirements and all citations.
    pub fn read_citations(
        &self,
        spec: Option<&Document>,
        list: Option<&MarkdownList>,
        mut index: Option<&mut Index>,
    ) -> Vec<Finding> {
        let mut positions = BTreeMap::new();
        if let Some((index, spec)) = index.as_deref_mut().zip(spec) {
            for (&key, definition) in &self.by_key {
                positions.insert(key, index.requirements.len());
                index.requirements.push(definition.symbol(spec));
            }
        }
        let mut findings = Vec::new();
        let Some(list) = list else { return findings };
        let (feature, _) = split_digits(list.plan_name());
        for (position, task) in list.checklist.tasks.iter().enumerate() {
            // A plain check only needs the citations that it reports.
            if !references::mentions(&list.checklist, task, |id| index.is_some() || self.lacks(id)) {
                continue;
            }
            let mut reported = HashSet::new();
            for (id, spelling) in
                references::citations(&list.checklist, task, feature).into_iter().flat_map(Spelling::of_range)
            {
                let (prefix, number, letter) = key(id);
                if self.lacks(id) && reported.insert((prefix, number)) {
                    findings.push(unknown_citation(list, position, id));
                }
                if let Some(index) = index.as_deref_mut() {
                    let target =
                        positions.get(&(prefix, number, letter)).or(positions.get(&(prefix, number, None))).copied();
                    let citation = Reference::new(ReferenceKind::Citation, id, list.place_of(id), Some(position));
                    index.references.push(Reference { spelling, target, ..citation });
                }
            }
        }
        findings
    }
}

/// This is only a warning, because a task may mean a requirement of another feature.
fn unknown_citation(list: &MarkdownList, task: usize, id: &str) -> Finding {
    let task = &list.checklist.tasks[task];
    let message = format!("{} cites {}, which is not in spec.md", task_list::name(task), clipped(id));
    let help = "correct the number, or add the requirement. If it is another feature's, name that feature, as in \
        `feature 004`";
    let finding = Finding::new(Rule::UnknownReference, list.place_of(id), message).warning();
    finding.help(help).subject(&*task.id).field("requirements")
}
