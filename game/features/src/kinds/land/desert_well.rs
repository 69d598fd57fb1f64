//! A well of sandstone on sand. It draws where suspicious sand lies one block under the water, and then
//! where it lies two blocks under.

use super::ground::ground_under;
use crate::prelude::*;
use crate::saved::loot_data;

const LOOT: &str = "minecraft:archaeology/desert_well";
/// The offsets of the water, in the order that it draws from.
const POOL: [Pos; 5] = [
    Pos::new(0, 0, 0),
    Pos::new(1, 0, 0),
    Pos::new(0, 0, 1),
    Pos::new(-1, 0, 0),
    Pos::new(0, 0, -1),
];

struct DesertWell;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(DesertWell))
}

/// What the well has at an offset from the middle of its water.
fn part(offset: Pos) -> Option<Block> {
    let further = offset.x.abs().max(offset.z.abs());
    let nearer = offset.x.abs().min(offset.z.abs());
    Some(match (offset.y, further, nearer) {
        (-1, 0 | 1, 0) => Block::SAND,
        (0, 0 | 1, 0) => Block::WATER,
        (1, 2, 0) | (4, 1, _) => block!("sandstone_slab"),
        (-2..=0, _, _) | (1, 2, _) | (1..=3, 1, 1) | (4, 0, 0) => block!("sandstone"),
        _ => return None,
    })
}

/// A position as the game packs it into one number.
fn packed(at: Pos) -> i64 {
    (i64::from(at.x) << 38) | (i64::from(at.z & 0x3ff_ffff) << 12) | i64::from(at.y & 0xfff)
}

impl Feature for DesertWell {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let middle = ground_under(level, origin.above());
        let mut footing = middle.offset(-2, -1, -2).between(middle.offset(2, -1, 2));
        if level.get(middle) != Block::SAND
            || footing.any(|at| level.is_air(at) && level.is_air(at.below()))
        {
            return false;
        }
        for offset in Pos::new(-2, -2, -2).between(Pos::new(2, 4, 2)) {
            if let Some(block) = part(offset) {
                level.set(middle + offset, block);
            }
        }
        for depth in [1, 2] {
            let at = middle.up(-depth) + random.pick(&POOL);
            level.set(at, block!("suspicious_sand"));
            level.set_block_entity(at, loot_data(LOOT, packed(at)));
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(2, 2, 600)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_well_hides_two_finds_and_needs_firm_ground() {
        for run in Bed::new(&[("sand", 60)]).runs("sample:desert_well", ORIGIN) {
            let counts = ["water", "sandstone_slab", "sandstone", "suspicious_sand"]
                .map(|name| run.count(name));
            assert_eq!(counts, [5, 12, 89, 2]);
            assert_eq!(run.events.len(), 2);
        }
        let crust = Bed::new(&[("air", 60), ("sand", 1)]);
        assert!(!crust.runs("sample:desert_well", ORIGIN)[0].succeeded);
    }
}
