//! One strand of the Nether's vines.

use crate::prelude::*;

const OLDEST: i32 = 25;

pub(super) struct Strand {
    grows: Direction,
    body: Block,
    tip: Block,
    /// The least age of its tip.
    youngest: i32,
}

impl Strand {
    pub fn weeping(youngest: i32) -> Self {
        Self {
            grows: Direction::Down,
            body: block!("weeping_vines_plant"),
            tip: block!("weeping_vines"),
            youngest,
        }
    }

    pub fn twisting(youngest: i32) -> Self {
        Self {
            grows: Direction::Up,
            body: block!("twisting_vines_plant"),
            tip: block!("twisting_vines"),
            youngest,
        }
    }

    /// Fills up to `blocks` from `start`, which is air, as far as the air goes. It draws its tip's age.
    pub fn grow(&self, level: &mut Level<'_>, random: &mut Random, start: Pos, blocks: i32) {
        let mut at = start;
        for _ in 1..blocks {
            let next = at.beside(self.grows);
            if !level.is_air(next) {
                break;
            }
            level.set(at, self.body);
            at = next;
        }
        level.set(at, self.tip.having("age", random.between(self.youngest, OLDEST) as u8));
    }
}

/// Draws a length up to `usual`, unless that is 1; then whether it is doubled; then whether it is 1
/// after all.
pub(super) fn draw_length(random: &mut Random, usual: i32) -> i32 {
    let length = if usual > 1 { random.between(1, usual) } else { 1 };
    let length = if random.below(6) == 0 { 2 * length } else { length };
    if random.below(5) == 0 { 1 } else { length }
}
