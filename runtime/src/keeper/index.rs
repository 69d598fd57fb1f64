//! Which slot holds which task.
//!
//! Tasks come in neighbourhoods, so they are kept in 8×8 tiles, with the tiles last used cached by
//! position: most look-ups hash nothing.

use std::num::NonZeroU32;

use chunkboard_board::SlotId;
use chunkboard_stepper::{ChunkPos, StageId};
use rustc_hash::FxHashMap;

use super::bitset::ones;

/// A task's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key {
    pub realm: u32,
    pub stage: StageId,
    pub pos: ChunkPos,
}

/// The tile's x and z, then its y and realm.
type TileKey = (u64, u64);

/// The side of a tile.
pub(super) const TILE: usize = 8;
/// The number of a tile that stays empty, and stands in for every missing one.
const EMPTY: u32 = 0;
const CACHED: usize = 256;

/// The slots at 64 positions from west to east, starting at a tile's edge.
pub(super) type Line = [Option<SlotId>; 64];

struct Tile {
    slots: [Option<SlotId>; TILE * TILE],
    /// A bit for each of those that is filled.
    filled: u64,
}

impl Tile {
    const NEW: Tile = Tile { slots: [None; _], filled: 0 };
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

/// Where a task is entered: the number of its tile, which is never `EMPTY`, and its place in that.
#[derive(Clone, Copy)]
pub(super) struct Entry(NonZeroU32);

impl Entry {
    #[inline(always)]
    fn new(tile: u32, place: usize) -> Option<Self> {
        NonZeroU32::new(64 * tile + place as u32).map(Self)
    }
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
    let cached = (x & 15) | (z & 3) << 4 | (y & 3) << 6;
    ((pair(x, z), pair(y, realm)), cached as usize, (pos.x & 7 | (pos.z & 7) << 3) as usize)
}

/// For each tile in which a line's `mask` has a bit: where in the line it starts, the key there,
/// and its bits.
#[inline(always)]
fn tiles_of(start: Key, mask: u64) -> impl Iterator<Item = (usize, Key, u64)> {
    debug_assert_eq!(start.pos.x & 7, 0);
    (0..64 / TILE).map(|tile| TILE * tile).filter(move |x| mask >> x & 0xff != 0).map(move |x| {
        let pos = ChunkPos { x: start.pos.x + x as i32, ..start.pos };
        (x, Key { pos, ..start }, mask >> x & 0xff)
    })
}

impl Index {
    pub fn new(stages: usize) -> Self {
        let stage = |_| StageIndex { tiles: FxHashMap::default(), recent: [NO_TILE; CACHED] };
        Self {
            stages: (0..stages).map(stage).collect(),
            tiles: vec![Tile::NEW],
            spare: Vec::new(),
            era: 0,
        }
    }

    /// The number of the key's tile, and the key's place in it.
    #[inline(always)]
    fn find(&mut self, key: Key) -> (u32, usize) {
        let ((tile, cached, place), stage) = (locate(key), &mut self.stages[key.stage.index()]);
        if stage.recent[cached].0 != tile {
            stage.load(cached, tile.0, tile.1);
        }
        (stage.recent[cached].1, place)
    }

    /// The same, after making the tile if need be.
    #[inline(always)]
    fn find_or_make(&mut self, key: Key) -> (u32, usize) {
        let (mut number, place) = self.find(key);
        if number == EMPTY {
            number = self.spare.pop().unwrap_or_else(|| {
                self.tiles.push(Tile::NEW);
                self.tiles.len() as u32 - 1
            });
            let ((tile, cached, _), stage) = (locate(key), &mut self.stages[key.stage.index()]);
            stage.tiles.insert(tile, number);
            stage.recent[cached].1 = number;
        }
        (number, place)
    }

    #[inline(always)]
    pub fn get(&mut self, key: Key) -> Option<SlotId> {
        let (number, place) = self.find(key);
        self.tiles[number as usize].slots[place]
    }

    /// The key's cell, if its tile holds everything within `radius` of it.
    #[inline(always)]
    pub fn around(&mut self, key: Key, radius: u8) -> Option<Cell> {
        let inside = |axis: i32| (i32::from(radius)..8 - i32::from(radius)).contains(&(axis & 7));
        if !inside(key.pos.x) || !inside(key.pos.z) {
            return None;
        }
        let (tile, place) = self.find(key);
        Some(Cell { tile, place: place as i32, era: self.era })
    }

    /// How far a horizontal offset moves a cell.
    pub fn step(offset: ChunkPos) -> i32 {
        offset.x + 8 * offset.z
    }

    /// The slot one [`step`](Self::step) from a cell. `None` proves nothing: ask [`get`](Self::get).
    #[inline(always)]
    pub fn beside(&self, cell: Cell, step: i32) -> Option<SlotId> {
        let slot = self.tiles[cell.tile as usize].slots[(cell.place + step) as usize % 64];
        slot.filter(|_| cell.era == self.era)
    }

    /// Fills in at least what `mask` names of `line`, and returns the mask of those with a task.
    #[inline(never)]
    pub fn read_line(&mut self, start: Key, mask: u64, line: &mut Line) -> u64 {
        let mut found = 0;
        for (x, key, bits) in tiles_of(start, mask) {
            let (number, place) = self.find(key);
            let (tile, place) = (&self.tiles[number as usize], place & !7);
            line[x..x + TILE].copy_from_slice(&tile.slots[place..place + TILE]);
            found |= (tile.filled >> place & bits) << x;
        }
        found
    }

    /// The key must be absent.
    #[inline(always)]
    pub fn insert(&mut self, key: Key, slot: SlotId) -> Option<Entry> {
        let (number, place) = self.find_or_make(key);
        let tile = &mut self.tiles[number as usize];
        debug_assert_eq!(tile.slots[place], None);
        tile.slots[place] = Some(slot);
        tile.filled |= 1 << place;
        Entry::new(number, place)
    }

    /// Inserts what `mask` names of `line`, and tells `each` where.
    #[inline]
    pub fn insert_line(
        &mut self,
        start: Key,
        mask: u64,
        line: &Line,
        mut each: impl FnMut(SlotId, Option<Entry>),
    ) {
        for (x, key, bits) in tiles_of(start, mask) {
            let (number, place) = self.find_or_make(key);
            let (tile, place) = (&mut self.tiles[number as usize], place & !7);
            debug_assert_eq!(tile.filled & bits << place, 0);
            tile.filled |= bits << place;
            for (bit, slot) in ones(bits).filter_map(|bit| Some((bit & 7, line[x + (bit & 7)]?))) {
                tile.slots[place + bit] = Some(slot);
                each(slot, Entry::new(number, place + bit));
            }
        }
    }

    /// Removes the entry that inserting `key` gave.
    #[inline(always)]
    pub fn remove(&mut self, key: &Key, Entry(entry): Entry) {
        let (number, place) = (entry.get() / 64, entry.get() as usize % 64);
        let tile = &mut self.tiles[number as usize];
        tile.slots[place] = None;
        tile.filled &= !(1 << place);
        if tile.filled == 0 {
            self.give_up(key, number);
        }
    }

    #[inline(never)]
    fn give_up(&mut self, key: &Key, number: u32) {
        let ((tile, cached, _), stage) = (locate(*key), &mut self.stages[key.stage.index()]);
        stage.tiles.remove(&tile);
        stage.recent[cached] = (tile, EMPTY);
        self.spare.push(number);
        self.era = self.era.wrapping_add(1);
    }
}
