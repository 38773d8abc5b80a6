//! OpenSpec projects: against OpenSpec's own validator, and against ten times fewer changes.

use std::io::Result;
use std::path::Path;

use crate::inputs::{self, prose};
use crate::peers::Peers;
use crate::timing::{self, Run, compare, in_turns};

const CAPABILITIES: usize = 60;
const CHANGES: usize = 100;
const REQUIREMENTS: usize = 8;

pub fn tables(check: &Run, peers: &Peers, scratch: &Path) -> Result<()> {
    let check = check.and("--format concise");
    let typical = scratch.join("openspec-typical");
    project(&typical, CAPABILITIES, CHANGES)?;
    timing::heading();
    let label = format!("{CHANGES} changes and {CAPABILITIES} specs");
    compare(&label, check.clone().within(&typical), "`openspec validate --all`", peers.openspec()?.within(&typical))?;

    println!("\n| Tenfold | `check` |\n|---|--:|");
    for (label, capabilities) in [("in 60 capabilities", CAPABILITIES), ("in one capability", 1)] {
        let [small, large] = [1, 10].map(|scale| scratch.join(format!("openspec-{capabilities}-{scale}")));
        project(&small, capabilities, CHANGES)?;
        project(&large, capabilities, 10 * CHANGES)?;
        let [small, large] = in_turns([check.clone().within(&small), check.clone().within(&large)])?;
        println!("| 100 to 1,000 changes {label} | {:.1} ({:.0} ms) |", large.ratio_to(&small), large.median());
    }
    Ok(())
}

fn requirement(name: &str, seed: usize) -> String {
    let mut text = format!("### Requirement: {name}\nThe system SHALL {}\n\n", prose(seed, 25));
    for scenario in 1..=3 {
        text += &format!(
            "#### Scenario: Case {scenario}\n- **WHEN** {}\n- **THEN** {}\n\n",
            prose(scenario, 12),
            prose(seed, 14)
        );
    }
    text
}

/// Each change modifies one requirement and adds two, so the changes of one capability overlap.
fn project(root: &Path, capabilities: usize, changes: usize) -> Result<()> {
    inputs::write(root.join("openspec/config.yaml"), "schema: spec-driven\n")?;
    for capability in 0..capabilities {
        let blocks = String::from_iter((0..REQUIREMENTS).map(|number| requirement(&format!("Rule {number}"), number)));
        let text =
            format!("# Part {capability}\n\n## Purpose\n{}\n\n## Requirements\n\n{blocks}", prose(capability, 30));
        inputs::write(root.join(format!("openspec/specs/part-{capability}/spec.md")), &text)?;
    }
    for change in 0..changes {
        let folder = root.join(format!("openspec/changes/change-{change}"));
        let modified = requirement(&format!("Rule {}", change % REQUIREMENTS), REQUIREMENTS + change);
        let added = String::from_iter(["A", "B"].map(|part| requirement(&format!("New {change}{part}"), change)));
        let delta = format!("## MODIFIED Requirements\n\n{modified}## ADDED Requirements\n\n{added}");
        let tasks = String::from_iter((1..=15).map(|task| format!("- [ ] 1.{task} {}\n", prose(task, 14))));
        let proposal = format!("## Why\n{}\n\n## What Changes\n{}\n", prose(change, 60), prose(change, 80));
        inputs::write(folder.join(format!("specs/part-{}/spec.md", change % capabilities)), &delta)?;
        inputs::write(folder.join("tasks.md"), &tasks)?;
        inputs::write(folder.join("proposal.md"), &proposal)?;
        inputs::write(folder.join(".openspec.yaml"), "schema: spec-driven\n")?;
    }
    Ok(())
}
