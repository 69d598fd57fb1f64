//! A chunk while it and its neighbours are decorated.
//!
//! It holds only what has been written, and lies over the carved terrain, which stays where it is. So
//! a run copies no chunk. Earlier runs' patches wait as layers, until a section that they cover is used.

use std::io::Write;
use std::ops::Range;

use chunkboard_stepper::{Encoded, Encoding, Patch, StageError};
use chunkboard_voxel::{Block, BlockEntity, Column, ColumnBuf, SectionView};
use rustc_hash::FxHashMap;

use crate::Pos;
use crate::changes::{Carried, Changes, Record, records};
use crate::event::{Event, What};
use crate::heights::Heights;
use crate::section::{Section, for_each_place};

/// That of 26.2, for which block entities are written.
pub(crate) const DATA_VERSION: i32 = 4903;

/// All that features and structures have put into one chunk so far, without the terrain beneath.
#[derive(Default)]
pub struct Unfinished {
    /// Those that have been used, with their terrain and their layers.
    pub(crate) sections: Vec<Option<Box<Section>>>,
    /// Each with its section, and its place among the bytes.
    layers: Vec<(usize, Range<usize>)>,
    layer_bytes: Vec<u8>,
    pub(crate) events: Vec<Event>,
    /// What structures' pieces have settled, by key.
    pub(crate) memories: Vec<(u64, i64)>,
    pub(crate) carried: Carried,
    pub(crate) heights: Heights,
    /// Those of the nine chunks around it, once its own run has asked.
    pub(crate) biomes_around: Vec<u16>,
    /// How many of the layers, the events and the memories are earlier runs'.
    earlier_layers: usize,
    earlier_events: usize,
    earlier_memories: usize,
}

impl Unfinished {
    /// The indices of the sections that have layers, some more than once.
    pub(crate) fn layered(&self) -> impl Iterator<Item = usize> {
        self.layers.iter().map(|(index, _)| *index)
    }

    /// One section of the terrain, with its layers on top.
    #[cold]
    pub(crate) fn build(&self, index: usize, terrain: SectionView<'_>) -> Box<Section> {
        let mut section = Section::copy_of(terrain);
        for (nth, (_, bytes)) in
            self.layers.iter().enumerate().filter(|(_, layer)| layer.0 == index)
        {
            section.apply_layer(&self.layer_bytes[bytes.clone()], nth >= self.earlier_layers);
        }
        section
    }

    /// Visits the sections that have been used, and those with a layer from the `first` on. Only their
    /// written blocks are sure to be right.
    fn for_each_section(&self, first: usize, mut visit: impl FnMut(usize, &Section)) {
        let is_layered = |index| self.layered().skip(first).any(|other| other == index);
        for index in 0..self.layered().map(|index| index + 1).fold(self.sections.len(), usize::max)
        {
            match self.sections.get(index) {
                Some(Some(section)) => visit(index, section),
                _ if is_layered(index) => {
                    visit(index, &self.build(index, SectionView::Uniform(Block::AIR)))
                }
                _ => {}
            }
        }
    }

    /// No section may have been used yet.
    fn take_in(&mut self, bytes: &[u8]) {
        if self.layers.is_empty() && !bytes.is_empty() {
            // Room for a usual chunk, which up to nine runs add to.
            self.layers.reserve(64);
            self.layer_bytes.reserve(32 << 10);
            self.events.reserve(128);
        }
        for record in records(bytes) {
            match record {
                Record::Section { index, layer } => {
                    let start = self.layer_bytes.len();
                    self.layer_bytes.extend_from_slice(layer);
                    self.layers.push((index, start..self.layer_bytes.len()));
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
        self.for_each_section(0, |index, section| {
            let floor = terrain.height().min_y() + 16 * index as i32;
            for_each_place(&section.written, |place| {
                let (block, place) = (section.blocks[place], place as i32);
                let at = [place & 15, floor + (place >> 8), place >> 4 & 15];
                out.set(at, block);
                if block.entity_type().is_some() {
                    need_entities.push(at);
                }
            });
        });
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
        new.for_each_section(new.earlier_layers, |index, section| {
            changes.add_section(index, section, &section.logged)
        });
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
        chunk.earlier_layers = chunk.layers.len();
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
        self.for_each_section(0, |index, section| {
            all.add_section(index, section, &section.written)
        });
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
        write!(f, "Unfinished({} events)", self.events.len())
    }
}
