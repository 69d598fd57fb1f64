//! What a type of mineshaft is built of, and where it may not be.

use chunkboard_features::internal::{Block, Blocks, State, block};
use chunkboard_pack::{At, Result};

use crate::name::one_of;
use crate::reader::Reader;
use crate::world::Biomes;

const BLOCKING: &str = "minecraft:mineshaft_blocking";

pub(super) struct Mine {
    pub is_mesa: bool,
    pub log: Block,
    pub planks: Block,
    pub fence: Block,
    pub chain: Block,
    /// No piece is placed in these. `None` if no pack has the tag.
    pub blocking: Option<Biomes>,
    /// No chain hangs from these.
    pub unstable: Blocks,
}

impl Mine {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let is_mesa = one_of(at.get("mineshaft_type")?, &[("normal", false), ("mesa", true)])?;
        let [log, planks, fence] = match is_mesa {
            true => [block!("dark_oak_log"), block!("dark_oak_planks"), block!("dark_oak_fence")],
            false => [block!("oak_log"), block!("oak_planks"), block!("oak_fence")],
        };
        let has_tag = reader.features.library.has("tags/worldgen/biome", BLOCKING);
        Ok(Self {
            is_mesa,
            log,
            planks,
            fence,
            chain: block!("iron_chain"),
            blocking: has_tag.then(|| reader.biomes_in_tag(BLOCKING, at)).transpose()?,
            unstable: reader.features.tag("unstable_bottom_center", at)?,
        })
    }

    /// Whether a block is timber or a chain, which later pieces leave standing.
    #[inline]
    pub fn is_built_of(&self, block: Block) -> bool {
        [self.log, self.planks, self.fence, self.chain].contains(&block.default_state())
    }
}
