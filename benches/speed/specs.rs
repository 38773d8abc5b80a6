//! Projects of many Kiro specs or Spec Kit features, against as many plans.

use std::io::Result;
use std::path::{Path, PathBuf};

use crate::changes;
use crate::inputs::{self, prose};
use crate::timing::{self, Run, compare, in_turns};

const FEW: usize = 20;
const MANY: usize = 200;

/// The files of one spec, from the project's root. Every tenth spec is still open.
type Spec = fn(usize) -> [(String, String); 2];

pub fn tables(check: &Run, rumdl: &Run, scratch: &Path, feature: Option<&Path>) -> Result<()> {
    let check = check.and("--format concise");
    let plan = |number| inputs::write(scratch.join(format!("plans/plan-{number}.yaml")), &inputs::typical_plan());
    let plans = (0..MANY).map(plan).collect::<Result<Vec<_>>>()?;
    let bytes = |files: &[PathBuf]| files.iter().map(|path| inputs::bytes(path)).sum::<u64>() as f64;

    println!("\n| Input | Time | Against {FEW} specs | For each byte, against {MANY} plans |\n|---|--:|--:|--:|");
    for (name, spec) in [("Kiro", kiro as Spec), ("Spec Kit", spec_kit)] {
        let [small, large] = [FEW, MANY].map(|count| scratch.join(format!("{name} {count}")));
        project(&small, spec, FEW)?;
        let files = project(&large, spec, MANY)?;
        let [few, many, of_plans] =
            in_turns([check.clone().within(&small), check.clone().within(&large), check.with(&plans)])?;
        let per_byte = many.ratio_to(&of_plans) * bytes(&plans) / bytes(&files);
        println!(
            "| {MANY} {name} specs, {} | {:.1} ms | {:.1} | {per_byte:.2} |",
            inputs::size(&files),
            many.median(),
            many.ratio_to(&few)
        );
    }

    let mut projects = vec![("generated", scratch.join(format!("Spec Kit {MANY}")))];
    if feature.is_some() {
        let files = changes::feature_files(feature)?;
        projects.push(("real", changes::repository(scratch.join("real features"), &files, MANY)?));
    }
    timing::heading();
    for (origin, root) in projects {
        let label = format!("{MANY} {origin} Spec Kit features");
        compare(&label, check.clone().within(&root), "rumdl", rumdl.and("specs").within(&root))?;
    }
    Ok(())
}

fn project(root: &Path, spec: Spec, count: usize) -> Result<Vec<PathBuf>> {
    inputs::write(root.join(".specify/memory/constitution.md"), "# Constitution\n")?;
    (0..count).flat_map(spec).map(|(path, text)| inputs::write(root.join(path), &text)).collect()
}

fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (1..=count).map(part).collect()
}

fn mark(spec: usize) -> char {
    if spec.is_multiple_of(10) { ' ' } else { 'x' }
}

fn kiro(spec: usize) -> [(String, String); 2] {
    let requirements = each(8, |number| {
        let criteria =
            each(5, |item| format!("{item}. WHEN {} THEN it SHALL {}\n", prose(item, 10), prose(number, 12)));
        format!(
            "### Requirement {number}: {}\n\n{}\n\n#### Acceptance Criteria\n\n{criteria}\n",
            prose(number, 4),
            prose(spec, 30)
        )
    });
    let tasks = each(8, |group| {
        let leaves = each(4, |leaf| {
            let details = each(3, |line| format!("    - {}\n", prose(line, 11)));
            let cited = format!("    - _Requirements: {group}.{leaf}, {group}.5_\n");
            format!("  - [{}] {group}.{leaf} {}\n{details}{cited}\n", mark(spec), prose(leaf, 7))
        });
        format!("- [{}] {group}. {}\n{leaves}", mark(spec), prose(group, 5))
    });
    let waves =
        Vec::from_iter((1..=8).map(|wave| format!("    {{ \"id\": {wave}, \"tasks\": [\"{wave}\"] }}"))).join(",\n");
    let tasks = format!("# Implementation Plan\n\n{tasks}```json\n{{\n  \"waves\": [\n{waves}\n  ]\n}}\n```\n");
    [("requirements", requirements), ("tasks", tasks)]
        .map(|(name, text)| (format!(".kiro/specs/{spec}/{name}.md"), text))
}

pub fn spec_kit(spec: usize) -> [(String, String); 2] {
    let stories = each(5, |story| {
        let scenarios =
            each(4, |item| format!("{item}. **Given** {}, **Then** {}\n", prose(item, 14), prose(story, 14)));
        format!("### User Story {story} - {}\n\n{}\n\n{scenarios}\n", prose(story, 4), prose(spec, 80))
    });
    let requirements = each(20, |number| format!("- **FR-{number:03}**: It MUST {}\n", prose(number, 22)));
    let tasks = each(5, |story| {
        let tasks = each(10, |step| {
            let (id, words) = (story * 10 + step, prose(step, 22));
            let (tag, after) =
                if step < 10 { (" [P]", String::new()) } else { ("", format!(", depends on T{:03}", id - 1)) };
            format!(
                "- [{}] T{id:03}{tag} [US{story}] Edit in `src/part_{id}.rs` {words} (FR-{step:03}{after})\n",
                mark(spec)
            )
        });
        format!("## Phase {story}\n\n{}\n\n{tasks}\n", prose(story, 30))
    });
    [("spec", stories + &requirements), ("tasks", tasks)]
        .map(|(name, text)| (format!("specs/{spec:03}-loans/{name}.md"), text))
}
