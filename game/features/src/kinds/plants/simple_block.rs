//! One block, or both halves of a tall plant, wherever it can stay. What was there does not matter. It
//! draws the state before it looks at anything.

use std::sync::LazyLock;

use super::pale_moss_carpet;
use crate::prelude::*;

static TALL_PLANTS: LazyLock<Vec<Block>> = LazyLock::new(|| {
    let names = "tall_grass large_fern sunflower lilac rose_bush peony pitcher_plant pitcher_crop \
        small_dripleaf tall_seagrass";
    names.split_whitespace().map(|name| Block::named(name).expect("the game has it")).collect()
});

struct SimpleBlock {
    provider: Provider,
    schedules_tick: bool,
}

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(SimpleBlock {
        provider: Provider::read(reader, config.get("to_place")?)?,
        schedules_tick: config.or("schedule_tick", false, At::flag)?,
    }))
}

impl Feature for SimpleBlock {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let Some(state) = self.provider.optional_state(level, random, origin) else { return false };
        if !survives(level, origin, state) {
            return false;
        }
        if TALL_PLANTS.contains(&state.default_state()) {
            if !level.is_air(origin.above()) {
                return false;
            }
            for (at, half) in [(origin, "lower"), (origin.above(), "upper")] {
                let is_wet = level.get(at).has_water();
                level.set(at, state.having("half", half).having("waterlogged", is_wet));
            }
        } else if state.is(block!("pale_moss_carpet")) {
            pale_moss_carpet::lay(level, origin);
        } else {
            level.set(origin, state);
        }
        if self.schedules_tick {
            level.tick_block(origin, level.get(origin));
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(0, self.provider.reach().max(1), 2)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_tall_plant_has_both_halves_or_neither() {
        let bed = Bed::new(&[("grass_block", 64)]);
        let run = bed.runs("sample:simple_block_tall", ORIGIN).remove(0);
        let halves: Vec<_> = run.writes.values().map(|state| state.property("half")).collect();
        assert_eq!(halves, [Some("lower"), Some("upper")]);

        let run =
            bed.block(ORIGIN.above(), "stone").runs("sample:simple_block_tall", ORIGIN).remove(0);
        assert!(!run.succeeded && run.writes.is_empty());
    }

    #[test]
    fn a_plain_block_replaces_what_is_there_and_gets_its_tick() {
        let run = Bed::new(&[("stone", 70)]).runs("sample:simple_block", ORIGIN).remove(0);
        assert_eq!(run.count("pumpkin"), 1);
        assert_eq!(run.events.len(), 1);
    }
}
