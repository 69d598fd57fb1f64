//! The `.nbt` files that the game's structure blocks save, read in place.

use std::borrow::Cow;
use std::io::Read;

use crate::Block;
use crate::nbt::Value;

/// Of all a file's palettes together. An entry can take one byte there, and takes 24 here.
const MAX_ENTRIES: usize = 1 << 21;

/// Why bytes are not a structure file. Its text follows the file's name: "is damaged: …".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    /// For a file that is NBT, but has no `what`.
    pub fn lacking(what: &str) -> Self {
        Self(format!("is not a structure file: it lacks {what}"))
    }
}

/// A file's NBT, whether or not it is gzipped.
///
/// # Errors
/// If it is damaged, or would take more than `most` bytes.
pub fn unpack(file: &[u8], most: u64) -> Result<Cow<'_, [u8]>, Error> {
    if !file.starts_with(&[0x1f, 0x8b]) {
        return Ok(file.into());
    }
    let mut unpacked = Vec::new();
    match flate2::bufread::GzDecoder::new(file).take(most + 1).read_to_end(&mut unpacked) {
        Ok(len) if len as u64 <= most => Ok(unpacked.into()),
        Ok(_) => Err(Error(format!("unpacks to over the limit of {} MiB", most >> 20))),
        Err(error) => Err(Error(format!("is damaged: {error}"))),
    }
}

/// A structure file. Positions count from its lowest corner.
#[derive(Clone, Debug)]
pub struct StructureFile<'a> {
    size: Option<[i32; 3]>,
    data_version: Option<i32>,
    palettes: Vec<Vec<Value<'a>>>,
    blocks: Option<Value<'a>>,
    entities: Option<Value<'a>>,
}

/// A block of a file. Where it lacks a number, the game reads 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Placed<'a> {
    /// Its position.
    pub at: Option<[i32; 3]>,
    /// Its place in each palette.
    pub state: Option<usize>,
    /// Its block entity.
    pub data: Option<Value<'a>>,
}

/// A mob, an item frame or the like.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Entity<'a> {
    /// Its position.
    pub at: [f64; 3],
    /// The block that it belongs to.
    pub block: [i32; 3],
    /// Its compound.
    pub data: Value<'a>,
}

fn triple<T>(list: Option<Value<'_>>, read: impl Fn(Value<'_>) -> Option<T>) -> Option<[T; 3]> {
    let mut items = list?.items().map(read);
    let triple = [items.next()??, items.next()??, items.next()??];
    items.next().is_none().then_some(triple)
}

fn int<T: TryFrom<i64>>(value: Value<'_>) -> Option<T> {
    value.int()?.try_into().ok()
}

fn double(value: Value<'_>) -> Option<f64> {
    let bytes = value.raw().try_into().ok().filter(|_| value.tag() == crate::nbt::Tag::Double);
    bytes.map(f64::from_be_bytes)
}

impl<'a> StructureFile<'a> {
    /// From what [`unpack`] gives.
    ///
    /// # Errors
    /// If that is not NBT, or its palettes have over 2,097,152 entries.
    pub fn read(nbt: &'a [u8]) -> Result<Self, Error> {
        let names = ["size", "DataVersion", "palette", "palettes", "blocks", "entities"];
        let root = Value::root(nbt);
        let root = root.map_err(|error| Error(format!("is not a structure file: {error}")))?;
        let [size, version, palette, palettes, blocks, entities] = root.get_all(names);
        let lists = palettes.into_iter().flat_map(Value::items);
        let lists = lists.chain(palette.filter(|_| palettes.is_none()));
        let (mut palettes, mut left) = (Vec::new(), MAX_ENTRIES);
        for list in lists {
            let entries: Vec<_> = list.items().take(left + 1).collect();
            left = left.checked_sub(entries.len().max(1)).ok_or_else(|| {
                Error("has palettes that are over the limit of 2,097,152 entries".into())
            })?;
            palettes.push(entries);
        }
        Ok(Self {
            size: triple(size, int),
            data_version: version.and_then(int),
            palettes,
            blocks,
            entities,
        })
    }

    /// Its blocks along x, y and z.
    pub fn size(&self) -> Option<[i32; 3]> {
        self.size
    }

    /// That of the release which saved it.
    pub fn data_version(&self) -> Option<i32> {
        self.data_version
    }

    /// The entries of each of its palettes, for [`Block::from_palette`]. Most files have one; a
    /// shipwreck has one for each kind of wood.
    pub fn palettes(&self) -> &[Vec<Value<'a>>] {
        &self.palettes
    }

    /// An entry of a palette as the game takes it: a property that the block lacks is ignored, and a
    /// block or an entry that does not exist is air.
    pub fn state(&self, palette: usize, entry: usize) -> Block {
        let read = |entry: &Value<'_>| Block::from_palette(*entry, self.data_version.unwrap_or(0));
        let lenient =
            |text: String| {
                let (name, properties) = text.trim_end_matches(']').split_once('[')?;
                let pairs = properties.split(',').filter_map(|it| it.split_once('='));
                Some(pairs.fold(Block::named(name)?, |it, (key, value)| {
                    it.with(key, value).unwrap_or(it)
                }))
            };
        let found = self.palettes.get(palette).and_then(|it| it.get(entry)).and_then(read);
        found.and_then(|it| it.map_or_else(lenient, Some)).unwrap_or(Block::AIR)
    }

    /// Its blocks, in the file's order; `None` if it has no such list. A position that is not listed is
    /// left as it is.
    pub fn blocks(&self) -> Option<impl Iterator<Item = Placed<'a>> + use<'a>> {
        Some(self.blocks?.items().map(|entry| {
            let [at, state, data] = entry.get_all(["pos", "state", "nbt"]);
            Placed { at: triple(at, int), state: state.and_then(int), data }
        }))
    }

    /// Its entities. As in the game, one without data is dropped.
    pub fn entities(&self) -> impl Iterator<Item = Entity<'a>> + use<'a> {
        self.entities.into_iter().flat_map(Value::items).filter_map(|entry| {
            let [at, block, data] = entry.get_all(["pos", "blockPos", "nbt"]);
            Some(Entity {
                at: triple(at, double).unwrap_or_default(),
                block: triple(block, int).unwrap_or_default(),
                data: data?,
            })
        })
    }
}
