//! Which blocks of a column are cubes and which are fluid, as bits.

use crate::{Block, Column, Mask, SectionView};

/// One y of a chunk, by z; bit x.
pub(super) type Rows = [u16; 16];

/// What a block is drawn as. It hides the faces of its own shape and of those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Shape {
    Empty,
    Fluid,
    Clear,
    Opaque,
}

impl Shape {
    #[inline]
    pub fn of(block: Block) -> Self {
        match () {
            () if block.is_opaque() => Shape::Opaque,
            () if block.collides() => Shape::Clear,
            () if block.has_fluid() => Shape::Fluid,
            () => Shape::Empty,
        }
    }
}

/// The blocks of a layer that are opaque, that are any cube, and that are not empty.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Layer {
    pub opaque: Rows,
    pub cubes: Rows,
    pub filled: Rows,
}

impl Layer {
    fn all(shape: Shape) -> Self {
        let rows = |least| [if shape >= least { u16::MAX } else { 0 }; 16];
        Self { opaque: rows(Shape::Opaque), cubes: rows(Shape::Clear), filled: rows(Shape::Fluid) }
    }
}

/// Fills `layers` with rock beneath the world, the sections up to the last that is not air, and air
/// above them. Returns the number of those sections.
pub(super) fn read(column: &Column, layers: &mut Vec<Layer>) -> usize {
    let is_air = |index| column.section(index) == SectionView::Uniform(Block::AIR);
    let sections = (0..column.height().sections()).rfind(|&it| !is_air(it)).map_or(0, |it| it + 1);
    layers.clear();
    layers.push(Layer::all(Shape::Opaque));
    for index in 0..sections {
        match column.section(index) {
            SectionView::Uniform(block) => layers.extend([Layer::all(Shape::of(block)); 16]),
            SectionView::Mixed(blocks) => {
                let masks = column.mask(index, Mask::Opaque);
                layers.extend(
                    blocks.as_chunks().0.iter().zip(masks).map(|(it, mask)| mixed(it, mask)),
                );
            }
        }
    }
    layers.push(Layer::default());
    sections
}

#[inline]
fn mixed(blocks: &[Block; 256], &opaque: &Rows) -> Layer {
    let mut layer = Layer { opaque, cubes: opaque, filled: opaque };
    let count = |blocks: &[Block]| blocks.iter().map(|it| u16::from(it.id() != 0)).sum::<u16>();
    // Most layers are only rock and air, which counting shows without a look at any block's traits.
    if opaque == [u16::MAX; 16]
        || count(blocks) == opaque.iter().map(|it| it.count_ones() as u16).sum::<u16>()
    {
        return layer;
    }
    for (z, row) in blocks.as_chunks::<16>().0.iter().enumerate() {
        let equal =
            |block: Block| (0..16).fold(0, |bits, x| bits | u16::from(row[x] == block) << x);
        let mut left = !opaque[z] & !equal(Block::AIR);
        while left != 0 {
            let block = row[left.trailing_zeros() as usize];
            let (bits, shape) = (equal(block), Shape::of(block));
            left &= !bits;
            layer.cubes[z] |= if shape >= Shape::Clear { bits } else { 0 };
            layer.filled[z] |= if shape >= Shape::Fluid { bits } else { 0 };
        }
    }
    layer
}
