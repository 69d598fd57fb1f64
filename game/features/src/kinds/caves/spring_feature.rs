//! One block of a fluid in a wall, which starts to flow when the chunk runs. It draws nothing.

use crate::prelude::*;

const SIDES: [Direction; 5] =
    [Direction::West, Direction::East, Direction::North, Direction::South, Direction::Down];
const FLUIDS: [&str; 5] = ["empty", "water", "flowing_water", "lava", "flowing_lava"];

struct Spring {
    fluid: Block,
    needs_rock_below: bool,
    rock_count: i32,
    hole_count: i32,
    rock: Blocks,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Spring {
        fluid: block_of_fluid(at.get("state")?)?,
        needs_rock_below: at.or("requires_block_below", true, At::flag)?,
        rock_count: at.or("rock_count", 4, At::int)?,
        hole_count: at.or("hole_count", 1, At::int)?,
        rock: reader.blocks(at.get("valid_blocks")?)?,
    }))
}

/// The block that stands for a fluid's state.
fn block_of_fluid(at: At<'_>) -> Result<Block> {
    let property = |key| at.maybe("Properties")?.maybe(key)?.as_text();
    let amount = property("level").and_then(|text| text.parse::<u8>().ok());
    let amount = amount.filter(|amount| (1..=8).contains(amount)).unwrap_or(1);
    let level = if property("falling") == Some("false") { 8 - amount } else { 16 - amount };
    let name = at.get("Name")?;
    match name.name()?.strip_prefix("minecraft:") {
        Some("empty") => Ok(Block::AIR),
        Some("water") => Ok(Block::WATER),
        Some("lava") => Ok(Block::LAVA),
        Some("flowing_water") => Ok(Block::WATER.having("level", level)),
        Some("flowing_lava") => Ok(Block::LAVA.having("level", level)),
        _ => Err(name.unknown("fluid", FLUIDS.into_iter())),
    }
}

impl Feature for Spring {
    fn place(&self, level: &mut Level<'_>, _: &mut Random, origin: Pos) -> bool {
        let is_rock = |at| self.rock.contains(level.get(at));
        let count = |test: &dyn Fn(Pos) -> bool| {
            SIDES.into_iter().filter(|&side| test(origin.beside(side))).count() as i32
        };
        let fits = is_rock(origin.above())
            && (!self.needs_rock_below || is_rock(origin.below()))
            && (level.is_air(origin) || is_rock(origin))
            && count(&is_rock) == self.rock_count
            && count(&|at| level.is_air(at)) == self.hole_count;
        if fits {
            level.set(origin, self.fluid);
            level.tick_fluid(origin, self.fluid);
        }
        fits
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(0, 1, 7)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_spring_needs_exactly_one_way_out() {
        let mut bed = Bed::new(&[("stone", 70)]);
        for (hole, springs) in [([8, 3, 8], 0), ([9, 0, 8], 1), ([7, 0, 8], 0)] {
            bed = bed.block(hole, "air");
            let run = &bed.runs("sample:spring_feature", ORIGIN)[0];
            assert_eq!([run.count("water"), run.events.len()], [springs; 2]);
        }
    }
}
