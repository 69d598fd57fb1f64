//! A patch of small plants on nylium. Each try draws x, y and z, and then its state, whether or not that
//! has room.

use crate::kinds::stray::stray;
use crate::prelude::*;

struct NetherForestVegetation {
    state_provider: Provider,
    spread_width: i32,
    spread_height: i32,
    nylium: Blocks,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(NetherForestVegetation {
        state_provider: Provider::read(reader, at.get("state_provider")?)?,
        spread_width: limited(at.get("spread_width")?, 1, 256)?,
        spread_height: limited(at.get("spread_height")?, 1, 4096)?,
        nylium: reader.tag("minecraft:nylium", at)?,
    }))
}

impl Feature for NetherForestVegetation {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let is_within = level.min_y() < origin.y && origin.y < level.max_y();
        if !is_within || !self.nylium.contains(level.get(origin.below())) {
            return false;
        }
        let width = self.spread_width;
        let mut has_written = false;
        for _ in 0..width * width {
            let at = origin.offset(
                stray(random, width),
                stray(random, self.spread_height),
                stray(random, width),
            );
            let plant = self.state_provider.state(level, random, at);
            if level.is_air(at) && at.y > level.min_y() && survives(level, at, plant) {
                level.set(at, plant);
                has_written = true;
            }
        }
        has_written
    }

    fn footprint(&self) -> Footprint {
        let plant = Footprint::new(0, self.state_provider.reach().max(1), 2);
        plant.moved(self.spread_width - 1).times(self.spread_width * self.spread_width)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn plants_grow_on_nylium_only() {
        let on = |ground| Bed::new(&[(ground, 64)]).runs("sample:nether_forest_vegetation", ORIGIN);
        assert!(
            on("warped_nylium")
                .iter()
                .all(|run| run.succeeded && run.writes.keys().all(|at| at.y == 0))
        );
        assert!(on("dirt").iter().all(|run| run.writes.is_empty()));
    }

    #[test]
    fn an_absurd_spread_is_refused() {
        let plant = json!({"type": "simple_state_provider", "state": {"Name": "warped_roots"}});
        let config = json!({"state_provider": plant, "spread_width": 70000, "spread_height": 1});
        let error =
            Bed::new(&[]).error(json!({"type": "nether_forest_vegetation", "config": config}));
        assert!(error.contains("spread_width") && error.contains("limit of 256"), "{error}");
    }
}
