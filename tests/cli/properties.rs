//! Fixes and compaction on generated files in mixed styles, read back by serde_yaml.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_yaml::Value;

use crate::sandbox::Sandbox;

const PLAN: &str = ".agentera/plan.yaml";
const LOG: &str = ".agentera/progress.yaml";

#[derive(Clone, Copy, Debug)]
struct Style {
    line_break: &'static str,
    byte_order_mark: &'static str,
    /// Before the dash of a list at the top.
    indent: &'static str,
    has_comments: bool,
    has_final_break: bool,
}

impl Style {
    fn file(self, text: &str) -> String {
        let text = if self.has_final_break { text } else { text.trim_end() };
        format!("{}{}", self.byte_order_mark, text.replace('\n', self.line_break))
    }

    /// A list item, from lines that are indented as its keys are.
    fn item(self, lines: &str) -> String {
        let comment = if self.has_comments { format!("{}# a note: «é»\n", self.indent) } else { String::new() };
        format!("{comment}{0}- {1}\n", self.indent, lines.replace('\n', &format!("\n{}  ", self.indent)))
    }
}

prop_compose! {
    fn style()(
        line_break in select(&["\n", "\r\n"][..]),
        byte_order_mark in select(&["", "\u{feff}"][..]),
        indent in select(&["", "  "][..]),
        has_comments in any::<bool>(),
        has_final_break in any::<bool>(),
    ) -> Style {
        Style { line_break, byte_order_mark, indent, has_comments, has_final_break }
    }
}

#[derive(Clone, Debug)]
struct Written {
    source: String,
    meaning: String,
    is_faulty: bool,
}

fn written(source: impl Into<String>, meaning: impl Into<String>, is_faulty: bool) -> Written {
    Written { source: source.into(), meaning: meaning.into(), is_faulty }
}

fn phrase() -> impl Strategy<Value = String> {
    let word = select(&["loan", "naïve", "图书", "it's", "\"due\"", "a\\b", "`x`", "50%", "[1]", "a:b", "🙂"][..]);
    prop::collection::vec(word, 0..10).prop_map(|words| [&["Do"], &words[..]].concat().join(" "))
}

fn valid_text() -> impl Strategy<Value = Written> {
    (phrase(), phrase(), 0..5).prop_map(|(a, b, form)| match form {
        0 => written(&a, &a, false),
        1 => written(format!("{a}\n  {b}"), format!("{a} {b}"), false),
        2 => written(format!("'{}: now'", a.replace('\'', "''")), format!("{a}: now"), false),
        3 => written(format!("|-\n  {a}\n  `{b}`: # too"), format!("{a}\n`{b}`: # too"), false),
        _ => written(format!(">-\n  {a}\n  {b}"), format!("{a} {b}"), false),
    })
}

fn faulty_text() -> impl Strategy<Value = Written> {
    (select(&["`a` ", "@a ", "*a* ", "Goal: "][..]), phrase(), prop::option::of(phrase())).prop_map(|(start, a, b)| {
        match b {
            Some(b) => written(format!("{start}{a}\n  {b}"), format!("{start}{a} {b}"), true),
            None => written(format!("{start}{a}"), format!("{start}{a}"), true),
        }
    })
}

/// Words that YAML treats specially somewhere in a value.
const AWKWARD_WORDS: &[&str] = &[
    "loan",
    "`GET /x`",
    "`a: b`",
    "see:",
    "it's",
    "\"due\"",
    "C:\\new",
    "a\\ b",
    "@me",
    "*all*",
    "[1]",
    "50%",
    "é\u{a0}:",
];

/// A list item that needs two fixes at once: its first colon makes it a map, and what follows is not a valid value.
fn doubly_faulty_item() -> impl Strategy<Value = String> {
    let label = select(&["API", "note", "Step one"][..]);
    let start = select(&["`GET /x`", "@me", "*all* of", "Goal: x", "\"a\" of", "[1] of", "%d"][..]);
    (label, start, prop::collection::vec(select(AWKWARD_WORDS), 0..4))
        .prop_map(|(label, start, words)| format!("{label}: {}", [&[start], &words[..]].concat().join(" ")))
        // In `"a" of "due"`, the outer quotes may be YAML's own, so that fix is unsafe.
        .prop_filter("it has no safe fix", |item| !(item.contains(": \"a\"") && item.ends_with('"')))
}

/// A text for double quotes that needs two kinds of escape at once: for its quotes, and for its backslashes.
fn doubly_faulty_quotation() -> impl Strategy<Value = String> {
    let backslash = select(&["C:\\new\\table", "My\\ Files", "\\d+", "..\\bin"][..]);
    (backslash, any::<bool>()).prop_map(|(backslash, is_inside)| match is_inside {
        true => format!("Run \"ls {backslash}\" first"),
        false => format!("Run \"ls\" in {backslash} first"),
    })
}

fn status() -> impl Strategy<Value = Written> {
    let spellings =
        [("blocked", "blocked"), ("Pending", "pending"), ("'In Progress'", "in_progress"), ("completed", "complete")];
    select(spellings.to_vec()).prop_map(|(source, meaning)| written(source, meaning, source != meaning))
}

/// Ways to write a task's name and dependencies, most of them broken, with `NOTE` where a comment may stand.
const MISTAKES: &[&str] = &[
    "name: B    depends_on: [1]NOTE",
    "name: Goal: BNOTE\ndepends_on: [1]",
    "name: `B`NOTE\ndepends_on: 1NOTE",
    "name: BNOTE\n  depends_on: [1]",
    "name: B\n  \"depends_on\": [1]NOTE",
    "name: @B\n  more of itNOTE\ndepends_on: '1'",
    "name: [B]NOTE\ndepends_on: [NOTE\n  1]",
    "name: [B,NOTE\n  C]\ndepends_on: [1]",
    "name: BNOTE\ndepends_on: *earlierNOTE",
    "name: \"B\" too    depends_on: [1]NOTE",
    "name: >-NOTE\n  B\ndepends_on:NOTE\n  Task 1NOTE",
];

/// How often `key` stands outside quotes. Counted by hand, as a broken file has no other reader.
fn times_given(key: &str, text: &str) -> usize {
    let is_in_quotes = |before: &str| before.matches('"').count() % 2 == 1 || before.matches('\'').count() % 2 == 1;
    let text = text.replace(&format!("\"{key}\":"), &format!("{key}:"));
    text.match_indices(&format!("{key}:")).filter(|&(at, _)| !is_in_quotes(&text[..at])).count()
}

fn cycle(style: Style, number: usize, what: &Written) -> String {
    let what = &what.source;
    style.item(&match number % 3 {
        0 => format!("{{number: {number}, timestamp: 2026-06-04 09:45, type: fix, phase: build, what: Do, commit: pending, context: {{intent: é}}}}"),
        _ => format!("number: {number}\ntimestamp: 2026-06-04 09:45\ntype: fix\nphase: build\nwhat: {what}\ncommit: '0123456'  # kept\ncontext:\n  intent: é"),
    })
}

fn read(text: &str) -> Value {
    serde_yaml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

fn items(list: &Value) -> &[Value] {
    list.as_sequence().map_or(&[], Vec::as_slice)
}

/// The file after a command that must succeed, leave no error, and do nothing the second time.
fn after(command: &str, path: &str, before: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(path, before);
    let [once, twice] = [(); 2].map(|()| {
        let ran = sandbox.agentera(command);
        assert_eq!(ran.status, 0, "{ran:?} for\n{before}");
        sandbox.read(path)
    });
    assert_eq!(once, twice);
    assert_eq!(sandbox.agentera("check").status, 0);
    assert_eq!(once.matches('\r').count(), if before.contains('\r') { once.matches('\n').count() } else { 0 });
    assert_eq!(
        (once.starts_with('\u{feff}'), once.ends_with('\n')),
        (before.starts_with('\u{feff}'), before.ends_with('\n'))
    );
    once
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_fix_changes_the_faulty_values_and_nothing_else(
        style in style(),
        tasks in prop::collection::vec((prop_oneof![valid_text(), faulty_text()], status()), 1..6),
    ) {
        let mut text = String::from("header: {level: light, created: 2026-06-02, status: active, title: É}\nwhat: a\nwhy: b\n");
        text += "scope: {included: [c], excluded: []}\ntasks:\n";
        for ((name, status), number) in tasks.iter().zip(1..) {
            text += &style.item(&format!("number: {number}\nname: {}\nstatus: {}", name.source, status.source));
        }
        let before = style.file(&text);
        let fixed = after("check --fix", PLAN, &before);

        let plan = read(&fixed);
        prop_assert_eq!(items(&plan["tasks"]).len(), tasks.len());
        for (task, (name, status)) in items(&plan["tasks"]).iter().zip(&tasks) {
            prop_assert_eq!([task["name"].as_str(), task["status"].as_str()], [Some(&*name.meaning), Some(&*status.meaning)]);
        }
        let faulty = tasks.iter().flat_map(|(name, status)| [name, status]).filter(|value| value.is_faulty);
        let changed = before.split('\n').zip(fixed.split('\n')).filter(|(old, new)| old != new);
        prop_assert_eq!(before.split('\n').count(), fixed.split('\n').count());
        prop_assert_eq!(changed.count(), faulty.map(|value| value.source.lines().count()).sum::<usize>());
    }

    #[test]
    fn a_safe_fix_of_a_broken_file_keeps_every_key_and_comment(
        style in style(),
        mistakes in prop::collection::vec((select(MISTAKES), status()), 1..4),
    ) {
        let mut text = String::from("header: {level: light, created: 2026-06-02, status: Active, title: É}\nwhat: a\nwhy: b\n");
        text += "scope: {included: [c], excluded: []}\ntasks:\n";
        text += &style.item("number: 1\nname: A\nstatus: complete");
        for ((mistake, status), number) in mistakes.iter().zip(2..) {
            text += &style.item(&format!("number: {number}\n{mistake}\nstatus: {}NOTE", status.source));
        }
        let before = style.file(&text.replace("NOTE", if style.has_comments { "  # note:" } else { "" }));
        let sandbox = Sandbox::new();
        sandbox.write(PLAN, &before);
        let ran = sandbox.agentera("check --fix");
        let fixed = sandbox.read(PLAN);

        prop_assert_eq!(ran.status, sandbox.agentera("check").status);
        for key in ["number", "name", "depends_on", "status", "# note", "# a note"] {
            prop_assert_eq!(times_given(key, &fixed), times_given(key, &before), "`{}` in\n{}", key, fixed);
        }
    }

    #[test]
    fn a_text_that_needs_two_fixes_comes_back_as_written(
        style in style(),
        texts in prop::collection::vec(doubly_faulty_item(), 1..4),
        quotation in doubly_faulty_quotation(),
        [opening, closing] in select(&[["", ""], ["```yaml\n", "```\n"], ["", "</content>\n"]][..]),
        indentation in select(&["  ", "\u{a0}\u{a0}"][..]),
    ) {
        let mut text = format!("{opening}header: {{level: light, created: 2026-06-02, status: Active, title: É}}\n");
        text += &format!("what: 'a\n  prix\u{a0}:\u{a0}dix\n  #1'\nwhy: \"{quotation}\"\n");
        text += &format!("scope:\n  included: Goal: b\n{indentation}excluded: []\n");
        text += "tasks: [{number: 1, name: A, status: pending}]\nconstraints:\n";
        text.extend(texts.iter().map(|item| style.item(item)));
        let before = style.file(&format!("{text}design: c\n{closing}"));
        let sandbox = Sandbox::new();
        sandbox.write(PLAN, &before);
        let ran = sandbox.agentera("check --fix");
        let fixed = sandbox.read(PLAN);
        prop_assert_eq!(ran.status, 0, "{:?} for\n{}", ran, before);

        let plan = read(&fixed);
        prop_assert_eq!(items(&plan["constraints"]), Vec::from_iter(texts.into_iter().map(Value::String)));
        prop_assert_eq!(plan["what"].as_str(), Some("a prix\u{a0}:\u{a0}dix #1"));
        prop_assert_eq!(plan["why"].as_str(), Some(&*quotation));
        prop_assert_eq!(plan["scope"]["included"][0].as_str(), Some("Goal: b"));
        prop_assert_eq!(fixed.matches("# a note").count(), before.matches("# a note").count());
    }

    #[test]
    fn sorting_moves_whole_cycles(
        style in style(),
        order in Just(Vec::from_iter(1..7_usize)).prop_shuffle(),
        what in valid_text(),
    ) {
        let log = |order: &[usize]| style.file(&format!("cycles:\n{}", order.iter().map(|&number| cycle(style, number, &what)).collect::<String>()));
        prop_assert_eq!(after("check --fix", LOG, &log(&order)), log(&[6, 5, 4, 3, 2, 1]));
    }

    #[test]
    fn compaction_keeps_ten_cycles_as_they_are_and_forty_as_lines(
        style in style(),
        whats in prop::collection::vec(valid_text(), 11..16),
        archived in select(&[0_usize, 1, 37, 45][..]),
        is_oldest_first in any::<bool>(),
    ) {
        let newest = archived + whats.len();
        let mut cycles: Vec<String> = whats.iter().zip((1..=newest).rev()).map(|(what, number)| cycle(style, number, what)).collect();
        let kept = cycles[..10].concat();
        if is_oldest_first {
            cycles.reverse();
        }
        let row = |number| format!("{}- summary: 'Cycle {number} (2026-05-01):  Old.'\n", style.indent);
        let archive = if archived == 0 { String::new() } else { format!("archive:\n{}", (1..=archived).rev().map(row).collect::<String>()) };
        let before = style.file(&format!("cycles:\n{}{archive}", cycles.concat()));
        let compacted = after("check compact --apply", LOG, &before);

        let expected_start = style.file(&format!("cycles:\n{kept}"));
        prop_assert!(compacted.starts_with(&expected_start));
        prop_assert_eq!(compacted.matches("# a note").count(), before.matches("# a note").count());
        let log = read(&compacted);
        prop_assert_eq!((items(&log["cycles"]).len(), items(&log["archive"]).len()), (10, (newest - 10).min(40)));
        for (item, number) in items(&log["archive"]).iter().zip((1..=newest - 10).rev()) {
            let Some(what) = whats.get(newest - number) else {
                prop_assert!(compacted.contains(row(number).trim_end()));
                continue;
            };
            let words: Vec<&str> = if number % 3 == 0 { vec!["Do"] } else { what.meaning.split_whitespace().collect() };
            let (start, end) = (words[..words.len().min(14)].join(" "), if words.len() > 14 { "..." } else { "" });
            let summary = format!("Cycle {number} (2026-06-04): fix: {start}{end}");
            prop_assert_eq!(item["summary"].as_str(), Some(&*summary));
        }
    }
}
