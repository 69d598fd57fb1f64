//! A chunk's mesh in full detail. Visible faces are found 256 at a time from bit masks, and only
//! they are given a block and light.

use std::sync::LazyLock;

use super::merger::Merger;
use super::shapes::{self, Layer, Rows, Shape};
use super::{Face, Mesh, MeshBuf, Part, Quad, skirts};
use crate::rimmed::{LAYER, ROW};
use crate::{Block, Column, Mask, RimmedLight, SectionView};

static SNOW: LazyLock<Block> = LazyLock::new(|| Block::named("snow").expect("it is a block"));

/// A face's key is its light, then its block from this bit on, then whether it is fluid.
const BLOCK_SHIFT: u32 = 32;
const FLUID: u64 = 1 << 48;

/// Meshes chunks. Reusing one allocates nothing.
#[derive(Default)]
pub struct Mesher {
    layers: Vec<Layer>,
    merger: Merger,
    out: MeshBuf,
}

/// The chunk beyond a face, among the nine.
pub(super) fn beyond<'a>(around: &[Option<&'a Column>; 9], face: Face) -> Option<&'a Column> {
    let [x, _, z] = face.normal();
    around[(4 + x + 3 * z) as usize]
}

/// For each block of `own`, the bit of the next one through a side face. `edge` is the next chunk's.
#[inline(always)]
fn next(face: Face, own: &Rows, edge: &Rows) -> Rows {
    std::array::from_fn(|z| match face {
        Face::West => own[z] << 1 | edge[z] >> 15,
        Face::East => own[z] >> 1 | edge[z] << 15,
        Face::North => {
            if z == 0 {
                edge[15]
            } else {
                own[z - 1]
            }
        }
        _ => {
            if z == 15 {
                edge[0]
            } else {
                own[z + 1]
            }
        }
    })
}

/// The light at a face's corners, from the nine blocks around `front`.
#[inline(always)]
fn corners(light: &[u8; 18 * LAYER], front: usize, face: Face) -> u32 {
    let [_, u, v] = face.axes().map(|axis| [1, LAYER, ROW][axis]);
    let first = &light[front - u - v..][..=2 * u + 2 * v];
    let cells: [u8; 9] = std::array::from_fn(|at| first[at % 3 * u + at / 3 * v]);
    let any = cells.iter().fold(0, |any, cell| any | cell);
    // The dark, and the open sky.
    if any == 0 || any & 15 == 0 && cells[4] == 0xf0 {
        return u32::from_le_bytes([cells[4]; 4]);
    }
    let most = |a: u8, b: u8| (a & 0xf0).max(b & 0xf0) | (a & 15).max(b & 15);
    let corner =
        |at: usize| most(most(cells[at], cells[at + 1]), most(cells[at + 3], cells[at + 4]));
    u32::from_le_bytes([corner(0), corner(1), corner(4), corner(3)])
}

impl Mesher {
    /// The mesh of `around[4]`, given the 3×3 chunks with `z` slowest and their `light`. A missing
    /// chunk, and what is below the world, count as rock.
    ///
    /// # Panics
    /// If the middle chunk is missing, or `light` was computed from other chunks.
    pub fn mesh(&mut self, around: &[Option<&Column>; 9], light: &RimmedLight) -> &Mesh {
        let column = around[4].expect("the middle chunk is needed");
        self.out.reset();
        let sections = shapes::read(column, &mut self.layers);
        for index in
            (0..sections).filter(|&it| column.section(it) != SectionView::Uniform(Block::AIR))
        {
            self.faces::<0>(around, column, light, index);
            self.faces::<1>(around, column, light, index);
            self.faces::<2>(around, column, light, index);
            self.faces::<3>(around, column, light, index);
            self.faces::<4>(around, column, light, index);
            self.faces::<5>(around, column, light, index);
        }
        skirts::add(&mut self.out, around, sections, light);
        self.out.finish()
    }

    fn faces<const FACE: usize>(
        &mut self,
        around: &[Option<&Column>; 9],
        column: &Column,
        light: &RimmedLight,
        index: usize,
    ) {
        let face = Face::ALL[FACE];
        let (normal, floor) = (face.normal(), column.height().min_y() + 16 * index as i32);
        let (section, light, other) =
            (column.section(index), light.section(index), beyond(around, face));
        let edges = other.map_or(&[[u16::MAX; 16]; 16], |it| it.mask(index, Mask::Opaque));
        let ahead = (normal[0] + 1) as usize
            + (normal[1] + 1) as usize * LAYER
            + (normal[2] + 1) as usize * ROW;

        for (y, edge) in edges.iter().enumerate() {
            let own = &self.layers[16 * index + y + 1];
            // Beyond the border only the opaque is known here; the rest is asked for face by face.
            let front = match face {
                Face::Down => self.layers[16 * index + y],
                Face::Up => self.layers[16 * index + y + 2],
                _ => Layer {
                    opaque: next(face, &own.opaque, edge),
                    cubes: next(face, &own.cubes, edge),
                    filled: next(face, &own.filled, edge),
                },
            };
            let visible: Rows = std::array::from_fn(|z| {
                own.opaque[z] & !front.opaque[z]
                    | own.cubes[z] & !front.cubes[z]
                    | own.filled[z] & !front.filled[z]
            });
            for (word, mut bits) in bytemuck::cast::<_, [u64; 4]>(visible).into_iter().enumerate() {
                while bits != 0 {
                    let flat = 64 * word + bits.trailing_zeros() as usize;
                    bits &= bits - 1;
                    let (x, z, place) = (flat & 15, flat >> 4, y << 8 | flat);
                    let mut block = match section {
                        SectionView::Uniform(block) => block,
                        SectionView::Mixed(blocks) => blocks[place],
                    };
                    let to =
                        [x as i32 + normal[0], floor + y as i32 + normal[1], z as i32 + normal[2]];
                    if (to[0] | to[2]) & 16 != 0
                        && own.opaque[z] >> x & 1 == 0
                        && other.is_none_or(|it| Shape::of(it.block(to)) >= Shape::of(block))
                    {
                        continue;
                    }
                    if face == Face::Up {
                        let above = match section {
                            SectionView::Mixed(blocks) if y < 15 => blocks[place + 256],
                            _ => column.block(to),
                        };
                        block = if above != Block::AIR && above == *SNOW { above } else { block };
                    }
                    let fluid = if own.cubes[z] >> x & 1 == 0 { FLUID } else { 0 };
                    let light = corners(light, x + y * LAYER + z * ROW + ahead, face);
                    self.merger.add(
                        place,
                        fluid | u64::from(block.id()) << BLOCK_SHIFT | u64::from(light),
                    );
                }
            }
        }
        self.merger.merge(face, |[x, y, z], size, key| {
            let (block, light) =
                (bytemuck::cast((key >> BLOCK_SHIFT) as u16), (key as u32).to_le_bytes());
            let part = if key & FLUID == 0 { Part::Solid } else { Part::Fluid };
            self.out.push(part, Quad { face, at: [x, floor + y, z], size, block, light });
        });
    }
}
