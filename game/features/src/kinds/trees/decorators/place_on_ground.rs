//! Blocks on the open ground around the base, such as leaf litter. Each try draws x, y and z.

use super::decorator::{Decorator, Outline, Parts, Site};
use crate::kinds::trees::settings::provided;
use crate::prelude::*;

pub struct PlaceOnGround {
    tries: i32,
    radius: i32,
    height: i32,
    provider: Provider,
}

impl PlaceOnGround {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self {
            tries: at.or("tries", 128, |value| limited(value, 1, 1 << 16))?,
            radius: at.or("radius", 2, |value| limited(value, 0, 256))?,
            height: at.or("height", 1, |value| limited(value, 0, 4096))?,
            provider: Provider::read(reader, at.get("block_state_provider")?)?,
        })
    }
}

impl Decorator for PlaceOnGround {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        let base = tree.base(site.level);
        let Some(&first) = base.first() else { return };
        let min =
            base.iter().fold(first, |min, at| Pos::new(min.x.min(at.x), at.y, min.z.min(at.z)));
        let max =
            base.iter().fold(first, |max, at| Pos::new(max.x.max(at.x), at.y, max.z.max(at.z)));
        let margin = Pos::new(self.radius, self.height, self.radius);
        let min = min - margin;
        let max = max + margin;
        for _ in 0..self.tries {
            let x = site.random.between(min.x, max.x);
            let y = site.random.between(min.y, max.y);
            let z = site.random.between(min.z, max.z);
            let at = Pos::new(x, y + 1, z);
            let old = site.level.get(at);
            if (old.is_air() || old.is(block!("vine")))
                && site.level.get(at.below()).is_opaque_cube()
                && site.level.height(Heightmap::MotionBlockingNoLeaves, x, z) <= at.y
            {
                site.provide(at, &self.provider);
            }
        }
    }

    fn footprint(&self, tree: Outline) -> Footprint {
        let reach = tree.wood.writes + self.radius;
        provided(Footprint::new(reach, reach, self.tries as u64), &self.provider)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn they_lie_on_the_ground_within_the_radius() {
        for run in grown("tree_bees") {
            let litter = places(&run, "moss_carpet");
            assert!(!litter.is_empty() && litter.iter().all(|at| at.y == 0 && aside(*at) <= 3));
        }
    }
}
