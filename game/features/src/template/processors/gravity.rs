//! Moves each column of a template up or down to the ground.

use crate::prelude::*;
use crate::template::processor::{Context, Pending, Processor};

/// No world is taller.
const MAX_OFFSET: i32 = 4096;

pub struct Gravity {
    pub heightmap: Heightmap,
    /// How far above the heightmap the lowest layer comes to lie.
    pub offset: i32,
}

impl Gravity {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        let offset = at.or("offset", 0, |offset| limited_either_way(offset, MAX_OFFSET))?;
        Ok(Self {
            heightmap: at.or("heightmap", Heightmap::WorldSurfaceWg, Heightmap::read)?,
            offset,
        })
    }
}

impl Processor for Gravity {
    fn process(&self, context: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        let ground = context.level.height(self.heightmap, block.at.x, block.at.z);
        block.at.y = ground + self.offset + block.layer;
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::template::sample::*;
    use crate::testing::*;

    #[test]
    fn the_layers_come_to_lie_on_the_ground() {
        let run = processed(&["clay", "bricks"], json!({"processor_type": "gravity", "offset": 3}));
        assert_eq!(run.writes.len(), 2 * EACH);
        assert!(
            run.writes.iter().all(|(at, block)| at.y == if block.name() == "clay" { 3 } else { 4 })
        );
    }
}
