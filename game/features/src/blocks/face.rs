//! How much of a block's side one of its shapes covers.

use std::ops::Range;

use chunkboard_voxel::{Block, Direction, Shape};

use crate::state::State;
use crate::{Level, Pos};

/// A bit for each sixteenth by sixteenth. On the top and the bottom, rows go by z and bits by x.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Face([u16; 16]);

impl Face {
    pub const EMPTY: Self = Self([0; 16]);
    pub const FULL: Self = Self([u16::MAX; 16]);

    /// By its collision shape.
    pub fn of(block: Block, side: Direction) -> Self {
        Self::of_shape(block, Shape::Collision, side)
    }

    fn of_shape(block: Block, shape: Shape, side: Direction) -> Self {
        let axis = side.axis() as usize;
        let depth = if side.step()[axis] > 0 { 15.999 } else { 0.001 };
        let mut face = Self::EMPTY;
        for corners in block.boxes(shape) {
            if !(corners[axis]..corners[axis + 3]).contains(&depth) {
                continue;
            }
            let span = |axis: usize| {
                let least = corners[axis].ceil().clamp(0.0, 16.0) as usize;
                least..(corners[axis + 3] as usize).clamp(least, 16)
            };
            let bits = mask(span((axis + 2) % 3));
            face.0[span((axis + 1) % 3)].iter_mut().for_each(|row| *row |= bits);
        }
        face
    }

    pub fn covers(&self, x: Range<usize>, z: Range<usize>) -> bool {
        let bits = mask(x);
        self.0[z].iter().all(|row| row & bits == bits)
    }
}

fn mask(bits: Range<usize>) -> u16 {
    ((1_u32 << bits.end) - (1 << bits.start)) as u16
}

/// Whether its collision shape covers all of one side.
#[inline]
pub fn is_covered(block: Block, side: Direction) -> bool {
    block.is_full_cube() || block.collides() && Face::of(block, side) == Face::FULL
}

/// Whether vines and lichen can cling to one of its sides. They can to leaves, which hold nothing else.
#[inline]
pub fn is_clingable(block: Block, side: Direction) -> bool {
    block.has_full_face(side) || is_covered(block, side)
}

/// Whether they can, from `at`, to the neighbour on one side.
#[inline]
pub fn can_cling(level: &Level<'_>, at: Pos, side: Direction) -> bool {
    is_clingable(level.get(at.beside(side)), side.opposite())
}

/// Whether it hides all of the neighbour on one side from sight.
pub fn hides(block: Block, side: Direction) -> bool {
    Face::of_shape(block, Shape::Occlusion, side) == Face::FULL
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block;

    #[test]
    fn stairs_cover_their_back_and_glass_hides_nothing() {
        let stairs = block!("oak_stairs[facing=north]");
        assert!(hides(stairs, Direction::North) && !hides(stairs, Direction::South));
        assert!(is_covered(block!("glass"), Direction::Up));
        assert!(!hides(block!("glass"), Direction::Up));
    }
}
