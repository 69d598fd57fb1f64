//! Reading a chunk that any version from 1.18 on has stored.

use std::cell::RefCell;
use std::collections::BTreeSet;

use chunkboard_stepper::ChunkPos;
use chunkboard_voxel::nbt::Value;
use chunkboard_voxel::{
    Block, BlockEntity, Column, ColumnBuf, Digest, Height, Light, LightBuf, LightKind,
    LightSection, Release, SectionView,
};

use super::standing::Standing;
use super::version::OLDEST_READ;
use crate::palette::{bits_for, unpack};

/// What a world has at one position.
#[derive(Debug)]
#[non_exhaustive]
pub enum Found {
    /// A finished chunk.
    Chunk(SavedChunk),
    /// Something that is no terrain to be read, and no damage.
    LeftOut(LeftOut),
    /// Nothing.
    Nothing,
}

/// Why a chunk is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LeftOut {
    #[error(
        "from before Minecraft 1.18; opening the world in the game upgrades only the chunks that a player comes near"
    )]
    Old,
    #[error("not finished by the game")]
    Unfinished,
    #[error("void that the game made past the edge")]
    Void,
    #[error("listed without any data, which the game skips too")]
    Empty,
}

/// A finished chunk from a region file.
#[derive(Debug)]
pub struct SavedChunk {
    pos: ChunkPos,
    pub(super) column: Box<Column>,
    light: LightBuf,
    lit: bool,
    /// The states that no release has.
    foreign: BTreeSet<String>,
    overflowed: bool,
}

impl SavedChunk {
    /// Its blocks. Those that no release has, such as a mod's, are [foreign](Block::foreign), and such biomes [keep their names](Column::biome_name).
    pub fn column(&self) -> &Column {
        &self.column
    }

    /// Its light.
    pub fn light(&self) -> &Light {
        self.light.as_light()
    }

    /// Whether the game counts that light as complete.
    pub fn is_lit(&self) -> bool {
        self.lit
    }

    /// Its digest, which also covers the names of foreign blocks.
    pub fn digest(&self) -> Digest {
        let digest = Digest::of([self.pos.x, self.pos.z], &self.column, self.light());
        self.foreign.iter().fold(digest, |digest, state| digest.and(state.as_bytes()))
    }

    /// What [`column`](Self::column) could not hold, if anything.
    pub(super) fn loss(&self) -> Option<String> {
        let foreign = self.foreign.first().map(|it| {
            format!(
                "has {it}, which no release of Java Edition up to {} has",
                Release::at(i32::MAX)
            )
        });
        foreign.or(self.overflowed.then(|| "has block entities over the limit of 256 KiB".into()))
    }
}

thread_local! {
    static DRAFT: RefCell<ColumnBuf> = RefCell::new(ColumnBuf::new(Height::OVERWORLD));
}

fn lacks(what: &str) -> String {
    format!("is damaged: it lacks valid {what}")
}

fn plain(name: &str) -> &str {
    name.strip_prefix("minecraft:").unwrap_or(name)
}

/// Which chunks of nothing but air are the game's void, and no terrain.
#[derive(Clone, Copy)]
pub(super) enum Void {
    Never,
    /// Those in `the_void`.
    OfItsBiome,
    /// Also any other that the game has saved.
    OfAnyBiome,
}

/// What a chunk does not say of its dimension.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    /// Without one, it is that of the stored sections.
    pub height: Option<Height>,
    pub has_sky: bool,
    pub void: Void,
    pub takes_unfinished: bool,
}

/// Like the game, this trusts `pos` over the position that the chunk names.
pub(super) fn decode(nbt: &[u8], pos: ChunkPos, reading: Reading) -> Result<Found, String> {
    let root = Value::root(nbt).map_err(|error| format!("is damaged: {error}"))?;
    let [version, status, retrogen, lit, sections, entities, ticks, bottom, marks, updated] = root
        .get_all([
            "DataVersion",
            "Status",
            "below_zero_retrogen",
            "isLightOn",
            "sections",
            "block_entities",
            "fluid_ticks",
            "yPos",
            "PostProcessing",
            "LastUpdate",
        ]);
    let [version, lit] = [version, lit].map(|it| i32::try_from(it?.int()?).ok());
    let Some(version) = version.filter(|&it| it >= OLDEST_READ) else {
        return Ok(Found::LeftOut(LeftOut::Old));
    };
    let is_full = plain(&status.and_then(Value::text).ok_or_else(|| lacks("Status"))?) == "full";
    if !is_full && !reading.takes_unfinished && !Standing::of(root).is_finished {
        return Ok(Found::LeftOut(if retrogen.is_some() {
            LeftOut::Old
        } else {
            LeftOut::Unfinished
        }));
    }
    let sections = sections.into_iter().flat_map(Value::items).take(300);
    let sections: Vec<_> = (sections
        .map(|it| it.get_all(["Y", "block_states", "biomes", "SkyLight", "BlockLight"])))
    .filter_map(|[y, rest @ ..]| Some((i32::from(i8::try_from(y?.int()?).ok()?), rest)))
    .collect();
    let filled = || sections.iter().filter(|it| it.1[0].is_some()).map(|it| it.0);
    let stored = || Height::new(16 * filled().min()?, 16 * (filled().max()? + 1 - filled().min()?));
    let height = reading.height.or_else(stored).ok_or_else(|| lacks("sections"))?;

    DRAFT.with_borrow_mut(|draft| {
        draft.reset(height);
        draft.set_data_version(version);
        let mut foreign = BTreeSet::new();
        for &(y, [blocks, biomes, ..]) in &sections {
            let Some(index) = height.layer(16 * y).map(|layer| layer / 16) else { continue };
            match blocks.map(|it| container(it, 4, |entry| block(entry, version, &mut foreign))) {
                Some(Some(Err(block))) => draft.fill_section(index, block),
                Some(Some(Ok(blocks))) => draft.set_section(index, &blocks),
                Some(None) => return Err(lacks("block states")),
                None => {}
            }
            if let Some(biomes) = biomes {
                let biome = |entry: Value<'_>| Some(draft.biome_named(&entry.text()?));
                let biomes = container(biomes, 1, biome).ok_or_else(|| lacks("biomes"))?;
                draft.set_biomes(index, &biomes.unwrap_or_else(|biome| [biome; 64]));
            }
        }
        let place = |it: Value<'_>| {
            let [x, y, z] =
                it.get_all(["x", "y", "z"]).map(|axis| i32::try_from(axis?.int()?).ok());
            Some([x?, y?, z?])
        };
        let mut overflowed = false;
        for entity in entities.into_iter().flat_map(Value::items) {
            let (id, at) = entity
                .get("id")
                .and_then(Value::text)
                .zip(place(entity))
                .ok_or_else(|| lacks("block entities"))?;
            overflowed |= !draft.add_entity(BlockEntity {
                at,
                id: &id,
                data: &entity.without(&["id", "x", "y", "z"]),
            });
        }
        ticks
            .into_iter()
            .flat_map(Value::items)
            .filter_map(place)
            .for_each(|at| draft.add_fluid_tick(at));
        let bottom =
            bottom.and_then(Value::int).map_or(height.min_y() / 16, |it| (it as i8).into());
        for (section, list) in (bottom..).zip(marks.into_iter().flat_map(Value::items).take(256)) {
            for at in list.items().filter_map(Value::int).map(|it| it as i32) {
                draft.add_mark([at, 16 * section + (at >> 4 & 15), at >> 8]);
            }
        }

        let column = draft.to_column();
        let is_void = |index| {
            is_air(&column, index)
                && match reading.void {
                    Void::Never => false,
                    Void::OfAnyBiome if updated.and_then(Value::int) != Some(0) => true,
                    Void::OfAnyBiome | Void::OfItsBiome => {
                        column.biomes(index)[0].name() == "the_void"
                    }
                }
        };
        if (0..height.sections()).all(is_void) {
            return Ok(Found::LeftOut(LeftOut::Void));
        }
        // Under a sky, a lit chunk that has any block stores some sky light.
        let is_dark =
            lit == Some(1) && sections.iter().all(|it| it.1[2].is_none()) && !is_empty(&column);
        let light =
            light(&sections, height, reading.has_sky && !is_dark).ok_or_else(|| lacks("light"))?;
        Ok(Found::Chunk(SavedChunk {
            pos,
            column,
            light,
            lit: lit == Some(1),
            foreign,
            overflowed,
        }))
    })
}

fn is_air(column: &Column, section: usize) -> bool {
    column.section(section) == SectionView::Uniform(Block::AIR)
}

pub(super) fn is_empty(column: &Column) -> bool {
    (0..column.height().sections()).all(|section| is_air(column, section))
}

/// A paletted container's items, or as the `Err`, its only one.
fn container<'a, T: Copy, const N: usize>(
    value: Value<'a>,
    least_bits: u32,
    entry: impl FnMut(Value<'a>) -> Option<T>,
) -> Option<Result<[T; N], T>> {
    let [palette, data] = value.get_all(["palette", "data"]);
    let palette: Vec<T> = palette?.items().take(2 * N).map(entry).collect::<Option<_>>()?;
    let mut items = [*palette.first()?; N];
    if palette.len() == 1 {
        return Some(Err(palette[0]));
    }
    unpack(data?.long_array()?, bits_for(palette.len()).max(least_bits), &palette, &mut items)?;
    Some(Ok(items))
}

fn block(entry: Value<'_>, version: i32, foreign: &mut BTreeSet<String>) -> Option<Block> {
    Some(Block::from_palette(entry, version)?.unwrap_or_else(|state| {
        let block = Block::foreign(xxhash_rust::xxh3::xxh3_64(state.as_bytes()) as u16);
        foreign.insert(state);
        block
    }))
}

/// Where sky light is missing, it is that of the layer above; above the highest stored it is
/// full, if there is a sky.
fn light(
    sections: &[(i32, [Option<Value<'_>>; 4])],
    height: Height,
    has_sky: bool,
) -> Option<LightBuf> {
    let (mut light, mut above) = (LightBuf::default(), [if has_sky { 0xff } else { 0 }; 128]);
    light.reset(height);
    let lowest = height.min_y() / 16;
    let mut skies = vec![[0; 2048]; height.sections()];
    let stored = |y: i32, kind: LightKind| match sections
        .iter()
        .find(|it| it.0 == y)
        .and_then(|it| it.1[2 + kind as usize])
    {
        Some(array) => <&[u8; 2048]>::try_from(array.byte_array()?).ok().map(Some),
        None => Some(None),
    };
    for (index, sky) in skies.iter_mut().enumerate().rev() {
        *sky = stored(lowest + index as i32, LightKind::Sky)?
            .copied()
            .unwrap_or_else(|| bytemuck::cast([above; 16]));
        above.copy_from_slice(&sky[..128]);
    }
    for (index, sky) in skies.iter().enumerate() {
        light.set(LightKind::Sky, index, LightSection::Mixed(sky));
    }
    for index in 0..height.sections() {
        let levels = stored(lowest + index as i32, LightKind::Block)?;
        light.set(
            LightKind::Block,
            index,
            levels.map_or(LightSection::Uniform(0), LightSection::Mixed),
        );
    }
    Some(light)
}
