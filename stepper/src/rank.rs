//! The order in which an ordered or patched stage visits chunks.
//!
//! The world is cut into tiles as wide as a run sees, coloured like a 2×2 chequerboard. Two tiles of
//! one colour are too far apart to see each other, so they run side by side, and a chain of
//! neighbours with falling ranks ends within four tiles.

use std::collections::HashSet;

use crate::{ChunkPos, Radius};

/// The rank of a chunk in an [ordered stage](crate::StageBuilder::ordered) with this write radius.
/// The stage's result is that of a serial loop over all chunks, lowest rank first. It never changes
/// between releases.
pub fn rank(write_radius: Radius, pos: ChunkPos) -> impl Ord + Copy + Send + Sync + use<> {
    rank_in_tiles(scaled(write_radius, 2), pos)
}

pub(crate) fn scaled(Radius { x, y, z }: Radius, by: u8) -> Radius {
    Radius { x: x.saturating_mul(by), y: y.saturating_mul(by), z: z.saturating_mul(by) }
}

#[inline]
pub(crate) fn rank_in_tiles(tile: Radius, pos: ChunkPos) -> (i32, i32, i32, i32) {
    let parity = |at: i32, width: u8| at.checked_div_euclid(width.into()).unwrap_or(0) & 1;
    let colour = parity(pos.x, tile.x) | parity(pos.z, tile.z) << 1 | parity(pos.y, tile.y) << 2;
    (colour, pos.y, pos.z, pos.x)
}

/// How far on each axis a chain of ever lower ranks can lead from where it starts.
pub(crate) fn reach_of_ranks(tile: Radius) -> ChunkPos {
    // The highest rank of a period has every chain beneath it, and any other start lies within it.
    let corner = tile.corner();
    let top = ChunkPos::xyz(
        (2 * corner.x - 1).max(0),
        (2 * corner.y - 1).max(0),
        (2 * corner.z - 1).max(0),
    );
    let (mut seen, mut open) = (HashSet::from([top]), vec![top]);
    while let Some(from) = open.pop() {
        let lower = tile
            .offsets()
            .map(|it| from.offset(it))
            .filter(|&it| rank_in_tiles(tile, it) < rank_in_tiles(tile, from));
        open.extend(lower.filter(|&it| seen.insert(it)));
    }
    let reach = |axis: fn(&ChunkPos) -> i32| {
        let (start, end) = (axis(&corner), axis(&top));
        seen.iter().map(|it| (axis(it) - start).max(end - axis(it))).max().unwrap_or(0)
    };
    ChunkPos::xyz(reach(|it| it.x), reach(|it| it.y), reach(|it| it.z))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Area;

    #[test]
    fn no_chain_of_falling_ranks_leads_past_the_reach() {
        for tile in [
            1.into(),
            Radius::cube(1),
            2.into(),
            4.into(),
            Radius::cube(2),
            Radius { x: 2, y: 0, z: 0 },
        ] {
            let reach = reach_of_ranks(tile);
            for start in Area::between((0, 0, 0), (7, 3.min(2 * i32::from(tile.y)), 7)).positions()
            {
                let (mut seen, mut open) = (HashSet::from([start]), vec![start]);
                while let Some(from) = open.pop() {
                    let far = [from.x - start.x, from.y - start.y, from.z - start.z].map(i32::abs);
                    assert!(
                        far[0] <= reach.x && far[1] <= reach.y && far[2] <= reach.z,
                        "{far:?} {reach:?}"
                    );
                    let lower = tile
                        .offsets()
                        .map(|it| from.offset(it))
                        .filter(|&it| rank_in_tiles(tile, it) < rank_in_tiles(tile, from));
                    open.extend(lower.filter(|&it| seen.insert(it)));
                }
            }
        }
    }
}
