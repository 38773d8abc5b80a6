//! The documentation against the binary.

use std::collections::BTreeSet;
use std::fs;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::sandbox::{Sandbox, files_in, in_package};

fn page(path: &str) -> String {
    fs::read_to_string(in_package(path)).unwrap()
}

/// Each fenced block, as the text before it, its language and its content.
fn blocks(text: &str) -> Vec<(&str, &str, &str)> {
    let parts: Vec<&str> = text.split("```").collect();
    let split = parts.chunks_exact(2).map(|pair| (pair[0].trim(), pair[1].split_once('\n').unwrap()));
    split.map(|(before, (language, content))| (before, language, content)).collect()
}

/// The rules that fire on the bad example of a section, and on the good one.
fn try_examples(section: &str) -> [BTreeSet<String>; 2] {
    let (mut fired, mut path) = (<[BTreeSet<String>; 2]>::default(), "");
    let mut sandbox = Sandbox::new();
    let mut is_good = false;
    for (before, language, content) in blocks(section) {
        let caption = before.lines().last().unwrap();
        is_good |= caption.starts_with("Good");
        let ran = if language == "sh" {
            sandbox = Sandbox::from("examples/sound");
            sandbox.shell(&format!("git init -q -b main . && git add . && git commit -qm first\n{content}"))
        } else {
            path = caption.split('`').nth(1).unwrap_or(path);
            sandbox.write(path, content);
            sandbox.agentera("check --format concise")
        };
        assert!(ran.stdout.contains("Checked "), "{ran:?} for\n{content}");
        let rules = ran.stdout.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0.to_owned()));
        fired[usize::from(is_good)] = rules.collect();
    }
    assert!(is_good, "there is no good example in\n{section}");
    fired
}

#[test]
fn every_rule_has_its_level_and_examples_that_behave_as_shown() {
    let (index, listing) = (page("docs/rules.md"), Sandbox::new().agentera("explain").stdout);
    assert_eq!(files_in(&in_package("docs/rules")).len(), listing.lines().count());
    let mut failures = Vec::new();
    for line in listing.lines() {
        let (name, rest) = line.split_once(' ').unwrap();
        let (level, summary) = rest.trim().split_once(' ').unwrap();
        let row = format!("| [`{name}`](rules/{name}.md) | {level} | {} |", summary.trim());
        assert!(index.contains(&row), "docs/rules.md lacks the row\n{row}");
        let section = page(&format!("docs/rules/{name}.md"));
        assert!(section.contains(&format!("\nLevel: {level}")), "{name} is at level {level}");
        let [bad, good] = try_examples(&section);
        // An example is an excerpt, and so may lack what a whole project has.
        let is_left_out = |other: &String| other != name && other.starts_with("missing-");
        if !bad.contains(name) || !good.iter().all(is_left_out) {
            failures.push(format!("{name}: the bad example gives {bad:?}, and the good one {good:?}"));
        }
    }
    assert_eq!(failures, [""; 0]);
}

fn pages() -> impl Iterator<Item = String> {
    let names = files_in(&in_package("docs")).into_keys().filter(|name| name.ends_with(".md"));
    names.map(|name| format!("docs/{name}")).chain(["README.md".into()])
}

/// A `console` block is run in a copy of `fixtures/`, and must print what it shows.
#[test]
fn the_output_in_the_docs_is_real() {
    let mut shown = 0;
    for path in pages() {
        for (_, _, content) in blocks(&page(&path)).into_iter().filter(|(_, language, _)| *language == "console") {
            let mut sandbox = Sandbox::new();
            sandbox.folder.push("fixtures");
            sandbox.copy("");
            sandbox.folder.pop();
            let (commands, output): (Vec<&str>, Vec<&str>) =
                content.split_inclusive('\n').partition(|line| line.starts_with("$ "));
            let ran = sandbox.shell(&commands.iter().map(|line| &line[2..]).collect::<String>());
            assert_eq!(ran.stdout + &ran.stderr, output.concat(), "in {path}");
            shown += 1;
        }
    }
    assert!(shown > 0);
}

/// The anchors that GitHub gives a page's headings. A repeated heading gets `-1`, `-2` and so on.
fn anchors(text: &str) -> Vec<String> {
    let (mut slugs, mut is_in_heading) = (Vec::<String>::new(), false);
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::Heading { .. }) => {
                slugs.push(String::new());
                is_in_heading = true;
            }
            Event::End(TagEnd::Heading(_)) => is_in_heading = false,
            Event::Text(words) | Event::Code(words) if is_in_heading => {
                let words = words.to_lowercase().replace(' ', "-");
                slugs.last_mut().unwrap().extend(words.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)));
            }
            _ => {}
        }
    }
    let numbered = |(index, slug): (usize, &String)| match slugs[..index].iter().filter(|other| *other == slug).count()
    {
        0 => slug.clone(),
        repeats => format!("{slug}-{repeats}"),
    };
    slugs.iter().enumerate().map(numbered).collect()
}

#[test]
fn anchors_are_made_as_github_makes_them() {
    let text = "# The `--fix` flag: safe?\n\n## Limits\n\n```sh\n# a comment\n```\n\n## Limits\n";
    assert_eq!(anchors(text), ["the---fix-flag-safe", "limits", "limits-1"]);
}

#[test]
fn the_links_in_the_docs_lead_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for path in pages() {
        for event in Parser::new(&page(&path)) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else { continue };
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { in_package(&path) } else { in_package(&path).with_file_name(file) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|found| found == anchor);
            if !link.contains("://") && !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{path} links to {link}"));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
