//! A small island of end stone: discs that shrink downwards. It draws the top's radius, and after each
//! disc how much smaller the next is.

use crate::prelude::*;

struct EndIsland;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(EndIsland))
}

impl Feature for EndIsland {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let mut radius = (4 + random.below(3)) as f32;
        let mut middle = origin;
        while radius > 0.5 {
            let reach = radius.ceil() as i32;
            for at in middle.offset(-reach, 0, -reach).between(middle.offset(reach, 0, reach)) {
                if at.distance_squared(middle) as f32 <= (radius + 1.0) * (radius + 1.0) {
                    level.set(at, block!("end_stone"));
                }
            }
            radius -= random.below(2) as f32 + 0.5;
            middle = middle.below();
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(6, 6, 1000)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn an_island_narrows_downwards() {
        for run in Bed::new(&[]).runs("sample:end_island", ORIGIN) {
            assert!(run.count("end_stone") > 69);
            assert!(run.writes.keys().all(|at| at.y == 0 || run.writes.contains_key(&at.above())));
        }
    }
}
