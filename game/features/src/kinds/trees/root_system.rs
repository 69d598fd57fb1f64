//! A feature on the ground above a cave, with roots down to that cave. It climbs until the feature can
//! be placed. Then it draws x and z for the roots of each layer from the bottom up, and x, y and z for
//! each hanging root.

use super::settings::provided;
use crate::kinds::stray::stray;
use crate::prelude::*;

struct RootSystem {
    feature: Arc<Placed>,
    allowed_position: Predicate,
    column_height: i32,
    /// So many blocks above the feature's origin must be open.
    headroom: i32,
    /// So many blocks, from the origin up, may be water.
    water_depth: i32,
    level_test_distance: i32,
    max_level_deviation: i32,
    replaceable: Blocks,
    roots: Roots,
    hanging: Roots,
    hanging_span: i32,
}

struct Roots {
    provider: Provider,
    radius: i32,
    attempts: i32,
}

impl Roots {
    /// From the keys that start with `name`.
    fn read(reader: &mut Reader<'_>, at: At<'_>, name: &str) -> Result<Self> {
        Ok(Self {
            provider: Provider::read(reader, at.get(&format!("{name}_state_provider"))?)?,
            radius: at.get(&format!("{name}_radius"))?.int_in(1..=64)?,
            attempts: at.get(&format!("{name}_placement_attempts"))?.int_in(1..=256)?,
        })
    }

    fn footprint(&self) -> Footprint {
        provided(Footprint::new(self.radius - 1, self.radius, 1), &self.provider)
            .times(self.attempts)
    }
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(RootSystem {
        feature: Placed::read(reader, at.get("feature")?)?,
        allowed_position: Predicate::read(reader, at.get("allowed_tree_position")?)?,
        column_height: at.get("root_column_max_height")?.int_in(1..=4096)?,
        headroom: at.get("required_vertical_space_for_tree")?.int_in(1..=64)?,
        water_depth: at.get("allowed_vertical_water_for_tree")?.int_in(1..=64)?,
        level_test_distance: limited(at.get("level_test_distance")?, 0, 256)?,
        max_level_deviation: limited(at.get("max_level_deviation")?, 0, 4096)?,
        replaceable: reader.blocks(at.get("root_replaceable")?)?,
        roots: Roots::read(reader, at, "root")?,
        hanging: Roots::read(reader, at, "hanging_root")?,
        hanging_span: at.get("hanging_roots_vertical_span")?.int_in(1..=16)?,
    }))
}

impl RootSystem {
    fn has_room(&self, level: &Level<'_>, at: Pos) -> bool {
        let is_open = |y| {
            let block = level.get(at.up(y));
            block.is_air() || y < self.water_depth && block.has_water()
        };
        let is_level = |side| {
            let there = at.towards(side, self.level_test_distance);
            !level.is_air(there.up(-self.max_level_deviation))
                && level.is_air(there.up(self.max_level_deviation))
        };
        self.allowed_position.test(level, at)
            && (1..=self.headroom).all(is_open)
            && (self.level_test_distance == 0 || Direction::COMPASS.into_iter().all(is_level))
    }

    fn place_roots(&self, level: &mut Level<'_>, random: &mut Random, middle: Pos) {
        let Roots { provider, radius, attempts } = &self.roots;
        for _ in 0..*attempts {
            let at = middle.offset(stray(random, *radius), 0, stray(random, *radius));
            if self.replaceable.contains(level.get(at)) {
                level.set(at, provider.state(level, random, at));
            }
        }
    }

    fn hang_roots(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) {
        let Roots { provider, radius, attempts } = &self.hanging;
        for _ in 0..*attempts {
            let at = origin
                + [*radius, self.hanging_span, *radius].map(|bound| stray(random, bound)).into();
            if !level.is_air(at) {
                continue;
            }
            let state = provider.state(level, random, at);
            if survives(level, at, state) && level.get(at.above()).has_full_face(Direction::Down) {
                level.set(at, state);
            }
        }
    }
}

impl Feature for RootSystem {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !level.is_air(origin) {
            return false;
        }
        let surface = level.height(Heightmap::WorldSurfaceWg, origin.x, origin.z);
        for y in origin.y + 1..=surface.min(origin.y + self.column_height) {
            let at = origin.at_y(y);
            if !self.has_room(level, at) {
                continue;
            }
            let ground = level.get(at.below());
            if ground.has_lava() || !ground.is_solid() {
                break;
            }
            if self.feature.place(level, random, at) {
                for layer in origin.y..y - 1 {
                    self.place_roots(level, random, origin.at_y(layer));
                }
                self.hang_roots(level, random, origin);
                break;
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let looks = self.allowed_position.reach().max(self.level_test_distance);
        let layer = Footprint::new(0, looks, self.headroom as u64).and(self.roots.footprint());
        layer.and(self.feature.footprint()).times(self.column_height).and(self.hanging.footprint())
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;

    #[test]
    fn roots_join_a_tree_to_the_cave_below_it() {
        let bed = Bed::new(&[("stone", 50), ("air", 4), ("dirt", 10)]);
        for run in bed.runs("sample:root_system", ORIGIN.up(-11)) {
            assert!(logs(&run).contains(&ORIGIN));
            assert!(run.count("rooted_dirt") > 20 && top(&places(&run, "rooted_dirt")) == -2);
            let hanging = places(&run, "hanging_roots");
            assert!(!hanging.is_empty() && hanging.iter().all(|at| at.y == -11));
        }
    }
}
