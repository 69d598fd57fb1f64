//! Large veins of iron and copper.

use chunkboard_pack::random::Fork;
use chunkboard_voxel::Block;

use super::site::block;
use crate::compile::range::Range;
use crate::math::remap_clamped;

/// The lowest and highest y of iron, where the toggle is not positive, and of copper, where it is.
const HEIGHTS: [[i32; 2]; 2] = [[-60, -8], [0, 50]];
/// How far from zero the toggle must be. The game has these numbers in 32 bits.
const THRESHOLD: f64 = 0.4f32 as f64;

pub(super) fn may_lie_in(ys: std::ops::Range<i32>, [low, high]: Range) -> bool {
    let overlaps = |[from, to]: [i32; 2]| ys.start <= to && ys.end > from;
    overlaps(HEIGHTS[0]) && (low <= -THRESHOLD || low.is_nan())
        || overlaps(HEIGHTS[1]) && (high >= THRESHOLD || high.is_nan())
}

/// Which of the two a block is in. They thin out towards their ends.
#[inline(always)]
pub(super) fn kind(y: i32, toggle: f64) -> Option<usize> {
    let kind = usize::from(toggle > 0.0);
    let inside = (y - HEIGHTS[kind][0]).min(HEIGHTS[kind][1] - y);
    let is_weak = toggle.abs() + remap_clamped(inside.into(), [0.0, 20.0], [-0.2, 0.0]) < THRESHOLD;
    (inside >= 0 && !is_weak).then_some(kind)
}

pub(super) struct Veins {
    random: Fork,
    /// For each kind: its ore, its block of raw metal, and the rock between.
    blocks: [[Block; 3]; 2],
}

impl Veins {
    pub fn new(random: Fork) -> Self {
        let names = [
            ["deepslate_iron_ore", "raw_iron_block", "tuff"],
            ["copper_ore", "raw_copper_block", "granite"],
        ];
        Self { random, blocks: names.map(|it| it.map(block)) }
    }

    /// For a solid block at which `vein_ridged` is negative.
    pub fn block(&self, at: [i32; 3], toggle: f64, gap: f64) -> Option<Block> {
        let ([ore, raw, rock], mut random) =
            (self.blocks[kind(at[1], toggle)?], self.random.at(at));
        if random.float() > 0.7 {
            return None;
        }
        let richness =
            remap_clamped(toggle.abs(), [THRESHOLD, 0.6f32.into()], [0.1f32.into(), 0.3f32.into()]);
        Some(match f64::from(random.float()) < richness && gap > (-0.3f32).into() {
            true if random.float() < 0.02 => raw,
            true => ore,
            false => rock,
        })
    }
}
