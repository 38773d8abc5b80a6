//! Two branches add and remove sections and tasks. After a clean merge, each task is under the heading that it had.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::sandbox::Sandbox;

const SEEDS: u64 = 150;
const LIST: &str = "specs/001-app/tasks.md";

#[derive(Clone)]
struct Section {
    heading: String,
    /// Each is an id and a name.
    tasks: Vec<String>,
}

fn base() -> Vec<Section> {
    let mut sections = Vec::new();
    for number in 1..=3 {
        sections.push(Section { heading: format!("Phase {number}"), tasks: vec![format!("T00{number} old{number}")] });
    }
    sections
}

fn branch(side: &str, random: &mut Rng) -> Vec<Section> {
    let mut sections = base();
    for number in 4..random.usize(5..=6) {
        let task = format!("T00{number} {side}{number}");
        let at = random.usize(..sections.len());
        match random.u8(..4) {
            0 => drop(sections.remove(at)),
            1 => sections.insert(at + 1, Section { heading: format!("Phase {side}{number}"), tasks: vec![task] }),
            _ => {
                let tasks = &mut sections[at].tasks;
                tasks.insert(random.usize(..=tasks.len()), task);
            }
        }
    }
    sections
}

fn write(sections: &[Section]) -> String {
    let mut text = String::from("# Tasks\n");
    for section in sections {
        text += &format!("\n## {}\n\n", section.heading);
        for task in &section.tasks {
            text += &format!("- [ ] {task}\n");
        }
    }
    text
}

fn headings_by_task(text: &str) -> BTreeMap<&str, &str> {
    let mut headings = BTreeMap::new();
    let mut heading = "";
    for line in text.lines() {
        if line.starts_with('#') {
            heading = line;
        } else if let Some((_, name)) = line.rsplit_once(' ') {
            headings.insert(name, heading);
        }
    }
    headings
}

#[test]
fn a_merged_task_stays_under_its_heading() {
    let sandbox = Sandbox::new();
    sandbox.write(".specify/memory/constitution.md", "");
    sandbox.write("base", write(&base()));
    sandbox.write(LIST, write(&base()));
    let mut clean_merges = 0;
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let [ours, theirs] = ["ours", "theirs"].map(|side| write(&branch(side, &mut random)));
        sandbox.write("ours", &ours);
        sandbox.write("theirs", &theirs);
        let ran = sandbox.agentera(&format!("merge base ours theirs {LIST}"));
        let merged = sandbox.read("ours");
        let context = format!("seed {seed}\nours:\n{ours}theirs:\n{theirs}merged:\n{merged}{ran:?}");
        if ran.status != 0 {
            assert!(ran.status == 1 && merged.contains("<<<<<<<"), "the merge failed without a conflict: {context}");
            continue;
        }
        clean_merges += 1;
        let mut expected = headings_by_task(&ours);
        expected.extend(headings_by_task(&theirs));
        for (task, heading) in headings_by_task(&merged) {
            assert_eq!(Some(&heading), expected.get(task), "{context}");
        }
    }
    assert!(clean_merges > SEEDS / 2, "only {clean_merges} merges were clean");
}
