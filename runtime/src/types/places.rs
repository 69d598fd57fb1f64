//! Sets that take a bit for each place, where places lie together.

use chunkboard_stepper::{Area, ChunkPos, StageId};
use rustc_hash::FxHashMap;

use crate::types::ids::Place;

/// The tile of 8×8 places that holds a place, and the place's bit in it.
#[inline]
pub fn locate((stage, pos): Place) -> (Place, u64) {
    let tile = ChunkPos::xyz(pos.x >> 3, pos.y, pos.z >> 3);
    ((stage, tile), 1 << (pos.x & 7 | (pos.z & 7) << 3))
}

/// An area's positions, unless its box has over `most`. Counting a circle would take time for each row.
pub fn few_positions(area: Area, most: usize) -> Option<impl Iterator<Item = ChunkPos>> {
    (Area::between(area.min(), area.max()).count() <= most as u64).then(|| area.positions())
}

#[derive(Default)]
pub struct PlaceSet(FxHashMap<Place, u64>);

impl PlaceSet {
    pub fn contains(&self, place: Place) -> bool {
        let (tile, bit) = locate(place);
        self.0.get(&tile).is_some_and(|bits| bits & bit != 0)
    }

    pub fn set(&mut self, place: Place, present: bool) {
        let (tile, bit) = locate(place);
        match self.0.get(&tile).map_or(0, |bits| bits & !bit) | if present { bit } else { 0 } {
            0 => self.0.remove(&tile),
            bits => self.0.insert(tile, bits),
        };
    }

    /// Takes out the places of `stage` in an area, and returns them.
    pub fn take_area(&mut self, stage: StageId, area: Area) -> Vec<Place> {
        let mut taken: Vec<Place> = match few_positions(area, 64 * self.0.len()) {
            Some(positions) => positions.map(|pos| (stage, pos)).collect(),
            None => self.places().collect(),
        };
        taken.retain(|&place| place.0 == stage && area.contains(place.1) && self.contains(place));
        taken.iter().for_each(|&place| self.set(place, false));
        taken
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        let tiles = self.0.keys().flat_map(|&(stage, ChunkPos { x, y, z })| {
            let tile = Area::between((8 * x, y, 8 * z), (8 * x + 7, y, 8 * z + 7));
            tile.positions().map(move |pos| (stage, pos))
        });
        tiles.filter(|&place| self.contains(place))
    }
}
