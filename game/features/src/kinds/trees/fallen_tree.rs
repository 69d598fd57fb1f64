//! A stump, and a log that lies near it if there is room. After the stump and its decorations it draws
//! the log's heading, its length and the gap between the two.

use super::decorators::{self, Decorators, Outline};
use super::growth::{Written, in_set_order};
use super::settings::provided;
use crate::prelude::*;

/// The most blocks in a row that may lie on nothing.
const LONGEST_BRIDGE: i32 = 2;

struct FallenTree {
    trunk: Provider,
    /// It counts two blocks that are not placed.
    length: Ints,
    stump_decorators: Decorators,
    log_decorators: Decorators,
    replaceable: Blocks,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(FallenTree {
        trunk: Provider::read(reader, at.get("trunk_provider")?)?,
        length: Ints::read_in(at.get("log_length")?, 0..=16)?,
        stump_decorators: decorators::read(reader, at.get("stump_decorators")?)?,
        log_decorators: decorators::read(reader, at.get("log_decorators")?)?,
        replaceable: reader.tag("replaceable_by_trees", at)?,
    }))
}

fn is_supported(level: &Level<'_>, at: Pos) -> bool {
    level.get(at.below()).has_full_face(Direction::Up)
}

/// Writes a log, and marks up to two blocks that stand on it.
fn put(level: &mut Level<'_>, at: Pos, state: Block) {
    level.set(at, state);
    for above in [at.up(1), at.up(2)] {
        if level.is_air(above) {
            break;
        }
        level.mark(above);
    }
}

impl FallenTree {
    fn is_free(&self, level: &Level<'_>, at: Pos) -> bool {
        let block = level.get(at);
        block.is_air() || self.replaceable.contains(block)
    }

    fn fits(&self, level: &Level<'_>, log: &[Pos]) -> bool {
        let mut bridged = 0;
        log.iter().all(|at| {
            bridged = if is_supported(level, *at) { 0 } else { bridged + 1 };
            bridged <= LONGEST_BRIDGE && self.is_free(level, *at)
        })
    }
}

impl Feature for FallenTree {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        put(level, origin, self.trunk.state(level, random, origin));
        self.stump_decorators.place(
            level,
            random,
            &Written { logs: vec![origin], ..Written::default() },
        );

        let heading = random.pick(&Direction::COMPASS);
        let length = self.length.draw(random) - 2;
        let column = origin.towards(heading, 2 + random.below(2));
        let mut heights = (-4..=1).rev().map(|y| column.up(y));
        let ground = heights.find(|at| self.is_free(level, *at) && is_supported(level, *at));
        let start = ground.unwrap_or(column.up(-5));
        let log: Vec<_> = (0..length).map(|nth| start.towards(heading, nth)).collect();
        if self.fits(level, &log) {
            for at in &log {
                put(
                    level,
                    *at,
                    self.trunk.state(level, random, *at).having("axis", heading.axis()),
                );
            }
            let written = Written { logs: in_set_order(level, &log), ..Written::default() };
            self.log_decorators.place(level, random, &written);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let bare = |wood| Outline { wood, leaves: Footprint::default() };
        let log = Footprint::new(self.length.most(), self.length.most().max(3), 64);
        provided(log, &self.trunk)
            .and(self.stump_decorators.footprint(bare(Footprint::new(0, 0, 1))))
            .and(self.log_decorators.footprint(bare(log)))
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;

    #[test]
    fn the_log_lies_on_the_ground_apart_from_its_stump() {
        for run in grown("fallen_tree") {
            let lying: Vec<_> = logs(&run).into_iter().filter(|at| *at != ORIGIN).collect();
            assert!((4..=7).contains(&lying.len()));
            assert!(lying.iter().all(|at| at.y == 0 && aside(*at) >= 2));
            assert!(lying.iter().all(|at| run.writes[at].value("axis") != Some(Axis::Y)));
        }
    }

    #[test]
    fn over_a_drop_only_the_stump_is_left() {
        for run in lawn().runs("sample:fallen_tree", ORIGIN.up(20)) {
            assert_eq!(logs(&run), [ORIGIN.up(20)]);
        }
    }
}
