//! What a chunk with the packs' features has beside its column and its light.

use chunkboard_stepper::ChunkPos;
use chunkboard_voxel::nbt::{Tag, Writer};
use chunkboard_voxel::{Block, Release};

/// The key of a chunk's [`Extras::stamp`]. The game drops it when it saves the chunk.
pub(super) const STAMP: &str = "chunkboard";

/// How far the game is to take a chunk to be. It does the rest itself, and never repeats a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// It has its terrain, and what its neighbours' features have put into it.
    Carvers,
    /// It has its own features too, and the light that enters it from finished neighbours.
    InitializeLight,
    /// It lacks only its animals.
    Light,
    /// It is finished.
    #[default]
    Full,
}

impl Status {
    /// As the game saves it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Carvers => "minecraft:carvers",
            Self::InitializeLight => "minecraft:initialize_light",
            Self::Light => "minecraft:light",
            Self::Full => "minecraft:full",
        }
    }
}

/// See [`Encoder::encode_with`](super::Encoder::encode_with). The default is a finished chunk with none
/// of these.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Extras<'a> {
    /// Its status.
    pub status: Status,
    /// By this, a later run knows the chunk as one that it may replace.
    pub stamp: Option<u64>,
    /// The payload of the compound of its structures' starts.
    pub starts: Option<&'a [u8]>,
    /// The starts that reach it, each by its structure and its chunk. Those of one structure come together.
    pub references: Vec<(&'a str, ChunkPos)>,
    /// The blocks that are to be ticked, by their places in the world.
    pub block_ticks: Vec<([i32; 3], Block)>,
    /// The payloads of its entities' compounds.
    pub entities: Vec<&'a [u8]>,
}

impl Extras<'_> {
    pub(super) fn write(&self, out: &mut Writer, release: Release) {
        out.list("block_ticks", Tag::Compound, self.block_ticks.len());
        for &([x, y, z], block) in &self.block_ticks {
            namespaced(out.entry(Tag::String, "i"), release.block_name(block));
            out.int("x", x).int("y", y).int("z", z).int("t", 0).int("p", 0).end();
        }
        // From a finished chunk, the game moves them to its files of entities.
        if self.status != Status::Full || !self.entities.is_empty() {
            out.list("entities", Tag::Compound, self.entities.len());
            self.entities.iter().for_each(|entity| _ = out.raw(entity));
        }
        if let Some(stamp) = self.stamp {
            out.long(STAMP, stamp as i64);
        }
    }

    pub(super) fn write_structures(&self, out: &mut Writer) {
        out.compound("structures").compound("References");
        for same in self.references.chunk_by(|a, b| a.0 == b.0) {
            let key = |chunk: ChunkPos| u64::from(chunk.x as u32) | u64::from(chunk.z as u32) << 32;
            let keys: Vec<_> = same.iter().map(|(_, chunk)| key(*chunk)).collect();
            out.long_array(same[0].0, &keys);
        }
        out.end().compound("starts").raw(self.starts.unwrap_or(&[0])).end();
    }
}

pub(super) fn namespaced(out: &mut Writer, name: &str) {
    out.raw(&(10 + name.len() as u16).to_be_bytes()).raw(b"minecraft:").raw(name.as_bytes());
}
