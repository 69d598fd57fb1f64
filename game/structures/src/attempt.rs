//! One try at starting a structure in a chunk.

use std::ops::RangeInclusive;

use chunkboard_density::ground::Probe;
use chunkboard_pack::random::Legacy;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::{Block, Height, Rotation};

use crate::Bounds;
use crate::random::Seed;
use crate::world::{Biomes, World};

/// Which blocks a height goes by.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Heightmap {
    Surface,
    Floor,
    MotionBlocking,
    MotionBlockingNoLeaves,
}

impl Heightmap {
    pub fn read(at: At<'_>) -> Result<Self> {
        let all = [
            ("WORLD_SURFACE_WG", Self::Surface),
            ("WORLD_SURFACE", Self::Surface),
            ("OCEAN_FLOOR_WG", Self::Floor),
            ("OCEAN_FLOOR", Self::Floor),
            ("MOTION_BLOCKING", Self::MotionBlocking),
            ("MOTION_BLOCKING_NO_LEAVES", Self::MotionBlockingNoLeaves),
        ];
        crate::name::one_of(at, &all)
    }

    pub fn counts(self, block: Block) -> bool {
        let is_in_the_way = block.blocks_motion() || block.has_fluid();
        match self {
            Self::Surface => !block.is_air(),
            Self::Floor => block.blocks_motion(),
            Self::MotionBlocking => is_in_the_way,
            Self::MotionBlockingNoLeaves => is_in_the_way && !block.is_leaves(),
        }
    }
}

/// Every kind first finds an *anchor*, whose biome must be one of the structure's. Attempts share no
/// state, so a test may come earlier than in the game, and a height is only asked for where some y
/// would pass.
pub(crate) struct Attempt<'a> {
    pub world: &'a World,
    pub probe: &'a mut Probe,
    pub biomes: &'a Biomes,
    pub seed: Seed,
    pub random: Legacy,
    /// The x and z of the chunk's first block.
    pub origin: [i32; 2],
}

impl Attempt<'_> {
    /// A block of the world, from an x and z within the chunk.
    pub fn at(&self, [x, y, z]: [i32; 3]) -> [i32; 3] {
        [self.origin[0] + x, y, self.origin[1] + z]
    }

    pub fn height(&self) -> Height {
        self.world.height
    }

    /// The y above a column's highest block.
    pub fn free(&mut self, heightmap: Heightmap, column: [i32; 2]) -> i32 {
        self.probe.first_free(column, |block| heightmap.counts(block))
    }

    /// The y of that block.
    pub fn top(&mut self, heightmap: Heightmap, column: [i32; 2]) -> i32 {
        self.free(heightmap, column) - 1
    }

    /// The anchor, if its biome allows the structure.
    pub fn allow(&mut self, anchor @ [x, y, z]: [i32; 3]) -> Option<[i32; 3]> {
        self.may_allow([x, z], y..=y).map(|()| anchor)
    }

    /// `None` if no biome in that part of a column allows the structure.
    pub fn may_allow(&mut self, column: [i32; 2], ys: RangeInclusive<i32>) -> Option<()> {
        let biomes = self.probe.biomes(&[column], ys);
        biomes.into_iter().any(|biome| self.biomes.has(biome)).then_some(())
    }

    /// The same for every y that the [top](Self::top) of a column may have.
    pub fn may_allow_top(&mut self, column: [i32; 2]) -> Option<()> {
        self.may_allow(column, self.height().min_y() - 1..=self.height().max_y())
    }

    /// The top of the chunk's middle column, if its biome allows the structure.
    pub fn center_anchor(&mut self, heightmap: Heightmap) -> Option<[i32; 3]> {
        let [x, _, z] = self.at([8, 0, 8]);
        self.may_allow_top([x, z])?;
        let y = self.top(heightmap, [x, z]);
        self.allow([x, y, z])
    }

    /// The lowest surface among the corners of a box.
    pub fn lowest_corner(&mut self, bounds: Bounds) -> i32 {
        let tops = bounds.corners().map(|corner| self.top(Heightmap::Surface, corner));
        tops.into_iter().fold(i32::MAX, i32::min)
    }

    /// The anchor of End cities and mansions: at the lowest corner of a square that is turned with
    /// them, which must not lie below y = 60.
    pub fn low_corner_anchor(&mut self, rotation: Rotation) -> Option<[i32; 3]> {
        let from @ [x, _, z] = self.at([7, 0, 7]);
        self.may_allow_top([x, z])?;
        let y = self.lowest_corner(Bounds::between([0; 3], rotation.apply([5, 0, 5])).moved(from));
        if y < 60 { None } else { self.allow([x, y, z]) }
    }
}
