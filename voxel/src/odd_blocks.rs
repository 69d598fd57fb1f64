//! The blocks that a column's masks do not describe well enough for light.
//!
//! The masks say whether a block is opaque, shades the sky or shines. A block is *odd* if its shape also
//! stops light on some sides, as a slab's does, or if the game's tables give it other values than the
//! masks do. Few sections have any, so they are corrections to the masks, layer by layer.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};

use crate::form::Face;
use crate::{Block, Column, Direction, SectionView};

/// One y of the neighbourhood: a word per z, with an empty one at each end; bit x.
pub(crate) type Layer = [u64; 50];
/// The chunks around one, `z` slowest.
pub(crate) type Around<'a> = [Option<&'a Column>; 9];

/// By id.
static IS_ODD: LazyLock<Box<[bool; 1 << 16]>> = LazyLock::new(|| {
    let mut all = vec![false; 1 << 16];
    for block in (0..).map_while(Block::from_any_id) {
        let form = block.form();
        all[usize::from(block.id())] = form.light_faces.is_some()
            || form.emission != block.emission()
            || (form.dampening == 15) != block.is_opaque()
            || (form.dampening > 0) != block.shades();
    }
    all.try_into().expect("it has that length")
});

/// Which sections of a column have blocks whose shapes matter to light. It is found once for each
/// column, and [serves](crate::Lighter::light_with_shapes) nine chunks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct ShapedSections([u64; 4]);

impl ShapedSections {
    /// Looks at every block.
    pub fn of(column: &Column) -> Self {
        let (table, mut found) = (&**IS_ODD, Self::default());
        let is_odd = |block: &Block| table[usize::from(block.id())];
        for section in 0..column.height().sections() {
            let has_any = match column.section(section) {
                SectionView::Uniform(block) => is_odd(&block),
                SectionView::Mixed(blocks) => blocks.iter().fold(false, |any, it| any | is_odd(it)),
            };
            found.0[section / 64] |= u64::from(has_any) << (section % 64);
        }
        found
    }

    fn has(self, section: usize) -> bool {
        self.0[section / 64] >> (section % 64) & 1 == 1
    }
}

/// What the odd blocks change in one layer.
#[derive(Clone)]
pub(crate) struct Corrections {
    /// Where they are. There, the next three take the place of the masks.
    pub odd: Layer,
    pub opaque: Layer,
    pub shade: Layer,
    pub bright: Layer,
    /// By [`Direction`], the blocks that no light enters from that side.
    pub closed: [Layer; 6],
}

impl Corrections {
    const NONE: Self = Self {
        odd: [0; 50],
        opaque: [0; 50],
        shade: [0; 50],
        bright: [0; 50],
        closed: [[0; 50]; 6],
    };
}

/// The corrections for 3×3 chunks, with layers, rows and bits numbered as the flood has them.
#[derive(Default)]
pub(crate) struct OddBlocks {
    /// By layer, its place in `corrections`.
    places: Vec<Option<usize>>,
    corrections: Vec<Corrections>,
    /// The level, layer, row and bit of each that gives off less than full light.
    pub dim: Vec<[usize; 4]>,
}

impl OddBlocks {
    #[inline(always)]
    pub fn in_layer(&self, layer: usize) -> Option<&Corrections> {
        Some(&self.corrections[(*self.places.get(layer)?)?])
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.corrections.is_empty()
    }

    pub fn clear(&mut self) {
        self.places.clear();
        self.corrections.clear();
        self.dim.clear();
    }

    pub fn find(&mut self, around: &Around<'_>, shaped: &[ShapedSections; 9]) {
        self.clear();
        let table = &**IS_ODD;
        for (index, (column, shaped)) in around.iter().zip(shaped).enumerate() {
            let Some(column) = column else { continue };
            for section in (0..column.height().sections()).filter(|it| shaped.has(*it)) {
                let blocks = match column.section(section) {
                    SectionView::Uniform(block) => &[block; 4096],
                    SectionView::Mixed(blocks) => blocks,
                };
                for place in (0..4096).filter(|it| table[usize::from(blocks[*it].id())]) {
                    let x = 16 * (index % 3) + place % 16;
                    let z = 16 * (index / 3) + place / 16 % 16;
                    let at = [x, 16 * section + place / 256, z].map(|it| it as i32);
                    self.add(around, at, blocks[place]);
                }
            }
        }
    }

    /// Positions count from the lowest corner of the nine chunks.
    fn add(&mut self, around: &Around<'_>, at @ [x, y, z]: [i32; 3], block: Block) {
        let form = block.form();
        self.mark(at, |it| &mut it.odd);
        if form.dampening == 15 {
            self.mark(at, |it| &mut it.opaque);
        }
        if form.dampening > 0 {
            self.mark(at, |it| &mut it.shade);
        }
        match form.emission {
            0 => {}
            15 => self.mark(at, |it| &mut it.bright),
            level => self.dim.push([level.into(), y + 1, z + 1, x].map(|it| it as usize)),
        }
        for (side, face) in
            Direction::ALL.into_iter().zip(form.light_faces.iter().flat_map(|it| &**it))
        {
            let beside = [0, 1, 2].map(|axis| at[axis] + side.step()[axis]);
            let Some(other) = block_at(around, beside) else { continue };
            let facing = other.form().light_faces.as_ref().map(|it| &it[side.opposite() as usize]);
            if covers(face, facing.unwrap_or(&[0; 16])) {
                self.mark(at, |it| &mut it.closed[side as usize]);
                self.mark(beside, |it| &mut it.closed[side.opposite() as usize]);
            }
        }
    }

    fn mark(&mut self, [x, y, z]: [i32; 3], bits: impl Fn(&mut Corrections) -> &mut Layer) {
        let layer = (y + 1) as usize;
        self.places.resize(self.places.len().max(layer + 1), None);
        let place = *self.places[layer].get_or_insert_with(|| {
            self.corrections.push(Corrections::NONE);
            self.corrections.len() - 1
        });
        bits(&mut self.corrections[place])[z as usize + 1] |= 1 << x;
    }
}

/// Air above and below the world.
fn block_at(around: &Around<'_>, [x, y, z]: [i32; 3]) -> Option<Block> {
    if !(0..48).contains(&x) || !(0..48).contains(&z) {
        return None;
    }
    let column = around[(z / 16 * 3 + x / 16) as usize]?;
    let y = column.height().min_y() + y;
    Some(column.height().layer(y).map_or(Block::AIR, |_| column.block([x, y, z])))
}

fn covers(one: &Face, other: &Face) -> bool {
    one.iter().zip(other).all(|(one, other)| one | other == u16::MAX)
}
