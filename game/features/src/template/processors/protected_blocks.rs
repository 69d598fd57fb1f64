//! Drops the blocks that would replace one of a set.

use crate::prelude::*;
use crate::template::processor::{Context, Pending, Processor};

pub struct ProtectedBlocks(pub Blocks);

impl Processor for ProtectedBlocks {
    fn process(&self, context: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        !self.0.contains(context.level.get(block.at))
    }
}

#[cfg(test)]
mod tests {
    use crate::template::sample::*;
    use crate::testing::*;

    #[test]
    fn a_protected_block_is_not_replaced() {
        let processor = json!({"processor_type": "protected_blocks", "value": "lava"});
        assert_eq!(processed(&["bricks"], processor).count("bricks"), EACH - 1);
    }
}
