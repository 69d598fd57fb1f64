//! A lump of blue ice on packed ice under the sea. It draws y, x and z of each of 200 places, which join
//! it if they touch blue ice.

use crate::prelude::*;

struct BlueIce;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(BlueIce))
}

impl Feature for BlueIce {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let is_wet = |at| level.get(at).is(Block::WATER);
        let holds = |side| {
            side != Direction::Down && level.get(origin.beside(side)) == block!("packed_ice")
        };
        let is_in_sea =
            origin.y < level.world().sea_level && (is_wet(origin) || is_wet(origin.below()));
        if !is_in_sea || !Direction::ALL.into_iter().any(holds) {
            return false;
        }
        let blue_ice = block!("blue_ice");
        let yielding = [Block::WATER, block!("packed_ice"), block!("ice")];
        level.set(origin, blue_ice);
        for _ in 0..200 {
            let y = random.below(5) - random.below(6);
            let spread = 3 + (y / 2).min(0);
            let mut stray = || random.below(spread) - random.below(spread);
            let at = origin.offset(stray(), y, stray());
            let block = level.get(at).default_state();
            let has_room = block.is_air() || yielding.contains(&block);
            if has_room
                && Direction::ALL.into_iter().any(|side| level.get(at.beside(side)) == blue_ice)
            {
                level.set(at, blue_ice);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(2, 3, 1400)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn blue_ice_grows_beside_packed_ice_but_not_on_it() {
        let with_ice =
            |at| Bed::new(&[("water", 80)]).block(at, "packed_ice").runs("sample:blue_ice", ORIGIN);
        assert!(with_ice(ORIGIN.above()).iter().all(|run| run.count("blue_ice") > 5));
        assert!(with_ice(ORIGIN.below()).iter().all(|run| run.writes.is_empty()));
    }
}
