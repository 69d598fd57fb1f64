//! A branching cluster of glowstone under a ceiling. It draws x, y and z of each of 1,500 places, which
//! join it if they touch exactly one block of glowstone.

use super::touching::touches_one;
use crate::kinds::stray::stray;
use crate::prelude::*;

const TRIES: u64 = 1500;

struct GlowstoneBlob;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(GlowstoneBlob))
}

impl Feature for GlowstoneBlob {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let ceilings = [block!("netherrack"), block!("basalt"), block!("blackstone")];
        if !level.is_air(origin) || !ceilings.contains(&level.get(origin.above()).default_state()) {
            return false;
        }
        let glowstone = block!("glowstone");
        level.set(origin, glowstone);
        for _ in 0..TRIES {
            let at = origin.offset(stray(random, 8), -random.below(12), stray(random, 8));
            if level.is_air(at) && touches_one(level, at, |block| block == glowstone) {
                level.set(at, glowstone);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(7, 8, 7 * TRIES)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_cluster_branches_without_loops() {
        for run in Bed::new(&[("air", 65), ("netherrack", 1)]).runs("sample:glowstone_blob", ORIGIN)
        {
            let neighbours =
                run.writes.keys().flat_map(|at| Direction::ALL.map(|side| at.beside(side)));
            let joins = neighbours.filter(|at| run.writes.contains_key(at)).count() / 2;
            assert_eq!(joins + 1, run.count("glowstone"));
        }
    }
}
