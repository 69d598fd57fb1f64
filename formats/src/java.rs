//! Java Edition's "chunk data and update light" packet.
//!
//! The client's dimension must have the column's height, and its biome registry the game's own
//! order. Block entities of a type that the client lacks are left out.

use chunkboard_stepper::{ChunkPos, PipelineBuilder, Stage};
use chunkboard_voxel::nbt::{Tag, Writer};
use chunkboard_voxel::{
    Block, BlockEntity, Column, Height, Light, LightKind, LightSection, NameError, Release,
    SectionView,
};

use crate::palette::{Palette, bits_for, pack};
use crate::zlib::Zlib;
use crate::{drawn, heightmaps, varint};

// The protocols from which heightmaps are no NBT and containers omit their length, sections count
// their fluids, and the masks of light are bytes.
const PLAIN_ARRAYS: i32 = 770;
const FLUID_COUNTS: i32 = 775;
const BYTE_MASKS: i32 = 777;
/// The numbers of the heightmaps that clients get.
const HEIGHTMAPS: [u8; 3] = [1, 4, 5];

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
    /// The packet of 1.21.1 for one chunk, with all the data of its block entities. Blocks that
    /// 1.21.1 lacks become stone, and such biomes its first.
    pub fn encode(
        &mut self,
        pos: ChunkPos,
        column: &Column,
        light: &Light,
        framing: Framing,
    ) -> &[u8] {
        self.write(Release::default(), pos, column, |out, entity| {
            _ = out.raw(&[Tag::Compound as u8]).raw(entity.data)
        });
        self.finish(Release::default(), light, framing)
    }

    /// The packet for a client of any release, with only the block entity data that it draws.
    ///
    /// # Errors
    /// If the release lacks one of the chunk's blocks or biomes.
    pub fn encode_for(
        &mut self,
        client: Release,
        pos: ChunkPos,
        column: &Column,
        light: &Light,
        framing: Framing,
    ) -> Result<&[u8], NameError> {
        client.check(column)?;
        self.write(client, pos, column, |out, entity| {
            match &drawn::data(entity, column, client)[..] {
                BlockEntity::NO_DATA => _ = out.end(),
                data => _ = out.raw(&[Tag::Compound as u8]).raw(data),
            }
        });
        Ok(self.finish(client, light, framing))
    }

    fn write(
        &mut self,
        client: Release,
        pos: ChunkPos,
        column: &Column,
        write_data: impl Fn(&mut Writer, BlockEntity<'_>),
    ) {
        self.write_sections(client, column);
        let (out, height) = (&mut self.packet, column.height());
        out.0.clear();
        out.raw(&[client.chunk_packet_id()]).raw(&pos.x.to_be_bytes()).raw(&pos.z.to_be_bytes());
        if client.protocol() < PLAIN_ARRAYS {
            out.raw(&[Tag::Compound as u8]);
            heightmaps::each(column, height, 2, &mut self.longs, |name, longs| {
                _ = out.long_array(name, longs)
            });
            out.end();
        } else {
            let (out, mut kinds) =
                (&mut out.raw(&[HEIGHTMAPS.len() as u8]).0, HEIGHTMAPS.into_iter());
            heightmaps::each(column, height, HEIGHTMAPS.len(), &mut self.longs, |_, longs| {
                out.extend(kinds.next());
                write_longs(out, longs, true);
            });
        }
        varint(&mut out.0, self.sections.len() as u64);
        out.raw(&self.sections);

        let entities =
            || column.block_entities().filter_map(|it| Some((client.entity_type_id(it.id)?, it)));
        varint(&mut out.0, entities().count() as u64);
        for (kind, entity) in entities() {
            let [x, y, z] = entity.at;
            write_data(
                out.raw(&[(x << 4 | z) as u8]).raw(&(y as i16).to_be_bytes()).raw(&[kind]),
                entity,
            );
        }
    }

    fn finish(&mut self, client: Release, light: &Light, framing: Framing) -> &[u8] {
        let out = &mut self.packet;
        write_light(&mut out.0, light, client);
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

    fn write_sections(&mut self, client: Release, column: &Column) {
        self.sections.clear();
        let is_counted = client.protocol() < PLAIN_ARRAYS;
        for index in 0..column.height().sections() {
            let section = column.section(index);
            let ids: &[u16] = match &section {
                SectionView::Uniform(block) => &[block.id(); 16],
                SectionView::Mixed(blocks) => bytemuck::cast_slice(*blocks),
            };
            self.palette.build(ids);
            let count = |wanted: fn(Block) -> bool| {
                let found = self.palette.values.iter().filter(|&&id| wanted(bytemuck::cast(id)));
                let count: usize =
                    found.map(|found| ids.iter().filter(|&id| id == found).count()).sum();
                (count * 4096 / ids.len()) as u16
            };
            self.sections.extend((4096 - count(Block::is_air)).to_be_bytes());
            if client.protocol() >= FLUID_COUNTS {
                self.sections.extend(count(Block::has_fluid).to_be_bytes());
            }
            let bits = [4, 8, bits_for(client.states().len())];
            self.write_container(bits, is_counted, |id| {
                client.state_id(bytemuck::cast(id)).unwrap_or(1)
            });

            self.palette.build(&column.biomes(index).map(|biome| biome.or_plains().id().into()));
            let theirs = |id| client.biome_id(bytemuck::cast(id as u8)).unwrap_or(0).into();
            self.write_container([1, 3, bits_for(client.biomes())], is_counted, theirs);
        }
    }

    /// Takes the least and the most bits of a palette, and the bits without one.
    fn write_container(
        &mut self,
        [least, most, direct]: [u32; 3],
        is_counted: bool,
        theirs: impl Fn(u16) -> u16,
    ) {
        let (out, palette) = (&mut self.sections, &mut self.palette);
        match palette.bits() {
            0 => {
                out.push(0);
                varint(out, theirs(palette.values[0]).into());
                self.longs.clear();
            }
            bits if bits <= most => {
                out.push(bits.max(least) as u8);
                varint(out, palette.values.len() as u64);
                palette.values.iter().for_each(|&id| varint(out, theirs(id).into()));
                pack(&palette.indices, bits.max(least), 64, &mut self.longs);
            }
            _ => {
                out.push(direct as u8);
                palette
                    .indices
                    .iter_mut()
                    .for_each(|it| *it = theirs(palette.values[usize::from(*it)]));
                pack(&palette.indices, direct, 64, &mut self.longs);
            }
        }
        write_longs(out, &self.longs, is_counted);
    }
}

fn write_longs(out: &mut Vec<u8>, longs: &[u64], is_counted: bool) {
    if is_counted {
        varint(out, longs.len() as u64);
    }
    out.extend(longs.iter().flat_map(|long| long.to_be_bytes()));
}

/// Masks of the sections sent and of those that are dark, then the arrays. Bit 0 is the section
/// below the world.
fn write_light(out: &mut Vec<u8>, light: &Light, client: Release) {
    let count = light.height().sections();
    let sections = |kind, dark: bool| {
        (0..count).filter(move |&it| (light.section(kind, it) == LightSection::Uniform(0)) == dark)
    };
    for (kind, dark) in
        [false, true].into_iter().flat_map(|dark| LightKind::ALL.map(|kind| (kind, dark)))
    {
        let mut mask = [0u64; 4];
        sections(kind, dark).for_each(|index| mask[(index + 1) / 64] |= 1 << ((index + 1) % 64));
        if client.protocol() < BYTE_MASKS {
            write_longs(out, &mask[..(count + 2).div_ceil(64)], true);
        } else {
            let bytes = bytemuck::bytes_of(&mask);
            let len = bytes.iter().rposition(|&it| it != 0).map_or(0, |it| it + 1);
            varint(out, len as u64);
            out.extend(&bytes[..len]);
        }
    }
    for kind in LightKind::ALL {
        varint(out, sections(kind, false).count() as u64);
        for index in sections(kind, false) {
            varint(out, 2048);
            out.extend(light.section(kind, index).to_array());
        }
    }
}

/// Adds a stage called `java` (with [`Framing::Plain`]) or `java_compressed`, with the packets
/// of [`Encoder::encode`]. A chunk with a block that 1.21.1 lacks fails.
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
            Release::default().check(column)?;
            out.extend_from_slice(task.scratch(Encoder::default).encode(
                task.pos(),
                column,
                light,
                framing,
            ))
        },
    )
}

/// Adds a stage called `java_26.3` or `java_compressed_26.3`, after its client, with the packets
/// of [`Encoder::encode_for`].
pub fn add_stage_for(
    pipeline: &mut PipelineBuilder,
    client: Release,
    blocks: Stage<Column>,
    light: Stage<Light>,
    height: Height,
    framing: Framing,
) -> Stage<[u8]> {
    let name = if framing == Framing::Plain { "java" } else { "java_compressed" };
    let stage = pipeline.stage(format!("{name}_{client}")).reads(blocks, 0).reads(light, 0);
    stage.bytes(crate::max_encoded(height), move |task, out| {
        let (column, light) = (task.input(blocks, (0, 0))?, task.input(light, (0, 0))?);
        let mut encoder = task.scratch(Encoder::default);
        out.extend_from_slice(encoder.encode_for(client, task.pos(), column, light, framing)?)
    })
}
