//! What a ruined portal does to its surroundings, once its template stands. None of it is clipped.
//!
//! First netherrack spreads over the ground, then it drips from under the portal, and last vines and
//! leaves grow. Each goes through its blocks in turn, and draws as it goes.

use chunkboard_features::internal::{
    Bits, Block, Blocks, Direction, Draws, Heightmap, Level, Pos, Random, State, block,
};
use chunkboard_voxel::Shape;

use super::setup::{Placement, Setup};
use crate::Bounds;

/// By distance, the chance that a column gets netherrack.
const SPREAD: [f32; 14] = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.9, 0.9, 0.8, 0.7, 0.6, 0.4, 0.2];
/// No netherrack lies further from the portal's middle.
pub(super) const RADIUS: i32 = SPREAD.len() as i32 - 1;
/// Or further above or below its floor.
const MAX_STEP: i32 = 3;
const MAX_DRIP: i32 = 8;
/// That netherrack is magma instead, unless it is cold.
pub(super) const MAGMA_CHANCE: f32 = 0.07;

pub(super) struct Decay<'a, 'l> {
    pub level: &'a mut Level<'l>,
    pub random: &'a mut Random,
    /// The template's.
    pub bounds: Bounds,
    pub setup: &'a Setup,
    pub is_cold: bool,
    pub protected: &'a Blocks,
}

impl Decay<'_, '_> {
    pub fn run(mut self) {
        self.spread();
        let Bounds { min, max } = self.bounds;
        for x in min[0] + 1..max[0] {
            for at in (min[2] + 1..max[2]).map(|z| Pos::new(x, min[1], z)) {
                if self.level.get(at) == block!("netherrack") {
                    self.drip(at.below());
                }
            }
        }
        for at in Pos::from(min).between(max.into()) {
            if self.setup.has_vines {
                self.vine(at);
            }
            if self.setup.is_overgrown {
                self.leaves(at);
            }
        }
    }

    /// The smaller the portal, the less far it may spread.
    fn spread(&mut self) {
        let [width, _, depth] = self.bounds.size();
        let head_start = self.random.below((8 - (width + depth) / 4).max(1));
        let middle = Pos::from(self.bounds.center());
        for x in -RADIUS..=RADIUS {
            for z in -RADIUS..=RADIUS {
                let Some(&chance) = SPREAD.get((x.abs() + z.abs() + head_start) as usize) else {
                    continue;
                };
                if self.random.double() < chance.into()
                    && let Some(at) = self.ground(middle.offset(x, 0, z))
                {
                    self.rack(at);
                    if self.setup.is_overgrown {
                        self.leaves(at);
                    }
                    self.drip(at.below());
                }
            }
        }
    }

    /// The block of a column that netherrack may replace.
    fn ground(&self, column: Pos) -> Option<Pos> {
        let floor = self.bounds.min[1];
        let top = |map| self.level.height(map, column.x, column.z) - 1;
        let placement = self.setup.placement;
        let at = column.at_y(match placement {
            Placement::OnOceanFloor => top(Heightmap::OceanFloorWg),
            Placement::OnLand => top(Heightmap::WorldSurfaceWg),
            Placement::PartlyBuried
            | Placement::InMountain
            | Placement::Underground
            | Placement::InNether => top(Heightmap::WorldSurfaceWg).min(floor),
        });
        let block = self.level.get(at);
        let stays = block == Block::AIR
            || block == block!("obsidian")
            || self.protected.contains(block)
            || block.has_lava() && placement != Placement::InNether;
        ((at.y - floor).abs() <= MAX_STEP && !stays).then_some(at)
    }

    fn rack(&mut self, at: Pos) {
        let is_magma = !self.is_cold && self.random.float() < MAGMA_CHANCE;
        self.level.set(at, if is_magma { block!("magma_block") } else { block!("netherrack") });
    }

    fn drip(&mut self, from: Pos) {
        self.rack(from);
        for depth in 1..=MAX_DRIP {
            if self.random.float() >= 0.5 {
                break;
            }
            self.rack(from.up(-depth));
        }
    }

    fn leaves(&mut self, on: Pos) {
        if self.random.float() < 0.5
            && self.level.get(on) == block!("netherrack")
            && self.level.is_air(on.above())
        {
            self.level.set(on.above(), block!("jungle_leaves[persistent=true]"));
        }
    }

    fn vine(&mut self, on: Pos) {
        let wall = self.level.get(on);
        if wall.is_air() || wall.is(block!("vine")) {
            return;
        }
        let side = self.random.pick(&Direction::COMPASS);
        if self.level.is_air(on.beside(side)) && collides_all_over(wall, side) {
            self.level.set(on.beside(side), block!("vine").having(side.opposite().name(), true));
        }
    }
}

/// Whether a block's collision shape fills one of its four sides. Leaves do, though nothing can stand on
/// them; soul sand and mud are too low.
fn collides_all_over(block: Block, side: Direction) -> bool {
    let reaches_top = block.boxes(Shape::Collision).iter().any(|&[.., top, _]| top >= 16.0);
    block.is_full_cube() || block.has_full_face(side) && reaches_top
}
