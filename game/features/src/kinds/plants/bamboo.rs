//! One stalk of bamboo, at times in a patch of podzol. It draws its height, whether it has a patch, and
//! that patch's radius.

use crate::prelude::*;

const MAX_RADIUS: i32 = 4;

struct Bamboo {
    podzol_chance: f32,
    becomes_podzol: Blocks,
}

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Bamboo {
        podzol_chance: config.get("probability")?.float_in(0.0..=1.0)?,
        becomes_podzol: reader.tag("beneath_bamboo_podzol_replaceable", config)?,
    }))
}

impl Feature for Bamboo {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !level.is_air(origin) {
            return false;
        }
        if survives(level, origin, block!("bamboo")) {
            let height = 5 + random.below(12);
            if random.float() < self.podzol_chance {
                self.spread_podzol(level, origin, random.between(1, MAX_RADIUS));
            }
            grow(level, origin, height);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let radius = if self.podzol_chance > 0.0 { MAX_RADIUS } else { 0 };
        Footprint::square(radius, 1).and(Footprint::new(0, 0, 20))
    }
}

impl Bamboo {
    fn spread_podzol(&self, level: &mut Level<'_>, origin: Pos, radius: i32) {
        for x in -radius..=radius {
            for z in (-radius..=radius).filter(|z| x * x + z * z <= radius * radius) {
                let column = origin.offset(x, 0, z);
                let top =
                    column.at_y(level.height(Heightmap::WorldSurface, column.x, column.z) - 1);
                if self.becomes_podzol.contains(level.get(top)) {
                    level.set(top, block!("podzol"));
                }
            }
        }
    }
}

fn grow(level: &mut Level<'_>, origin: Pos, height: i32) {
    let room = (0..height).find(|y| !level.is_air(origin.up(*y))).unwrap_or(height);
    for y in 0..room {
        level.set(origin.up(y), block!("bamboo[age=1,leaves=none,stage=0]"));
    }
    if room >= 3 {
        // As in the game, the top takes the place of whatever stopped the stalk.
        level.set(origin.up(room), block!("bamboo[age=1,leaves=large,stage=1]"));
        level.set(origin.up(room - 1), block!("bamboo[age=1,leaves=large,stage=0]"));
        level.set(origin.up(room - 2), block!("bamboo[age=1,leaves=small,stage=0]"));
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_stalk_has_leaves_at_its_top_and_at_times_podzol() {
        let runs = Bed::new(&[("grass_block", 64)]).runs("sample:bamboo", ORIGIN);
        assert!(runs.iter().any(|run| run.count("podzol") >= 5));
        for run in runs {
            let height = run.count("bamboo") as i32;
            assert!((6..=17).contains(&height), "{height}");
            assert_eq!(run.writes[&ORIGIN.up(height - 1)].property("stage"), Some("1"));
        }
    }
}
