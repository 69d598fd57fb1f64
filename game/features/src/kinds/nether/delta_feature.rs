//! A pool one block deep, let into level ground, whose contents are shifted against its rim. It draws
//! whether it is shifted, if so by how much along x and z, and then its reach along x and z.

use super::off_limits::OffLimits;
use crate::prelude::*;

struct Delta {
    contents: Block,
    rim: Block,
    size: Ints,
    rim_size: Ints,
    off_limits: OffLimits,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Delta {
        contents: reader.state(at.get("contents")?)?,
        rim: reader.state(at.get("rim")?)?,
        size: Ints::read_in(at.get("size")?, 0..=16)?,
        rim_size: Ints::read_in(at.get("rim_size")?, 0..=16)?,
        off_limits: OffLimits::default(),
    }))
}

/// The offsets of a diamond that is cut to a rectangle: ring by ring, from west to east, and south
/// before north.
fn diamond(reach_x: i32, reach_z: i32) -> impl Iterator<Item = Pos> {
    (0..=reach_x.max(reach_z)).flat_map(move |ring| {
        let width = ring.min(reach_x);
        let southern = (-width..=width).map(move |x| Pos::new(x, 0, ring - x.abs()));
        southern.filter(move |south| south.z <= reach_z).flat_map(|south| {
            let north = Pos { z: -south.z, ..south };
            std::iter::once(south).chain((north != south).then_some(north))
        })
    })
}

impl Delta {
    /// Whether a block may be replaced, and is open only to the top.
    fn is_usable(&self, level: &Level<'_>, at: Pos) -> bool {
        let block = level.get(at);
        !block.is(self.contents)
            && !self.off_limits.contains(block)
            && Direction::ALL
                .into_iter()
                .all(|side| level.is_air(at.beside(side)) == (side == Direction::Up))
    }
}

impl Feature for Delta {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let shift = match random.double() < 0.9 {
            true => Pos::new(self.rim_size.draw(random), 0, self.rim_size.draw(random)),
            false => Pos::default(),
        };
        let has_rim = shift.x != 0 && shift.z != 0;
        let mut has_written = false;
        for at in
            diamond(self.size.draw(random), self.size.draw(random)).map(|offset| origin + offset)
        {
            if !self.is_usable(level, at) {
                continue;
            }
            if has_rim {
                level.set(at, self.rim);
                has_written = true;
            }
            if self.is_usable(level, at + shift) {
                level.set(at + shift, self.contents);
                has_written = true;
            }
        }
        has_written
    }

    fn footprint(&self) -> Footprint {
        Footprint::square(self.size.most(), 8).moved(self.rim_size.most())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_pool_lies_in_the_top_layer() {
        let runs = Bed::new(&[("basalt", 65)]).runs("sample:delta_feature", ORIGIN);
        assert!(
            runs.iter().all(|run| run.count("lava") > 0 && run.writes.keys().all(|at| at.y == 0))
        );
        assert!(runs.iter().any(|run| run.count("magma_block") > 0));
    }

    #[test]
    fn a_diamond_is_walked_from_the_middle_outwards() {
        let offsets: Vec<_> = super::diamond(2, 1).map(|at| [at.x, at.z]).collect();
        assert_eq!(
            offsets[..8],
            [[0, 0], [-1, 0], [0, 1], [0, -1], [1, 0], [-2, 0], [-1, 1], [-1, -1]]
        );
        assert_eq!(offsets.len(), 11);
    }
}
