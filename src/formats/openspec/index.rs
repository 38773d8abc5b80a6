//! Makes the index of a capability. A requirement's id is its name, and each entry of a delta cites the one that it edits.

use super::archive::Applied;
use super::capability::Capability;
use super::outline::Outline;
use super::requirement::Block;
use crate::model::index::{Index, Reference, ReferenceKind, Spelling, Symbol, SymbolKind};

pub fn of(capability: &Capability, applied: &[Vec<Applied>]) -> Index {
    let mut index = Index { is_markdown: true, has_named_requirements: true, ..Index::default() };
    if let Some(spec) = &capability.spec {
        index.requirements = spec.blocks.iter().map(|block| symbol_of(block, &spec.outline)).collect();
    }
    for (position, open) in capability.deltas.iter().enumerate() {
        for (number, entry) in open.delta.entries.iter().enumerate() {
            let target = applied.get(position).and_then(|applied| applied.get(number)?.in_spec);
            let citation = Reference::new(ReferenceKind::Citation, entry.name.text, entry.name.place, None);
            index.references.push(Reference { spelling: Spelling::Indirect, target, ..citation });

            let mut heading = Symbol::new(SymbolKind::Heading, entry.verb.word(), entry.name.text, entry.name.place);
            if let Some(block) = &entry.block {
                heading.extent = open.delta.outline.place_of(block.text).span;
            }
            index.headings.push(heading);
        }
    }
    index
}

fn symbol_of(block: &Block, outline: &Outline) -> Symbol {
    let text = Vec::from_iter(block.body_lines()).join("\n");
    let extent = outline.place_of(block.text).span;
    Symbol { extent, ..Symbol::new(SymbolKind::Requirement, block.name, text.trim(), block.place) }
}
