//! What the deltas' features leave alone.

use crate::prelude::*;

/// Bedrock and the blocks of fortresses.
pub(super) struct OffLimits([Block; 7]);

impl Default for OffLimits {
    fn default() -> Self {
        Self([
            Block::BEDROCK,
            block!("nether_bricks"),
            block!("nether_brick_fence"),
            block!("nether_brick_stairs"),
            block!("nether_wart"),
            block!("chest"),
            block!("spawner"),
        ])
    }
}

impl OffLimits {
    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.0.contains(&block.default_state())
    }
}
