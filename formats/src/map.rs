//! Shaded pictures from above. North is up.

use std::collections::BTreeMap;
use std::io::{self, Write};

use bytemuck::{Pod, Zeroable};
use chunkboard_stepper::{Area, ChunkPos};
use chunkboard_voxel::mesh::FarCell;
use chunkboard_voxel::{Biome, Block, Column};
use rustc_hash::FxHashMap;

use crate::colours::colour;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Spot {
    /// Red, green, blue and opacity.
    colour: [u8; 4],
    y: [u8; 2],
}

/// One chunk from above.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MapTile([Spot; 256]);

/// Draws tiles. It keeps the colours that it has looked up.
#[derive(Default)]
pub struct Painter(FxHashMap<(Block, Biome), [u8; 3]>);

impl Painter {
    /// The tile of one chunk.
    pub fn tile(&mut self, column: &Column) -> MapTile {
        let tops = column.heightmap(|block| !block.is_air());
        self.tile_of(column, |x, z| i32::from(tops[z as usize][x as usize]) - 1)
    }

    /// The same beneath a roof: the floor of the highest cave that lies 8 blocks or more below its top,
    /// which in the Nether is below y = 120.
    pub fn tile_under_roof(&mut self, column: &Column) -> MapTile {
        let bottom = column.height().min_y();
        let bedrock = column.heightmap(|block| block == Block::BEDROCK);
        let tops = column.heightmap(|block| !block.is_air());
        self.tile_of(column, |x, z| {
            // What stands on a roof of bedrock is no part of it.
            let roofs = [bedrock, tops].map(|it| i32::from(it[z as usize][x as usize]) - 8);
            let start = roofs.into_iter().find(|&y| y > bottom).unwrap_or(bottom);
            let is_air = |y: &i32| column.block([x, *y, z]).is_air();
            (bottom..start).rev().skip_while(|y| !is_air(y)).find(|y| !is_air(y)).unwrap_or(start)
        })
    }

    /// The tile of 16×16 samples that lie `step` blocks apart, by z and x.
    pub fn sampled_tile(&mut self, samples: &[[(FarCell, Biome); 16]; 16], step: u32) -> MapTile {
        MapTile(std::array::from_fn(|at| {
            let (cell, biome) = samples[at / 16][at % 16];
            let (y, block) = cell.fluid.unwrap_or((cell.y, cell.block));
            // Slopes are shaded by the rise from one pixel to the next.
            self.spot(
                block,
                biome,
                2 * i32::from(y) / step.max(2) as i32,
                (y - cell.y).min(20).into(),
            )
        }))
    }

    fn tile_of(&mut self, column: &Column, top: impl Fn(i32, i32) -> i32) -> MapTile {
        MapTile(std::array::from_fn(|at| {
            let (x, z) = (at as i32 & 15, at as i32 >> 4);
            let y = top(x, z);
            let depth =
                (0..20).take_while(|down| column.block([x, y - down, z]) == Block::WATER).count();
            self.spot(column.block([x, y, z]), column.biome([x, y, z]), y, depth as i32)
        }))
    }

    fn spot(&mut self, block: Block, biome: Biome, y: i32, depth: i32) -> Spot {
        let plain = *self.0.entry((block, biome)).or_insert_with(|| colour(block, biome));
        let [r, g, b] = scaled(plain, 256 - 6 * depth);
        Spot {
            colour: [r, g, b, if block.is_air() { 0 } else { 255 }],
            y: (y as i16).to_le_bytes(),
        }
    }
}

fn scaled(colour: [u8; 3], by: i32) -> [u8; 3] {
    colour.map(|channel| (i32::from(channel) * by / 256).min(255) as u8)
}

/// A picture being put together from tiles. What gets none stays transparent.
pub struct Map {
    corner: ChunkPos,
    /// Each pixel is 2 to this power blocks wide.
    shift: u32,
    size: [usize; 2],
    spots: Vec<Spot>,
    /// By row, the columns that marks cover and their colours. Later ones lie on top.
    marks: BTreeMap<usize, Vec<(usize, [u8; 3])>>,
}

impl Map {
    /// The most pixels on a side. A larger area is drawn at a smaller scale.
    pub const MAX_SIDE: u64 = 4096;

    /// An empty picture of the box around `area`.
    pub fn new(area: Area) -> Self {
        let (min, max) = (area.min(), area.max());
        let blocks =
            [max.x.abs_diff(min.x), max.z.abs_diff(min.z)].map(|it| 16 * (u64::from(it) + 1));
        let shift = blocks[0].max(blocks[1]).div_ceil(Self::MAX_SIDE).next_power_of_two().ilog2();
        let size = blocks.map(|it| it.div_ceil(1 << shift) as usize);
        Self {
            corner: min,
            shift,
            size,
            spots: bytemuck::zeroed_vec(size[0] * size[1]),
            marks: BTreeMap::new(),
        }
    }

    /// Draws a chunk, if it is in the picture.
    pub fn add(&mut self, pos: ChunkPos, tile: &MapTile) {
        let corner = [(pos.x, self.corner.x), (pos.z, self.corner.z)]
            .map(|(at, from)| 16 * (i64::from(at) - i64::from(from)));
        let pixels = |axis: usize| {
            let blocks = (0..16).map(move |it| (it as usize, corner[axis] + it));
            let (shift, size) = (self.shift, self.size[axis]);
            blocks
                .filter(move |it| it.1.trailing_zeros() >= shift)
                .map(move |it| (it.0, (it.1 >> shift) as usize))
                .filter(move |it| it.1 < size)
        };
        let (columns, rows) = (pixels(0), pixels(1));
        for (z, row) in rows {
            columns.clone().for_each(|(x, column)| {
                self.spots[row * self.size[0] + column] = tile.0[16 * z + x]
            });
        }
    }

    /// Puts a diamond of some colour, 9 pixels across with its black rim, on the block with this x and z.
    /// A block outside the picture gets it at the nearest edge.
    pub fn mark(&mut self, [x, z]: [i32; 2], colour: [u8; 3]) {
        const RADIUS: isize = 4;
        let pixel = |at: i32, corner: i32, size: usize| {
            (((i64::from(at) - 16 * i64::from(corner)).max(0) >> self.shift) as usize).min(size - 1)
        };
        let [width, height] = self.size;
        let (column, row) = (pixel(x, self.corner.x, width), pixel(z, self.corner.z, height));
        for down in -RADIUS..=RADIUS {
            let Some(row) = row.checked_add_signed(down) else { continue };
            let half = RADIUS - down.abs();
            let pixels = (-half..=half).filter_map(|across| {
                let column = column.checked_add_signed(across).filter(|it| *it < width)?;
                Some((column, if across.abs() == half { [0; 3] } else { colour }))
            });
            self.marks.entry(row).or_default().extend(pixels);
        }
    }

    /// Writes it as a PNG, lit from the north-west.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_png(&self, out: impl Write) -> io::Result<()> {
        let [width, height] = self.size;
        let mut encoder = png::Encoder::new(out, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        let mut png = encoder.write_header()?;
        let (mut stream, mut line) = (png.stream_writer()?, Vec::new());
        for (z, row) in self.spots.chunks(width).enumerate() {
            line.clear();
            for (x, spot) in row.iter().enumerate() {
                let y = |it: &Spot| {
                    i32::from(i16::from_le_bytes(if it.colour[3] == 0 { spot.y } else { it.y }))
                };
                let rise = 2 * y(spot)
                    - y(&row[x.saturating_sub(1)])
                    - y(&self.spots[z.saturating_sub(1) * width + x]);
                let [r, g, b, opacity] = spot.colour;
                line.extend(scaled(
                    [r, g, b],
                    250 + (18 * rise / (1 << self.shift.min(16))).clamp(-70, 45),
                ));
                line.push(opacity);
            }
            for &(x, [r, g, b]) in self.marks.get(&z).into_iter().flatten() {
                line[4 * x..][..4].copy_from_slice(&[r, g, b, u8::MAX]);
            }
            stream.write_all(&line)?;
        }
        stream.finish()?;
        Ok(png.finish()?)
    }
}
