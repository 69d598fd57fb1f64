//! Bedrock Edition's chunks, uncached, for the overworld. Its clients compute light themselves.

mod entities;

use std::sync::LazyLock;

use chunkboard_stepper::{ChunkPos, PipelineBuilder, Stage, StageError};
use chunkboard_voxel::{Block, BlockEntity, Column, Height, Release, SectionView};

use self::entities::{drawn_data, signed, write_entity};
use crate::palette::{Palette, pack};
use crate::varint;

const PACKET_ID: u8 = 0x3a;
const SUB_CHUNK_VERSION: u8 = 9;
/// The widths that Bedrock reads.
const WIDTHS: [u32; 9] = [0, 1, 2, 3, 4, 5, 6, 8, 16];
const AIR: SectionView<'_> = SectionView::Uniform(Block::AIR);

/// `"` repeats the number before it.
fn table(text: &str, radix: u32) -> Vec<i32> {
    let words = text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
    let next = |last: &mut i32, word| {
        if word != "\"" {
            *last = u32::from_str_radix(word, radix).expect("the table is valid") as i32;
        }
        Some(*last)
    };
    words.scan(0, next).collect()
}

static RUNTIME_IDS: LazyLock<Vec<i32>> =
    LazyLock::new(|| table(include_str!("../../data/bedrock-blocks.tsv"), 10));
static HASHES: LazyLock<Vec<i32>> =
    LazyLock::new(|| table(include_str!("../../data/bedrock-hashes.tsv"), 36));
/// For each biome, its old id and its current one.
static BIOMES: LazyLock<Vec<i32>> =
    LazyLock::new(|| table(include_str!("../../data/bedrock-biomes.tsv"), 10));

/// Which bytes are made of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// The id and body of 1.21.0's "level chunk" packet (protocol 685), with that version's runtime
    /// ids. Block entities get Bedrock's id, and keep all their Java data.
    RuntimeIds,
    /// The same packet of 1.26.51 (protocol 2193), for a game that was started with
    /// `block_network_ids_are_hashes`. Block entities have only what clients draw.
    Hashed,
    /// For any protocol with hashed ids, 25 pieces, each after its length as a little-endian 32-bit
    /// number: the 24 sub-chunks from the bottom up, each with its block entities, then the biomes.
    SubChunks,
}

impl Form {
    fn block_id(self, id: u16) -> i32 {
        let table = if self == Self::RuntimeIds { &RUNTIME_IDS } else { &HASHES };
        table.get(usize::from(id)).copied().unwrap_or(table[0])
    }
}

/// Bedrock goes by x, then z, then y.
fn transposed(get: impl Fn(usize, usize, usize) -> u16) -> [u16; 4096] {
    std::array::from_fn(|at| get(at >> 8, at & 15, at >> 4 & 15))
}

/// Encodes chunks.
#[derive(Default)]
pub struct Encoder {
    palette: Palette,
    words: Vec<u64>,
    payload: Vec<u8>,
    packet: Vec<u8>,
}

impl Encoder {
    /// One chunk as [`Form::RuntimeIds`]; `None` if it reaches outside y = −64 to 319.
    pub fn encode(&mut self, pos: ChunkPos, column: &Column) -> Option<&[u8]> {
        self.encode_as(Form::RuntimeIds, pos, column)
    }

    /// The same in any form.
    pub fn encode_as(&mut self, form: Form, pos: ChunkPos, column: &Column) -> Option<&[u8]> {
        let (height, world) = (column.height(), Height::OVERWORLD);
        let below = world.layer(height.max_y()).and(world.layer(height.min_y()))? / 16;
        let section = |index: usize| {
            index
                .checked_sub(below)
                .filter(|&it| it < height.sections())
                .map_or(AIR, |it| column.section(it))
        };
        self.payload.clear();
        self.packet.clear();
        if form == Form::SubChunks {
            for index in 0..world.sections() {
                self.write_sub_chunk(form, index, section(index));
                self.write_entities(form, pos, column, |it| it.at[1] >> 4 == index as i32 - 4);
                self.end_piece();
            }
            self.write_biomes(form, column, below);
            self.end_piece();
            return Some(&self.packet);
        }

        let count = (0..world.sections()).rfind(|&it| section(it) != AIR).map_or(0, |it| it + 1);
        (0..count).for_each(|index| self.write_sub_chunk(form, index, section(index)));
        self.write_biomes(form, column, below);
        // No border blocks.
        self.payload.push(0);
        self.write_entities(form, pos, column, |_| true);

        let out = &mut self.packet;
        out.push(PACKET_ID);
        [pos.x, pos.z, 0].into_iter().for_each(|number| signed(out, number.into()));
        out.push(count as u8);
        // No cache; in the later protocol also no limit for requests, and no blobs.
        out.extend(if form == Form::Hashed { &[0; 3][..] } else { &[0] });
        varint(out, self.payload.len() as u64);
        out.extend(&self.payload);
        Some(out)
    }

    fn end_piece(&mut self) {
        self.packet.extend((self.payload.len() as u32).to_le_bytes());
        self.packet.append(&mut self.payload);
    }

    fn write_entities(
        &mut self,
        form: Form,
        pos: ChunkPos,
        column: &Column,
        wanted: impl Fn(&BlockEntity<'_>) -> bool,
    ) {
        for entity in column.block_entities().filter(wanted) {
            let [x, y, z] = entity.at;
            let data =
                if form == Form::RuntimeIds { entity.data } else { &drawn_data(entity, column) };
            write_entity(&mut self.payload, [16 * pos.x + x, y, 16 * pos.z + z], entity.id, data);
        }
    }

    fn write_biomes(&mut self, form: Form, column: &Column, below: usize) {
        let which = usize::from(form != Form::RuntimeIds);
        for index in 0..Height::OVERWORLD.sections() {
            let biomes =
                column.biomes(index.saturating_sub(below).min(column.height().sections() - 1));
            let ids = biomes
                .map(|it| BIOMES.get(2 * usize::from(it.id()) + which).map_or(1, |&it| it as u16));
            match ids == [ids[0]; 64] {
                true => self.palette.build(&ids),
                false => {
                    self.palette.build(&transposed(|x, y, z| ids[(y & 12) << 2 | z & 12 | x >> 2]))
                }
            }
            self.write_storage(i32::from);
        }
    }

    fn write_sub_chunk(&mut self, form: Form, index: usize, section: SectionView<'_>) {
        let ids = match section {
            SectionView::Uniform(block) => [block.id(); 4096],
            SectionView::Mixed(blocks) => transposed(|x, y, z| blocks[y << 8 | z << 4 | x].id()),
        };
        self.palette.build(&ids);
        // Bedrock keeps the water in a block as a second layer.
        let is_wet = |&id: &u16| {
            let block: Block = bytemuck::cast(id);
            block.has_fluid() && !matches!(block.name(), "water" | "lava")
        };
        let wet: Vec<u16> = self.palette.values.iter().copied().filter(is_wet).collect();
        self.payload.extend([
            SUB_CHUNK_VERSION,
            1 + u8::from(!wet.is_empty()),
            (index as i8 - 4) as u8,
        ]);
        self.write_storage(|id| form.block_id(id));
        if !wet.is_empty() {
            self.palette.build(
                &ids.map(|id| if wet.contains(&id) { Block::WATER } else { Block::AIR }.id()),
            );
            self.write_storage(|id| form.block_id(id));
        }
    }

    fn write_storage(&mut self, translate: impl Fn(u16) -> i32) {
        let (out, palette) = (&mut self.payload, &self.palette);
        let bits = WIDTHS.into_iter().find(|&it| it >= palette.bits()).unwrap_or(16);
        out.push((bits << 1 | 1) as u8);
        if bits > 0 {
            pack(&palette.indices, bits, 32, &mut self.words);
            out.extend(self.words.iter().flat_map(|&word| (word as u32).to_le_bytes()));
            signed(out, palette.values.len() as i64);
        }
        palette.values.iter().for_each(|&id| signed(out, translate(id).into()));
    }
}

/// Adds a stage called `bedrock`, of [`Form::RuntimeIds`].
pub fn add_stage(pipeline: &mut PipelineBuilder, blocks: Stage<Column>) -> Stage<[u8]> {
    add_stage_as(pipeline, Form::RuntimeIds, blocks)
}

/// Adds a stage called `bedrock`, `bedrock_hashed` or `bedrock_sub_chunks`. In the first, a chunk
/// with a block that Java Edition 1.21.1 lacks fails.
pub fn add_stage_as(
    pipeline: &mut PipelineBuilder,
    form: Form,
    blocks: Stage<Column>,
) -> Stage<[u8]> {
    let name = ["bedrock", "bedrock_hashed", "bedrock_sub_chunks"][form as usize];
    // A hash takes five bytes in a palette.
    let most = crate::max_encoded(Height::OVERWORLD) * if form == Form::RuntimeIds { 1 } else { 2 };
    pipeline.stage(name).reads(blocks, 0).bytes(most, move |task, out| {
        let (mut encoder, column) = (task.scratch(Encoder::default), task.input(blocks, (0, 0))?);
        if form == Form::RuntimeIds {
            Release::default().check(column)?;
        }
        let bytes = encoder.encode_as(form, task.pos(), column);
        out.extend_from_slice(
            bytes
                .ok_or_else(|| StageError::new("Bedrock's overworld spans only y = -64 to 319"))?,
        )
    })
}
