//! A coral with a short trunk and branches that rise from it. It draws its block, the trunk's height,
//! the number of branches and their sides, and then each branch's length. Each
//! [piece](Coral::grow) draws as it is laid.

use super::reef::{Coral, Reef};
use crate::prelude::*;

struct CoralTree(Arc<Reef>);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(CoralTree(Reef::read(reader, config)?)))
}

impl Feature for CoralTree {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let Some(coral) = self.0.coral(random) else { return false };
        let height = random.between(1, 3);
        if (0..height).all(|y| coral.grow(level, random, origin.up(y))) {
            let branches = 2 + random.index(3);
            let mut sides = Direction::COMPASS;
            random.shuffle(&mut sides);
            for side in &sides[..branches] {
                branch(&coral, level, random, origin.up(height), *side);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(5, 5, 6 * 27)
    }
}

fn branch(
    coral: &Coral<'_>,
    level: &mut Level<'_>,
    random: &mut Random,
    fork: Pos,
    side: Direction,
) {
    let mut at = fork.beside(side);
    let mut straight = 0;
    for nth in 0..random.between(2, 6) {
        if !coral.grow(level, random, at) {
            break;
        }
        at = at.above();
        straight += 1;
        if nth == 0 || (straight >= 2 && random.float() < 0.25) {
            at = at.beside(side);
            straight = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_tree_is_of_one_species() {
        for run in Bed::new(&[("sand", 64), ("water", 20)]).runs("sample:coral_tree", ORIGIN) {
            let bodies: Vec<_> = run.writes.values().filter(|state| state.is_full_cube()).collect();
            // Sea pickles on the first piece end the trunk.
            assert!((1..=27).contains(&bodies.len()));
            assert!(bodies.iter().all(|body| **body == run.writes[&ORIGIN]));
        }
    }
}
