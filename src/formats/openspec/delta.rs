//! Reads the entries of a delta, and reports the faults that do not depend on the main spec.

use std::collections::HashMap;

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use super::outline::{Outline, Section};
use super::requirement::{self, Block, KEYWORD, folded, normalized};
use crate::finding::{Finding, Rule};
use crate::syntax::Document;
use crate::text::Place;
use crate::text::words::{self, quoted};

const BULLETS: [char; 3] = ['-', '*', '+'];

/// In the order in which `openspec archive` applies them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Verb {
    Renamed,
    Removed,
    Modified,
    Added,
}

impl Verb {
    pub fn word(self) -> &'static str {
        self.into()
    }

    pub fn of_section(title: &str) -> Option<Verb> {
        Verb::iter().find(|verb| {
            words::after(verb.word(), title).is_some_and(|rest| rest.eq_ignore_ascii_case(" Requirements"))
        })
    }
}

/// A requirement's name, and where it is written.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub place: Place,
}

pub struct Entry<'a> {
    pub verb: Verb,
    /// For a rename, the name after `FROM:`.
    pub name: Name<'a>,
    /// The name after `TO:`.
    pub new_name: Option<Name<'a>>,
    /// What an ADDED or MODIFIED entry writes.
    pub block: Option<Block<'a>>,
}

impl Entry<'_> {
    pub fn finding(&self, rule: Rule, message: String) -> Finding {
        Finding::new(rule, self.name.place, message).subject(self.name.text).field(self.verb.word())
    }
}

pub struct Delta<'a> {
    pub outline: Outline<'a>,
    /// In the order of the file.
    pub entries: Vec<Entry<'a>>,
    pub has_sections: bool,
    /// The other headings and bullets in REMOVED, as bare names. One that names a requirement was meant as an entry.
    pub bare_removals: Vec<Name<'a>>,
    /// The `###` headings in ADDED and MODIFIED that are no requirement, and that stand above a section's first block.
    leading_strays: Vec<usize>,
    unpaired: Vec<(Side, Name<'a>)>,
    /// The lines in RENAMED that start with `FROM:` or `TO:`, and that OpenSpec does not read.
    malformed_renames: Vec<&'a str>,
    /// The first entry of each section that is none of the four.
    outside: Vec<Name<'a>>,
}

#[derive(Clone, Copy, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
enum Side {
    From,
    To,
}

impl<'a> Delta<'a> {
    pub fn read(document: &'a Document) -> Delta<'a> {
        let mut delta = Delta {
            outline: Outline::read(document),
            entries: Vec::new(),
            has_sections: false,
            bare_removals: Vec::new(),
            leading_strays: Vec::new(),
            unpaired: Vec::new(),
            malformed_renames: Vec::new(),
            outside: Vec::new(),
        };
        for section in delta.outline.sections() {
            let verb = Verb::of_section(section.title);
            delta.has_sections |= verb.is_some();
            match verb {
                Some(Verb::Renamed) => delta.read_renames(&section),
                Some(Verb::Removed) => delta.read_removals(&section),
                Some(verb) => delta.read_blocks(verb, &section),
                None => delta.read_other_section(&section),
            }
        }
        delta
    }

    /// The index of its file in the unit.
    pub fn file(&self) -> usize {
        self.outline.document.start().file
    }

    fn name(&self, text: &'a str) -> Name<'a> {
        Name { text, place: self.outline.place_of(text) }
    }

    /// The unfenced lines of a section that are no heading.
    fn lines_in(&self, section: &Section) -> Vec<&'a str> {
        let headings = section.heading.into_iter().chain(section.inner.clone());
        headings.flat_map(|heading| self.outline.own_lines(heading)).copied().collect()
    }

    fn read_blocks(&mut self, verb: Verb, section: &Section) {
        let blocks = requirement::blocks_in(&self.outline, section);
        let above_first = section.inner.start..blocks.first().map_or(section.inner.end, |first| first.heading);
        self.leading_strays.extend(above_first.filter(|&at| self.outline.headings[at].level == 3));
        for block in blocks {
            self.entries.push(Entry { verb, name: self.name(block.name), new_name: None, block: Some(block) });
        }
    }

    fn read_removals(&mut self, section: &Section) {
        let mut names = Vec::new();
        for heading in &self.outline.headings[section.inner.clone()] {
            match requirement::name_in(heading) {
                Some(name) => names.push(self.name(name)),
                None => self.bare_removals.push(self.name(bare_name(heading.title))),
            }
        }
        for item in self.lines_in(section).into_iter().filter_map(|line| line.strip_prefix(BULLETS)) {
            match quoted_heading(item) {
                Some(name) => names.push(self.name(name)),
                None => self.bare_removals.push(self.name(bare_name(item))),
            }
        }
        names.sort_by_key(|name| name.place.span);
        self.entries.extend(names.into_iter().map(|name| Entry {
            verb: Verb::Removed,
            name,
            new_name: None,
            block: None,
        }));
    }

    fn read_renames(&mut self, section: &Section) {
        let mut pending = None;
        for line in self.lines_in(section) {
            let Some((side, name)) = side_of_rename(line) else {
                if looks_like_side(line) {
                    self.malformed_renames.push(line);
                }
                continue;
            };
            let name = self.name(name);
            match (side, pending.take()) {
                (Side::To, Some(from)) => {
                    self.entries.push(Entry { verb: Verb::Renamed, name: from, new_name: Some(name), block: None });
                }
                (Side::To, None) => self.unpaired.push((Side::To, name)),
                (Side::From, earlier) => {
                    self.unpaired.extend(earlier.map(|earlier| (Side::From, earlier)));
                    pending = Some(name);
                }
            }
        }
        self.unpaired.extend(pending.map(|from| (Side::From, from)));
    }

    fn read_other_section(&mut self, section: &Section) {
        let heading = self.outline.headings[section.inner.clone()].iter().find_map(requirement::name_in);
        let first =
            heading.or_else(|| self.lines_in(section).into_iter().find_map(|line| Some(side_of_rename(line)?.1)));
        self.outside.extend(first.map(|name| self.name(name)));
    }

    /// The faults that belong to no entry.
    pub fn check(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(requirement::unclosed_fence(&self.outline));
        if self.entries.is_empty() && self.unpaired.is_empty() {
            let help =
                "put each `### Requirement: NAME` below `## ADDED Requirements`, or MODIFIED, REMOVED or RENAMED";
            let start = self.outline.document.start();
            findings.push(Finding::new(Rule::MissingSection, start, "the delta changes no requirement").help(help));
        }
        for &(side, name) in &self.unpaired {
            let other = if side == Side::From { "TO" } else { "FROM" };
            let message = format!("{} {} has no {other} line", <&str>::from(side), quoted(name.text));
            let finding =
                Finding::new(Rule::InvalidStructure, name.place, message).subject(name.text).field(side.into());
            findings.push(finding.help("write each rename as a FROM line, and then its TO line"));
        }
        for line in &self.malformed_renames {
            let finding = Finding::new(
                Rule::UnreadRequirement,
                self.outline.place_of(line),
                "OpenSpec does not read this line of a rename",
            );
            findings
                .push(finding.help("write it as ``- FROM: `### Requirement: NAME` ``, or with `TO:`").subject(*line));
        }
        for name in &self.outside {
            let message =
                format!("{} is outside the four sections of a delta, so archiving drops it", quoted(name.text));
            let finding = Finding::new(Rule::UnreadRequirement, name.place, message).subject(name.text);
            findings.push(finding.help("move it below `## ADDED Requirements`, or MODIFIED, REMOVED or RENAMED"));
        }
        // Without a scenario, such a heading is a harmless divider, which OpenSpec drops.
        for &stray in self.leading_strays.iter().filter(|&&stray| self.outline.has_scenario(stray)) {
            findings.push(requirement::stray_heading(&self.outline, stray));
        }
        findings
    }

    /// The faults in the block of an ADDED or MODIFIED entry.
    pub fn check_block(&self, block: &Block) -> Vec<Finding> {
        let outline = &self.outline;
        let has_scenario = outline.has_scenario(block.heading) && block.has_scenario_at_its_level(outline);
        let mut findings = Vec::from_iter(block.check_parts(outline, has_scenario));
        findings.extend(block.check_comment(outline));
        let strays = (block.heading + 1..block.end).filter(|&at| outline.headings[at].level == 3);
        findings.extend(strays.map(|stray| requirement::stray_heading(outline, stray)));
        findings
    }

    /// For each entry, the finding if it clashes with an earlier one. OpenSpec refuses such a pair.
    pub fn clashes(&self) -> Vec<Option<Finding>> {
        let mut taken: HashMap<(Claim, String), (Verb, Place)> = HashMap::new();
        let mut clashes = Vec::new();
        for entry in &self.entries {
            let uses = uses_of_names(entry);
            let earlier = uses.iter().find_map(|&(used, name)| {
                let (verb, first) = used.excludes().iter().find_map(|&other| taken.get(&other.key(name.text)))?;
                Some(clash(entry, name, *verb, *first))
            });
            if earlier.is_none() {
                for (used, name) in uses {
                    taken.insert(used.key(name.text), (entry.verb, name.place));
                }
            }
            clashes.push(earlier);
        }
        clashes
    }
}

/// A way in which an entry uses a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Claim {
    Added,
    Modified,
    Removed,
    From,
    To,
    /// OpenSpec compares a FROM with a REMOVED in any letter case.
    FoldedRemoved,
    FoldedFrom,
}

impl Claim {
    fn key(self, name: &str) -> (Claim, String) {
        let is_folded = matches!(self, Claim::FoldedRemoved | Claim::FoldedFrom);
        (self, if is_folded { folded(name) } else { name.into() })
    }

    /// The uses that the same name cannot also have.
    fn excludes(self) -> &'static [Claim] {
        match self {
            Claim::Added => &[Claim::Added, Claim::Modified, Claim::Removed, Claim::To],
            Claim::Modified => &[Claim::Added, Claim::Modified, Claim::Removed, Claim::From],
            Claim::Removed => &[Claim::Added, Claim::Modified, Claim::Removed],
            Claim::From => &[Claim::From, Claim::Modified],
            Claim::To => &[Claim::To, Claim::Added],
            Claim::FoldedRemoved => &[Claim::FoldedFrom],
            Claim::FoldedFrom => &[Claim::FoldedRemoved],
        }
    }
}

fn uses_of_names<'a>(entry: &Entry<'a>) -> Vec<(Claim, Name<'a>)> {
    let claims: &[Claim] = match entry.verb {
        Verb::Added => &[Claim::Added],
        Verb::Modified => &[Claim::Modified],
        Verb::Removed => &[Claim::Removed, Claim::FoldedRemoved],
        Verb::Renamed => &[Claim::From, Claim::FoldedFrom],
    };
    let mut uses = Vec::from_iter(claims.iter().map(|&claim| (claim, entry.name)));
    uses.extend(entry.new_name.map(|name| (Claim::To, name)));
    uses
}

fn clash(entry: &Entry, name: Name, earlier: Verb, first: Place) -> Finding {
    let (quoted_name, word) = (quoted(name.text), entry.verb.word());
    let message = if earlier == entry.verb {
        format!("{quoted_name} is {word} twice")
    } else {
        format!("{quoted_name} is both {} and {word}", earlier.word())
    };
    let verbs = [earlier, entry.verb];
    let is_modified_rename = verbs.contains(&Verb::Renamed) && verbs.contains(&Verb::Modified);
    let help = if is_modified_rename { "give the MODIFIED entry the new name" } else { "keep one of the two entries" };
    let finding = Finding { place: name.place, ..entry.finding(Rule::DuplicateId, message) };
    finding.related(first, "first named here").help(help)
}

/// The name in `` `### Requirement: NAME` ``, with or without the backticks.
fn quoted_heading(text: &str) -> Option<&str> {
    let text = text.trim();
    let heading = text.strip_prefix('`').unwrap_or(text).strip_prefix("###")?;
    let name = heading.trim_start().strip_prefix(KEYWORD)?;
    Some(normalized(name.strip_suffix('`').unwrap_or(name))).filter(|name| !name.is_empty())
}

fn side_of_rename(line: &str) -> Option<(Side, &str)> {
    let (word, rest) = line.strip_prefix(BULLETS).unwrap_or(line).trim_start().split_once(':')?;
    let side = [Side::From, Side::To].into_iter().find(|&side| <&str>::from(side) == word)?;
    Some((side, quoted_heading(rest)?))
}

/// True for `- FROM: Name` and `- **To**: Name`, for example.
fn looks_like_side(line: &str) -> bool {
    let Some((word, _)) = line.split_once(':') else { return false };
    let word = word.trim_matches(|c: char| !c.is_alphabetic());
    [Side::From, Side::To].into_iter().any(|side| word.eq_ignore_ascii_case(side.into()))
}

/// The text of a heading or a bullet, without its markup and any `Requirement:`.
fn bare_name(text: &str) -> &str {
    let is_markup = |c: char| c.is_whitespace() || matches!(c, '`' | '*' | '#');
    let text = text.trim_matches(is_markup);
    words::after(KEYWORD, text).unwrap_or(text).trim_matches(is_markup)
}
