//! Single leaves scattered around the anchor. Each draws twice for x, for y and for z.

use super::placer::{Crown, FoliagePlacer, Widest};
use crate::kinds::stray::stray;
use crate::kinds::trees::growth::Growth;
use crate::prelude::*;

pub struct RandomSpread {
    height: Ints,
    attempts: i32,
}

impl RandomSpread {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        let attempts = at.get("leaf_placement_attempts")?.int_in(0..=256)?;
        let radius = at.get("radius")?;
        if attempts > 0 && Ints::read(radius)?.least() < 1 {
            return Err(radius
                .unsupported("the game fails when it scatters leaves within a radius below 1"));
        }
        Ok(Self { height: Ints::read_in(at.get("foliage_height")?, 1..=512)?, attempts })
    }
}

impl FoliagePlacer for RandomSpread {
    fn height(&self, random: &mut Random, _: i32) -> i32 {
        self.height.draw(random)
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        for _ in 0..self.attempts {
            let offset =
                [crown.radius, crown.height, crown.radius].map(|bound| stray(growth.random, bound));
            growth.leaf(crown.anchor.at + offset.into());
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        let reach = (widest.radius - 1).max(0);
        Footprint::new(reach, reach, self.attempts as u64)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn leaves_stay_near_the_logs() {
        for run in grown("tree_bending") {
            let logs = logs(&run);
            assert!(leaves(&run).len() > 30);
            assert!(leaves(&run).iter().all(|at| logs.iter().any(|log| log.manhattan(*at) <= 5)));
        }
    }
}
