//! A finished chunk, packed.
//!
//! ```text
//! header | an entry per section | the mixed sections | marks | biome names | fluid ticks | block entities
//! ```
//!
//! A section of one block is only its entry. A mixed one also carries a bit per block for each
//! [`Mask`], kept up to date as it is built, so that light never has to look at a block.

use std::borrow::Cow;

use bytemuck::{Pod, TransparentWrapper, Zeroable};

use crate::{Biome, Block, BlockEntity};

/// A world's vertical extent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Height {
    min_y: i32,
    sections: u32,
}

impl Height {
    /// 384 blocks from y = −64.
    pub const OVERWORLD: Height = Height { min_y: -64, sections: 24 };

    /// `None` unless both are multiples of 16 and the world lies within the game's −2032 to 2031.
    pub fn new(min_y: i32, blocks: i32) -> Option<Self> {
        let valid =
            (min_y | blocks) % 16 == 0 && min_y >= -2032 && blocks > 0 && blocks <= 2032 - min_y;
        valid.then_some(Self { min_y, sections: blocks as u32 / 16 })
    }

    /// The lowest y.
    #[inline]
    pub const fn min_y(self) -> i32 {
        self.min_y
    }

    /// The highest y.
    #[inline]
    pub const fn max_y(self) -> i32 {
        self.min_y + 16 * self.sections as i32 - 1
    }

    /// The number of 16-block sections.
    #[inline]
    pub const fn sections(self) -> usize {
        self.sections as usize
    }

    /// How far `y` is above the bottom, if it is in the world.
    #[inline]
    pub fn layer(self, y: i32) -> Option<usize> {
        Some(y.wrapping_sub(self.min_y) as u32 as usize)
            .filter(|&layer| layer < 16 * self.sections())
    }
}

/// A property that a column keeps as one bit per block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mask {
    /// [`Block::is_opaque`].
    Opaque,
    /// [`Block::shades`].
    Shade,
    /// An emission of 15.
    Bright,
    /// An emission of 1 to 14.
    Dim,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub height: Height,
    pub mixed: u16,
    pub ticks: u16,
    pub entity_bytes: u32,
    pub marks: u16,
    pub name_bytes: u16,
    /// 0 for none.
    pub data_version: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub(crate) struct Entry {
    /// One more than its place among the mixed sections, or 0.
    pub mixed: u16,
    pub uniform: Block,
    pub unused: u32,
    pub biomes: [Biome; 64],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub(crate) struct Mixed {
    pub blocks: [Block; 4096],
    /// By mask, y and z; bit x.
    pub masks: [[[u16; 16]; 16]; 4],
}

pub(crate) const fn words<T>() -> usize {
    size_of::<T>() / 8
}

/// The place of a block in its section.
#[inline]
pub(crate) fn place(x: i32, layer: usize, z: i32) -> usize {
    (layer & 15) << 8 | (z as usize & 15) << 4 | x as usize & 15
}

/// A block's place in a column, as one number.
pub(crate) fn packed([x, y, z]: [i32; 3]) -> i32 {
    y << 8 | (z & 15) << 4 | x & 15
}

fn unpacked(place: i32) -> [i32; 3] {
    [place & 15, place >> 8, place >> 4 & 15]
}

/// The blocks of one section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionView<'a> {
    /// All alike.
    Uniform(Block),
    /// Not all alike: y slowest, then z, then x.
    Mixed(&'a [Block; 4096]),
}

/// The blocks, biomes, block entities and pending fluid ticks of a 16×16 chunk. Methods take any x
/// and z modulo 16, and the world's y.
#[derive(Eq, TransparentWrapper)]
#[repr(transparent)]
pub struct Column([u64]);

impl Column {
    /// The most that a chunk's block entities may take, at 16 bytes each plus id and data.
    pub const MAX_ENTITY_BYTES: usize = 256 << 10;
    /// The most fluid ticks that it keeps.
    pub const MAX_TICKS: usize = 1024;

    /// The most [marks](Self::marks) that it keeps.
    pub const MAX_MARKS: usize = 8192;
    /// The most that the names of its custom biomes may take, at one byte more than each has.
    pub(crate) const MAX_NAME_BYTES: usize = 4096;

    /// The most words that a column without block entities and ticks takes.
    pub const fn max_block_words(height: Height) -> usize {
        let sections = height.sections() * (words::<Entry>() + words::<Mixed>());
        words::<Header>() + sections + Self::MAX_MARKS / 2 + Self::MAX_NAME_BYTES / 8
    }

    /// The most words that any takes.
    pub const fn max_words(height: Height) -> usize {
        Self::max_block_words(height) + Self::MAX_TICKS + Self::MAX_ENTITY_BYTES / 8
    }

    /// The column in `words`, which came from [`as_words`](Self::as_words) or
    /// [`ColumnBuf::pack`](crate::ColumnBuf::pack). With others, its methods may panic. The layout
    /// may change between releases: do not store it.
    pub fn from_words(words: &[u64]) -> &Self {
        Self::wrap_ref(words)
    }

    /// Its words.
    pub fn as_words(&self) -> &[u64] {
        &self.0
    }

    /// Its vertical extent.
    #[inline]
    pub fn height(&self) -> Height {
        self.header().height
    }

    /// The `DataVersion` that its block entities' data is for, if that is known. Encoders convert
    /// it for later versions, and never save it as older. Columns that differ only in this are equal.
    pub fn data_version(&self) -> Option<i32> {
        Some(self.header().data_version).filter(|&it| it != 0)
    }

    /// One block; air above and below the world.
    #[inline]
    pub fn block(&self, [x, y, z]: [i32; 3]) -> Block {
        self.height().layer(y).map_or(Block::AIR, |layer| match self.section(layer / 16) {
            SectionView::Uniform(block) => block,
            SectionView::Mixed(blocks) => blocks[place(x, layer, z)],
        })
    }

    /// The biome at a block, which is that of its 4×4×4 cell.
    pub fn biome(&self, [x, y, z]: [i32; 3]) -> Biome {
        let height = self.height();
        let layer = (y.clamp(height.min_y(), height.max_y()) - height.min_y()) as usize;
        self.biomes(layer / 16)[(layer & 12) << 2 | z as usize & 12 | (x as usize & 15) >> 2]
    }

    /// The name of one of its biomes, with the namespace.
    pub fn biome_name(&self, biome: Biome) -> Cow<'_, str> {
        let place = biome.id().checked_sub(Biome::FIRST_CUSTOM);
        match place.and_then(|it| self.custom_biomes().split_terminator('\n').nth(it.into())) {
            Some(name) => name.into(),
            None => format!("minecraft:{}", biome.name()).into(),
        }
    }

    /// A section's blocks. Sections count from the bottom.
    ///
    /// # Panics
    /// Here and below: if there is no such section.
    #[inline]
    pub fn section(&self, index: usize) -> SectionView<'_> {
        match self.mixed(index) {
            Ok(mixed) => SectionView::Mixed(&mixed.blocks),
            Err(block) => SectionView::Uniform(block),
        }
    }

    /// A section's 4×4×4 biomes: y slowest, then z, then x.
    pub fn biomes(&self, section: usize) -> &[Biome; 64] {
        &self.entries()[section].biomes
    }

    /// A section's bits, by y and z; bit x.
    #[inline]
    pub fn mask(&self, section: usize, mask: Mask) -> &[[u16; 16]; 16] {
        match self.mixed(section) {
            Ok(mixed) => &mixed.masks[mask as usize],
            Err(block) if block.traits() >> mask as u16 & 1 == 1 => &[[u16::MAX; 16]; 16],
            Err(_) => &[[0; 16]; 16],
        }
    }

    /// For each z and x, one more than the y of the highest block that is `wanted`; the world's
    /// lowest y where there is none.
    pub fn heightmap(&self, wanted: impl Fn(Block) -> bool) -> [[i16; 16]; 16] {
        let (min_y, mut left) = (self.height().min_y() as i16, 256);
        let mut map = [[min_y; 16]; 16];
        for index in (0..self.height().sections()).rev() {
            let (section, floor) = (self.section(index), min_y + 16 * index as i16);
            if left == 0 || matches!(section, SectionView::Uniform(block) if !wanted(block)) {
                continue;
            }
            // Most of a section at the surface is layers of air.
            let layers = match section {
                SectionView::Mixed(blocks) if !wanted(Block::AIR) => blocks
                    .chunks(256)
                    .rposition(|layer| *layer != [Block::AIR; 256])
                    .map_or(0, |it| it + 1),
                _ => 16,
            };
            for (at, top) in
                map.as_flattened_mut().iter_mut().enumerate().filter(|it| *it.1 == min_y)
            {
                let found = match section {
                    SectionView::Uniform(_) => Some(15),
                    SectionView::Mixed(blocks) => {
                        (0..layers).rfind(|y| wanted(blocks[y << 8 | at]))
                    }
                };
                if let Some(y) = found {
                    (*top, left) = (floor + y as i16 + 1, left - 1);
                }
            }
        }
        map
    }

    /// The fluids that the game should start to move when it loads the chunk.
    pub fn fluid_ticks(&self) -> impl Iterator<Item = [i32; 3]> {
        self.tail()[..self.header().ticks.into()].iter().map(|&word| unpacked(word as i32))
    }

    /// The blocks that the game should look at once it has loaded the chunk's neighbours, to let a fluid
    /// flow or a fence connect: its `PostProcessing`. They are sorted by y, z and x.
    pub fn marks(&self) -> impl Iterator<Item = [i32; 3]> {
        let places: &[i32] = bytemuck::cast_slice(&self.0[self.marks_start()..]);
        places[..self.header().marks.into()].iter().copied().map(unpacked)
    }

    /// Their names, each with a line break after it.
    pub(crate) fn custom_biomes(&self) -> &str {
        let bytes: &[u8] = bytemuck::cast_slice(&self.0[self.names_start()..]);
        str::from_utf8(&bytes[..self.header().name_bytes.into()]).unwrap_or_default()
    }

    /// Its block entities, in the order in which they were added.
    pub fn block_entities(&self) -> impl Iterator<Item = BlockEntity<'_>> {
        let bytes: &[u8] = bytemuck::cast_slice(&self.tail()[self.header().ticks.into()..]);
        BlockEntity::decode_all(&bytes[..self.header().entity_bytes as usize])
    }

    #[inline]
    fn header(&self) -> &Header {
        bytemuck::from_bytes(bytemuck::cast_slice(&self.0[..words::<Header>()]))
    }

    #[inline]
    pub(crate) fn entries(&self) -> &[Entry] {
        bytemuck::cast_slice(&self.0[words::<Header>()..self.mixed_start(0)])
    }

    #[inline]
    fn mixed_start(&self, index: usize) -> usize {
        words::<Header>() + self.height().sections() * words::<Entry>() + index * words::<Mixed>()
    }

    #[inline]
    pub(crate) fn mixed(&self, section: usize) -> Result<&Mixed, Block> {
        let entry = &self.entries()[section];
        let start = self.mixed_start(usize::from(entry.mixed).checked_sub(1).ok_or(entry.uniform)?);
        Ok(bytemuck::from_bytes(bytemuck::cast_slice(&self.0[start..][..words::<Mixed>()])))
    }

    fn marks_start(&self) -> usize {
        self.mixed_start(self.header().mixed.into())
    }

    fn names_start(&self) -> usize {
        self.marks_start() + usize::from(self.header().marks).div_ceil(2)
    }

    fn tail(&self) -> &[u64] {
        &self.0[self.names_start() + usize::from(self.header().name_bytes).div_ceil(8)..]
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        let around = |it: &Self| {
            (it.0.len(), it.0.first_chunk::<2>().copied(), it.0.get(2).map(|&counts| counts as u32))
        };
        around(self) == around(other)
            && self.0.get(words::<Header>()..) == other.0.get(words::<Header>()..)
    }
}

impl std::fmt::Debug for Column {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Column({} of {} sections mixed)", self.header().mixed, self.height().sections())
    }
}
