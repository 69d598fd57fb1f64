//! A chunk while it and its neighbours are decorated.
//!
//! It holds only what has been written, and lies over the carved terrain, which stays where it is. So
//! a run copies no chunk, and only the sections that were written to.

use std::io::Write;

use chunkboard_stepper::{Encoded, Encoding, Patch, StageError};
use chunkboard_voxel::{Block, BlockEntity, Column, ColumnBuf, SectionView};
use rustc_hash::FxHashMap;

use crate::Pos;
use crate::changes::{Bits, Carried, Changes, Record, places, records};
use crate::event::{Event, What};
use crate::heights::Heights;

/// That of 26.2, for which block entities are written.
pub(crate) const DATA_VERSION: i32 = 4903;

pub(crate) struct Section {
    pub blocks: [Block; 4096],
    /// Those that any run has written.
    pub written: Bits,
    /// Those that this run has written.
    pub logged: Bits,
    /// Whether the other blocks are the terrain's yet.
    is_whole: bool,
}

impl Section {
    #[cold]
    pub fn copy_of(terrain: SectionView<'_>) -> Box<Self> {
        let mut section = Self::empty();
        section.lay_over(terrain);
        section
    }

    fn empty() -> Box<Self> {
        let blocks = [Block::AIR; 4096];
        Box::new(Self { blocks, written: [0; 64], logged: [0; 64], is_whole: false })
    }

    pub fn lay_over(&mut self, terrain: SectionView<'_>) {
        if std::mem::replace(&mut self.is_whole, true) {
            return;
        }
        let mut whole = match terrain {
            SectionView::Uniform(block) => [block; 4096],
            SectionView::Mixed(blocks) => *blocks,
        };
        places(&self.written).for_each(|place| whole[place] = self.blocks[place]);
        self.blocks = whole;
    }
}

/// All that features and structures have put into one chunk so far, without the terrain beneath.
#[derive(Default)]
pub struct Unfinished {
    pub(crate) sections: Vec<Option<Box<Section>>>,
    pub(crate) events: Vec<Event>,
    /// What structures' pieces have settled, by key.
    pub(crate) memories: Vec<(u64, i64)>,
    pub(crate) carried: Carried,
    pub(crate) heights: Heights,
    /// Those of the nine chunks around it, once its own run has asked.
    pub(crate) biomes_around: Vec<u16>,
    /// How many of the events and of the memories are earlier runs'.
    earlier_events: usize,
    earlier_memories: usize,
}

impl Unfinished {
    fn sections(&self) -> impl Iterator<Item = (usize, &Section)> {
        let all = self.sections.iter().enumerate();
        all.filter_map(|(index, section)| Some((index, section.as_deref()?)))
    }

    fn take_in(&mut self, bytes: &[u8]) {
        self.heights = Heights::default();
        for record in records(bytes) {
            match record {
                Record::Section { index, written, blocks } => {
                    if self.sections.len() <= index {
                        self.sections.resize_with(index + 1, || None);
                    }
                    let section = self.sections[index].get_or_insert_with(Section::empty);
                    for (place, id) in places(&written).zip(blocks.as_chunks::<2>().0) {
                        section.blocks[place] = bytemuck::cast(*id);
                    }
                    for (nth, word) in written.iter().enumerate() {
                        section.written[nth] |= word;
                        section.logged[nth] |= word;
                    }
                }
                Record::Event(event) => self.events.push(event),
                Record::Memory { key, value } => self.memories.push((key, value)),
                Record::Carried(carried) => self.carried = carried,
            }
        }
    }

    /// The blocks in which a column differs from its terrain.
    #[doc(hidden)]
    pub fn between(terrain: &Column, column: &Column) -> Self {
        let mut chunk = Self::default();
        for index in 0..terrain.height().sections() {
            let old = Section::copy_of(terrain.section(index));
            let mut new = Section::copy_of(column.section(index));
            for place in (0..4096).filter(|&place| old.blocks[place] != new.blocks[place]) {
                new.written[place / 64] |= 1 << (place % 64);
            }
            chunk.sections.push(Some(new));
        }
        chunk
    }

    /// Its marks, ticks, block entities and entities, in the order in which they were made.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The same from its bytes, without the work for its blocks.
    pub fn events_of(encoded: &Encoded<Self>) -> Vec<Event> {
        let event = |record| if let Record::Event(event) = record { Some(event) } else { None };
        records(encoded.as_bytes()).filter_map(event).collect()
    }

    /// Makes `out` the terrain with all that was put into it. A [`Column`] has no place for entities or
    /// for blocks' ticks, which only [`events`](Self::events) gives.
    ///
    /// # Errors
    /// If its block entities are over [`Column::MAX_ENTITY_BYTES`].
    pub fn finish(&self, terrain: &Column, out: &mut ColumnBuf) -> Result<(), StageError> {
        out.copy_from(terrain);
        out.set_data_version(DATA_VERSION);
        let mut need_entities = Vec::new();
        for (index, section) in self.sections() {
            let floor = terrain.height().min_y() + 16 * index as i32;
            for place in places(&section.written) {
                let (block, place) = (section.blocks[place], place as i32);
                let at = [place & 15, floor + (place >> 8), place >> 4 & 15];
                out.set(at, block);
                need_entities.extend(block.entity_type().map(|_| at));
            }
        }
        let mut last_entities = FxHashMap::<Pos, Option<(Block, &[u8])>>::default();
        let mut fluid_ticks = Vec::new();
        for Event { at, what } in &self.events {
            match what {
                What::Mark => out.add_mark((*at).into()),
                What::FluidTick(_) => fluid_ticks.push(*at),
                What::BlockEntity(block, data) => {
                    _ = last_entities.insert(*at, Some((*block, data)))
                }
                What::NoBlockEntity => _ = last_entities.insert(*at, None),
                What::BlockTick(_) | What::Entity(_) => {}
            }
        }
        fluid_ticks.sort_unstable();
        fluid_ticks.dedup();
        fluid_ticks.into_iter().for_each(|at| out.add_fluid_tick(at.into()));

        let mut entities: Vec<_> = last_entities.into_iter().collect();
        entities.sort_unstable_by_key(|(at, _)| *at);
        for (at, entity) in entities {
            let Some((block, data)) = entity else { continue };
            let Some(kind) = out.block(at.into()).entity_type() else { continue };
            let entity = BlockEntity { at: at.into(), id: &format!("minecraft:{kind}"), data };
            if block.entity_type() == Some(kind) && !out.add_entity(entity) {
                return Err(StageError::new(
                    "its block entities are over the limit of 256 KiB a chunk",
                ));
            }
        }
        out.complete_entities(need_entities);
        Ok(())
    }
}

impl Patch for Changes {
    type Chunk = Unfinished;

    fn of_changes<'a>(new: &Unfinished, _: impl FnOnce() -> &'a Unfinished) -> Option<Self> {
        let mut changes = Self::default();
        for (index, section) in new.sections().filter(|(_, section)| section.logged != [0; 64]) {
            changes.add_section(index, &section.logged, &section.blocks);
        }
        new.events[new.earlier_events..].iter().for_each(|event| changes.add_event(event));
        for &(key, value) in &new.memories[new.earlier_memories..] {
            changes.add_memory(key, value);
        }
        changes.add_carried(&new.carried);
        (changes.len() > 0).then_some(changes)
    }

    fn apply(&self, chunk: &mut Unfinished) {
        chunk.take_in(self.as_bytes());
    }

    fn clear_log(chunk: &mut Unfinished) {
        chunk.sections.iter_mut().flatten().for_each(|section| section.logged = [0; 64]);
        chunk.earlier_events = chunk.events.len();
        chunk.earlier_memories = chunk.memories.len();
        chunk.carried = Carried::default();
    }

    fn size(&self) -> usize {
        self.len()
    }
}

impl Encoding for Unfinished {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        let mut all = Changes::default();
        for (index, section) in self.sections() {
            all.add_section(index, &section.written, &section.blocks);
        }
        self.events.iter().for_each(|event| all.add_event(event));
        all.encode(out)
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        let mut chunk = Self::default();
        chunk.take_in(bytes);
        Ok(chunk)
    }
}

impl std::fmt::Debug for Unfinished {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Unfinished({} sections, {} events)", self.sections().count(), self.events.len())
    }
}
