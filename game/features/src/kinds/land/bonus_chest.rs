//! A chest among torches, somewhere on the surface of the origin's chunk. It shuffles the chunk's x and
//! then its z, and draws the seed of the loot.

use chunkboard_voxel::Support;

use crate::prelude::*;
use crate::saved::loot_data;

const LOOT: &str = "minecraft:chests/spawn_bonus_chest";

struct BonusChest;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(BonusChest))
}

/// The 16 coordinates of the chunk that has this one.
fn shuffled(random: &mut Random, within: i32) -> [i32; 16] {
    let mut all = std::array::from_fn(|nth| (within & !15) + nth as i32);
    random.shuffle(&mut all);
    all
}

impl Feature for BonusChest {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let all_x = shuffled(random, origin.x);
        let all_z = shuffled(random, origin.z);
        let surface = |x, z| Pos::new(x, level.height(Heightmap::MotionBlockingNoLeaves, x, z), z);
        let mut places =
            all_x.into_iter().flat_map(|x| all_z.into_iter().map(move |z| surface(x, z)));
        let Some(chest) = places.find(|at| !level.get(*at).collides()) else { return false };
        level.set(chest, block!("chest"));
        level.set_block_entity(chest, loot_data(LOOT, random.long()));
        for at in Direction::COMPASS.map(|side| chest.beside(side)) {
            if level.get(at.below()).is_sturdy(Direction::Up, Support::Center) {
                level.set(at, block!("torch"));
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(16, 16, 260)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_chest_with_loot_stands_among_four_torches() {
        for run in Bed::new(&[("dirt", 70)]).runs("sample:bonus_chest", ORIGIN) {
            assert_eq!([run.count("chest"), run.count("torch"), run.events.len()], [1, 4, 1]);
            assert!(run.writes.keys().all(|at| at.y == 6));
        }
    }
}
