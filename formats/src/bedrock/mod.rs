//! Bedrock Edition's chunks, uncached. Its clients compute light themselves.

mod entities;
mod implied;

use std::sync::LazyLock;

use chunkboard_stepper::{ChunkPos, PipelineBuilder, Stage, StageError};
use chunkboard_voxel::{Block, Column, Height, Release, SectionView};

use self::entities::{drawn_data, signed, write_entity};
use self::implied::Implied;
use crate::anvil::Dimension;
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
    /// For any protocol with hashed ids, pieces, each after its length as a little-endian 32-bit
    /// number: the sub-chunks from the bottom up, each with its block entities, then the biomes. The
    /// overworld has 24 sub-chunks, the Nether 8 and the End 16.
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

/// Bedrock's number for a dimension, and the height that it has there.
fn bedrocks(dimension: Dimension) -> (i64, Height) {
    let from_zero = |blocks| Height::new(0, blocks).expect("it is valid");
    match dimension {
        Dimension::Overworld => (0, Height::OVERWORLD),
        Dimension::TheNether => (1, from_zero(128)),
        Dimension::TheEnd => (2, from_zero(256)),
    }
}

/// Encodes chunks.
#[derive(Default)]
pub struct Encoder {
    palette: Palette,
    words: Vec<u64>,
    payload: Vec<u8>,
    packet: Vec<u8>,
    implied: Implied,
}

impl Encoder {
    /// One chunk as [`Form::RuntimeIds`]; `None` if it reaches outside y = −64 to 319.
    pub fn encode(&mut self, pos: ChunkPos, column: &Column) -> Option<&[u8]> {
        self.encode_as(Form::RuntimeIds, pos, column)
    }

    /// The same in any form.
    pub fn encode_as(&mut self, form: Form, pos: ChunkPos, column: &Column) -> Option<&[u8]> {
        self.encode_in(form, Dimension::Overworld, pos, column)
    }

    /// The same for any dimension. Bedrock's End spans y = 0 to 255. Its Nether spans y = 0 to 127, and
    /// what Java's has above that is left out.
    pub fn encode_in(
        &mut self,
        form: Form,
        dimension: Dimension,
        pos: ChunkPos,
        column: &Column,
    ) -> Option<&[u8]> {
        let (height, (number, world)) = (column.height(), bedrocks(dimension));
        let fits = dimension == Dimension::TheNether || height.max_y() <= world.max_y();
        let below = world.layer(height.min_y()).filter(|_| fits)? / 16;
        let lowest = world.min_y() / 16;
        self.implied.find(column);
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
                let y = lowest + index as i32;
                self.write_sub_chunk(form, y, section(index));
                self.write_entities(form, pos, column, |at| at[1] >> 4 == y);
                self.end_piece();
            }
            self.write_biomes(form, column, world, below);
            self.end_piece();
            return Some(&self.packet);
        }

        let count = (0..world.sections()).rfind(|&it| section(it) != AIR).map_or(0, |it| it + 1);
        (0..count)
            .for_each(|index| self.write_sub_chunk(form, lowest + index as i32, section(index)));
        self.write_biomes(form, column, world, below);
        // No border blocks.
        self.payload.push(0);
        self.write_entities(form, pos, column, |at| at[1] <= world.max_y());

        let out = &mut self.packet;
        out.push(PACKET_ID);
        [pos.x.into(), pos.z.into(), number].into_iter().for_each(|number| signed(out, number));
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
        wanted: impl Fn([i32; 3]) -> bool,
    ) {
        let placed = |[x, y, z]: [i32; 3]| [16 * pos.x + x, y, 16 * pos.z + z];
        for entity in column.block_entities().filter(|it| wanted(it.at)) {
            let at = placed(entity.at);
            let data =
                if form == Form::RuntimeIds { entity.data } else { &drawn_data(entity, column) };
            let data = implied::with_state(data, form, column.block(at), at);
            write_entity(&mut self.payload, at, entity.id, &data);
        }
        for (at, id) in self.implied.missing().filter(|it| wanted(it.0)) {
            let data = implied::with_state(&[0], form, column.block(at), placed(at));
            write_entity(&mut self.payload, placed(at), id, &data);
        }
    }

    fn write_biomes(&mut self, form: Form, column: &Column, world: Height, below: usize) {
        let which = usize::from(form != Form::RuntimeIds);
        for index in 0..world.sections() {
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

    fn write_sub_chunk(&mut self, form: Form, y: i32, section: SectionView<'_>) {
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
    add_stage_in(pipeline, form, Dimension::Overworld, blocks)
}

/// The same for any dimension; see [`Encoder::encode_in`].
pub fn add_stage_in(
    pipeline: &mut PipelineBuilder,
    form: Form,
    dimension: Dimension,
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
        let bytes = encoder.encode_in(form, dimension, task.pos(), column);
        out.extend_from_slice(bytes.ok_or_else(|| {
            let world = bedrocks(dimension).1;
            let name = dimension.name().trim_start_matches("the_");
            StageError::new(format_args!(
                "Bedrock's {name} spans only y = {} to {}",
                world.min_y(),
                world.max_y()
            ))
        })?)
    })
}
