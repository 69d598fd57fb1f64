//! Leaves lava where a block would not fill its place.

use chunkboard_voxel::Shape;

use crate::prelude::*;
use crate::template::processor::{Context, Pending, Processor};

const CUBE: [f32; 6] = [0.0, 0.0, 0.0, 16.0, 16.0, 16.0];

pub struct LavaSubmergedBlock;

impl Processor for LavaSubmergedBlock {
    fn process(&self, context: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        if context.level.get(block.at).is(Block::LAVA)
            && block.state.boxes(Shape::Outline) != [CUBE]
        {
            block.state = Block::LAVA;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::template::sample::*;
    use crate::testing::*;

    #[test]
    fn lava_stays_unless_a_whole_cube_replaces_it() {
        let processor = json!({"processor_type": "lava_submerged_block"});
        assert_eq!(processed(&["oak_slab"], processor.clone()).count("lava"), 1);
        assert_eq!(processed(&["bricks"], processor).count("lava"), 0);
    }
}
