//! Heightmaps. A column's height is found when it is first asked for, and kept until a write may
//! have changed it.

use std::sync::atomic::AtomicI16;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard_pack::{At, Result};
use chunkboard_voxel::Block;

/// The game's heightmaps. Each has, for a column, the y above the highest block that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Heightmap {
    /// Anything but air.
    WorldSurface,
    /// What blocks motion.
    OceanFloor,
    /// That, and fluids.
    MotionBlocking,
    /// The same without leaves.
    MotionBlockingNoLeaves,
    /// [`WorldSurface`](Self::WorldSurface) as the carvers left it.
    WorldSurfaceWg,
    /// [`OceanFloor`](Self::OceanFloor) as the carvers left it.
    OceanFloorWg,
}

/// So many of the first follow writes.
const LIVE: usize = 4;
const UNKNOWN: i16 = i16::MAX;

impl Heightmap {
    const NAMES: [(&str, Self); 6] = [
        ("WORLD_SURFACE", Self::WorldSurface),
        ("OCEAN_FLOOR", Self::OceanFloor),
        ("MOTION_BLOCKING", Self::MotionBlocking),
        ("MOTION_BLOCKING_NO_LEAVES", Self::MotionBlockingNoLeaves),
        ("WORLD_SURFACE_WG", Self::WorldSurfaceWg),
        ("OCEAN_FLOOR_WG", Self::OceanFloorWg),
    ];

    #[doc(hidden)]
    pub fn read(at: At<'_>) -> Result<Self> {
        let name = at.text()?;
        let found = Self::NAMES.iter().find(|(known, _)| *known == name);
        let names = Self::NAMES.iter().map(|(name, _)| *name);
        found.map(|(_, map)| *map).ok_or_else(|| at.unknown("heightmap", names))
    }

    pub(crate) fn is_live(self) -> bool {
        (self as usize) < LIVE
    }

    /// Whether it counts a block.
    #[inline]
    pub fn counts(self, block: Block) -> bool {
        match self {
            Self::WorldSurface | Self::WorldSurfaceWg => !block.is_air(),
            Self::OceanFloor | Self::OceanFloorWg => block.blocks_motion(),
            Self::MotionBlocking => block.blocks_motion() || block.has_fluid(),
            Self::MotionBlockingNoLeaves => {
                Self::MotionBlocking.counts(block) && !block.is_leaves()
            }
        }
    }
}

/// Those of one chunk, by column and map. They are atomic only because a patched stage's chunks must
/// be `Sync`; one thread uses them, so no ordering has a partner.
pub(crate) struct Heights(Box<[[AtomicI16; 6]; 256]>);

impl Default for Heights {
    fn default() -> Self {
        Self(Box::new([const { [const { AtomicI16::new(UNKNOWN) }; 6] }; 256]))
    }
}

impl Heights {
    #[inline]
    pub fn get(&self, column: usize, map: Heightmap, find: impl FnOnce() -> i32) -> i32 {
        let kept = &self.0[column][map as usize];
        if kept.load(Relaxed) == UNKNOWN {
            kept.store(find() as i16, Relaxed);
        }
        kept.load(Relaxed).into()
    }

    #[inline]
    pub fn note_write(&mut self, column: usize, y: i32) {
        for height in self.0[column][..LIVE].iter_mut().map(AtomicI16::get_mut) {
            *height = if y as i16 + 1 >= *height { UNKNOWN } else { *height };
        }
    }
}
