//! Reports the `ignore` entries that match no finding.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::{Diagnostic, Engine, Location, Outcome, Source};
use crate::finding::{Finding, Rule};
use crate::formats::plain;
use crate::text::lines::LineIndex;
use crate::text::paths;
use crate::workspace::config::Config;
use crate::workspace::select::{Roots, Selection};

/// An entry is only reported if the run has looked for every finding that it could match.
pub fn report(engine: &Engine, selection: &Selection, outcome: &mut Outcome) {
    if engine.configs.all().all(|config| config.ignores.is_empty()) {
        return;
    }
    // Under `--config`, one file serves several projects, and a match in any of them counts.
    let config_of = |source: &Source| {
        engine.configs.get(&source.roots.project).and_then(|config| Some((config.source.as_ref()?.0.as_path(), config)))
    };
    let mut files: BTreeMap<&Path, (&Config, Vec<_>)> = BTreeMap::new();
    for source in &outcome.files {
        if let Some((path, config)) = config_of(source) {
            files
                .entry(path)
                .or_insert((config, Vec::new()))
                .1
                .push((source, paths::relative(&source.path, &config.root)));
        }
    }
    let mut used: HashMap<&Path, HashSet<usize>> = HashMap::new();
    for diagnostic in outcome.diagnostics.iter().filter(|diagnostic| !diagnostic.ignored_by.is_empty()) {
        if let Some((path, _)) = config_of(&diagnostic.location.source) {
            used.entry(path).or_default().extend(&diagnostic.ignored_by);
        }
    }

    let mut diagnostics = Vec::new();
    for (path, (config, files)) in files {
        let is_whole = selection.whole_projects.contains(&config.root);
        let is_unused = |&index: &usize| {
            let ignore = &config.ignores[index];
            let mut covered = files.iter().filter(|(_, path)| ignore.covers(path));
            let was_looked_for = match ignore.rule {
                Rule::StaleCommit | Rule::UnusedIgnore => false,
                rule if rule.needs_base() => false,
                rule => rule.is_about_reading() || covered.clone().all(|(source, _)| source.is_readable),
            };
            was_looked_for
                && (is_whole || covered.any(|(_, path)| ignore.names_exactly(path)))
                && !used.get(path).is_some_and(|used| used.contains(&index))
        };
        diagnostics.extend(diagnose(engine, config, (0..config.ignores.len()).filter(is_unused)).into_iter().flatten());
    }
    outcome.diagnostics.append(&mut diagnostics);
}

fn diagnose(engine: &Engine, config: &Config, unused: impl Iterator<Item = usize>) -> Option<Vec<Diagnostic>> {
    let (path, document) = config.source.as_ref()?;
    let entries: Vec<_> = document.root()?.get("ignore")?.items().collect();
    let text = if engine.options.keeps_text { document.text().into() } else { String::new() };
    let source = Arc::new(Source {
        path: path.clone(),
        display_path: engine.workspace.display_path(path),
        kind: &plain::YAML,
        roots: Roots::default(),
        is_readable: true,
        text,
    });
    let lines = LineIndex::new(document.text());
    let diagnostic = |index: usize| {
        let (entry, rule) = (entries.get(index)?, config.ignores[index].rule.name());
        let about = entry
            .get("subject")
            .and_then(|subject| subject.filled())
            .map(|subject| format!(" in {subject}"))
            .unwrap_or_default();
        let finding = Finding::new(
            Rule::UnusedIgnore,
            entry.place(),
            format!("there is no `{rule}` finding{about} for this entry to ignore"),
        );
        let finding = finding.field("ignore").help("delete the entry");
        let ignored_by = config
            .ignores
            .iter()
            .enumerate()
            .filter(|(_, ignore)| ignore.matches(&finding, document, crate::workspace::config::FILE));
        Some(Diagnostic {
            level: config.rules.get(&finding.rule).copied().unwrap_or(finding.rule.default_level()),
            location: Location::new(&source, &lines, finding.place.span),
            related: Vec::new(),
            ignored_by: ignored_by.map(|(index, _)| index).collect(),
            finding,
        })
    };
    Some(unused.filter_map(diagnostic).collect())
}
