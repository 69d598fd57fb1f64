//! Changing some tags of a stored chunk, and keeping the others byte for byte.

use chunkboard_stepper::ChunkPos;
use chunkboard_voxel::Height;
use chunkboard_voxel::nbt::{Value, Writer};

use super::compression::{ZLIB, unpack};
use super::decode::{Found, Reading, decode};
use super::encode::{write_blending, write_heights};
use super::level_file::merge;
use super::standing::Standing;
use crate::zlib::Zlib;

/// The tags that come from the column and its light. All others belong to the game.
const OURS: [&str; 10] = [
    "DataVersion",
    "Status",
    "xPos",
    "yPos",
    "zPos",
    "isLightOn",
    "sections",
    "block_entities",
    "Heightmaps",
    "fluid_ticks",
];

/// The record of `root` with these entries in place of any of their names.
fn with_entries(root: Value<'_>, entries: &mut Writer) -> Option<Vec<u8>> {
    let (mut nbt, mut record) = (Writer::default(), vec![ZLIB]);
    merge(nbt.compound(""), Some(root), &[], Value::compound(&entries.end().0).ok()?);
    Zlib::default().append(&nbt.0, &mut record);
    Some(record)
}

fn structures(root: Value<'_>) -> Option<Value<'_>> {
    root.get("structures").filter(|it| it.entries().any(|list| list.1.entries().next().is_some()))
}

/// `new` with the structures' starts and references of `old`, if that has any.
pub(super) fn keep_structures(old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let old = unpack(old).ok()?;
    let structures = structures(Value::root(&old).ok()?)?;
    with_entries(
        Value::root(&unpack(new).ok()?).ok()?,
        Writer::default().copy(b"structures", structures),
    )
}

/// `new` with the starts of `old`, and its own references.
pub(super) fn keep_starts(old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let (old, new) = (unpack(old).ok()?, unpack(new).ok()?);
    let starts = Value::root(&old).ok()?.get("structures")?.get("starts")?;
    let new = Value::root(&new).ok()?;
    let references = new.get("structures")?.get("References")?;
    let mut entries = Writer::default();
    entries.compound("structures").copy(b"References", references).copy(b"starts", starts).end();
    with_entries(new, &mut entries)
}

/// `new` with every tag of `old` that does not come from a column, if `old` is a finished chunk of the
/// game's or any that has a stamp, and in no later version than `new` is of. Otherwise it keeps only the
/// structures.
///
/// An edit relights the chunks around it, and so finishes those of a frontier. With their stamps, a later
/// run goes on from them.
pub(super) fn keep_game_tags(old_record: &[u8], new_record: &[u8]) -> Option<Vec<u8>> {
    let old = unpack(old_record).ok()?;
    let old = Value::root(&old).ok()?;
    let standing = Standing::of(old);
    let [updated, status, version] = old.get_all(["LastUpdate", "Status", "DataVersion"]);
    if updated.and_then(Value::int) == Some(0)
        && structures(old).is_none()
        && standing.stamp.is_none()
    {
        return None;
    }
    let new = unpack(new_record).ok()?;
    let new = Value::root(&new).ok()?;
    if !standing.is_finished && standing.stamp.is_none()
        || new.get("DataVersion").and_then(Value::int) < version.and_then(Value::int)
    {
        return keep_structures(old_record, new_record);
    }
    let mut entries = Writer::default();
    let is_renewed = |name: &[u8]| {
        OURS.iter().any(|ours| ours.as_bytes() == name)
            || !standing.is_finished && name == b"PostProcessing"
    };
    for (name, value) in old.entries().filter(|entry| !is_renewed(entry.0)) {
        entries.copy(name, value);
    }
    // One that still lacks its animals gets them from the game.
    if let Some(status) = status.filter(|_| standing.is_finished && standing.stamp.is_some()) {
        entries.copy(b"Status", status);
    }
    with_entries(new, &mut entries)
}

/// What the chunks of a dimension must agree with.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub reading: Reading,
    /// The dimension's, in the game.
    pub height: Height,
    pub is_blended: bool,
}

impl Fit {
    /// Whether what an encoder makes for a mere version suits it.
    pub fn is_usual(self) -> bool {
        self.height == Height::OVERWORLD && !self.is_blended
    }

    /// A finished chunk's record with the right heightmaps and blending, unless it has those.
    pub fn refit(self, pos: ChunkPos, record: &[u8]) -> Option<Vec<u8>> {
        let nbt = unpack(record).ok()?;
        let Found::Chunk(chunk) = decode(&nbt, pos, self.reading).ok()? else { return None };
        let (root, mut entries) = (Value::root(&nbt).ok()?, Writer::default());
        if self.height != Height::OVERWORLD {
            // The game keeps a wrong heightmap when it saves a chunk, but corrects `yPos`. Of the four
            // maps, this one depends on no knowledge of blocks.
            fn telling(root: Value<'_>) -> Option<[Value<'_>; 2]> {
                Some([root.get("yPos")?, root.get("Heightmaps")?.get("WORLD_SURFACE")?])
            }
            let mut right = Writer::default();
            write_heights(&mut right, chunk.column(), self.height, &mut Vec::new());
            let len = right.0.len();
            if telling(root) != telling(Value::compound(&right.end().0).ok()?) {
                entries.raw(&right.0[..len]);
            }
        }
        if self.is_blended && root.get("blending_data").is_none() {
            write_blending(&mut entries, self.height);
        }
        if entries.0.is_empty() { None } else { with_entries(root, &mut entries) }
    }
}
