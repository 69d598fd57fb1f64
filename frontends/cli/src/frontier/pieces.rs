//! A few large areas that cover some chunks. The pool sweeps a large area with little work done twice,
//! so it pays to ask for some chunks that are not wanted.

use chunkboard::{Area, ChunkPos};
use chunkboard_dimension::ChunkSet;

/// How far beyond its edge an area's chunks need terrain, on average.
const MARGIN: u32 = 6;

/// `shape` is tried as the only one.
pub fn covering(wanted: &ChunkSet, shape: Area) -> Vec<Area> {
    let (cost, pieces) = split(&mut wanted.positions().collect::<Vec<_>>());
    let is_enough = || wanted.positions().all(|pos| shape.contains(pos));
    let shape_cost = shape.count() + cost_of(rectangle(shape)) - rectangle(shape).count();
    if shape_cost < cost && is_enough() { vec![shape] } else { pieces }
}

fn rectangle(area: Area) -> Area {
    Area::between(area.min(), area.max())
}

fn cost_of(area: Area) -> u64 {
    let (min, max) = (area.min(), area.max());
    let side = |from: i32, to: i32| u64::from(from.abs_diff(to) + 1 + 2 * MARGIN);
    side(min.x, max.x) * side(min.z, max.z)
}

/// Their rectangle, or the pieces of its two halves, whichever costs less.
fn split(chunks: &mut [ChunkPos]) -> (u64, Vec<Area>) {
    let span = |axis: fn(&ChunkPos) -> i32| {
        chunks.iter().map(axis).min().zip(chunks.iter().map(axis).max())
    };
    let Some(((west, east), (north, south))) = span(|pos| pos.x).zip(span(|pos| pos.z)) else {
        return (0, Vec::new());
    };
    let whole = Area::between((west, north), (east, south));
    if whole.count() - chunks.len() as u64 <= u64::from(MARGIN).pow(2) + whole.count() / 16 {
        return (cost_of(whole), vec![whole]);
    }
    let is_first = |pos: &ChunkPos| match east - west > south - north {
        true => pos.x - west <= (east - west) / 2,
        false => pos.z - north <= (south - north) / 2,
    };
    chunks.sort_unstable_by_key(|pos| !is_first(pos));
    let (first, second) = chunks.split_at_mut(chunks.partition_point(is_first));
    let ((first_cost, mut pieces), (second_cost, mut others)) = (split(first), split(second));
    if cost_of(whole) <= first_cost + second_cost {
        return (cost_of(whole), vec![whole]);
    }
    pieces.append(&mut others);
    (first_cost + second_cost, pieces)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_is_covered_once_without_its_middle_and_a_sieve_as_a_whole() {
        let whole = Area::square((5, -9), 100);
        let mut ring: ChunkSet = whole.positions().collect();
        ring.remove(&Area::square((5, -9), 85).positions().collect());
        let mut covered = ChunkSet::default();
        assert!(
            covering(&ring, whole)
                .into_iter()
                .flat_map(Area::positions)
                .all(|pos| covered.insert(pos))
        );
        assert!(
            ring.positions().all(|pos| covered.contains(pos))
                && covered.count() < whole.count() / 2
        );

        let sieve = whole.positions().filter(|pos| (pos.x + 3 * pos.z) % 5 != 0).collect();
        assert_eq!(covering(&sieve, whole), [whole]);
    }
}
