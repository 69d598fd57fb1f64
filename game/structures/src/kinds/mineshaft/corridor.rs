//! A corridor: three blocks wide and high, with a support in the middle of each section.
//!
//! It draws for each block of its ceiling, and with spiders for each block below that. Each section
//! then draws its beam and torches, its cobwebs, two carts and the spawner. The rails come last. Most
//! of these draws are made for blocks in other chunks too.

use chunkboard_features::internal::{
    Axis, Bits, Block, Direction, Pos, State, block, spawner_data,
};

use super::frame::{Frame, sides};
use super::miner::Miner;
use super::prop;
use crate::residents;
use crate::tags::Tags;

/// The length of a corridor between two supports.
pub(super) const SECTION: i32 = 5;
/// For each cobweb beside a support: how far along from it, and its chance.
const COBWEBS: [(i32, f32); 4] = [(-1, 0.1), (1, 0.1), (-2, 0.05), (2, 0.05)];
const TORCH_CHANCE: f32 = 0.05;

#[derive(Clone, Copy)]
pub(super) struct Corridor {
    pub heading: Direction,
    pub sections: i32,
    pub has_rails: bool,
    pub has_spiders: bool,
}

impl Corridor {
    pub fn place(self, miner: &mut Miner<'_, '_, '_>) {
        let frame = Frame::new(miner.placing.bounds, self.heading);
        self.dig(miner, frame);
        let placing = &miner.placing;
        let mut lacks_spawner = self.has_spiders && placing.level.recall(placing.key).is_none();
        for middle in (0..self.sections).map(|section| 2 + SECTION * section) {
            self.support(miner, frame, middle);
            for (offset, chance) in COBWEBS {
                cobweb(miner, frame.at(0, 2, middle + offset), chance);
                cobweb(miner, frame.at(2, 2, middle + offset), chance);
            }
            for at in [frame.at(2, 0, middle - 1), frame.at(0, 0, middle + 1)] {
                if miner.placing.random.below(100) == 0 {
                    self.cart(miner, at);
                }
            }
            if lacks_spawner {
                let along = middle - 1 + miner.placing.random.below(3);
                lacks_spawner = !spawner(miner, frame.at(1, 0, along));
            }
        }
        miner.lay_floor();
        self.props(miner, frame);
        if self.has_rails {
            self.rails(miner, frame);
        }
    }

    /// How far along its last block lies.
    fn end(self) -> i32 {
        SECTION * self.sections - 1
    }

    fn dig(self, miner: &mut Miner<'_, '_, '_>, frame: Frame) {
        miner.carve(frame.stretch([0, 1], [0, self.end()]));
        for across in 0..3 {
            for along in 0..=self.end() {
                if miner.placing.random.float() <= 0.8 {
                    miner.carve_block(frame.at(across, 2, along));
                }
            }
        }
        if !self.has_spiders {
            return;
        }
        for up in 0..2 {
            for across in 0..3 {
                for at in (0..=self.end()).map(|along| frame.at(across, up, along)) {
                    if miner.placing.random.float() <= 0.6 && miner.is_covered(at) {
                        miner.put(at, block!("cobweb"));
                    }
                }
            }
        }
    }

    /// Two posts and a beam, if all of the roof above them is there.
    fn support(self, miner: &mut Miner<'_, '_, '_>, frame: Frame, along: i32) {
        if (0..3).any(|across| miner.look(frame.at(across, 3, along)).is_air()) {
            return;
        }
        let planks = miner.mine.planks;
        for (across, wall) in [0, 2].into_iter().zip(sides(self.heading)) {
            let post = miner.mine.fence.having(wall.name(), true);
            miner.put_marked(frame.at(across, 0, along), post);
            miner.put_marked(frame.at(across, 1, along), post);
            miner.put(frame.at(across, 2, along), planks);
        }
        if miner.placing.random.below(4) == 0 {
            return;
        }
        let beam = frame.at(1, 2, along);
        miner.put(beam, planks);
        for side in [self.heading.opposite(), self.heading] {
            if miner.placing.random.float() < TORCH_CHANCE {
                miner.put_marked(beam.beside(side), block!("wall_torch").having("facing", side));
            }
        }
    }

    /// One that runs along the corridor, or else across it.
    fn rail(self, runs_along: bool) -> Block {
        match runs_along == (self.heading.axis() == Axis::Z) {
            true => block!("rail[shape=north_south]"),
            false => block!("rail[shape=east_west]"),
        }
    }

    fn cart(self, miner: &mut Miner<'_, '_, '_>, at: Pos) {
        let level = &*miner.placing.level;
        if !miner.placing.has(at) || !level.is_air(at) || level.is_air(at.below()) {
            return;
        }
        let rail = self.rail(miner.placing.random.flag());
        miner.put(at, rail);
        let mut cart = residents::entity("chest_minecart", at, [0.5; 3]);
        cart.loot("abandoned_mineshaft", miner.placing.random.long()).end();
        miner.placing.level.add_entity(at, cart.0);
    }

    /// Under the first support and the last, where they stand on planks.
    fn props(self, miner: &mut Miner<'_, '_, '_>, frame: Frame) {
        for along in [2, self.end() - 2].into_iter().take(self.sections as usize) {
            for floor in [frame.at(0, -1, along), frame.at(2, -1, along)] {
                if miner.look(floor) == miner.mine.planks {
                    prop::place(miner.placing.level, miner.mine, floor);
                }
            }
        }
    }

    fn rails(self, miner: &mut Miner<'_, '_, '_>, frame: Frame) {
        let rail = self.rail(true);
        for at in (0..=self.end()).map(|along| frame.at(1, 0, along)) {
            if miner.look(at.below()).is_opaque_cube() {
                let drawn = miner.placing.random.float();
                if drawn < 0.7 || drawn < 0.9 && !miner.is_covered(at) {
                    miner.put(at, rail);
                }
            }
        }
    }
}

/// It needs two sides to hang from.
fn cobweb(miner: &mut Miner<'_, '_, '_>, at: Pos, chance: f32) {
    if miner.is_covered(at) && miner.placing.random.float() < chance {
        let holds = |side: &Direction| miner.look(at.beside(*side)).has_full_face(side.opposite());
        if Direction::ALL.into_iter().filter(holds).count() >= 2 {
            miner.put(at, block!("cobweb"));
        }
    }
}

/// Returns whether it was placed. Later chunks then place no other.
fn spawner(miner: &mut Miner<'_, '_, '_>, at: Pos) -> bool {
    if !miner.placing.has(at) || !miner.is_covered(at) {
        return false;
    }
    let placing = &mut *miner.placing;
    placing.level.set_unmarked(at, block!("spawner"));
    placing.level.set_block_entity(at, spawner_data("minecraft:cave_spider"));
    placing.level.remember(placing.key, 1);
    true
}
