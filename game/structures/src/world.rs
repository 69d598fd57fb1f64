//! The dimension, as structures see it.

use chunkboard_density::Generator;
use chunkboard_density::ground::Ground;
use chunkboard_pack::provider::Span;
use chunkboard_voxel::Height;

/// How far from a piece the ground may bend.
pub(crate) const BEND_REACH: i32 = 12;

/// What structures need to know of the dimension.
pub(crate) struct World {
    pub height: Height,
    pub sea_level: i32,
    /// What heights that a pack gives from the bottom or the top go by.
    pub anchors: Span,
    /// The lowest y of the generator, which may lie below the dimension.
    pub floor: i32,
    pub is_flat: bool,
    pub has_fixed_biome: bool,
}

impl World {
    pub fn of(generator: &Generator, ground: &Ground) -> Self {
        let definition = &generator.dimension().definition["generator"];
        let is_flat = definition["type"] == "minecraft:flat";
        Self {
            height: generator.height(),
            sea_level: generator.sea_level(),
            anchors: Ground::anchors_of(generator),
            floor: ground.floor(),
            is_flat,
            has_fixed_biome: is_flat || definition["biome_source"]["type"] == "minecraft:fixed",
        }
    }
}

/// Some of a dimension's biomes, by their numbers.
pub(crate) struct Biomes(pub Vec<bool>);

impl Biomes {
    pub fn is_empty(&self) -> bool {
        !self.0.contains(&true)
    }

    pub fn has(&self, biome: u16) -> bool {
        self.0[usize::from(biome)]
    }
}
