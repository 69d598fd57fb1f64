//! Which tiles, of which levels, cover the world around some viewers. Pure.

use chunkboard_stepper::{Area, ChunkPos};
use rustc_hash::FxHashSet;

/// A square of the world at one level of detail. A tile of level `n` is 2ⁿ chunks wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tile {
    /// 0 for one chunk.
    pub level: u8,
    /// In tiles of its level.
    pub pos: ChunkPos,
}

impl Tile {
    /// The chunks that it stands for.
    pub fn area(self) -> Area {
        let (ChunkPos { x, y, z }, last) = (self.pos, (1 << self.level) - 1);
        let corner = ChunkPos::xyz(x << self.level, y, z << self.level);
        Area::between(corner, corner.offset((last, last)))
    }

    /// The tiles that hold it, from the next level up to `top`.
    pub(crate) fn ancestors(self, top: u8) -> impl Iterator<Item = Tile> {
        (self.level + 1..=top).map(move |level| {
            let (ChunkPos { x, y, z }, up) = (self.pos, level - self.level);
            Tile { level, pos: ChunkPos::xyz(x >> up, y, z >> up) }
        })
    }

    pub(crate) fn children(self) -> [Tile; 4] {
        let corner = ChunkPos::xyz(2 * self.pos.x, self.pos.y, 2 * self.pos.z);
        [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|it| Tile { level: self.level - 1, pos: corner.offset(it) })
    }

    /// How far its nearest and its furthest chunk are from `pos`, along x or z.
    pub(crate) fn distances(self, pos: ChunkPos) -> [u32; 2] {
        let (min, max) = (self.area().min(), self.area().max());
        let axes = [(pos.x, min.x, max.x), (pos.z, min.z, max.z)].map(|(at, low, high)| {
            [at.abs_diff(at.clamp(low, high)), at.abs_diff(low).max(at.abs_diff(high))]
        });
        [0, 1].map(|end| axes[0][end].max(axes[1][end]))
    }
}

/// A quadtree. Its leaves do not overlap, and leave no gap.
#[derive(Default)]
pub(crate) struct Tiling {
    pub leaves: FxHashSet<Tile>,
    pub split: FxHashSet<Tile>,
}

impl Tiling {
    /// Around each viewer, chunks as far as its distance allows, then at least `rings` tiles of each
    /// level up to `top`, which is not 0. Tiles wholly outside `limit` are left out.
    pub fn plan(&mut self, viewers: &[(ChunkPos, u32)], top: u8, rings: u32, limit: Area) {
        let reach = |distance: u32, level: u8| distance + rings * ((2 << level) - 2);
        let mut open = Vec::new();
        for &(pos, distance) in viewers {
            let around = Area::square(pos, reach(distance, top));
            let [min, max] =
                [around.min(), around.max()].map(|it| (it.x >> top, limit.min().y, it.z >> top));
            open.extend(Area::between(min, max).positions().map(|pos| Tile { level: top, pos }));
        }
        self.leaves.clear();
        self.split.clear();
        while let Some(tile) = open.pop() {
            let (min, max) = (tile.area().min(), tile.area().max());
            if max.x < limit.min().x
                || max.z < limit.min().z
                || min.x > limit.max().x
                || min.z > limit.max().z
            {
                continue;
            }
            // Chunks come only through a view, so all four must be in one.
            let splits = |&(pos, distance): &(ChunkPos, u32)| match tile.level {
                0 => false,
                1 => tile.distances(pos)[1] <= distance,
                level => tile.distances(pos)[0] <= reach(distance, level - 1),
            };
            if !viewers.iter().any(splits) {
                self.leaves.insert(tile);
            } else if self.split.insert(tile) {
                open.extend(tile.children());
            }
        }
    }
}
