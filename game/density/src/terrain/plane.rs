//! A bit for each of a chunk's 256 columns: z slowest, then x.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

use crate::compile::lanes::{bits, squeezed};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Plane(pub [u64; 4]);

/// The columns whose x and z are below 5 or not, as aquifers divide a chunk.
pub(super) const QUARTERS: [Plane; 4] = {
    let (west, north) = (0x001f_001f_001f_001f, 0xffff);
    [
        Plane([west, west & north, 0, 0]),
        Plane([!west, !west & north, 0, 0]),
        Plane([0, west & !north, west, west]),
        Plane([0, !west & !north, !west, !west]),
    ]
};

impl Plane {
    pub const NONE: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);

    #[inline(always)]
    pub fn of(test: impl Fn(usize) -> bool) -> Self {
        let (mut bytes, mut packed) = ([0u8; 256], [0u8; 32]);
        for (column, byte) in bytes.iter_mut().enumerate() {
            *byte = test(column).into();
        }
        for (to, eight) in packed.iter_mut().zip(bytes.as_chunks().0) {
            *to = squeezed(*eight);
        }
        Self(bytemuck::cast(packed))
    }

    /// Those of its columns for which `test` holds. It is not called for others.
    #[inline(always)]
    pub fn filter(self, mut test: impl FnMut(usize) -> bool) -> Self {
        let mut kept = Self::NONE;
        for column in self.columns() {
            kept.0[column / 64] |= u64::from(test(column)) << (column % 64);
        }
        kept
    }

    #[inline(always)]
    pub fn all_if(holds: bool) -> Self {
        if holds { Self::ALL } else { Self::NONE }
    }

    #[inline(always)]
    pub fn columns(self) -> impl Iterator<Item = usize> {
        bits(self.0)
    }

    #[inline(always)]
    pub fn insert(&mut self, column: usize) {
        self.0[column / 64] |= 1 << (column % 64);
    }

    #[inline(always)]
    pub fn rows(&self) -> &[u16; 16] {
        bytemuck::cast_ref(&self.0)
    }

    /// The 4×4 columns from `x` and `z`, which are multiples of 4, as 16 bits in the same order.
    #[inline(always)]
    pub fn square(&self, x: i32, z: i32) -> u16 {
        let spread = self.0[z as usize / 4] >> x & 0x000f_000f_000f_000f;
        let pairs = spread | spread >> 12;
        (pairs & 0xff | pairs >> 24 & 0xff00) as u16
    }

    #[inline(always)]
    pub fn insert_square(&mut self, x: i32, z: i32, bits: u16) {
        let pairs = (u64::from(bits) | u64::from(bits) << 24) & 0xff_0000_00ff;
        self.0[z as usize / 4] |= ((pairs | pairs << 12) & 0x000f_000f_000f_000f) << x;
    }
}

/// The position of a column's block, within the chunk.
#[inline(always)]
pub(super) fn place(column: usize, y: i32) -> [i32; 3] {
    [column as i32 & 15, y, column as i32 >> 4]
}

#[inline(always)]
pub(super) fn column_of([x, _, z]: [i32; 3]) -> usize {
    (z as usize & 15) << 4 | x as usize & 15
}

impl BitAnd for Plane {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, Self([a, b, c, d]): Self) -> Self {
        Self([self.0[0] & a, self.0[1] & b, self.0[2] & c, self.0[3] & d])
    }
}

impl Not for Plane {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self([!self.0[0], !self.0[1], !self.0[2], !self.0[3]])
    }
}

impl BitOr for Plane {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        !(!self & !other)
    }
}

impl BitOrAssign for Plane {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}
