//! Plans, logs and projects of any size, worded and laid out like the ones that agents write.

use std::fs;
use std::io::Result;
use std::path::{Path, PathBuf};

const WORDS: &str = "the parser keeps each loan and its due date while the nightly job in `src/mail/queue.rs` retries \
                     a failed batch so that no borrower is reminded twice after the schema migration has run";

/// The same seed gives the same words.
pub fn prose(seed: usize, words: usize) -> String {
    WORDS.split(' ').cycle().skip(seed % 9).take(words).collect::<Vec<_>>().join(" ")
}

/// Text over several lines, as a YAML library wraps it.
fn wrapped(seed: usize, lines: usize, indent: usize) -> String {
    (0..lines).map(|line| prose(seed + line, 13)).collect::<Vec<_>>().join(&format!("\n{:indent$}", ""))
}

fn criterion(seed: usize, words: usize) -> String {
    format!("GIVEN {} WHEN {} THEN {}", prose(seed, words), prose(seed + 1, words), prose(seed + 2, words))
}

fn plan(prose_lines: usize, tasks: impl Iterator<Item = String>) -> String {
    let text = |seed| wrapped(seed, prose_lines, 2);
    let scope: String = (0..prose_lines).map(|seed| format!("\n    - {}", prose(seed, 11))).collect();
    format!(
        "header:\n  level: full\n  created: \"2026-06-02\"\n  status: active\n  reviewed: \"2026-06-03\"\n  \
         critic_issues: 3 found, 2 addressed, 1 dismissed\n  title: \"Plan: Overdue reminders\"\n\
         what: {}\nwhy: >-\n  {}\nconstraints: '{}'\ndesign: |\n  {}\nscope:\n  included:{scope}\n  excluded:{scope}\ntasks:\n{}",
        text(0),
        text(1),
        text(2),
        text(3),
        tasks.collect::<String>()
    )
}

fn task(number: usize, status: &str, criteria: usize, words: usize) -> String {
    let depends_on = if number == 1 { String::new() } else { format!("\"Task {}\"", number - 1) };
    let acceptance: String =
        (0..criteria).map(|seed| format!("      - {}\n", criterion(number + seed, words))).collect();
    let name = prose(number, 4);
    format!(
        "  - number: {number}\n    name: {name}\n    depends_on: [{depends_on}]\n    status: {status}\n    acceptance:\n{acceptance}"
    )
}

/// About 15 KB, the size of a real plan.
pub fn typical_plan() -> String {
    plan(14, (1..=13).map(|number| task(number, "pending", 4, 7)))
}

/// A plan of a similar size, whose tasks have no dependencies.
pub fn parallel_plan(tasks: usize) -> String {
    let independent = |number: usize| task(number, "pending", 2, 7).replace(&format!("\"Task {}\"", number - 1), "");
    plan(14, (1..=tasks).map(independent))
}

pub fn long_plan(tasks: usize) -> String {
    plan(1, (1..=tasks).map(|number| task(number, "pending", 1, 3)))
}

pub fn plan_of_one_name(tasks: usize) -> String {
    plan(1, (1..=tasks).map(|number| format!("  - number: {number}\n    name: Test\n    status: pending\n")))
}

/// Each task has a fault that `--fix` repairs.
pub fn faulty_plan(tasks: usize) -> String {
    plan(1, (1..=tasks).map(|number| task(number, "Pending", 1, 3)))
}

pub fn log(cycles: usize, lines: usize) -> String {
    let cycle = |number| {
        let text = |seed| wrapped(number + seed, lines, 6);
        format!(
            "  - number: {number}\n    timestamp: \"2026-06-04 16:10\"\n    type: feat\n    phase: build\n    what: {}\n    \
             commit: pending\n    verified: \"{}\"\n    context:\n      intent: {}\n",
            text(0),
            text(1),
            prose(number, 10)
        )
    };
    format!("cycles:\n{}", (1..=cycles).rev().map(cycle).collect::<String>())
}

pub fn write(path: PathBuf, text: &str) -> Result<PathBuf> {
    fs::create_dir_all(path.parent().unwrap_or(&path))?;
    fs::write(&path, text).map(|()| path)
}

/// Three plans to every two logs.
pub fn history(folder: &Path, files: usize) -> Result<Vec<PathBuf>> {
    let file = |index: usize| match index % 5 {
        0..3 => write(folder.join(format!("plan-{index}.yaml")), &typical_plan()),
        _ => write(folder.join(format!("progress-{index}.yaml")), &log(10 + index % 40, 12)),
    };
    (0..files).map(file).collect()
}

/// A project in the entity layout: one plan, with half the records its tasks and half its cycles.
pub fn entities(root: &Path, records: usize) -> Result<()> {
    let id = |number: usize| {
        format!("{number:010}").bytes().map(|digit| char::from(digit - b'0' + b'a')).collect::<String>()
    };
    let record = |artifact: &str, kind: &str, number, fields: String| {
        let path = root.join(format!(".agentera/entities/{artifact}/{kind}/{}.yaml", id(number)));
        write(path, &format!("id: {}\nartifact: {artifact}\nrecord:\n{fields}", id(number)))
    };
    write(root.join(".agentera/state-mode.yaml"), "schemaVersion: agentera.stateMode.v1\nmode: entities\n")?;
    let header = "  header: {title: Reminders, created: 2026-08-10, status: open, level: light}\n";
    record("plan", "plan", 0, format!("{header}  what: a\n  why: b\n  scope: {{included: [c], excluded: []}}\n"))?;
    for number in 1..records / 2 {
        let (plan, name, criterion) = (id(0), prose(number, 4), criterion(number, 7));
        let previous = if number == 1 { String::new() } else { id(number - 1) };
        let fields = format!(
            "  plan: {plan}\n  name: {name}\n  status: pending\n  depends_on: [{previous}]\n  acceptance:\n    - {criterion}\n"
        );
        record("plan", "plan_task", number, fields)?;
    }
    for number in records / 2..records {
        let (what, intent) = (wrapped(number, 4, 4), prose(number, 10));
        let fields = format!(
            "  timestamp: 2026-08-11 09:45\n  type: feat\n  phase: build\n  what: {what}\n  context:\n    intent: {intent}\n"
        );
        record("progress", "progress_cycle", number, fields)?;
    }
    Ok(())
}

/// The files below a folder, in order.
pub fn all_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let found = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    found.flatten().map(|entry| entry.into_path()).filter(|path| path.is_file())
}

pub fn plans_and_logs(folder: &Path) -> Vec<PathBuf> {
    all_in(folder).filter(|path| is_named(path, "plan") || is_named(path, "progress")).collect()
}

pub fn is_named(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))
        && path.extension().is_some_and(|extension| extension == "yaml")
}

pub fn bytes(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

pub fn size(files: &[PathBuf]) -> String {
    match files.iter().map(|path| bytes(path)).sum::<u64>() {
        total @ ..1_000_000 => format!("{:.0} KB", total as f64 / 1e3),
        total => format!("{:.1} MB", total as f64 / 1e6),
    }
}
