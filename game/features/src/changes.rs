//! What runs changed in one chunk, as bytes.
//!
//! The bytes are records, each with its kind first. A section's has a bit for each block that was
//! written, and then those blocks. Later records go over earlier ones.

use std::io::Write;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use chunkboard_pack::random::{Lcg, Random, Xoroshiro};
use chunkboard_stepper::{Encoding, StageError};
use chunkboard_voxel::Block;

use crate::Pos;
use crate::event::{Event, What};
use crate::section::{Bits, Section};

/// The generators' state that one step of a run hands to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Carried {
    pub spare_gaussian: Option<f64>,
    /// `None` until it is first used.
    pub level_random: Option<Random>,
}

/// What one run changed in one chunk.
#[derive(Debug, Default)]
pub struct Changes(Vec<u8>);

pub(crate) enum Record<'a> {
    Section { index: usize, layer: &'a [u8] },
    Event(Event),
    Memory { key: u64, value: i64 },
    Carried(Carried),
}

const SECTION: u8 = 0;
const MEMORY: u8 = 1;
const CARRIED: u8 = 2;
const MARK: u8 = 3;
const BLOCK_TICK: u8 = 4;
const FLUID_TICK: u8 = 5;
const BLOCK_ENTITY: u8 = 6;
const NO_BLOCK_ENTITY: u8 = 7;
const ENTITY: u8 = 8;

impl Changes {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    fn put(&mut self, value: impl Pod) -> &mut Self {
        self.0.extend_from_slice(bytes_of(&value));
        self
    }

    pub(crate) fn add_section(&mut self, index: usize, section: &Section, written: &Bits) {
        let count: u32 = written.iter().map(|word| word.count_ones()).sum();
        if count > 0 {
            self.put(SECTION).put(index as u16).put(count as u16);
            section.write_layer(written, &mut self.0);
        }
    }

    pub(crate) fn add_event(&mut self, event: &Event) {
        let (kind, block, data): (_, _, &[u8]) = match &event.what {
            What::Mark => (MARK, Block::AIR, &[]),
            What::BlockTick(block) => (BLOCK_TICK, *block, &[]),
            What::FluidTick(block) => (FLUID_TICK, *block, &[]),
            What::BlockEntity(block, data) => (BLOCK_ENTITY, *block, data),
            What::NoBlockEntity => (NO_BLOCK_ENTITY, Block::AIR, &[]),
            What::Entity(data) => (ENTITY, Block::AIR, data),
        };
        self.put(kind).put(<[i32; 3]>::from(event.at)).put(block).put(data.len() as u32);
        self.0.extend_from_slice(data);
    }

    pub(crate) fn add_memory(&mut self, key: u64, value: i64) {
        self.put(MEMORY).put(key).put(value);
    }

    pub(crate) fn add_carried(&mut self, carried: &Carried) {
        let random = match carried.level_random {
            None if carried.spare_gaussian.is_none() => return,
            None => [0; 3],
            Some(Random::Legacy(Lcg(state))) => [1, state, 0],
            Some(Random::Xoroshiro(Xoroshiro([low, high]))) => [2, low, high],
        };
        self.put(CARRIED).put(carried.spare_gaussian.unwrap_or(f64::NAN)).put(random);
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// The records in the bytes of some [`Changes`].
pub(crate) fn records(bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    let mut rest = Rest(bytes);
    std::iter::from_fn(move || rest.record())
}

struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn take<T: Pod>(&mut self) -> Option<T> {
        self.0.split_off(..size_of::<T>()).map(pod_read_unaligned)
    }

    fn record(&mut self) -> Option<Record<'a>> {
        Some(match self.take()? {
            SECTION => {
                let index = self.take::<u16>()?.into();
                let len = size_of::<Bits>() + 2 * usize::from(self.take::<u16>()?);
                Record::Section { index, layer: self.0.split_off(..len)? }
            }
            MEMORY => Record::Memory { key: self.take()?, value: self.take()? },
            CARRIED => {
                let spare_gaussian = Some(self.take::<f64>()?).filter(|it| !it.is_nan());
                let level_random = match self.take::<[u64; 3]>()? {
                    [1, state, _] => Some(Random::Legacy(Lcg(state))),
                    [2, low, high] => Some(Random::Xoroshiro(Xoroshiro([low, high]))),
                    _ => None,
                };
                Record::Carried(Carried { spare_gaussian, level_random })
            }
            kind => Record::Event(self.event(kind)?),
        })
    }

    fn event(&mut self, kind: u8) -> Option<Event> {
        let at = Pos::from(self.take::<[i32; 3]>()?);
        let block = self.take()?;
        let len: u32 = self.take()?;
        let data = self.0.split_off(..len as usize)?;
        let what = match kind {
            MARK => What::Mark,
            BLOCK_TICK => What::BlockTick(block),
            FLUID_TICK => What::FluidTick(block),
            BLOCK_ENTITY => What::BlockEntity(block, data.into()),
            NO_BLOCK_ENTITY => What::NoBlockEntity,
            ENTITY => What::Entity(data.into()),
            _ => return None,
        };
        Some(Event { at, what })
    }
}

impl Encoding for Changes {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        Ok(out.write_all(&self.0)?)
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        Ok(Self(bytes.into()))
    }
}
