//! A chunk as the game stores it.

use chunkboard_stepper::{ChunkPos, PipelineBuilder, Stage};
use chunkboard_voxel::nbt::{Tag, Writer};
use chunkboard_voxel::{
    Biome, Block, BlockEntity, Column, Height, Light, LightKind, LightSection, NameError, Release,
    SectionView,
};
use rustc_hash::FxHashMap;

use super::GameVersion;
use super::compression::ZLIB;
use super::decode::is_empty;
use super::extras::{Extras, Status, namespaced};
use super::version::PALETTE_IDS;
use crate::heightmaps;
use crate::palette::{Palette, pack};
use crate::zlib::Zlib;

/// What chunks are saved for: a version of the game, and a dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// The version whose files are written.
    pub version: GameVersion,
    /// The dimension's, within which columns must lie. Heightmaps count from its bottom.
    pub height: Height,
    /// Whether the dimension has sky light.
    pub has_sky: bool,
    /// Whether the game is to blend its own land into these chunks.
    pub is_blended: bool,
}

impl Target {
    /// The game's usual overworld.
    pub fn new(version: GameVersion) -> Self {
        Self { version, height: Height::OVERWORLD, has_sky: true, is_blended: false }
    }
}

/// Encodes chunks. Reusing one allocates nothing.
#[derive(Default)]
pub struct Encoder {
    palette: Palette,
    longs: Vec<u64>,
    /// Palette entries that were written before, by data version.
    entries: FxHashMap<(i32, u16), Vec<u8>>,
    nbt: Writer,
    zlib: Zlib,
    record: Vec<u8>,
}

fn palette_entry(data_version: i32, block: Block) -> Vec<u8> {
    let (mut out, has_ids) = (Writer::default(), data_version >= PALETTE_IDS);
    let [name, properties] = if has_ids { ["id", "properties"] } else { ["Name", "Properties"] };
    namespaced(out.entry(Tag::String, name), Release::at(data_version).block_name(block));
    if block.properties().next().is_some() {
        block
            .properties()
            .fold(out.compound(properties), |out, (name, value)| out.string(name, value))
            .end();
    }
    out.end();
    out.0
}

/// The first release that is no older than the world, nor than the column's data.
fn least_release(version: GameVersion, column: &Column) -> Release {
    let least = version.data_version().max(column.data_version().unwrap_or(0));
    Release::all().find(|it| it.data_version() >= least).unwrap_or(Release::at(least))
}

/// The `DataVersion` of a column's block entities, and the one that it is saved under.
fn data_versions(version: GameVersion, column: &Column) -> [i32; 2] {
    let least = least_release(version, column);
    let fitting = least
        .check(column)
        .err()
        .and_then(|_| Release::all().find(|&it| it > least && it.check(column).is_ok()));
    let own = fitting.unwrap_or(version.release()).data_version();
    // Programs that save for 1.21.11 have always given block entities in its own form.
    let usual = if version == GameVersion::V1_21_11 { version } else { GameVersion::default() };
    let from = column.data_version().unwrap_or(usual.data_version());
    [from, own.max(from)]
}

/// `yPos` and `Heightmaps`.
pub(super) fn write_heights(
    out: &mut Writer,
    column: &Column,
    dimension: Height,
    longs: &mut Vec<u64>,
) {
    out.int("yPos", dimension.min_y() / 16).compound("Heightmaps");
    heightmaps::each(column, dimension, 4, longs, |name, longs| _ = out.long_array(name, longs));
    out.end();
}

pub(super) fn write_blending(out: &mut Writer, dimension: Height) {
    out.compound("blending_data").int("min_section", dimension.min_y() / 16);
    out.int("max_section", (dimension.max_y() + 1) / 16).end();
}

/// `PostProcessing`: a list for each section of the dimension, if there is any mark.
fn write_marks(out: &mut Writer, column: &Column, dimension: Height) {
    let sections = if column.marks().next().is_some() { dimension.sections() } else { 0 };
    out.list("PostProcessing", Tag::List, sections);
    for section in (dimension.min_y() / 16..).take(sections) {
        let marks = || column.marks().filter(|at| at[1] >> 4 == section);
        let count = marks().count() as u32;
        out.raw(&[if count == 0 { Tag::End } else { Tag::Short } as u8]).raw(&count.to_be_bytes());
        for [x, y, z] in marks() {
            out.raw(&((x | (y & 15) << 4 | z << 8) as u16).to_be_bytes());
        }
    }
}

impl Encoder {
    /// The record that [`AnvilWorld::write`](super::AnvilWorld::write) takes: a byte for the
    /// compression, then the compressed NBT. It is for the usual overworld, within which the column must
    /// lie. A column whose data or blocks are newer than `version` is
    /// saved under the version that they need; [`check`](Self::check) refuses such blocks.
    pub fn encode(
        &mut self,
        version: GameVersion,
        pos: ChunkPos,
        column: &Column,
        light: &Light,
    ) -> &[u8] {
        self.encode_for(Target::new(version), pos, column, light)
    }

    /// The same for any dimension.
    pub fn encode_for(
        &mut self,
        target: Target,
        pos: ChunkPos,
        column: &Column,
        light: &Light,
    ) -> &[u8] {
        self.encode_with(target, pos, column, light, &Extras::default())
    }

    /// The same with a status, structures, entities and blocks' ticks. A chunk that is only
    /// [carved](Status::Carvers) is saved without its light.
    pub fn encode_with(
        &mut self,
        target: Target,
        pos: ChunkPos,
        column: &Column,
        light: &Light,
        extras: &Extras<'_>,
    ) -> &[u8] {
        self.nbt_for(target, pos, column, light, extras);
        self.compress()
    }

    /// Whether a world of this version can hold the column: the game has had the chunk in a version
    /// that has its blocks, or `version` has them.
    ///
    /// # Errors
    /// For a block or biome that is lacking, by name.
    pub fn check(version: GameVersion, column: &Column) -> Result<(), NameError> {
        least_release(version, column).check(column)
    }

    /// The NBT alone.
    pub fn nbt(
        &mut self,
        version: GameVersion,
        pos: ChunkPos,
        column: &Column,
        light: &Light,
    ) -> &[u8] {
        self.nbt_for(Target::new(version), pos, column, light, &Extras::default())
    }

    fn nbt_for(
        &mut self,
        target: Target,
        pos: ChunkPos,
        column: &Column,
        light: &Light,
        extras: &Extras<'_>,
    ) -> &[u8] {
        let (out, [from, version]) = (&mut self.nbt, data_versions(target.version, column));
        out.0.clear();
        out.compound("").int("DataVersion", version).string("Status", extras.status.name());
        out.int("xPos", pos.x).int("zPos", pos.z);
        out.long("LastUpdate", 0).long("InhabitedTime", 0);
        let is_lit = extras.status >= Status::Light;
        if is_lit {
            out.byte("isLightOn", 1);
        }
        out.list("sections", Tag::Compound, column.height().sections());
        // A reader that does not know the dimension would take a chunk of nothing to lie under a sky.
        let seems_lit = is_lit && (target.has_sky || is_empty(column));
        for index in 0..column.height().sections() {
            self.write_section(version, column, index);
            if extras.status > Status::Carvers {
                write_light(&mut self.nbt, light, index, seems_lit);
            }
            self.nbt.end();
        }

        let out = &mut self.nbt;
        let place = |out: &mut Writer, [x, y, z]: [i32; 3]| {
            _ = out.int("x", 16 * pos.x + x).int("y", y).int("z", 16 * pos.z + z)
        };
        let knows = |release: Release, entity: &BlockEntity<'_>| {
            release.entity_type_id(entity.id).is_some()
        };
        let entities = || {
            column
                .block_entities()
                .filter(|it| knows(Release::at(version), it) || !knows(Release::default(), it))
        };
        out.list("block_entities", Tag::Compound, entities().count());
        for entity in entities() {
            place(out.string("id", entity.id), entity.at);
            if from == version {
                out.raw(entity.data)
            } else {
                out.raw(&entity.converted(from, version).data)
            };
        }
        let ticks =
            || column.fluid_ticks().map(|at| (at, column.block(at))).filter(|it| it.1.has_fluid());
        out.list("fluid_ticks", Tag::Compound, ticks().count());
        for (at, block) in ticks() {
            let (fluid, level) =
                (if block.name() == "lava" { 2 } else { 0 }, block.property("level"));
            let name = ["water", "flowing_water", "lava", "flowing_lava"]
                [fluid + usize::from(level.is_some_and(|it| it != "0"))];
            namespaced(out.entry(Tag::String, "i"), name);
            place(out, at);
            out.int("t", 0).int("p", 0).end();
        }
        write_heights(out, column, target.height, &mut self.longs);
        extras.write(out, Release::at(version));
        write_marks(out, column, target.height);
        if target.is_blended {
            write_blending(out, target.height);
        }
        extras.write_structures(out);
        &out.end().0
    }

    fn compress(&mut self) -> &[u8] {
        self.record.clear();
        self.record.push(ZLIB);
        self.zlib.append(&self.nbt.0, &mut self.record);
        &self.record
    }

    fn write_section(&mut self, version: i32, column: &Column, index: usize) {
        self.nbt.byte("Y", (column.height().min_y() / 16 + index as i32) as i8);
        match column.section(index) {
            SectionView::Uniform(block) => self.palette.build(&[block.id(); 16]),
            SectionView::Mixed(blocks) => self.palette.build(bytemuck::cast_slice(blocks)),
        }
        self.nbt.compound("block_states").list("palette", Tag::Compound, self.palette.values.len());
        for &id in &self.palette.values {
            let entry = self.entries.entry((version, id));
            self.nbt.raw(entry.or_insert_with(|| palette_entry(version, bytemuck::cast(id))));
        }
        self.end_container(4);

        self.palette.build(&column.biomes(index).map(|biome| biome.id().into()));
        self.nbt.compound("biomes").list("palette", Tag::String, self.palette.values.len());
        for &id in &self.palette.values {
            match bytemuck::cast::<_, Biome>(id as u8) {
                biome if biome == biome.or_plains() => namespaced(&mut self.nbt, biome.name()),
                custom => _ = self.nbt.text(&column.biome_name(custom)),
            }
        }
        self.end_container(1);
    }

    fn end_container(&mut self, least_bits: u32) {
        if self.palette.values.len() > 1 {
            pack(&self.palette.indices, self.palette.bits().max(least_bits), 64, &mut self.longs);
            self.nbt.long_array("data", &self.longs);
        }
        self.nbt.end();
    }
}

fn write_light(out: &mut Writer, light: &Light, index: usize, is_lit_on_top: bool) {
    let [sky, block] = LightKind::ALL.map(|kind| light.section(kind, index));
    if block != LightSection::Uniform(0) {
        out.byte_array("BlockLight", &block.to_array());
    }
    // A section without sky light takes that of the layer above it, so only say "dark" where that
    // would be wrong.
    let is_lit_above = match index + 1 < light.height().sections() {
        true => light.section(LightKind::Sky, index + 1).to_array()[..128] != [0; 128],
        false => is_lit_on_top,
    };
    if sky != LightSection::Uniform(0) || is_lit_above {
        out.byte_array("SkyLight", &sky.to_array());
    }
}

/// Adds a stage called `anvil`, whose outputs are [records](Encoder::encode) for the usual overworld.
pub fn add_stage(
    pipeline: &mut PipelineBuilder,
    blocks: Stage<Column>,
    light: Stage<Light>,
    version: GameVersion,
) -> Stage<[u8]> {
    add_stage_for(pipeline, blocks, light, Target::new(version))
}

/// The same for any dimension.
pub fn add_stage_for(
    pipeline: &mut PipelineBuilder,
    blocks: Stage<Column>,
    light: Stage<Light>,
    target: Target,
) -> Stage<[u8]> {
    let stage = pipeline.stage("anvil").reads(blocks, 0).reads(light, 0);
    stage.bytes(crate::max_encoded(target.height), move |task, out| {
        let (column, light) = (task.input(blocks, (0, 0))?, task.input(light, (0, 0))?);
        Encoder::check(target.version, column)?;
        let mut encoder = task.scratch(Encoder::default);
        out.extend_from_slice(encoder.encode_for(target, task.pos(), column, light))
    })
}
