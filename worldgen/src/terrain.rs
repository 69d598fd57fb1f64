//! The first stage: ground, sea, surface and caves.

use bytemuck::{Pod, TransparentWrapper, Zeroable};
use chunkboard_voxel::{Block, Column, ColumnBuf, Height};

use crate::lanes::{Kernel, Lanes, rows_where};
use crate::relief::Source;
use crate::settings::NoiseTerrain;
use crate::tables::Tables;
use crate::{Tile, caves};

/// The blocks of filler beneath the top one.
const FILLER: i32 = 3;

/// What features need to know of each column, by z and x.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub(crate) struct Ground {
    pub heights: [[i16; 16]; 16],
    /// The row of the biome table.
    pub looks: [[u8; 16]; 16],
}

const GROUND_WORDS: usize = size_of::<Ground>() / 8;

/// A chunk before any feature.
#[derive(TransparentWrapper)]
#[repr(transparent)]
pub struct Terrain([u64]);

impl Terrain {
    pub(crate) fn max_words(height: Height) -> usize {
        GROUND_WORDS + Column::max_block_words(height)
    }

    /// Its blocks.
    #[inline]
    pub fn column(&self) -> &Column {
        Column::from_words(&self.0[GROUND_WORDS..])
    }

    /// The y of the top block of the ground before caves, with x and z modulo 16.
    #[inline]
    pub fn height_at(&self, x: i32, z: i32) -> i32 {
        self.ground().heights[z as usize & 15][x as usize & 15].into()
    }

    #[inline]
    pub(crate) fn ground(&self) -> &Ground {
        &bytemuck::cast_slice(&self.0[..GROUND_WORDS])[0]
    }
}

/// Builds the terrain of the chunk at `origin` in `chunk`.
pub(crate) struct Build<'a> {
    pub tables: &'a Tables,
    pub seed: i64,
    pub origin: [i32; 2],
    pub chunk: &'a mut ColumnBuf,
}

impl Kernel for Build<'_> {
    type Output = Ground;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Ground {
        let Self { tables, seed, origin, chunk } = self;
        let (relief, height) = (&tables.relief, tables.relief.height);
        chunk.reset(height);
        let mut heights = [[0.0; 16]; 16];
        if let Source::Columns(fill) = &relief.source {
            for (at, ground) in (0..).zip(heights.as_flattened_mut()) {
                let [x, z] = [origin[0] + at % 16, origin[1] + at / 16];
                *ground = relief.with_column(fill, seed, [x, z], |column| {
                    let blocks = (height.min_y()..).zip(column).filter(|it| *it.1 != Block::AIR);
                    blocks.for_each(|(y, &block)| chunk.set([x, y, z], block));
                    relief.ground_of(column)
                });
            }
        } else {
            heights = relief.tile::<L>(seed, origin);
        }
        let looks = tables.biomes.choose::<L>(seed, origin, &heights);
        let ground = Ground { heights: heights.map(|row| row.map(|it| it as i16)), looks };

        match &relief.source {
            Source::Flat(layers) => {
                for (y, &block) in (height.min_y()..).zip(layers) {
                    chunk.paint(y, &[u16::MAX; 16], block);
                }
            }
            Source::Noise(terrain, _) => shape::<L>(tables, terrain, &heights, &ground, chunk),
            Source::Landscape(other) => *chunk = crate::landscape::chunk(&**other, seed, origin),
            Source::Columns(_) => {}
        }
        if let Some(settings) = &tables.settings.caves {
            caves::carve::<L>(settings, relief, seed, origin, &heights, chunk);
        }
        let cell = |at: usize| looks[(at & 12) + 2][4 * (at & 3) + 2];
        let biomes = std::array::from_fn(|at| tables.biomes.looks[usize::from(cell(at))].biome);
        (0..height.sections()).for_each(|section| chunk.set_biomes(section, &biomes));
        ground
    }
}

/// Fills in stone, sea and surface. Only the layers between the lowest and the highest ground are
/// looked at block by block.
#[inline(always)]
fn shape<L: Lanes>(
    tables: &Tables,
    terrain: &NoiseTerrain,
    heights: &Tile,
    ground: &Ground,
    chunk: &mut ColumnBuf,
) {
    let (min_y, heights) = (chunk.height().min_y(), heights.as_flattened());
    let all = ground.heights.as_flattened().iter().map(|&it| i32::from(it));
    let (lowest, highest) =
        all.fold((i32::MAX, i32::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let solid = (lowest - min_y + 1) / 16;
    (0..solid).for_each(|section| chunk.fill_section(section as usize, terrain.stone));
    for y in
        min_y + 16 * solid..(highest + 1).max(terrain.sea_level).min(chunk.height().max_y() + 1)
    {
        let rock = match () {
            () if y <= lowest => [u16::MAX; 16],
            () if y > highest => [0; 16],
            () => rows_where!(L, |at| L::load(&heights[at..]).above(L::splat(y as f32 - 0.5))),
        };
        chunk.paint(y, &rock, terrain.stone);
        if y < terrain.sea_level {
            chunk.paint(y, &rock.map(|row| !row), terrain.water);
        }
    }

    // The surface goes on a layer at a time too, once for each biome in the chunk.
    let looks = ground.looks.as_flattened();
    let mut left = [u16::MAX; 16];
    while let Some(z) = left.iter().position(|&row| row != 0) {
        let first = 16 * z + left[z].trailing_zeros() as usize;
        let is_beach = |at: usize| heights[at] <= terrain.sea_level as f32;
        let mut alike = [0.0; 256];
        for (at, height) in alike.iter_mut().enumerate() {
            let same = (looks[at] == looks[first]) & (is_beach(at) == is_beach(first));
            *height = if same { heights[at] } else { f32::MIN };
        }
        let taken = rows_where!(L, |at| L::load(&alike[at..]).above(L::splat(f32::MIN)));
        left = std::array::from_fn(|z| left[z] & !taken[z]);

        let look = &tables.biomes.looks[usize::from(looks[first])];
        let (top, filler) = if is_beach(first) {
            (terrain.beach, terrain.beach)
        } else {
            (terrain.top, terrain.filler)
        };
        let (top, filler) = (look.top.unwrap_or(top), look.filler.unwrap_or(filler));
        // The columns whose ground is at y, and in the layers just above.
        let mut tops = [[0; 16]; FILLER as usize + 1];
        let mut above = [0; 16];
        for y in (lowest - FILLER..highest + 1).rev() {
            let reached =
                rows_where!(L, |at| L::load(&alike[at..]).above(L::splat(y as f32 - 0.5)));
            tops = [std::array::from_fn(|z| reached[z] & !above[z]), tops[0], tops[1], tops[2]];
            above = reached;
            chunk.paint(y, &tops[0], top);
            chunk.paint(y, &std::array::from_fn(|z| tops[1][z] | tops[2][z] | tops[3][z]), filler);
        }
    }
    chunk.paint(min_y, &[u16::MAX; 16], Block::BEDROCK);
}
