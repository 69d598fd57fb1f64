//! An Anvil world behind a running one.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use chunkboard_stepper::{ChunkPos, Stage, StageError, StageId, StageOutput, Store, Unsaved};
use chunkboard_voxel::{Column, Light};

use super::region::{Region, file_of, place, region_of};
use super::{AnvilWorld, Encoder};

/// The most regions whose tables are remembered.
const INDEXED_REGIONS: usize = 4096;

/// Supplies the blocks and light of saved chunks, and saves edited ones. Of a chunk that the game
/// has written, every tag other than blocks, biomes, light, heightmaps, block entities and fluid
/// ticks is kept. One with a block that 1.21.1 lacks fails to load, by that block's name.
pub struct AnvilStore {
    world: AnvilWorld,
    blocks: Stage<Column>,
    light: Stage<Light>,
    records: Option<Stage<[u8]>>,
    /// By region, which chunks are there. Apart from the open files, so that no write delays it.
    index: Mutex<HashMap<[i32; 2], [bool; 1024]>>,
    /// Held while the index is brought up to date, which may read a file.
    updating: Mutex<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl AnvilStore {
    /// A store that is only read. The world must have the pipeline's height.
    pub fn new(world: AnvilWorld, blocks: Stage<Column>, light: Stage<Light>) -> Self {
        Self {
            world,
            blocks,
            light,
            records: None,
            index: Mutex::default(),
            updating: Mutex::default(),
        }
    }

    /// Also saves, the outputs of a stage from [`add_stage`](super::add_stage).
    pub fn saving(self, records: Stage<[u8]>) -> Self {
        Self { records: Some(records), ..self }
    }

    /// Notes whether a chunk is there, after reading its region's table if that is not known.
    fn note(&self, pos: ChunkPos, is_there: bool) {
        let (_updating, key) = (lock(&self.updating), region_of(pos));
        let known = lock(&self.index).get(&key).copied();
        let read = || match Region::open(file_of(&self.world.region_folder, key), false) {
            Ok(Some(region)) => {
                std::array::from_fn(|at| region.has(ChunkPos::new(at as i32, at as i32 >> 5)))
            }
            Ok(None) => [false; 1024],
            // Loading will say what is wrong; generating would hide it.
            Err(_) => [true; 1024],
        };
        let (mut table, mut index) = (known.unwrap_or_else(read), lock(&self.index));
        table[place(pos)] = is_there;
        if index.len() > INDEXED_REGIONS {
            index.clear();
        }
        index.insert(key, table);
    }
}

impl Store for AnvilStore {
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool {
        [self.blocks.id(), self.light.id()].contains(&stage)
            // The keeper calls this, and must not wait for a file. A load reads the region's table.
            && lock(&self.index).get(&region_of(pos)).is_none_or(|table| table[place(pos)])
    }

    fn load(&self, stage: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        let Some(chunk) = self.world.read(pos)? else {
            self.note(pos, false);
            return Ok(None);
        };
        self.note(pos, true);
        if stage == self.light.id() {
            return Ok(chunk
                .is_lit()
                .then(|| StageOutput::new(self.light, chunk.light().to_boxed())));
        }
        match chunk.loss() {
            Some(loss) => Err(self.world.unreadable(pos, &loss).into()),
            None => Ok(Some(StageOutput::new(self.blocks, chunk.column))),
        }
    }

    fn saved_stage(&self) -> Option<StageId> {
        self.records.map(Stage::id)
    }

    fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
        let mut encoder = Encoder::default();
        for chunk in chunks {
            let record = self.records.and_then(|stage| chunk.get(stage));
            let record =
                record.ok_or_else(|| StageError::new("it is not an output of the anvil stage"))?;
            let old = self.world.read_record(chunk.pos())?;
            self.world.write(
                chunk.pos(),
                old.and_then(|old| encoder.keep_game_tags(&old, record)).unwrap_or(record),
            )?;
        }
        self.world.commit()?;
        chunks.iter().for_each(|chunk| self.note(chunk.pos(), true));
        Ok(())
    }
}
