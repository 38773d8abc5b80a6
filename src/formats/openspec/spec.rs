//! A main spec, and the rules that `openspec validate` holds it to.

use std::collections::HashMap;

use super::delta::Verb;
use super::outline::{Outline, Section};
use super::requirement::{self, Block, folded};
use crate::finding::{Finding, Rule};
use crate::model::schema::Schema;
use crate::syntax::Document;
use crate::text::words::quoted;

const PURPOSE: &str = "Purpose";
const REQUIREMENTS: &str = "Requirements";

pub struct MainSpec<'a> {
    pub outline: Outline<'a>,
    /// Every requirement, wherever it stands, so that a broken spec hides no fault of its deltas.
    pub blocks: Vec<Block<'a>>,
    /// Each section, with the positions of its blocks.
    sections: Vec<(Section<'a>, std::ops::Range<usize>)>,
    by_name: HashMap<&'a str, usize>,
    by_folded_name: HashMap<String, Vec<usize>>,
}

impl<'a> MainSpec<'a> {
    pub fn read(document: &'a Document) -> MainSpec<'a> {
        let outline = Outline::read(document);
        let mut blocks = Vec::new();
        let mut sections = Vec::new();
        for section in outline.sections() {
            let first = blocks.len();
            blocks.extend(requirement::blocks_in(&outline, &section));
            sections.push((section, first..blocks.len()));
        }
        let mut by_name = HashMap::new();
        let mut by_folded_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, block) in blocks.iter().enumerate() {
            if *by_name.entry(block.name).or_insert(position) == position {
                by_folded_name.entry(folded(block.name)).or_default().push(position);
            }
        }
        MainSpec { outline, blocks, sections, by_name, by_folded_name }
    }

    /// The index of its file in the unit.
    pub fn file(&self) -> usize {
        self.outline.document.start().file
    }

    /// How many requirements it has. The headings above the first block that lack `Requirement:` count as one, because
    /// OpenSpec takes them for requirements too.
    pub fn count(&self) -> usize {
        let first = self.outline.find(REQUIREMENTS).and_then(|top| self.outline.children(top).next());
        let has_unnamed = first.is_some_and(|first| requirement::name_in(&self.outline.headings[first]).is_none());
        self.by_name.len() + usize::from(has_unnamed)
    }

    pub fn position_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The positions of the blocks with this name or a near miss of it.
    pub fn positions_like(&self, name: &str) -> &[usize] {
        self.by_folded_name.get(&folded(name)).map_or(&[], Vec::as_slice)
    }

    pub fn block_like(&self, name: &str) -> Option<&Block<'a>> {
        let position = self.position_of(name).or_else(|| self.positions_like(name).first().copied())?;
        Some(&self.blocks[position])
    }

    pub fn check(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.check_purpose());
        let home = self.sections.iter().position(|(section, _)| section.title.eq_ignore_ascii_case(REQUIREMENTS));
        let top = self.outline.find(REQUIREMENTS);
        let mut has_delta_section = false;
        for (number, (section, blocks)) in self.sections.iter().enumerate() {
            if let Some(finding) = self.check_delta_section(section) {
                findings.push(finding);
                has_delta_section = true;
                continue;
            }
            let is_home = home == Some(number);
            if let Some(first) = self.blocks[blocks.clone()].first().filter(|_| !is_home && top.is_some()) {
                findings.push(outside_requirements(first));
            }
            for position in blocks.clone() {
                findings.extend(self.check_block(position, is_home));
            }
        }
        if !has_delta_section {
            findings.extend(self.check_presence_of_requirements(top));
        }
        findings.extend(top.map(|top| self.check_stray_headings(top)).unwrap_or_default());
        findings.extend(requirement::unclosed_fence(&self.outline));
        findings
    }

    fn check_purpose(&self) -> Option<Finding> {
        let help = "say below a `## Purpose` heading what the capability is for";
        match self.outline.find(PURPOSE) {
            None => Some(self.missing(PURPOSE).help(help)),
            Some(heading) if self.outline.body(heading).is_empty() => Some(self.empty(PURPOSE, heading).help(help)),
            Some(_) => None,
        }
    }

    fn check_presence_of_requirements(&self, top: Option<usize>) -> Option<Finding> {
        let Some(top) = top else {
            return Some(self.missing(REQUIREMENTS).help("put the requirements below a `## Requirements` heading"));
        };
        // Requirements that stand elsewhere are reported there.
        if self.outline.children(top).next().is_some() || !self.blocks.is_empty() {
            return None;
        }
        Some(self.empty(REQUIREMENTS, top).help("add a `### Requirement: NAME`, or delete the spec"))
    }

    fn missing(&self, title: &str) -> Finding {
        let message = format!("the spec has no `## {title}` section");
        Finding::new(Rule::MissingSection, self.outline.document.start(), message).field(title)
    }

    fn empty(&self, title: &str, heading: usize) -> Finding {
        let place = self.outline.place_of(self.outline.headings[heading].line);
        Finding::new(Rule::MissingSection, place, format!("the section `{title}` is empty")).field(title)
    }

    fn check_delta_section(&self, section: &Section) -> Option<Finding> {
        let verb = Verb::of_section(&Vec::from_iter(section.title.split_whitespace()).join(" "))?;
        let line = self.outline.headings[section.heading?].line;
        let message = format!("{} is a delta's section, and does not belong in a main spec", quoted(line));
        let finding = Finding::new(Rule::InvalidStructure, self.outline.place_of(line), message).field(verb.word());
        Some(finding.help("apply its entries to the `## Requirements` section, and delete this heading"))
    }

    fn check_block(&self, position: usize, is_home: bool) -> Vec<Finding> {
        let block = &self.blocks[position];
        let mut findings = Vec::from_iter(block.check_parts(&self.outline, self.outline.has_scenario(block.heading)));
        findings.extend(block.check_comment(&self.outline));
        let first = self.by_name[block.name];
        if is_home && first != position {
            let what = format!("the requirement name {}", quoted(block.name));
            let finding = Finding::duplicate(&what, self.blocks[first].place, block.place);
            findings.push(finding.help("merge the two, or rename one").subject(block.name));
        }
        findings
    }

    /// A spec that was written without `Requirement:` has many such headings, so only its first is reported.
    fn check_stray_headings(&self, top: usize) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut has_warned = false;
        for child in self.outline.children(top) {
            let heading = &self.outline.headings[child];
            let is_delta_section = heading.level == 2 && Verb::of_section(heading.title).is_some();
            if requirement::name_in(heading).is_some() || is_delta_section {
                continue;
            }
            let finding = requirement::stray_heading(&self.outline, child);
            let is_warning = finding.rule == Rule::UnreadRequirement;
            if !(is_warning && has_warned) {
                findings.push(finding);
            }
            has_warned |= is_warning;
        }
        findings
    }

    /// Reports the Purpose that `openspec archive` writes into a new spec.
    pub fn template_marker(&self, schema: &Schema) -> Option<Finding> {
        let line = *self.outline.own_lines(self.outline.find(PURPOSE)?).first()?;
        schema.words("placeholders").written.iter().find(|placeholder| line.starts_with(placeholder.as_str()))?;
        let message = "the Purpose is still the one that `openspec archive` wrote";
        let finding = Finding::new(Rule::TemplateMarker, self.outline.place_of(line), message).field(PURPOSE);
        Some(finding.help("say what the capability is for"))
    }
}

fn outside_requirements(block: &Block) -> Finding {
    let message =
        format!("{} is outside the `## Requirements` section, so OpenSpec does not see it", quoted(block.name));
    let finding = Finding::new(Rule::InvalidStructure, block.place, message).subject(block.name);
    finding.help("keep all requirements in one `## Requirements` section, with no other `##` heading between them")
}
