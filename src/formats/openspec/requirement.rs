//! A requirement's block, and the faults that it can have in both a main spec and a delta.

use std::collections::HashMap;

use super::outline::{Heading, Outline, Section};
use crate::finding::{Finding, Rule};
use crate::text::words::{self, quoted};
use crate::text::{Place, lines};

pub const KEYWORD: &str = "Requirement:";
const SCENARIO_LEVEL: usize = 4;

/// A `### Requirement:` heading, and everything up to the next requirement or section.
pub struct Block<'a> {
    pub name: &'a str,
    pub heading: usize,
    /// The position of the first heading that is not in the block.
    pub end: usize,
    pub place: Place,
    /// With its heading, and without white space at its end.
    pub text: &'a str,
    pub scenarios: Vec<&'a str>,
}

pub fn blocks_in<'a>(outline: &Outline<'a>, section: &Section) -> Vec<Block<'a>> {
    let starts = Vec::from_iter(section.inner.clone().filter_map(|at| Some((at, name_in(&outline.headings[at])?))));
    let mut blocks = Vec::new();
    for (number, &(heading, name)) in starts.iter().enumerate() {
        let end = starts.get(number + 1).map_or(section.inner.end, |&(next, _)| next);
        let scenarios = outline.headings[heading..end].iter().filter(|inner| inner.level == SCENARIO_LEVEL);
        blocks.push(Block {
            name,
            heading,
            end,
            place: outline.place_of(name),
            text: outline.text_between(heading, end),
            scenarios: scenarios.map(scenario_name).collect(),
        });
    }
    blocks
}

/// The name of the requirement that a heading starts.
pub fn name_in<'a>(heading: &Heading<'a>) -> Option<&'a str> {
    if heading.level != 3 {
        return None;
    }
    words::after(KEYWORD, heading.title).map(normalized).filter(|name| !name.is_empty())
}

fn scenario_name<'a>(heading: &Heading<'a>) -> &'a str {
    let title = normalized(heading.title);
    words::after("Scenario:", title).unwrap_or(title).trim()
}

/// Without white space around it, and without the ` ##` that may close a heading.
pub fn normalized(name: &str) -> &str {
    let name = name.trim();
    let open = name.trim_end_matches('#');
    if open.ends_with([' ', '\t']) { open.trim_end() } else { name }
}

/// Two names with the same folded form are a near miss. OpenSpec still takes them for different requirements.
pub fn folded(name: &str) -> String {
    Vec::from_iter(name.split_whitespace()).join(" ").to_lowercase()
}

impl<'a> Block<'a> {
    /// The lines below the heading.
    pub fn body_lines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        lines::within(self.text, 0..self.text.len()).skip(1).map(|line| line.text)
    }

    pub fn heading_line(&self) -> &'a str {
        &self.text[..lines::end(self.text, 0)]
    }

    pub fn has_body_of(&self, other: &Block) -> bool {
        self.body_lines().eq(other.body_lines())
    }

    /// The scenarios of this block that `other` lacks. A name that is here twice must be there twice.
    pub fn scenarios_missing_from(&self, other: &Block) -> Vec<&'a str> {
        let mut available: HashMap<&str, usize> = HashMap::new();
        for name in &other.scenarios {
            *available.entry(name).or_default() += 1;
        }
        let mut missing = Vec::new();
        for &name in &self.scenarios {
            match available.get_mut(name) {
                Some(count) if *count > 0 => *count -= 1,
                _ => missing.push(name),
            }
        }
        missing
    }

    pub fn has_scenario_at_its_level(&self, outline: &Outline) -> bool {
        (self.heading..self.end).any(|at| outline.headings[at].level == SCENARIO_LEVEL && !outline.body(at).is_empty())
    }

    /// Reports a block without a statement or a scenario.
    pub fn check_parts(&self, outline: &Outline, has_scenario: bool) -> Option<Finding> {
        let has_statement = !outline.own_lines(self.heading).is_empty();
        // A scenario with too few `#` gets a finding of its own.
        let has_scenario = has_scenario || (self.heading..self.end).any(|at| is_shallow_scenario(outline, at));
        let (lacks, help) = match (has_statement, has_scenario) {
            (true, true) => return None,
            (false, true) => ("no statement", "say below the heading what the system must do"),
            (true, false) => ("no scenario", "add a `#### Scenario: NAME` heading with text below it"),
            (false, false) => (
                "no statement and no scenario",
                "say below the heading what the system must do, and add a `#### Scenario: NAME` with text below it",
            ),
        };
        let finding = Finding::new(Rule::MissingSection, self.place, format!("{} has {lacks}", quoted(self.name)));
        Some(finding.help(help).subject(self.name))
    }

    pub fn check_comment(&self, outline: &Outline) -> Option<Finding> {
        if !outline.headings[self.heading].is_commented {
            return None;
        }
        let message = format!("{} is in a comment, but OpenSpec still reads it as a requirement", quoted(self.name));
        let finding = Finding::new(Rule::UnreadRequirement, self.place, message).subject(self.name);
        Some(finding.help("delete it, or put it in a code fence"))
    }
}

fn is_shallow_scenario(outline: &Outline, position: usize) -> bool {
    let heading = &outline.headings[position];
    heading.level == 3 && words::after("Scenario", heading.title).is_some() && !outline.has_scenario(position)
}

/// Reports a heading that stands among the requirements, but is none.
pub fn stray_heading(outline: &Outline, position: usize) -> Finding {
    let heading = &outline.headings[position];
    let place = outline.place_of(heading.line);
    let title = quoted(heading.title);
    let finding = if outline.has_scenario(position) {
        Finding::new(
            Rule::UnreadRequirement,
            place,
            format!("{title} lacks `Requirement:`, so a delta cannot add or change it"),
        )
        .help("write the heading as `### Requirement: NAME`")
    } else if is_shallow_scenario(outline, position) {
        Finding::new(
            Rule::InvalidStructure,
            place,
            format!("{title} has three `#`, so OpenSpec reads it as a requirement"),
        )
        .help("write a scenario with four: `#### Scenario: NAME`")
    } else {
        Finding::new(Rule::InvalidStructure, place, format!("OpenSpec reads {title} as a requirement with no scenario"))
            .help("delete the heading, or write it as bold text")
    };
    finding.subject(heading.title)
}

pub fn unclosed_fence(outline: &Outline) -> Option<Finding> {
    let place = outline.place_of(outline.open_fence?);
    let message = "this code fence is never closed, so OpenSpec reads no requirement below it";
    Some(Finding::new(Rule::UnreadRequirement, place, message).help("close the fence").field("fence"))
}
