//! Java Edition 1.21.1's "chunk data and update light" packet (protocol 767).
//!
//! The client's dimension must have the column's height, and its biome registry the game's own
//! order. Block entities go with all their data; those of a type that 1.21.1 lacks are left out.

use chunkboard_stepper::{ChunkPos, PipelineBuilder, Stage};
use chunkboard_voxel::nbt::{Tag, Writer};
use chunkboard_voxel::{Block, Column, Height, Light, LightKind, LightSection, SectionView};

use crate::palette::{Palette, pack};
use crate::zlib::Zlib;
use crate::{heightmaps, varint};

const PACKET_ID: u8 = 0x27;
/// The least and the most bits of a palette, and the bits without one.
const BLOCK_BITS: [u32; 3] = [4, 8, 15];
const BIOME_BITS: [u32; 3] = [1, 3, 6];
/// In the order of their ids.
const ENTITY_TYPES: &str = "furnace chest trapped_chest ender_chest jukebox dispenser dropper sign \
    hanging_sign mob_spawner piston brewing_stand enchanting_table end_portal beacon skull \
    daylight_detector hopper comparator banner structure_block end_gateway command_block \
    shulker_box bed conduit barrel smoker blast_furnace lectern bell jigsaw campfire beehive \
    sculk_sensor calibrated_sculk_sensor sculk_catalyst sculk_shrieker chiseled_bookshelf \
    brushable_block decorated_pot crafter trial_spawner vault";

/// How much of the wire format is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// The packet's id and body.
    Plain,
    /// Ready for a connection with compression on: length, uncompressed length, then the zlib of id
    /// and body. No packet is below the usual threshold of 256 bytes.
    Compressed,
}

/// Encodes packets. Reusing one allocates nothing.
#[derive(Default)]
pub struct Encoder {
    palette: Palette,
    longs: Vec<u64>,
    sections: Vec<u8>,
    packet: Writer,
    zlib: Option<Zlib>,
    frame: [Vec<u8>; 2],
}

impl Encoder {
    /// The packet for one chunk.
    pub fn encode(
        &mut self,
        pos: ChunkPos,
        column: &Column,
        light: &Light,
        framing: Framing,
    ) -> &[u8] {
        self.write_sections(column);
        let out = &mut self.packet;
        out.0.clear();
        out.raw(&[PACKET_ID])
            .raw(&pos.x.to_be_bytes())
            .raw(&pos.z.to_be_bytes())
            .raw(&[Tag::Compound as u8]);
        heightmaps::write(out, column, column.height(), 2, &mut self.longs);
        varint(&mut out.end().0, self.sections.len() as u64);
        out.raw(&self.sections);

        let kind = |id: &str| {
            ENTITY_TYPES.split(' ').position(|it| it == id.trim_start_matches("minecraft:"))
        };
        let entities =
            || column.block_entities().filter_map(|entity| Some((kind(entity.id)?, entity)));
        varint(&mut out.0, entities().count() as u64);
        for (kind, entity) in entities() {
            let [x, y, z] = entity.at;
            out.raw(&[(x << 4 | z) as u8]).raw(&(y as i16).to_be_bytes());
            out.raw(&[kind as u8, Tag::Compound as u8]).raw(entity.data);
        }
        write_light(&mut out.0, light);
        if framing == Framing::Plain {
            return &out.0;
        }
        let [body, frame] = &mut self.frame;
        body.clear();
        varint(body, out.0.len() as u64);
        self.zlib.get_or_insert_default().append(&out.0, body);
        frame.clear();
        varint(frame, body.len() as u64);
        frame.extend(&*body);
        frame
    }

    fn write_sections(&mut self, column: &Column) {
        self.sections.clear();
        for index in 0..column.height().sections() {
            let section = column.section(index);
            let ids: &[u16] = match &section {
                SectionView::Uniform(block) => &[block.id(); 16],
                SectionView::Mixed(blocks) => bytemuck::cast_slice(*blocks),
            };
            self.palette.build(ids);
            let airs =
                self.palette.values.iter().filter(|&&id| bytemuck::cast::<_, Block>(id).is_air());
            let air: usize = airs.map(|air| ids.iter().filter(|&id| id == air).count()).sum();
            self.sections.extend(((4096 - air * 4096 / ids.len()) as u16).to_be_bytes());
            self.write_container(ids, BLOCK_BITS);

            let ids = column.biomes(index).map(|biome| biome.id().into());
            self.palette.build(&ids);
            self.write_container(&ids, BIOME_BITS);
        }
    }

    fn write_container(&mut self, ids: &[u16], [least, most, direct]: [u32; 3]) {
        let (out, palette) = (&mut self.sections, &self.palette);
        match palette.bits() {
            0 => {
                out.push(0);
                varint(out, palette.values[0].into());
                self.longs.clear();
            }
            bits if bits <= most => {
                out.push(bits.max(least) as u8);
                varint(out, palette.values.len() as u64);
                palette.values.iter().for_each(|&id| varint(out, id.into()));
                pack(&palette.indices, bits.max(least), 64, &mut self.longs);
            }
            _ => {
                out.push(direct as u8);
                pack(ids, direct, 64, &mut self.longs);
            }
        }
        varint(out, self.longs.len() as u64);
        out.extend(self.longs.iter().flat_map(|long| long.to_be_bytes()));
    }
}

/// Masks of the sections sent and of those that are dark, then the arrays. Bit 0 is the section
/// below the world.
fn write_light(out: &mut Vec<u8>, light: &Light) {
    let count = light.height().sections();
    let sections = |kind, dark: bool| {
        (0..count).filter(move |&it| (light.section(kind, it) == LightSection::Uniform(0)) == dark)
    };
    for (kind, dark) in
        [false, true].into_iter().flat_map(|dark| LightKind::ALL.map(|kind| (kind, dark)))
    {
        let mut mask = [0u64; 4];
        sections(kind, dark).for_each(|index| mask[(index + 1) / 64] |= 1 << ((index + 1) % 64));
        let mask = &mask[..(count + 2).div_ceil(64)];
        varint(out, mask.len() as u64);
        out.extend(mask.iter().flat_map(|long| long.to_be_bytes()));
    }
    for kind in LightKind::ALL {
        varint(out, sections(kind, false).count() as u64);
        for index in sections(kind, false) {
            varint(out, 2048);
            out.extend(light.section(kind, index).to_array());
        }
    }
}

/// Adds a stage called `java` (with [`Framing::Plain`]) or `java_compressed`.
pub fn add_stage(
    pipeline: &mut PipelineBuilder,
    blocks: Stage<Column>,
    light: Stage<Light>,
    height: Height,
    framing: Framing,
) -> Stage<[u8]> {
    let name = if framing == Framing::Plain { "java" } else { "java_compressed" };
    pipeline.stage(name).reads(blocks, 0).reads(light, 0).bytes(
        crate::max_encoded(height),
        move |task, out| {
            let (column, light) = (task.input(blocks, (0, 0))?, task.input(light, (0, 0))?);
            out.extend_from_slice(task.scratch(Encoder::default).encode(
                task.pos(),
                column,
                light,
                framing,
            ))
        },
    )
}
