//! Which slot holds which task.
//!
//! Tasks come in neighbourhoods, so they are kept in 8×8 tiles, with the tiles last used cached by
//! position: most look-ups hash nothing.

use chunkboard_board::SlotId;
use chunkboard_stepper::{ChunkPos, StageId};
use rustc_hash::FxHashMap;

/// A task's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key {
    pub realm: u32,
    pub stage: StageId,
    pub pos: ChunkPos,
}

/// The tile's x and z, then its y and realm.
type TileKey = (u64, u64);

const EMPTY: u32 = u32::MAX;
const CACHED: usize = 64;

struct Tile {
    slots: [u32; 64],
    filled: u32,
}

struct StageIndex {
    tiles: FxHashMap<TileKey, u32>,
    recent: [(TileKey, u32); CACHED],
}

impl StageIndex {
    #[inline(never)]
    fn load(&mut self, cached: usize, xz: u64, rest: u64) {
        self.recent[cached] = ((xz, rest), self.tiles.get(&(xz, rest)).copied().unwrap_or(EMPTY));
    }
}

pub(super) struct Index {
    stages: Vec<StageIndex>,
    tiles: Vec<Tile>,
    spare: Vec<u32>,
    /// Changes when a tile is given up, after which its number may mean another.
    era: u32,
}

/// A place in a tile, from which its neighbours are found without a look-up.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    tile: u32,
    place: i32,
    era: u32,
}

/// No position has this tile: a tile's x has only 29 bits.
const NO_TILE: (TileKey, u32) = ((1 << 30, 0), EMPTY);

/// The key's tile, that tile's place in the cache, and the key's place in the tile.
#[inline(always)]
fn locate(Key { realm, pos, .. }: Key) -> (TileKey, usize, usize) {
    let (x, y, z) = ((pos.x >> 3) as u32, pos.y as u32, (pos.z >> 3) as u32);
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let cached = (x & 3) | (z & 3) << 2 | (y & 3) << 4;
    ((pair(x, z), pair(y, realm)), cached as usize, (pos.x & 7 | (pos.z & 7) << 3) as usize)
}

impl Index {
    pub fn new(stages: usize) -> Self {
        let stage = |_| StageIndex { tiles: FxHashMap::default(), recent: [NO_TILE; CACHED] };
        Self {
            stages: (0..stages).map(stage).collect(),
            tiles: Vec::new(),
            spare: Vec::new(),
            era: 0,
        }
    }

    /// The number of the key's tile, or `EMPTY`.
    #[inline(always)]
    fn tile(&mut self, stage: StageId, tile: TileKey, cached: usize) -> u32 {
        let stage = &mut self.stages[stage.index()];
        if stage.recent[cached].0 != tile {
            stage.load(cached, tile.0, tile.1);
        }
        stage.recent[cached].1
    }

    #[inline(always)]
    pub fn get(&mut self, key: Key) -> Option<SlotId> {
        let (tile, cached, place) = locate(key);
        let number = self.tile(key.stage, tile, cached);
        let slot = self.tiles.get(number as usize)?.slots[place];
        (slot != EMPTY).then(|| SlotId::new(slot as usize))
    }

    /// The key's cell, if its tile exists and holds everything within `radius` of it.
    #[inline(always)]
    pub fn around(&mut self, key: Key, radius: u8) -> Option<Cell> {
        let inside = |axis: i32| (i32::from(radius)..8 - i32::from(radius)).contains(&(axis & 7));
        if !inside(key.pos.x) || !inside(key.pos.z) {
            return None;
        }
        let (tile, cached, place) = locate(key);
        let tile = self.tile(key.stage, tile, cached);
        (tile != EMPTY).then_some(Cell { tile, place: place as i32, era: self.era })
    }

    /// How far a horizontal offset moves a cell.
    pub fn step(offset: ChunkPos) -> i32 {
        offset.x + 8 * offset.z
    }

    /// The slot one [`step`](Self::step) from a cell. `None` proves nothing: ask [`get`](Self::get).
    #[inline(always)]
    pub fn beside(&self, cell: Cell, step: i32) -> Option<SlotId> {
        let slot = self.tiles[cell.tile as usize].slots[(cell.place + step) as usize % 64];
        (slot != EMPTY && cell.era == self.era).then(|| SlotId::new(slot as usize))
    }

    /// The key must be absent.
    #[inline(always)]
    pub fn insert(&mut self, key: Key, slot: SlotId) {
        let (tile, cached, place) = locate(key);
        let mut number = self.tile(key.stage, tile, cached);
        if number == EMPTY {
            number = self.spare.pop().unwrap_or_else(|| {
                self.tiles.push(Tile { slots: [EMPTY; 64], filled: 0 });
                self.tiles.len() as u32 - 1
            });
            let stage = &mut self.stages[key.stage.index()];
            stage.tiles.insert(tile, number);
            stage.recent[cached].1 = number;
        }
        let tile = &mut self.tiles[number as usize];
        debug_assert_eq!(tile.slots[place], EMPTY);
        tile.slots[place] = slot.index() as u32;
        tile.filled += 1;
    }

    /// The key must be present.
    #[inline(always)]
    pub fn remove(&mut self, key: Key) {
        let (tile_key, cached, place) = locate(key);
        let number = self.tile(key.stage, tile_key, cached);
        let tile = &mut self.tiles[number as usize];
        tile.slots[place] = EMPTY;
        tile.filled -= 1;
        if tile.filled == 0 {
            let stage = &mut self.stages[key.stage.index()];
            stage.tiles.remove(&tile_key);
            stage.recent[cached].1 = EMPTY;
            self.spare.push(number);
            self.era = self.era.wrapping_add(1);
        }
    }
}
