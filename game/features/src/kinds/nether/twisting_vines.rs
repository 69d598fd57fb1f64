//! A patch of vines that grow upwards. Each try draws x, y and z, and if the ground below suits it, a
//! length and the age of its tip.

use super::strand::{Strand, draw_length};
use crate::prelude::*;

struct TwistingVines {
    spread_width: i32,
    spread_height: i32,
    /// Some are twice as high.
    max_height: i32,
}

pub(super) fn read(_: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(TwistingVines {
        spread_width: limited(at.get("spread_width")?, 1, 256)?,
        spread_height: limited(at.get("spread_height")?, 1, 4096)?,
        max_height: limited(at.get("max_height")?, 1, 4096)?,
    }))
}

fn can_root(level: &Level<'_>, at: Pos) -> bool {
    let soils = [block!("netherrack"), block!("warped_nylium"), block!("warped_wart_block")];
    level.is_air(at) && soils.contains(&level.get(at.below()))
}

/// The place above the first block under `start` that is not air.
fn landing(level: &Level<'_>, start: Pos) -> Option<Pos> {
    let mut column = (1..).map(|depth| start.up(-depth)).take_while(|at| level.has_y(at.y));
    column.find(|at| !level.is_air(*at)).map(Pos::above)
}

impl Feature for TwistingVines {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !can_root(level, origin) {
            return false;
        }
        let strand = Strand::twisting(17);
        let spreads = [self.spread_width, self.spread_height, self.spread_width];
        for _ in 0..self.spread_width * self.spread_width {
            let offset = Pos::from(spreads.map(|spread| random.between(-spread, spread)));
            if let Some(root) = landing(level, origin + offset).filter(|at| can_root(level, *at)) {
                let length = draw_length(random, self.max_height);
                strand.grow(level, random, root, length);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let strand = Footprint::new(0, 0, (self.spread_height + 2 * self.max_height) as u64);
        strand.moved(self.spread_width).times(self.spread_width * self.spread_width)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn each_strand_rises_from_the_ground_to_one_tip() {
        for run in Bed::new(&[("warped_nylium", 64)]).runs("sample:twisting_vines", ORIGIN) {
            assert!(run.count("twisting_vines") > 0);
            assert_eq!(
                run.writes.keys().filter(|at| at.y == 0).count(),
                run.count("twisting_vines")
            );
        }
    }
}
