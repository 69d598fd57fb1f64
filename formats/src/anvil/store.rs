//! An Anvil world behind a running one.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use chunkboard_stepper::{ChunkPos, Stage, StageError, StageId, StageOutput, Store, Unsaved};
use chunkboard_voxel::{Column, Light};

use super::region::{Region, place, region_of};
use super::rewrite::keep_game_tags;
use super::{AnvilWorld, locked};

/// The most regions whose tables are remembered.
const INDEXED_REGIONS: usize = 4096;
/// The most chunks of which the blocks or the light wait to be asked for, beside the budget.
const RECENT_CHUNKS: usize = 128;

/// Supplies the blocks and light of saved chunks, and saves edited ones. Of a chunk that the game
/// has written, every tag other than blocks, biomes, light, heightmaps, block entities and fluid
/// ticks is kept. One with a block that no release has fails to load, by that block's name.
pub struct AnvilStore {
    world: AnvilWorld,
    blocks: Stage<Column>,
    light: Stage<Light>,
    records: Option<Stage<[u8]>>,
    /// By region, which chunks are there. Apart from the open files, so that no write delays it.
    index: Mutex<HashMap<[i32; 2], [bool; 1024]>>,
    /// Held while the index is brought up to date, which may read a file.
    updating: Mutex<()>,
    /// The latest first.
    recent: Mutex<VecDeque<Arc<Decoded>>>,
    /// Relaxed: it guards no data.
    decodings: AtomicU64,
}

/// A record, and what is left of its decoding: the light if the blocks were asked for, or the reverse.
struct Decoded {
    pos: ChunkPos,
    record: Vec<u8>,
    rest: Mutex<Option<(StageId, Loaded)>>,
}

type Loaded = Result<Option<StageOutput>, StageError>;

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
            recent: Mutex::default(),
            decodings: 0.into(),
        }
    }

    /// Also saves, the outputs of a stage from [`add_stage`](super::add_stage).
    pub fn saving(self, records: Stage<[u8]>) -> Self {
        Self { records: Some(records), ..self }
    }

    /// Notes whether a chunk is there, after reading its region's table if that is not known.
    fn note(&self, pos: ChunkPos, is_there: bool) {
        let (_updating, key) = (locked(&self.updating), region_of(pos));
        if let Some(table) = locked(&self.index).get_mut(&key) {
            return table[place(pos)] = is_there;
        }
        let all = |region: &mut Region| {
            let region = region.load()?;
            Ok(std::array::from_fn(|at| region.has(ChunkPos::new(at as i32, at as i32 >> 5))))
        };
        // After an error, loading will say what is wrong; generating would hide it.
        let mut table = self.world.regions.reading(key, all).unwrap_or([true; 1024]);
        let mut index = locked(&self.index);
        table[place(pos)] = is_there;
        if index.len() > INDEXED_REGIONS {
            index.clear();
        }
        index.insert(key, table);
    }

    /// The entry for a record that is being loaded. The second to ask for one takes it off the list.
    fn decoded(&self, pos: ChunkPos, record: Vec<u8>) -> Arc<Decoded> {
        let mut recent = locked(&self.recent);
        let same = recent.iter().position(|it| it.pos == pos && it.record == record);
        same.and_then(|at| recent.remove(at)).unwrap_or_else(|| {
            let new = Arc::new(Decoded { pos, record, rest: Mutex::default() });
            recent.truncate(RECENT_CHUNKS - 1);
            recent.push_front(new.clone());
            new
        })
    }

    /// A record's blocks, then its light.
    fn decode(&self, pos: ChunkPos, record: &[u8]) -> Result<[Loaded; 2], StageError> {
        self.decodings.fetch_add(1, Relaxed);
        let chunk = self.world.decode(pos, record)?;
        self.note(pos, chunk.is_some());
        let Some(chunk) = chunk else { return Ok([Ok(None), Ok(None)]) };
        let light = chunk.is_lit().then(|| StageOutput::new(self.light, chunk.light().to_boxed()));
        let blocks = match chunk.loss() {
            Some(loss) => Err(self.world.unreadable(pos, &loss).into()),
            None => Ok(Some(StageOutput::new(self.blocks, chunk.column))),
        };
        Ok([blocks, Ok(light)])
    }

    /// How many chunks it has unpacked. One serves for both the blocks and the light, if those are
    /// asked for soon after each other.
    pub fn decodings(&self) -> u64 {
        self.decodings.load(Relaxed)
    }
}

impl Store for AnvilStore {
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool {
        [self.blocks.id(), self.light.id()].contains(&stage)
            // The keeper calls this, and must not wait for a file. A load reads the region's table.
            && locked(&self.index).get(&region_of(pos)).is_none_or(|table| table[place(pos)])
    }

    fn load(&self, stage: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        let Some(record) = self.world.read_record(pos)? else {
            self.note(pos, false);
            return Ok(None);
        };
        let decoded = self.decoded(pos, record);
        let mut rest = locked(&decoded.rest);
        if let Some((_, loaded)) = rest.take_if(|it| it.0 == stage) {
            return loaded;
        }
        let [blocks, light] = self.decode(pos, &decoded.record)?;
        let is_light = stage == self.light.id();
        let (asked, other) = if is_light {
            (light, (self.blocks.id(), blocks))
        } else {
            (blocks, (self.light.id(), light))
        };
        *rest = Some(other);
        asked
    }

    fn saved_stage(&self) -> Option<StageId> {
        self.records.map(Stage::id)
    }

    fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
        let fit = Some(self.world.fit).filter(|it| !it.is_usual());
        for chunk in chunks {
            let record = self.records.and_then(|stage| chunk.get(stage));
            let record =
                record.ok_or_else(|| StageError::new("it is not an output of the anvil stage"))?;
            // The pipeline may have been built for a world with another edge or dimension.
            let refitted = fit.and_then(|it| it.refit(chunk.pos(), record));
            let record = refitted.as_deref().unwrap_or(record);
            let old = self.world.read_record(chunk.pos())?;
            let merged = old.and_then(|old| keep_game_tags(&old, record));
            self.world.write(chunk.pos(), merged.as_deref().unwrap_or(record))?;
        }
        self.world.commit()?;
        chunks.iter().for_each(|chunk| self.note(chunk.pos(), true));
        Ok(())
    }
}
