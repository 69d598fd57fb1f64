//! The faces on a chunk's border that rock beyond it hides, as upright strips. With the visible ones
//! they close the chunk's sides, whatever stands in for its neighbour.

use super::near::beyond;
use super::shapes::Rows;
use super::{Face, MeshBuf, Part, Quad};
use crate::{Column, LightKind, Mask, RimmedLight};

/// Along the border, the blocks that are opaque on both sides of it.
#[inline(always)]
fn hidden(face: Face, own: &Rows, other: &Rows) -> u16 {
    let gather = |a: &Rows, b: &Rows| (0..16).fold(0, |bits, z| bits | (a[z] & b[z] >> 15) << z);
    match face {
        Face::West => gather(own, other),
        Face::East => gather(other, own),
        Face::North => own[0] & other[15],
        _ => own[15] & other[0],
    }
}

pub(super) fn add(
    out: &mut MeshBuf,
    around: &[Option<&Column>; 9],
    sections: usize,
    light: &RimmedLight,
) {
    for face in [Face::West, Face::East, Face::North, Face::South] {
        let (Some(column), Some(other)) = (around[4], beyond(around, face)) else { continue };
        let (min_y, side) = (column.height().min_y(), 15 * i32::from(face.is_positive()));
        let (mut starts, mut open) = ([min_y; 16], 0);
        let mut step = |y: i32, row: u16| {
            let mut ended = open & !row;
            while ended != 0 {
                let first = ended.trailing_zeros() as usize;
                let alike = |&it: &usize| ended >> it & 1 == 1 && starts[it] == starts[first];
                let width = (first..16).take_while(alike).count();
                ended &= !((u16::MAX >> (16 - width)) << first);
                let (mut at, bottom) = ([side, y, side], starts[first]);
                at[face.axes()[1]] = first as i32;
                let [sky, lamp] = LightKind::ALL.map(|kind| light.level(kind, at).unwrap_or(0));
                let (block, light) = (column.block([at[0], y - 1, at[2]]), [sky << 4 | lamp; 4]);
                let size = [width as i32, y - bottom];
                out.push(
                    Part::Skirt,
                    Quad { face, at: [at[0], bottom, at[2]], size, block, light },
                );
            }
            let mut begun = row & !std::mem::replace(&mut open, row);
            while begun != 0 {
                starts[begun.trailing_zeros() as usize] = y;
                begun &= begun - 1;
            }
        };
        for index in 0..sections {
            let layers =
                column.mask(index, Mask::Opaque).iter().zip(other.mask(index, Mask::Opaque));
            for (y, (own, other)) in (min_y + 16 * index as i32..).zip(layers) {
                step(y, hidden(face, own, other));
            }
        }
        step(min_y + 16 * sections as i32, 0);
    }
}
