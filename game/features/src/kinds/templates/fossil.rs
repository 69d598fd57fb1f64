//! A template buried 15 to 24 blocks deep, and a second one laid over it. It draws the rotation, which
//! pair, and the depth; then for each template its palette, and what its processors draw.

use super::surveyed::Surveyed;
use crate::Bounds;
use crate::prelude::*;
use crate::template::{Pose, Processors, Settings};

struct Fossil {
    /// Each fossil and its overlay.
    pairs: Vec<[Arc<Surveyed>; 2]>,
    processors: [Arc<Processors>; 2],
    max_empty_corners: usize,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let fossils = at.get("fossil_structures")?.list()?;
    let overlays = at.get("overlay_structures")?.list()?;
    if fossils.len() == 0 || fossils.len() != overlays.len() {
        return Err(at.invalid("it needs some fossil_structures, and as many overlay_structures"));
    }
    let mut pairs = Vec::new();
    for (fossil, overlay) in fossils.zip(overlays) {
        pairs.push([Surveyed::read(reader, fossil)?, Surveyed::read(reader, overlay)?]);
    }
    Ok(Box::new(Fossil {
        pairs,
        processors: [
            Processors::read(reader, at.get("fossil_processors")?)?,
            Processors::read(reader, at.get("overlay_processors")?)?,
        ],
        max_empty_corners: at.get("max_empty_corners_allowed")?.int_in(0..=7)? as usize,
    }))
}

fn empty_corners(level: &Level<'_>, bounds: Bounds) -> usize {
    let heights = [bounds.min[1], bounds.max[1]];
    let corners = bounds
        .corners()
        .into_iter()
        .flat_map(|[x, z]| heights.map(|y| level.get(Pos::new(x, y, z))));
    corners
        .filter(|block| block.is_air() || block.is(Block::WATER) || block.is(Block::LAVA))
        .count()
}

impl Feature for Fossil {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let rotation = random.rotation();
        let pair = &self.pairs[random.index(self.pairs.len())];
        let size = pair[0].size();
        let [width, _, depth] = rotation.apply(size).map(i32::abs);
        let corner = origin.offset(-(width / 2), 0, -(depth / 2));

        let columns = (0..width).flat_map(|x| (0..depth).map(move |z| corner.offset(x, 0, z)));
        let ground = columns
            .map(|at| level.height(Heightmap::OceanFloorWg, at.x, at.z))
            .fold(origin.y, i32::min);
        let y = (ground - 15 - random.below(10)).max(level.min_y() + 10);

        // Turning swings the box to the west or the north of its position.
        let last = size.map(|side| side - 1);
        let [x, _, z] = rotation.apply([1, 0, 1]);
        let position = corner.at_y(y).offset(
            if x < 0 { width - 1 } else { 0 },
            0,
            if z < 0 { depth - 1 } else { 0 },
        );
        let pose = Pose::new(position, rotation);
        if empty_corners(level, pose.bounds(Bounds::between([0; 3], last))) > self.max_empty_corners
        {
            return false;
        }

        let clip = Bounds::of_chunk([origin.x >> 4, origin.z >> 4]).grown(16);
        for (surveyed, processors) in pair.iter().zip(&self.processors) {
            let settings = Settings {
                processors: &[&**processors],
                shares_random: true,
                ..Settings::new(clip, position)
            };
            surveyed.template.place(level, random, pose, &settings);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let each = self.pairs.iter().map(|[fossil, overlay]| {
            let size = fossil.size();
            let columns = Footprint::new(0, 0, (size[0] * size[2]) as u64);
            fossil.footprint(size).and(overlay.footprint(size)).and(columns)
        });
        // A side of even length has no middle, so turning can shift it.
        each.fold(Footprint::default(), Footprint::or).moved(1)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_lies_deep_under_its_origin_with_some_of_its_overlay() {
        for run in Bed::new(&[("stone", 64)]).runs("sample:fossil", ORIGIN) {
            assert!(run.succeeded && run.count("bone_block") > 100 && run.count("coal_ore") > 0);
            let is_within = |at: &Pos| {
                (at.x - 8).abs() <= 3 && (at.z - 8).abs() <= 3 && (-24..-10).contains(&at.y)
            };
            assert!(run.writes.keys().all(is_within));
        }
    }

    #[test]
    fn it_is_not_placed_in_open_water() {
        let runs = Bed::new(&[("water", 64)]).runs("sample:fossil", ORIGIN);
        assert!(runs.iter().all(|run| !run.succeeded && run.writes.is_empty()));
    }
}
