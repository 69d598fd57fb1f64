//! A chunk as the game stores it.

use chunkboard_stepper::{ChunkPos, PipelineBuilder, Stage};
use chunkboard_voxel::nbt::{Tag, Value, Writer};
use chunkboard_voxel::{
    Biome, Block, BlockEntity, Column, Height, Light, LightKind, LightSection, NameError, Release,
    SectionView,
};
use rustc_hash::FxHashMap;

use super::GameVersion;
use super::compression::{ZLIB, unpack};
use super::version::PALETTE_IDS;
use crate::heightmaps;
use crate::palette::{Palette, pack};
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

/// Encodes chunks for the game's overworld, within which the column must lie. Reusing one allocates
/// nothing.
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

fn namespaced(out: &mut Writer, name: &str) {
    out.raw(&(10 + name.len() as u16).to_be_bytes()).raw(b"minecraft:").raw(name.as_bytes());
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

impl Encoder {
    /// The record that [`AnvilWorld::write`](super::AnvilWorld::write) takes: a byte for the
    /// compression, then the compressed NBT. A column whose data or blocks are newer than `version` is
    /// saved under the version that they need; [`check`](Self::check) refuses such blocks.
    pub fn encode(
        &mut self,
        version: GameVersion,
        pos: ChunkPos,
        column: &Column,
        light: &Light,
    ) -> &[u8] {
        self.nbt(version, pos, column, light);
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
        let (out, [from, version]) = (&mut self.nbt, data_versions(version, column));
        out.0.clear();
        out.compound("").int("DataVersion", version).string("Status", "minecraft:full");
        out.int("xPos", pos.x).int("yPos", Height::OVERWORLD.min_y() / 16).int("zPos", pos.z);
        out.long("LastUpdate", 0).long("InhabitedTime", 0).byte("isLightOn", 1);
        out.list("sections", Tag::Compound, column.height().sections());
        (0..column.height().sections())
            .for_each(|index| self.write_section(version, column, light, index));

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
        out.compound("Heightmaps");
        heightmaps::each(column, Height::OVERWORLD, 4, &mut self.longs, |name, longs| {
            _ = out.long_array(name, longs)
        });
        out.end().list("block_ticks", Tag::End, 0).list("PostProcessing", Tag::End, 0);
        &out.compound("structures")
            .compound("References")
            .end()
            .compound("starts")
            .end()
            .end()
            .end()
            .0
    }

    /// `new` with every tag of `old` that does not come from a column, if the game has had `old`,
    /// and in no later version than `new` is of.
    pub(super) fn keep_game_tags(&mut self, old: &[u8], new: &[u8]) -> Option<&[u8]> {
        let old = unpack(old).ok()?;
        let old = Value::root(&old)
            .ok()
            .filter(|old| old.get("LastUpdate").and_then(Value::int) != Some(0))?;
        let new = unpack(new).ok()?;
        let version = |root: Value<'_>| root.get("DataVersion")?.int();
        let new = Value::root(&new).ok().filter(|&new| version(new) >= version(old))?;
        let is_ours = |name: &[u8]| OURS.iter().any(|it| it.as_bytes() == name);
        let entries = new
            .entries()
            .filter(|it| is_ours(it.0))
            .chain(old.entries().filter(|it| !is_ours(it.0)));
        self.nbt.0.clear();
        entries.fold(self.nbt.compound(""), |out, (name, value)| out.copy(name, value)).end();
        Some(self.compress())
    }

    fn compress(&mut self) -> &[u8] {
        self.record.clear();
        self.record.push(ZLIB);
        self.zlib.append(&self.nbt.0, &mut self.record);
        &self.record
    }

    fn write_section(&mut self, version: i32, column: &Column, light: &Light, index: usize) {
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
            namespaced(&mut self.nbt, bytemuck::cast::<_, Biome>(id as u8).name());
        }
        self.end_container(1);

        let [sky, block] = LightKind::ALL.map(|kind| light.section(kind, index));
        if block != LightSection::Uniform(0) {
            self.nbt.byte_array("BlockLight", &block.to_array());
        }
        // A section without sky light takes that of the layer above it, so only say "dark" where
        // that would be wrong.
        let above = (index + 1 < light.height().sections())
            .then(|| light.section(LightKind::Sky, index + 1));
        if sky != LightSection::Uniform(0)
            || above.is_none_or(|it| it.to_array()[..128] != [0; 128])
        {
            self.nbt.byte_array("SkyLight", &sky.to_array());
        }
        self.nbt.end();
    }

    fn end_container(&mut self, least_bits: u32) {
        if self.palette.values.len() > 1 {
            pack(&self.palette.indices, self.palette.bits().max(least_bits), 64, &mut self.longs);
            self.nbt.long_array("data", &self.longs);
        }
        self.nbt.end();
    }
}

/// Adds a stage called `anvil`, whose outputs are [records](Encoder::encode).
pub fn add_stage(
    pipeline: &mut PipelineBuilder,
    blocks: Stage<Column>,
    light: Stage<Light>,
    version: GameVersion,
) -> Stage<[u8]> {
    let stage = pipeline.stage("anvil").reads(blocks, 0).reads(light, 0);
    stage.bytes(crate::max_encoded(Height::OVERWORLD), move |task, out| {
        let (column, light) = (task.input(blocks, (0, 0))?, task.input(light, (0, 0))?);
        Encoder::check(version, column)?;
        out.extend_from_slice(task.scratch(Encoder::default).encode(
            version,
            task.pos(),
            column,
            light,
        ))
    })
}
