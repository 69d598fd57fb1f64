//! Drops some blocks, in all their states.

use crate::prelude::*;
use crate::template::processor::{Context, Pending, Processor};

pub enum BlockIgnore {
    StructureBlocks,
    /// Cave air is kept.
    StructureBlocksAndAir,
    /// Default states, sorted by id.
    Listed(Vec<Block>),
}

impl BlockIgnore {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        let each = at.get("blocks")?.list()?.map(|state| state.get("Name")?.block());
        let mut blocks = each.collect::<Result<Vec<_>>>()?;
        blocks.sort_unstable_by_key(|block| block.id());
        Ok(Self::Listed(blocks))
    }
}

impl Processor for BlockIgnore {
    fn process(&self, _: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        let block = block.state.default_state();
        match self {
            Self::StructureBlocks => block != block!("structure_block"),
            Self::StructureBlocksAndAir => {
                block != Block::AIR && block != block!("structure_block")
            }
            Self::Listed(all) => {
                all.binary_search_by_key(&block.id(), |listed| listed.id()).is_err()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::template::sample::*;
    use crate::testing::*;

    #[test]
    fn a_listed_block_is_dropped_in_any_state() {
        let processor = json!({"processor_type": "block_ignore", "blocks": [{"Name": "oak_log"}]});
        let run = processed(&["oak_log[axis=x]", "bricks"], processor);
        assert_eq!((run.count("oak_log"), run.count("bricks")), (0, EACH));
    }
}
