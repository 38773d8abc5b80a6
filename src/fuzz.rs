//! What the targets in `fuzz/` assert of any input. Built only for them and for the tests.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::edit::Applicability;
use crate::formats::Member;
use crate::formats::agentera::PROGRESS;
use crate::front::hosts;
use crate::front::report::terminal::Terminal;
use crate::front::report::{Report, ReportFormat, schedule};
use crate::model::index::Index;
use crate::model::matching::unmatched;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::overlay::Overlay;
use crate::syntax::{self, Document, Syntax};
use crate::text::markers::{MarkedText, USUAL_MARKER_SIZE};
use crate::text::paths;
use crate::text::three_way::{Side, ThreeWay};
use crate::workspace::Workspace;
use crate::workspace::agentera::compact;
use crate::workspace::check::{self, Options, Outcome};
use crate::workspace::config::Config;
use crate::workspace::draft::Draft;
use crate::workspace::hook::{self, HookEvent, HookStage, ProposedWrite};
use crate::workspace::merge::{FileMerger, MergeStatus};
use crate::workspace::schedule::of_selection;
use crate::workspace::select::{Selection, Selector};

const PLAN: &str = "fixtures/examples/sound/.agentera/plan.yaml";
const CONFIG: &str = "fixtures/examples/sound/.agentera/check.yaml";

fn in_package(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn workspace() -> Workspace {
    Workspace { folder: in_package(""), files: &Disk, clock: chrono::Utc::now, read_stdin: || Ok(Vec::new()) }
}

/// Every file of the example projects, with its bytes.
static EXAMPLES: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let mut selector = Selector::new(&Disk);
    selector.path(&in_package("fixtures/examples"), None).expect("the examples can be searched");
    let members = selector.finish().jobs.into_iter().flat_map(|job| job.unit.members);
    let mut files: Vec<_> =
        members.filter_map(|member| Some((member.path.clone(), Disk.bytes(&member.path).ok()?))).collect();
    files.sort();
    files
});

/// An input stands in for the example that starts most like it, and so is read as that kind, among related files.
fn stand_in(extension: Option<&str>, input: &[u8]) -> &'static Path {
    let fitting =
        EXAMPLES.iter().filter(|(path, _)| extension.is_none_or(|expected| paths::has_extension(path, expected)));
    let shared = |example: &[u8]| example.iter().zip(input).take_while(|(a, b)| a == b).count();
    &fitting.max_by_key(|(_, example)| shared(example)).expect("there is an example").0
}

/// Selects the file at `selected`, with `input` in place of the file at `path`.
fn select(selected: &Path, path: &Path, input: &[u8]) -> (Overlay<'static>, Selection) {
    let snapshot = Overlay::with_file(&Disk, path, input);
    let mut selector = Selector::new(&snapshot);
    selector.member(selected, None);
    let selection = selector.finish().with_related_files();
    (snapshot, selection)
}

/// None if the check refuses to run.
fn check(selected: &Path, path: &Path, input: &[u8], options: Options) -> Option<Outcome> {
    let (snapshot, selection) = select(selected, path, input);
    let outcome = check::examine(&workspace(), &snapshot, &selection, Options { keeps_text: true, ..options }).ok()?;
    for diagnostic in &outcome.diagnostics {
        for location in diagnostic.related.iter().chain([&diagnostic.location]) {
            let is_in_text = location.source.text.get(location.span.range()).is_some();
            assert!(is_in_text, "a span leaves the text or splits a character: {:?}", diagnostic.finding);
        }
    }
    Some(outcome)
}

fn print(outcome: &Outcome) -> io::Result<()> {
    let (terminal, out) = (Terminal::PLAIN, &mut io::sink());
    let report = Report { outcome, terminal, is_strict: false, is_quiet: false };
    [ReportFormat::Pretty, ReportFormat::Json, ReportFormat::Github]
        .into_iter()
        .try_for_each(|format| report.write(format, out))
}

fn print_schedules(path: &Path, input: &[u8]) -> io::Result<()> {
    let (snapshot, selection) = select(path, path, input);
    let schedules =
        of_selection(&workspace(), &snapshot, selection, Default::default()).expect("any content can be planned");
    let (terminal, out) = (Terminal::PLAIN, &mut io::sink());
    schedule::write_next(&schedules.plans.shown, terminal, out)?;
    schedule::write_graph(&schedules.plans.shown, terminal, out)?;
    schedule::mermaid(&schedules.plans.shown);
    print(&schedules)
}

pub fn read(extension: &str, input: &[u8]) {
    if extension == "yaml" {
        syntax::assert_reads_as_the_parser_would(&String::from_utf8_lossy(input));
    }
    let path = stand_in(Some(extension), input);
    let outcome = check(path, path, input, Options::default());
    print(&outcome.expect("no content keeps a file from being checked")).expect("a report can be drawn");
    print_schedules(path, input).expect("a schedule can be drawn");
}

pub fn configuration(input: &[u8]) {
    let outcome = check(&in_package(PLAN), &in_package(CONFIG), input, Options::default());
    outcome.iter().for_each(|outcome| print(outcome).expect("a report can be drawn"));
}

/// Each write is aimed at the valid plan, where it must be refused if a check of its result finds an error.
pub fn hook_payload(input: &[u8]) {
    let (workspace, plan) = (workspace(), in_package(PLAN));
    let payload = hosts::Payload::parse(&workspace, &String::from_utf8_lossy(input), None);
    for (_, proposal) in payload.event.into_iter().flat_map(|event| event.proposals) {
        let proposal = ProposedWrite { moved_from: None, ..proposal };
        let Some(text) = proposal.new_text(&plan, &Disk).filter(|_| !proposal.deletes()) else { continue };
        let outcome = check(&plan, &plan, text.as_bytes(), Options::default()).expect("any text can be checked");
        let proposals = BTreeMap::from([(plan.clone(), proposal)]);
        let event = HookEvent {
            stage: Some(HookStage::BeforeWrite),
            folders: Vec::new(),
            proposals,
            session_to_remember: None,
        };
        assert!(outcome.errors().next().is_none() || hook::check(&workspace, event).blocks(), "a fault passed");
    }
}

pub fn fix(input: &[u8]) {
    let path = stand_in(None, input);
    let options = Options { fix: Some(Applicability::Unsafe), ..Options::default() };
    let Some(outcome) = check(path, path, input, options) else { return };
    for change in outcome.changes.iter().filter(|change| change.path == path) {
        let syntax = outcome.files.iter().find(|file| file.path == path).map_or(Syntax::Yaml, |file| file.kind.syntax);
        let after = change.after.as_deref().expect("a fix removes no file");
        assert!(!parses(input, syntax) || parses(after, syntax), "a fix made the file unparsable");
        let again = check(path, path, after, options).expect("a fixed file can be checked");
        assert!(again.changes.iter().all(|change| change.path != path), "a second run fixed more");
    }
    if let Some(after) = compacted(input) {
        assert!(parses(&after, Syntax::Yaml), "compaction made the log unparsable");
        assert!(compacted(&after).is_none(), "a second compaction changed more");
    }
}

fn parses(bytes: &[u8], syntax: Syntax) -> bool {
    Document::read(0, bytes.into(), syntax, &|_| false).1.is_empty()
}

/// None if the log needs no compaction, or has a fault that stops it.
fn compacted(input: &[u8]) -> Option<Vec<u8>> {
    let (member, config) = (Member::new("", &PROGRESS), Config::default());
    compact::compacted(Draft::without_syntax_errors(&member, input.into(), &config).ok()?).ok()?.0.change()?.after
}

/// A merge of three versions that parse gives conflict markers, or a file that parses and has the work of both sides.
pub fn merge(input: &[u8]) {
    let texts = ThreeWay::from_fn(|side| version_in(input, side));
    let path = stand_in(None, &texts.base);
    let (_, selection) = select(path, path, &texts.ours);
    let Some(member) = selection.members().find(|member| member.path == path && member.kind.is_mergeable()) else {
        return;
    };
    let workspace = workspace();
    let contents = texts.map(Vec::as_slice);
    let (merged, resolution) =
        FileMerger { workspace: &workspace, contents, marker_size: USUAL_MARKER_SIZE }.merge(member);
    if Side::ALL.iter().any(|&side| !parses(&texts[side], member.kind.syntax)) {
        return;
    }
    if let MergeStatus::Conflict(reasons) = resolution.status {
        assert!(!reasons.is_empty(), "a conflict has no reason");
        let has_markers = MarkedText::new(&merged).marker_size.is_some();
        assert!(has_markers || texts.ours == texts.theirs, "a conflict has no markers");
        return;
    }
    assert!(parses(&merged, member.kind.syntax), "a clean merge does not parse");
    let written: HashSet<&[u8]> = words_in(&texts.ours).chain(words_in(&texts.theirs)).collect();
    assert!(words_in(&merged).all(|word| written.contains(word)), "a clean merge has a word that neither side wrote");
    for side in Side::BRANCHES {
        assert_keeps_added_tasks(member, &texts.base, &texts[side], &merged);
    }
}

/// One input holds three versions. Our side added each line that starts with `<`, and removed each that starts with
/// `(`. Their side did so with `>` and `)`.
fn version_in(input: &[u8], side: Side) -> Vec<u8> {
    let mut version = Vec::new();
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        match (line, side) {
            ([b'<', rest @ ..], Side::Ours)
            | ([b'>', rest @ ..], Side::Theirs)
            | ([b'(', rest @ ..], Side::Base | Side::Theirs)
            | ([b')', rest @ ..], Side::Base | Side::Ours) => version.extend(rest),
            ([b'<' | b'>' | b'(' | b')', ..], _) => {}
            _ => version.extend(line),
        }
    }
    version
}

/// The runs of letters. Digits are left out, because a merge renumbers.
fn words_in(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty())
}

fn assert_keeps_added_tasks(member: &Member, base: &[u8], side: &[u8], merged: &[u8]) {
    let config = Config::default();
    let files = [base, side, merged].map(|text| config.read(0, member, text.into()).0);
    let [Some(base), Some(side), merged] = files.each_ref().map(|file| file.index()) else { return };
    let merged = merged.unwrap_or_default();
    let kept = merged.task_identities();
    for added in unmatched(&Index::compare(&base, &side).in_old) {
        let task = &side.task_identity(added);
        assert!(!task.has_text() || kept.iter().any(|other| other.has_text_of(task)), "a clean merge lost a new task");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `fixtures/fuzz` holds the seeds that the examples lack, and each input that once broke a property.
    #[test]
    fn the_properties_hold_for_the_kept_inputs() {
        let kept = crate::formats::Finder::new(&Disk, None).files(&in_package("fixtures/fuzz"), &|_| true);
        assert!(!kept.is_empty());
        for path in kept.iter().chain(EXAMPLES.iter().map(|(path, _)| path)) {
            println!("{}", path.display());
            let input = Disk.read(path).unwrap();
            ["yaml", "json", "md"].into_iter().for_each(|extension| read(extension, &input));
            configuration(&input);
            hook_payload(&input);
            fix(&input);
            merge(&input);
        }
    }

    /// Overwrites a few characters of `text` with ones that mean something in YAML.
    fn mutated(text: &str, random: &mut fastrand::Rng) -> String {
        const MARKS: &str = " \t\n\r\0:#,-?'\"\\[]{}|>&*!é\u{85}\u{feff}";
        let marks: Vec<char> = MARKS.chars().collect();
        let mut characters: Vec<char> = text.chars().collect();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=characters.len());
            let end = characters.len().min(start + random.usize(..3));
            characters.splice(start..end, [marks[random.usize(..marks.len())]]);
        }
        characters.into_iter().collect()
    }

    #[test]
    fn the_fixtures_and_their_mutations_read_as_the_parser_would() {
        let entries = ignore::WalkBuilder::new(in_package("fixtures")).standard_filters(false).build();
        let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().into_path()));
        paths.retain(|path| path.is_file());
        paths.sort();
        assert!(paths.iter().any(|path| path.ends_with(".agentera/plan.yaml")));
        let mut random = fastrand::Rng::with_seed(1);
        for path in paths {
            let bytes = Disk.read(&path).unwrap();
            let text = String::from_utf8_lossy(&bytes);
            syntax::assert_reads_as_the_parser_would(&text);
            if path.extension().is_some_and(|extension| extension == "yaml" || extension == "json") {
                for _ in 0..30 {
                    syntax::assert_reads_as_the_parser_would(&mutated(&text, &mut random));
                }
            }
        }
    }
}
