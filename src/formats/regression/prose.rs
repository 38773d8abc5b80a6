//! Checks the sections and verbs of `plan.md`, that it agrees with the contract, and that neither has template markers.

use super::{PROSE, Package};
use crate::finding::{Finding, Rule};
use crate::model::schema::Record;
use crate::syntax::markdown::{self, Outline, Section};
use crate::syntax::{Document, Node};
use crate::text::words::{self, quoted};

const SECTIONS: [&str; 5] = ["Purpose", "Targets", "Prerequisites", "Steps", "Expected Outcomes"];
const VERBS: [(&str, &[&str]); 2] = [
    ("Steps", &["Executes", "Captures", "Uses", "Sets", "WaitsFor", "Verifies"]),
    ("Expected Outcomes", &["Returns", "Emits", "Produces", "Matches", "Passes"]),
];
const MARKERS: [&str; 3] = ["<regression_name>", "<fqcn>", "<method>"];

/// A word in angle brackets, such as `<base_path>`.
pub fn is_template_marker(text: &str) -> bool {
    let word = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    word.is_some_and(|word| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)))
}

/// The values at or below `node` that are a template marker, and the first marker inside each path or URL.
fn markers<'a>(contract: Record, is_location: bool, node: Node<'a>) -> Vec<(Node<'a>, &'a str)> {
    if let Some(text) = node.text() {
        let looks_like_location = ["/", "http://", "https://"].iter().any(|start| text.starts_with(start));
        let bracketed = text.split_inclusive('>').filter_map(|part| Some(&part[part.rfind('<')?..]));
        let mut parts = [text].into_iter().chain(bracketed.filter(|_| is_location || looks_like_location));
        return Vec::from_iter(parts.find(|part| is_template_marker(part)).map(|marker| (node, marker)));
    }
    let locations = contract.words("locations");
    let values = node.entries().map(|(key, value)| (locations.occur_in(key.text().unwrap_or_default()), value));
    let inner = values.chain(node.items().map(|item| (is_location, item)));
    inner.flat_map(|(is_location, value)| markers(contract, is_location, value)).collect()
}

/// In which order a section must mention its names.
#[derive(Clone, Copy, PartialEq)]
enum MentionOrder {
    Any,
    AsListed,
}

struct PlanPage<'a> {
    document: &'a Document,
    outline: Outline,
}

pub fn check(package: &Package) -> Vec<Finding> {
    let marker = |place, text: &str| {
        Finding::new(Rule::TemplateMarker, place, format!("{} is left over from the template", quoted(text)))
            .help("fill it in")
    };
    let mut findings = Vec::new();
    if let Some(contract) = package.contract {
        findings
            .extend(markers(contract, false, contract.node).into_iter().map(|(node, text)| marker(node.place(), text)));
    }
    let Some(document) = package.file(&PROSE).map(|file| &file.document).filter(|document| document.is_readable())
    else {
        return findings;
    };
    let left_over = MARKERS.iter().flat_map(|marker| document.text().match_indices(marker));
    findings.extend(left_over.map(|(at, text)| marker(document.place(at..at + text.len()), text)));

    let page = PlanPage { document, outline: markdown::outline(document) };
    findings.extend(SECTIONS.into_iter().filter(|title| page.section(title).is_none()).map(|title| {
        let finding =
            Finding::new(Rule::MissingSection, document.start(), format!("the plan has no section `{title}`"));
        finding.field(title).help(format!("it needs the headings {}", words::list(SECTIONS, "and")))
    }));
    VERBS.into_iter().for_each(|(title, verbs)| findings.extend(page.unknown_verbs(title, verbs)));
    package.contract.into_iter().for_each(|contract| findings.extend(page.compare_with(contract)));
    findings
}

impl PlanPage<'_> {
    fn section(&self, title: &str) -> Option<&Section> {
        let bare = |section: &Section| section.title.trim_matches(|c: char| !c.is_alphabetic()).to_owned();
        self.outline.sections.iter().find(|section| words::alike(&bare(section), title))
    }

    fn unknown_verbs(&self, title: &str, verbs: &[&str]) -> Vec<Finding> {
        let Some(section) = self.section(title) else { return Vec::new() };
        let openings = self.outline.item_openings.iter().filter(|opening| section.body.contains(&opening.start));
        let unknown = openings.filter_map(|opening| {
            let first = self.document.text()[opening.clone()].split(char::is_whitespace).next()?;
            let word = first.trim_matches(|c: char| !c.is_alphanumeric());
            let message = format!("an item of `{title}` starts with {}, which is not one of its verbs", quoted(word));
            let finding = Finding::new(
                Rule::ProseMismatch,
                self.document.place(opening.start..opening.start + first.len()),
                message,
            );
            (!verbs.iter().any(|verb| verb.eq_ignore_ascii_case(word)))
                .then(|| finding.field(title).help(format!("start it with {}", words::list(verbs, "or"))))
        });
        unknown.collect()
    }

    fn compare_with(&self, contract: Record) -> Vec<Finding> {
        let classes = contract
            .records("targets")
            .filter_map(|target| target.record("selectors")?.text("fqcn")?.rsplit(['.', '$']).next());
        let mut classes: Vec<&str> = classes.filter(|class| !class.is_empty() && !is_template_marker(class)).collect();
        classes.sort_unstable();
        classes.dedup();
        let steps: Vec<&str> = super::steps::in_order(contract).iter().filter_map(|step| step.text("id")).collect();
        let keys: Vec<&str> =
            contract.records("prerequisites").filter_map(|prerequisite| prerequisite.text("key")).collect();
        let verb = Vec::from_iter(contract.has("watchers").then_some("WaitsFor"));

        let mut findings = Vec::new();
        for (title, noun, names, order) in [
            ("Targets", "class", &classes, MentionOrder::Any),
            ("Prerequisites", "key", &keys, MentionOrder::Any),
            ("Steps", "step", &steps, MentionOrder::AsListed),
            ("Steps", "watchers' verb", &verb, MentionOrder::Any),
        ] {
            let Some(section) = self.section(title) else { continue };
            let finding = |name: &str, problem: String| {
                let message = format!("`{title}` {problem}");
                let finding = Finding::new(Rule::ProseMismatch, self.document.place(section.heading.clone()), message);
                finding.subject(name).field(title).help("make plan.md match contract.json")
            };
            let mentioned = words::mentions(&self.document.text()[section.body.clone()], names.iter().copied());
            let mut previous = None;
            for name in names {
                match (mentioned.get(name).copied(), previous) {
                    (None, _) => findings.push(finding(name, format!("does not mention the {noun} {}", quoted(name)))),
                    (Some(at), Some((earlier_at, earlier))) if order == MentionOrder::AsListed && at < earlier_at => {
                        let problem = format!("names {} before {}, which runs first", quoted(name), quoted(earlier));
                        findings.push(finding(name, problem));
                    }
                    (Some(at), _) => previous = Some((at, *name)),
                }
            }
        }
        findings
    }
}
