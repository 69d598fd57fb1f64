//! Replaces one block by another in an octahedron that is cut to a box, around the first such block at or
//! below the origin. It draws the box's reach along x, y and z.

use crate::prelude::*;

struct ReplaceBlobs {
    /// In its default state. All its states are replaced.
    target: Block,
    state: Block,
    radius: Ints,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(ReplaceBlobs {
        target: reader.state(at.get("target")?)?.default_state(),
        state: reader.state(at.get("state")?)?,
        radius: Ints::read_in(at.get("radius")?, 0..=12)?,
    }))
}

impl ReplaceBlobs {
    #[inline]
    fn is_target(&self, level: &Level<'_>, at: Pos) -> bool {
        level.get(at).default_state() == self.target
    }
}

impl Feature for ReplaceBlobs {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let mut column =
            (level.min_y() + 2..=origin.y.min(level.max_y())).rev().map(|y| origin.at_y(y));
        let Some(middle) = column.find(|at| self.is_target(level, *at)) else { return false };
        let reach =
            Pos::new(self.radius.draw(random), self.radius.draw(random), self.radius.draw(random));
        let furthest = reach.x.max(reach.y).max(reach.z);
        for y in -reach.y..=reach.y {
            let depth = reach.z.min(furthest - y.abs());
            for z in -depth..=depth {
                let width = reach.x.min(furthest - y.abs() - z.abs());
                for x in -width..width + 1 {
                    let at = middle.offset(x, y, z);
                    if self.is_target(level, at) {
                        level.set(at, self.state);
                    }
                }
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let radius = self.radius.most();
        let search = Footprint::new(0, 0, 256);
        Footprint::square(radius, radius / 3 + 1).and(search)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_blob_sinks_to_its_target_and_replaces_nothing_else() {
        let bed = Bed::new(&[("netherrack", 40), ("soul_soil", 3)]);
        for run in bed.runs("sample:netherrack_replace_blobs", ORIGIN) {
            let middle = ORIGIN.at_y(-25);
            assert!(run.writes.contains_key(&middle) && run.count("blackstone") >= 19);
            assert!(run.writes.keys().all(|at| at.y <= middle.y && at.manhattan(middle) <= 5));
        }
    }
}
