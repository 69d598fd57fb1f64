//! Bedrock Edition 1.21.0's "level chunk" packet (protocol 685), uncached, for the overworld.
//!
//! Blocks are runtime ids, not hashes. Bedrock clients compute light themselves. Block entities get
//! Bedrock's id and keep their Java data, whose keys the client mostly ignores.

use std::sync::LazyLock;

use chunkboard_stepper::{ChunkPos, PipelineBuilder, Stage, StageError};
use chunkboard_voxel::nbt::{Tag, Value};
use chunkboard_voxel::{Block, Column, Height, SectionView};

use crate::palette::{Palette, pack};
use crate::varint;

const PACKET_ID: u8 = 0x3a;
const SUB_CHUNK_VERSION: u8 = 9;
/// The widths that Bedrock reads.
const WIDTHS: [u32; 9] = [0, 1, 2, 3, 4, 5, 6, 8, 16];

fn table(text: &str) -> Vec<u16> {
    let rows = text.lines().filter(|line| !line.starts_with('#'));
    rows.flat_map(str::split_whitespace).map(|id| id.parse().expect("the table is valid")).collect()
}

static BLOCKS: LazyLock<Vec<u16>> =
    LazyLock::new(|| table(include_str!("../data/bedrock-blocks.tsv")));
static BIOMES: LazyLock<Vec<u16>> =
    LazyLock::new(|| table(include_str!("../data/bedrock-biomes.tsv")));

fn signed(out: &mut Vec<u8>, value: i64) {
    varint(out, (value << 1 ^ value >> 63) as u64);
}

fn runtime_id(block: Block) -> u16 {
    BLOCKS.get(usize::from(block.id())).copied().unwrap_or(BLOCKS[0])
}

/// Bedrock goes by x, then z, then y.
fn transposed(get: impl Fn(usize, usize, usize) -> u16) -> [u16; 4096] {
    std::array::from_fn(|at| get(at >> 8, at & 15, at >> 4 & 15))
}

/// Encodes packets.
#[derive(Default)]
pub struct Encoder {
    palette: Palette,
    words: Vec<u64>,
    payload: Vec<u8>,
    packet: Vec<u8>,
}

impl Encoder {
    /// The packet's id and body for one chunk; `None` if it reaches outside y = −64 to 319.
    pub fn encode(&mut self, pos: ChunkPos, column: &Column) -> Option<&[u8]> {
        let (height, world) = (column.height(), Height::OVERWORLD);
        let below = world.layer(height.max_y()).and(world.layer(height.min_y()))? / 16;
        let air = SectionView::Uniform(Block::AIR);
        let count = (0..height.sections())
            .rfind(|&it| column.section(it) != air)
            .map_or(0, |it| below + it + 1);
        self.payload.clear();
        for index in 0..count {
            self.write_sub_chunk(
                index as i8 - 4,
                index.checked_sub(below).map_or(air, |it| column.section(it)),
            );
        }
        for index in 0..world.sections() {
            let biomes = column.biomes(index.saturating_sub(below).min(height.sections() - 1));
            let ids = biomes.map(|it| BIOMES.get(usize::from(it.id())).copied().unwrap_or(1));
            match ids == [ids[0]; 64] {
                true => self.palette.build(&ids),
                false => {
                    self.palette.build(&transposed(|x, y, z| ids[(y & 12) << 2 | z & 12 | x >> 2]))
                }
            }
            self.write_storage(|id| id);
        }
        // No border blocks.
        self.payload.push(0);
        for entity in column.block_entities() {
            let [x, y, z] = entity.at;
            write_entity(
                &mut self.payload,
                [16 * pos.x + x, y, 16 * pos.z + z],
                entity.id,
                entity.data,
            );
        }

        let out = &mut self.packet;
        out.clear();
        out.push(PACKET_ID);
        [pos.x, pos.z, 0].into_iter().for_each(|number| signed(out, number.into()));
        out.extend([count as u8, 0]);
        varint(out, self.payload.len() as u64);
        out.extend(&self.payload);
        Some(out)
    }

    fn write_sub_chunk(&mut self, y: i8, section: SectionView<'_>) {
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
        self.payload.extend([SUB_CHUNK_VERSION, 1 + u8::from(!wet.is_empty()), y as u8]);
        self.write_storage(|id| runtime_id(bytemuck::cast(id)));
        if !wet.is_empty() {
            self.palette.build(
                &ids.map(|id| {
                    runtime_id(if wet.contains(&id) { Block::WATER } else { Block::AIR })
                }),
            );
            self.write_storage(|id| id);
        }
    }

    fn write_storage(&mut self, translate: impl Fn(u16) -> u16) {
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

fn write_text(out: &mut Vec<u8>, text: &[u8]) {
    varint(out, text.len() as u64);
    out.extend(text);
}

fn write_entity(out: &mut Vec<u8>, at: [i32; 3], id: &str, data: &[u8]) {
    let name = match id.trim_start_matches("minecraft:") {
        "trapped_chest" => "chest",
        "enchanting_table" => "enchant_table",
        "piston" => "piston_arm",
        "jigsaw" => "jigsaw_block",
        name => name,
    };
    let capital = |word: &str| {
        word.chars()
            .enumerate()
            .map(|(at, it)| if at == 0 { it.to_ascii_uppercase() } else { it })
            .collect::<String>()
    };
    out.extend([Tag::Compound as u8, 0, Tag::String as u8]);
    write_text(out, b"id");
    write_text(out, name.split('_').map(capital).collect::<String>().as_bytes());
    for (axis, value) in [b'x', b'y', b'z'].into_iter().zip(at) {
        out.extend([Tag::Int as u8, 1, axis]);
        signed(out, value.into());
    }
    match Value::compound(data) {
        Ok(compound) => write_value(out, compound),
        Err(_) => out.push(0),
    }
}

/// A Java value as Bedrock's network NBT: little-endian, with variable-length ints and lengths.
fn write_value(out: &mut Vec<u8>, value: Value<'_>) {
    let raw = value.raw();
    let count =
        |at: usize| raw[at..][..4].iter().fold(0, |count, &byte| count << 8 | i64::from(byte));
    match value.tag() {
        Tag::End | Tag::Byte | Tag::Short | Tag::Float | Tag::Double => {
            out.extend(raw.iter().rev())
        }
        Tag::Int | Tag::Long => signed(out, value.int().unwrap_or(0)),
        Tag::String => write_text(out, value.text().unwrap_or_default().as_bytes()),
        Tag::ByteArray | Tag::IntArray | Tag::LongArray => {
            signed(out, count(0));
            match value.tag() {
                Tag::IntArray => raw[4..]
                    .as_chunks()
                    .0
                    .iter()
                    .for_each(|&it| signed(out, i32::from_be_bytes(it).into())),
                Tag::LongArray => raw[4..]
                    .as_chunks()
                    .0
                    .iter()
                    .for_each(|&it| signed(out, i64::from_be_bytes(it))),
                _ => out.extend(&raw[4..]),
            }
        }
        Tag::List => {
            out.push(raw[0]);
            signed(out, count(1));
            value.items().for_each(|item| write_value(out, item));
        }
        Tag::Compound => {
            for (name, value) in value.entries() {
                out.push(value.tag() as u8);
                write_text(out, name);
                write_value(out, value);
            }
            out.push(0);
        }
    }
}

/// Adds a stage called `bedrock`.
pub fn add_stage(pipeline: &mut PipelineBuilder, blocks: Stage<Column>) -> Stage<[u8]> {
    pipeline.stage("bedrock").reads(blocks, 0).bytes(
        crate::max_encoded(Height::OVERWORLD),
        move |task, out| {
            let mut encoder = task.scratch(Encoder::default);
            let packet = encoder.encode(task.pos(), task.input(blocks, (0, 0))?);
            out.extend_from_slice(
                packet.ok_or_else(|| {
                    StageError::new("Bedrock's overworld spans only y = -64 to 319")
                })?,
            )
        },
    )
}
