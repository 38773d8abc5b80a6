//! Lines up the entries of the three versions of a merge.

use super::Matching;
use crate::text::three_way::{Side, ThreeWay};

/// Where one entry is in each version that has it.
pub type Positions = ThreeWay<Option<usize>>;

/// Each entry of each version is in exactly one of these lists.
#[derive(Default)]
pub struct LineUp {
    /// The entries of the base, in its order, each with its likeliest counterparts.
    pub old: Vec<Positions>,
    pub added_by_both: Vec<Positions>,
    /// Ours, and then theirs.
    pub added_by_one: Vec<Positions>,
}

impl LineUp {
    /// `from_base` matches the base with each branch. `shared` has our and their position of each entry that both added.
    /// Such an entry is not the counterpart of an old one.
    pub fn new(from_base: &ThreeWay<Matching>, shared: impl IntoIterator<Item = (usize, usize)>) -> LineUp {
        let mut line_up = LineUp::default();
        let mut is_placed = from_base.map(|matching| vec![false; matching.in_old.len()]);
        for (ours, theirs) in shared {
            line_up.added_by_both.push(ThreeWay { base: None, ours: Some(ours), theirs: Some(theirs) });
            is_placed.ours[ours] = true;
            is_placed.theirs[theirs] = true;
        }
        for old in 0..from_base.ours.in_new.len() {
            let mut positions = ThreeWay { base: Some(old), ours: None, theirs: None };
            for side in Side::BRANCHES {
                if let Some(new) = from_base[side].in_new[old].likeliest().filter(|&new| !is_placed[side][new]) {
                    positions[side] = Some(new);
                    is_placed[side][new] = true;
                }
            }
            line_up.old.push(positions);
        }
        for side in Side::BRANCHES {
            for new in (0..is_placed[side].len()).filter(|&new| !is_placed[side][new]) {
                let mut positions = Positions::default();
                positions[side] = Some(new);
                line_up.added_by_one.push(positions);
            }
        }
        line_up
    }
}
