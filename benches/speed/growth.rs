//! How time and memory grow with the input.

use std::io::Result;
use std::path::Path;

use crate::timing::{Run, in_turns};
use crate::{git, inputs};

const MODES: [&str; 6] =
    ["--format concise", "--format pretty", "--format json", "--format github", "--format sarif", "--fix"];

pub fn memory(check: &Run, scratch: &Path) -> Result<()> {
    let plan = inputs::write(scratch.join("plan-large.yaml"), &inputs::long_plan(50_000))?;
    let peak = check.and("--format concise").with([&plan]).peak_megabytes()?;
    println!("A plan of 50,000 tasks ({}) peaks at {peak:.0} MB.", inputs::size(&[plan]));
    Ok(())
}

/// A row of how much longer each mode takes on ten times the input.
fn tenfold(label: &str, modes: &[&str], run: impl Fn(&str, usize) -> Result<Run>) -> Result<()> {
    print!("| {label} |");
    for mode in modes {
        let [small, large] = in_turns([run(mode, 1)?, run(mode, 10)?])?;
        print!(" {:.1} ({:.0} ms) |", large.ratio_to(&small), large.median());
    }
    println!();
    Ok(())
}

/// Makes the base, our side and their side of a file with about so many entries.
type MergeShape = fn(usize) -> [String; 3];

pub fn merges(program: &Path, scratch: &Path) -> Result<()> {
    let shapes: [(&str, &str, MergeShape); 9] = [
        ("tasks that both sides added", "plan.yaml", |count| {
            let added = |side: &str| inputs::long_plan(count).replace("    name: ", &format!("    name: {side} "));
            [inputs::long_plan(0), added("Ours"), added("Theirs")]
        }),
        ("tasks that one side renamed", "plan.yaml", |count| {
            let plan = inputs::long_plan(count);
            [plan.clone(), plan.replace("    name: ", "    name: Then "), plan.replace("Overdue", "Late")]
        }),
        ("tasks of one name", "plan.yaml", |count| {
            let plan = inputs::plan_of_one_name(count);
            [plan.clone(), plan.replace("Overdue", "Late"), plan.replace("pending", "complete")]
        }),
        ("tasks that gain a comment", "plan.yaml", |count| {
            let plan = inputs::long_plan(count);
            [plan.clone(), plan.replace("pending", "complete"), plan.replace("  - number", "  # Agreed.\n  - number")]
        }),
        ("comments above one key", "plan.yaml", |count| {
            let plan = inputs::long_plan(1);
            let comments = |side: &str| String::from_iter((0..count).map(|number| format!("# {side} {number}\n")));
            [String::new(), comments("ours"), comments("theirs")]
                .map(|text| plan.replace("\ntasks:", &format!("\n{text}tasks:")))
        }),
        ("tasks on one line", "plan.yaml", |count| {
            let tasks =
                Vec::from_iter((1..=count).map(|it| format!("{{number: {it}, name: Step {it}, status: pending}}")));
            let theirs = inputs::long_plan(0).replace("\ntasks:", &format!("\ntasks: [{}]", tasks.join(", ")));
            [inputs::long_plan(0), inputs::long_plan(1), theirs]
        }),
        ("tasks in conflict", "plan.yaml", |count| {
            ["pending", "complete", "blocked"].map(|status| inputs::long_plan(count).replace("pending", status))
        }),
        ("cycles of one minute", "progress.yaml", |count| {
            let added = |side: &str| inputs::log(count, 1).replace("\n    commit", &format!(" {side}\n    commit"));
            [inputs::log(0, 1), added("ours"), added("theirs")]
        }),
        ("boxes that are ticked", "tasks.md", |count| {
            let line = |number: usize, mark| format!("- [{mark}] T{number:05} {}\n", inputs::prose(number, 6));
            [2, 0, 1].map(|ticked| (1..=count).map(|it| line(it, if it % 2 == ticked { 'x' } else { ' ' })).collect())
        }),
    ];
    println!("\n| Tenfold | `merge` |\n|---|--:|");
    for (entries, name, versions) in shapes {
        tenfold(&format!("1,000 to 10,000 {entries}"), &["merge base ours theirs"], |words, scale| {
            let (folder, [base, ours, theirs]) = (scratch.join(format!("merge-{scale}")), versions(1_000 * scale));
            inputs::write(folder.join("base"), &base)?;
            inputs::write(folder.join("theirs"), &theirs)?;
            let statuses = if entries.ends_with("conflict") { &[1] } else { &[0] };
            let mut run = Run::new(program, words, statuses).and(name).within(&folder);
            run.restores.push((folder.join("ours"), ours.into_bytes()));
            Ok(run)
        })?;
    }
    Ok(())
}

pub fn tables(check: &Run, scratch: &Path) -> Result<()> {
    let heading =
        |modes: &[&str]| println!("\n| Tenfold | `{}` |\n|---|{}", modes.join("` | `"), "--:|".repeat(modes.len()));
    let file = |name: &str, mode: &str, scale: usize, text: String| {
        let path = inputs::write(scratch.join(format!("{name}-{scale}.yaml")), &text)?;
        let mut run = check.and(mode).with([&path]);
        run.restores.extend((mode == "--fix").then(|| (path, text.into_bytes())));
        Ok(run)
    };
    heading(&MODES);
    tenfold("5,000 to 50,000 tasks", &MODES, |mode, scale| {
        file("plan", mode, scale, inputs::long_plan(5_000 * scale))
    })?;
    tenfold("2,000 to 20,000 cycles", &MODES, |mode, scale| {
        file("progress", mode, scale, inputs::log(2_000 * scale, 1))
    })?;
    tenfold("2,000 to 20,000 findings", &MODES, |mode, scale| {
        file("plan", mode, scale, inputs::faulty_plan(2_000 * scale))
    })?;
    tenfold("200 to 2,000 files", &MODES, |mode, scale| {
        Ok(check.and(mode).with(inputs::history(&scratch.join("files"), 200 * scale)?))
    })?;

    let project = |scale: usize| scratch.join(format!("entities-{scale}"));
    for scale in [1, 10] {
        inputs::entities(&project(scale), 1_000 * scale)?;
        git::commit_all(&project(scale))?;
    }
    let modes = ["--format concise", "--staged"];
    heading(&modes);
    tenfold("1,000 to 10,000 entity records", &modes, |mode, scale| Ok(check.and(mode).within(&project(scale))))
}
