//! What a piece is placed with, in one chunk.

use chunkboard_features::internal::template::holds_loot;
use chunkboard_features::internal::{Bits, Level, Pos, Random};
use chunkboard_voxel::nbt::Writer;

use crate::Bounds;
use crate::tags::Tags;

/// One piece's turn in one chunk. A piece has a turn in each chunk that its box meets.
pub(crate) struct Placing<'a, 'l> {
    pub level: &'a mut Level<'l>,
    /// It runs on through all of a structure's starts and pieces in this chunk.
    pub random: &'a mut Random,
    /// The chunk, without the world's lowest layer. Most pieces write only within it.
    pub clip: Bounds,
    /// The piece's box, as it was laid out.
    pub bounds: Bounds,
    /// The middle of the floor of the start's first piece.
    pub reference: Pos,
    /// For [`Level::recall`] and [`Level::remember`]. No other piece nearby has it.
    pub key: u64,
}

impl Placing<'_, '_> {
    /// Whether a block is within the clip.
    #[inline]
    pub fn has(&self, at: Pos) -> bool {
        self.clip.has(at)
    }

    /// If a chest or its like stands there, draws the seed of its loot. `table` is one of `chests/`.
    pub fn give_loot(&mut self, at: Pos, table: &str) {
        if holds_loot(self.level.get(at)) {
            let mut data = Writer::default();
            data.loot(table, self.random.long()).end();
            self.level.set_block_entity(at, data.0);
        }
    }

    /// The part of a box that is within the clip. If there is none, its `min` is beyond its `max`.
    #[inline]
    pub fn clipped(&self, bounds: Bounds) -> Bounds {
        Bounds {
            min: [0, 1, 2].map(|axis| bounds.min[axis].max(self.clip.min[axis])),
            max: [0, 1, 2].map(|axis| bounds.max[axis].min(self.clip.max[axis])),
        }
    }
}
