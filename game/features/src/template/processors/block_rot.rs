//! Drops blocks by chance. It draws once for each block that can rot.

use crate::prelude::*;
use crate::template::processor::{Context, Pending, Processor};

pub struct BlockRot {
    /// The share that is kept.
    integrity: f32,
    /// If there are none, all can rot.
    rottable: Option<Blocks>,
}

impl BlockRot {
    /// All blocks can rot.
    pub fn new(integrity: f32) -> Self {
        Self { integrity, rottable: None }
    }

    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self {
            integrity: at.get("integrity")?.float_in(0.0..=1.0)?,
            rottable: at.maybe("rottable_blocks").map(|set| reader.blocks(set)).transpose()?,
        })
    }
}

impl Processor for BlockRot {
    fn process(&self, context: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        let can_rot = self.rottable.as_ref().is_none_or(|set| set.contains(block.original));
        !can_rot || context.random(block.at).float() <= self.integrity
    }
}

#[cfg(test)]
mod tests {
    use crate::template::sample::*;
    use crate::testing::*;

    #[test]
    fn only_rottable_blocks_are_thinned_out() {
        let processor =
            json!({"processor_type": "block_rot", "integrity": 0.5, "rottable_blocks": "clay"});
        let run = processed(&["clay", "bricks"], processor);
        assert!((EACH / 4..EACH * 3 / 4).contains(&run.count("clay")));
        assert_eq!(run.count("bricks"), EACH);
    }
}
