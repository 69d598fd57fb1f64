//! The ways in which all pieces of a mineshaft read and write, within their clip.

use chunkboard_features::internal::{Block, Direction, Heightmap, Pos, State, block};

use super::mine::Mine;
use crate::Bounds;
use crate::placing::Placing;

pub(super) struct Miner<'p, 'a, 'l> {
    pub placing: &'p mut Placing<'a, 'l>,
    pub mine: &'p Mine,
    cave_air: Block,
}

impl<'p, 'a, 'l> Miner<'p, 'a, 'l> {
    pub fn new(placing: &'p mut Placing<'a, 'l>, mine: &'p Mine) -> Self {
        Self { placing, mine, cave_air: block!("cave_air") }
    }

    /// Whether this chunk's share of the piece is left out, for its biome or for a liquid that touches it.
    pub fn is_barred(&self) -> bool {
        let level = &*self.placing.level;
        let Bounds { min, max } = self.placing.clipped(self.placing.bounds.grown(1));
        let middle = Pos::from([0, 1, 2].map(|axis| (min[axis] + max[axis]) / 2));
        if self.mine.blocking.as_ref().is_some_and(|biomes| biomes.has(level.biome(middle))) {
            return true;
        }
        for y in min[1]..=max[1] {
            for z in min[2]..=max[2] {
                let is_liquid = |x| level.get(Pos::new(x, y, z)).is_liquid();
                let is_on_a_face = y == min[1] || y == max[1] || z == min[2] || z == max[2];
                let has_liquid = match is_on_a_face {
                    true => (min[0]..=max[0]).any(is_liquid),
                    false => is_liquid(min[0]) || is_liquid(max[0]),
                };
                if has_liquid {
                    return true;
                }
            }
        }
        false
    }

    /// A block, but air outside the clip.
    #[inline]
    pub fn look(&self, at: Pos) -> Block {
        if self.placing.has(at) { self.placing.level.get(at) } else { Block::AIR }
    }

    /// Whether the block above is in the clip, and was under the ground before any structure came.
    #[inline]
    pub fn is_covered(&self, at: Pos) -> bool {
        self.placing.has(at.above())
            && at.y + 1 < self.placing.level.height(Heightmap::OceanFloorWg, at.x, at.z)
    }

    /// Writes within the clip, but not over timber. Returns whether it did.
    #[inline]
    pub fn put(&mut self, at: Pos, block: Block) -> bool {
        self.placing.has(at) && self.put_unclipped(at, block)
    }

    #[inline]
    fn put_unclipped(&mut self, at: Pos, block: Block) -> bool {
        let level = &mut *self.placing.level;
        !self.mine.is_built_of(level.get(at)) && level.set_unmarked(at, block)
    }

    /// The same for a fence or a torch, which the game fits to its neighbours later.
    pub fn put_marked(&mut self, at: Pos, block: Block) {
        if self.put(at, block) {
            self.placing.level.mark(at);
        }
    }

    pub fn fill(&mut self, bounds: Bounds, block: Block) {
        let Bounds { min, max } = self.placing.clipped(bounds);
        for y in min[1]..=max[1] {
            for z in min[2]..=max[2] {
                for x in min[0]..=max[0] {
                    self.put_unclipped(Pos::new(x, y, z), block);
                }
            }
        }
    }

    pub fn carve(&mut self, bounds: Bounds) {
        self.fill(bounds, self.cave_air);
    }

    #[inline]
    pub fn carve_block(&mut self, at: Pos) {
        self.put(at, self.cave_air);
    }

    /// Lays planks over the gaps under the whole piece, where it is under the ground.
    pub fn lay_floor(&mut self) {
        let Bounds { min, max } = self.placing.clipped(self.placing.bounds);
        let y = self.placing.bounds.min[1] - 1;
        for z in min[2]..=max[2] {
            for x in min[0]..=max[0] {
                let at = Pos::new(x, y, z);
                if !self.placing.level.get(at).has_full_face(Direction::Up) && self.is_covered(at) {
                    self.placing.level.set_unmarked(at, self.mine.planks);
                }
            }
        }
    }
}
