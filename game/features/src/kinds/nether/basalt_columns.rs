//! Clumps of basalt columns that get lower away from the origin. It draws the height, whether the clumps
//! are dense, and then for each its x, y and z, and its reach if it is near enough to have any height.

use super::off_limits::OffLimits;
use crate::prelude::*;

const DENSE_CLUMPS: i32 = 50;
const DENSE_SPREAD: i32 = 5;
const SPARSE_CLUMPS: i32 = 15;
const SPARSE_SPREAD: i32 = 8;

struct BasaltColumns {
    reach: Ints,
    height: Ints,
    sea_level: i32,
    off_limits: OffLimits,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(BasaltColumns {
        reach: Ints::read_in(at.get("reach")?, 0..=3)?,
        height: Ints::read_in(at.get("height")?, 1..=10)?,
        sea_level: reader.world.sea_level,
        off_limits: OffLimits::default(),
    }))
}

impl BasaltColumns {
    /// Whether a block is air, or part of the sea of lava.
    fn is_open(&self, level: &Level<'_>, at: Pos) -> bool {
        let block = level.get(at);
        block.is_air() || at.y <= self.sea_level && block.is(Block::LAVA)
    }

    fn bears_nothing(&self, block: Block) -> bool {
        self.off_limits.contains(block)
            || block.is(Block::LAVA)
            || block == block!("magma_block")
            || block == block!("soul_sand")
    }

    fn is_footing(&self, level: &Level<'_>, at: Pos) -> bool {
        let ground = level.get(at.below());
        !ground.is_air() && self.is_open(level, at) && !self.bears_nothing(ground)
    }

    /// Where a column begins, among so many blocks from `start`: down through the open, or else up.
    fn base(&self, level: &Level<'_>, start: Pos, blocks: i32) -> Option<Pos> {
        if self.is_open(level, start) {
            let lowest = (start.y - blocks + 1).max(level.min_y() + 2);
            return (lowest..=start.y)
                .rev()
                .map(|y| start.at_y(y))
                .find(|at| self.is_footing(level, *at));
        }
        for y in start.y..(start.y + blocks).min(level.max_y() + 1) {
            match level.get(start.at_y(y)) {
                block if block.is_air() => return Some(start.at_y(y)),
                block if self.bears_nothing(block) => break,
                _ => {}
            }
        }
        None
    }

    /// Whether it wrote anything.
    fn raise_clump(&self, level: &mut Level<'_>, middle: Pos, height: i32, reach: i32) -> bool {
        let basalt = block!("basalt");
        let mut has_written = false;
        for start in middle.offset(-reach, 0, -reach).between(middle.offset(reach, 0, reach)) {
            let distance = start.manhattan(middle);
            let rise = height - distance / 2;
            if rise < 0 {
                continue;
            }
            let Some(base) = self.base(level, start, distance) else { continue };
            for at in (0..=rise).map(|nth| base.up(nth)) {
                if self.is_open(level, at) {
                    level.set(at, basalt);
                    has_written = true;
                } else if !level.get(at).is(basalt) {
                    break;
                }
            }
        }
        has_written
    }
}

impl Feature for BasaltColumns {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !self.is_footing(level, origin) {
            return false;
        }
        let height = self.height.draw(random);
        let is_dense = random.float() < 0.9;
        let spread = height.min(if is_dense { DENSE_SPREAD } else { SPARSE_SPREAD });
        let mut has_written = false;
        for _ in 0..if is_dense { DENSE_CLUMPS } else { SPARSE_CLUMPS } {
            let middle = origin.offset(
                random.between(-spread, spread),
                random.between(0, 0),
                random.between(-spread, spread),
            );
            let height = height - middle.manhattan(origin);
            if height >= 0 {
                let reach = self.reach.draw(random);
                has_written |= self.raise_clump(level, middle, height, reach);
            }
        }
        has_written
    }

    fn footprint(&self) -> Footprint {
        let clump = Footprint::square(self.reach.most(), self.height.most() + 7);
        clump.moved(self.height.most().min(SPARSE_SPREAD)).times(DENSE_CLUMPS)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn columns_stand_on_the_ground_but_not_on_soul_sand() {
        let on = |ground| Bed::new(&[(ground, 64)]).runs("sample:basalt_columns", ORIGIN);
        for run in on("blackstone") {
            assert!(run.succeeded);
            assert!(run.writes.keys().all(|at| at.y == 0 || run.writes.contains_key(&at.below())));
        }
        assert!(on("soul_sand").iter().all(|run| run.writes.is_empty()));
    }
}
