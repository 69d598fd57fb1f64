//! The dimension, as features see it.

use chunkboard_density::Generator;
use chunkboard_density::ground::{Climates, Ground};
use chunkboard_pack::provider::Span;
use chunkboard_voxel::Height;

use crate::blocks::BlockRules;

/// What features need to know of a dimension, whatever its seed.
pub struct World {
    pub height: Height,
    pub sea_level: i32,
    pub has_sky: bool,
    /// What heights that a pack gives from the bottom or the top go by.
    pub anchors: Span,
    pub climates: Climates,
    /// By biome, whether rain or snow falls there.
    pub has_precipitation: Vec<bool>,
    pub rules: BlockRules,
}

impl World {
    pub(crate) fn new(
        terrain: &Generator,
        has_precipitation: Vec<bool>,
        rules: BlockRules,
    ) -> Self {
        Self {
            height: terrain.height(),
            sea_level: terrain.sea_level(),
            has_sky: terrain.has_sky(),
            anchors: Ground::anchors_of(terrain),
            climates: Climates(terrain.clone()),
            has_precipitation,
            rules,
        }
    }
}
