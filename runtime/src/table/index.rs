//! Which slot holds which task.
//!
//! Tasks come in neighbourhoods, so they are kept in 8×8 tiles, with the tiles last used cached by
//! position: most look-ups hash nothing.

use chunkboard_board::SlotId;
use rustc_hash::FxHashMap;

use crate::policy::frame::TILE;
use crate::types::ids::Key;

/// The tile's x and z with the copy, then its y and the epoch.
type TileKey = (u64, u64);

/// The number of a tile that stays empty, and stands in for every missing one.
const EMPTY: u32 = 0;
const CACHED: usize = 256;
/// No position has this tile: a tile's x has only 28 bits.
const NO_TILE: (TileKey, u32) = ((1 << 27, 0), EMPTY);

struct IndexTile {
    slots: [Option<SlotId>; TILE * TILE],
    filled: u32,
}

impl IndexTile {
    const NEW: Self = Self { slots: [None; _], filled: 0 };
}

struct StageIndex {
    tiles: FxHashMap<TileKey, u32>,
    recent: [(TileKey, u32); CACHED],
}

pub struct Index {
    stages: Vec<StageIndex>,
    tiles: Vec<IndexTile>,
    spare: Vec<u32>,
}

/// The key's tile, that tile's place in the cache, and the key's place in the tile.
#[inline(always)]
fn locate(Key { epoch, copy, pos, .. }: Key) -> (TileKey, usize, usize) {
    let (x, y, z) = ((pos.x >> 3) as u32, pos.y as u32, (pos.z >> 3) as u32);
    let low = |axis: u32| u64::from(axis & ((1 << 28) - 1));
    let tile =
        (low(x) | low(z) << 28 | u64::from(copy) << 56, u64::from(y) | u64::from(epoch.0) << 32);
    let cached = (x & 63 | (z & 3) << 6) ^ (y & 7) << 3;
    (tile, cached as usize, (pos.x & 7 | (pos.z & 7) << 3) as usize)
}

impl Index {
    pub fn new(stages: usize) -> Self {
        let stage = |_| StageIndex { tiles: FxHashMap::default(), recent: [NO_TILE; CACHED] };
        let stages = (0..stages).map(stage).collect();
        Self { stages, tiles: vec![IndexTile::NEW], spare: Vec::new() }
    }

    /// The number of the key's tile, and the key's place in it.
    #[inline(always)]
    fn find(&mut self, key: Key) -> (usize, usize) {
        let ((tile, cached, place), stage) = (locate(key), &mut self.stages[key.stage.index()]);
        if stage.recent[cached].0 != tile {
            stage.recent[cached] = (tile, stage.tiles.get(&tile).copied().unwrap_or(EMPTY));
        }
        (stage.recent[cached].1 as usize, place)
    }

    #[inline]
    pub fn get(&mut self, key: Key) -> Option<SlotId> {
        let (number, place) = self.find(key);
        self.tiles[number].slots[place]
    }

    /// The slots of the tile's row in which the key lies.
    #[inline(always)]
    pub fn row(&mut self, key: Key) -> &[Option<SlotId>; TILE] {
        let (number, place) = self.find(key);
        &self.tiles[number].slots.as_chunks().0[place / TILE]
    }

    /// The key must be absent.
    #[inline(always)]
    pub fn insert(&mut self, key: Key, slot: SlotId) {
        let (mut number, place) = self.find(key);
        if number == EMPTY as usize {
            number = self.add_tile(key);
        }
        let tile = &mut self.tiles[number];
        debug_assert_eq!(tile.slots[place], None);
        tile.slots[place] = Some(slot);
        tile.filled += 1;
    }

    /// The key must be present.
    #[inline(always)]
    pub fn remove(&mut self, key: Key) {
        let (number, place) = self.find(key);
        let tile = &mut self.tiles[number];
        tile.slots[place] = None;
        tile.filled -= 1;
        if tile.filled == 0 {
            self.drop_tile(key, number);
        }
    }

    #[inline(never)]
    fn add_tile(&mut self, key: Key) -> usize {
        let number = self.spare.pop().unwrap_or_else(|| {
            self.tiles.push(IndexTile::NEW);
            self.tiles.len() as u32 - 1
        });
        let ((tile, cached, _), stage) = (locate(key), &mut self.stages[key.stage.index()]);
        stage.tiles.insert(tile, number);
        stage.recent[cached] = (tile, number);
        number as usize
    }

    #[inline(never)]
    fn drop_tile(&mut self, key: Key, number: usize) {
        let ((tile, cached, _), stage) = (locate(key), &mut self.stages[key.stage.index()]);
        stage.tiles.remove(&tile);
        stage.recent[cached] = (tile, EMPTY);
        self.spare.push(number as u32);
    }
}
