//! Magma in the floor below some water. Each block of a cube draws one float, before it is looked at.

use super::gap::{Gap, is_open};
use crate::blocks::hides;
use crate::prelude::*;

struct UnderwaterMagma {
    search_range: i32,
    radius: i32,
    chance: f32,
}

pub(super) fn read(_: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(UnderwaterMagma {
        search_range: at.get("floor_search_range")?.int_in(0..=512)?,
        radius: at.get("placement_radius_around_floor")?.int_in(0..=64)?,
        chance: at.get("placement_probability_per_valid_position")?.float_in(0.0..=1.0)?,
    }))
}

/// Whether a block is part of the ground, and can be seen only from above.
fn is_sunk(level: &Level<'_>, at: Pos) -> bool {
    let is_hidden = |side| hides(level.get(at.beside(side)), side.opposite());
    !is_open(level.get(at))
        && is_hidden(Direction::Down)
        && Direction::COMPASS.into_iter().all(is_hidden)
}

impl Feature for UnderwaterMagma {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let is_water = |block: Block| block.is(Block::WATER);
        let gap = Gap::around(level, origin, self.search_range, is_water, |_| true);
        let Some(floor) = gap.and_then(|gap| gap.floor) else { return false };
        let middle = origin.at_y(floor);
        let corner = Pos::from([self.radius; 3]);
        let mut has_placed = false;
        for at in (middle - corner).between(middle + corner) {
            if random.float() < self.chance && is_sunk(level, at) {
                level.set(at, block!("magma_block"));
                has_placed = true;
            }
        }
        has_placed
    }

    fn footprint(&self) -> Footprint {
        let search = Footprint::square(0, 2 * self.search_range);
        Footprint::square(self.radius, 2 * self.radius + 1).and(search)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn magma_replaces_the_floor_and_never_the_water() {
        let bed = Bed::new(&[("stone", 62), ("water", 8)]);
        for run in bed.runs("sample:underwater_magma", ORIGIN) {
            assert!(run.count("magma_block") > 10);
            assert!(run.writes.keys().all(|at| (-5..=-3).contains(&at.y)));
        }
    }
}
