//! Cracks masonry, breaks corners off it and lets moss grow on it.
//!
//! For a whole block it draws whether it changes, the facing and half of plain stairs and of mossy ones,
//! whether it is mossy, and whether it becomes those stairs. Stairs draw the same without facings and
//! halves. Slabs, walls and obsidian draw once.

use crate::prelude::*;
use crate::template::processor::{Context, Pending, Processor};

const CRYING_CHANCE: f32 = 0.15;

#[derive(Clone)]
pub struct BlockAge {
    pub mossiness: f32,
    stairs: Blocks,
    slabs: Blocks,
    walls: Blocks,
}

impl BlockAge {
    /// Errors in tags name `from`.
    pub fn new(reader: &mut Reader<'_>, mossiness: f32, from: At<'_>) -> Result<Self> {
        Ok(Self {
            mossiness,
            stairs: reader.tag("stairs", from)?,
            slabs: reader.tag("slabs", from)?,
            walls: reader.tag("walls", from)?,
        })
    }

    /// The same with another mossiness.
    pub fn with_mossiness(&self, mossiness: f32) -> Self {
        Self { mossiness, ..self.clone() }
    }

    fn aged(&self, state: Block, random: &mut impl Bits) -> Option<Block> {
        if [Block::STONE, block!("stone_bricks"), block!("chiseled_stone_bricks")].contains(&state)
        {
            (random.float() < 0.5).then(|| {
                let plain =
                    [block!("cracked_stone_bricks"), any_way(block!("stone_brick_stairs"), random)];
                let mossy = [
                    block!("mossy_stone_bricks"),
                    any_way(block!("mossy_stone_brick_stairs"), random),
                ];
                self.choose(plain, mossy, random)
            })
        } else if self.stairs.contains(state) {
            (random.float() < 0.5).then(|| {
                let plain = [block!("stone_slab"), block!("stone_brick_slab")];
                let mossy = [
                    like(block!("mossy_stone_brick_stairs"), state),
                    block!("mossy_stone_brick_slab"),
                ];
                self.choose(plain, mossy, random)
            })
        } else if self.slabs.contains(state) {
            (random.float() < self.mossiness).then(|| like(block!("mossy_stone_brick_slab"), state))
        } else if self.walls.contains(state) {
            (random.float() < self.mossiness).then(|| like(block!("mossy_stone_brick_wall"), state))
        } else {
            (state == block!("obsidian") && random.float() < CRYING_CHANCE)
                .then(|| block!("crying_obsidian"))
        }
    }

    fn choose(&self, plain: [Block; 2], mossy: [Block; 2], random: &mut impl Bits) -> Block {
        let choices = if random.float() < self.mossiness { mossy } else { plain };
        random.pick(&choices)
    }
}

fn any_way(stairs: Block, random: &mut impl Bits) -> Block {
    let facing = stairs.having("facing", random.pick(&Direction::COMPASS));
    facing.with("half", random.pick(&["top", "bottom"])).unwrap_or(facing)
}

/// With those of the model's properties that it has too.
fn like(block: Block, model: Block) -> Block {
    model.properties().fold(block, |state, (key, value)| state.with(key, value).unwrap_or(state))
}

impl Processor for BlockAge {
    fn process(&self, context: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        block.state = self.aged(block.state, &mut context.random(block.at)).unwrap_or(block.state);
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::template::sample::*;
    use crate::testing::*;

    #[test]
    fn about_half_of_the_bricks_change_and_all_of_those_are_mossy() {
        let run =
            processed(&["stone_bricks"], json!({"processor_type": "block_age", "mossiness": 1}));
        let mossy = run.count("mossy_stone_bricks") + run.count("mossy_stone_brick_stairs");
        assert!((EACH / 4..EACH * 3 / 4).contains(&mossy));
        assert_eq!(mossy + run.count("stone_bricks"), EACH);
    }
}
