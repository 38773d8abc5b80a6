//! Cycles against each other.

use super::CYCLE;
use super::envelope::Index;
use crate::formats::agentera::budget;
use crate::formats::ids;
use crate::model::Finding;

pub fn check(index: &Index) -> Vec<Finding> {
    const ORDER: &str = "publication_order";
    let cycles = index.all(&CYCLE).map(|cycle| cycle.record);
    let mut findings = Vec::new();
    findings.extend(ids::duplicates(cycles.clone(), ORDER).map(|finding| {
        finding
            .warning()
            .help("this comes of merging two branches, and only matters where the timestamps are equal too")
    }));
    findings.extend(cycles.filter_map(|cycle| budget::over(cycle, cycle.node.word_count(), budget::CYCLE)));
    findings
}
