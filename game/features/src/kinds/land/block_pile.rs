//! A heap of up to two layers, such as a village's hay. It draws its reach along x and z. Then for each
//! block of that box, x fastest and z slowest, it draws whether it takes part, on a path once more, and
//! its state.

use crate::prelude::*;

struct BlockPile {
    state_provider: Provider,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(BlockPile { state_provider: Provider::read(reader, at.get("state_provider")?)? }))
}

fn bears(ground: Block, random: &mut Random) -> bool {
    if ground == block!("dirt_path") { random.flag() } else { ground.has_full_face(Direction::Up) }
}

impl Feature for BlockPile {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if origin.y < level.min_y() + 5 {
            return false;
        }
        let reach = Pos::new(2 + random.below(2), 0, 2 + random.below(2));
        for at in (origin - reach).between((origin + reach).above()) {
            let distance_squared = at.at_y(origin.y).distance_squared(origin) as f32;
            let is_chosen = distance_squared <= random.float() * 10.0 - random.float() * 6.0
                || random.float() < 0.031;
            if is_chosen && level.is_air(at) && bears(level.get(at.below()), random) {
                let state = self.state_provider.state(level, random, at);
                level.set(at, state);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(0, self.state_provider.reach(), 98).moved(3)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn nothing_in_a_pile_floats() {
        let runs = Bed::new(&[("dirt", 64)]).runs("sample:block_pile", ORIGIN);
        assert!(runs.iter().any(|run| run.writes.keys().any(|at| at.y == 1)));
        for run in runs {
            assert!(run.writes.keys().all(|at| at.y == 0 || run.writes.contains_key(&at.below())));
        }
    }
}
