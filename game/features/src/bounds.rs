//! Boxes of blocks.

/// A box of blocks. It includes both corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// The least x, y and z.
    pub min: [i32; 3],
    /// The most.
    pub max: [i32; 3],
}

/// The sum of two positions.
pub fn plus(a: [i32; 3], b: [i32; 3]) -> [i32; 3] {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

/// Their difference.
pub fn minus(a: [i32; 3], b: [i32; 3]) -> [i32; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

impl Bounds {
    /// From any two opposite corners.
    #[doc(hidden)]
    #[inline]
    pub fn between(a: [i32; 3], b: [i32; 3]) -> Self {
        Self::of_block(a).union(Self::of_block(b))
    }

    #[doc(hidden)]
    #[inline]
    pub fn of_block(at: [i32; 3]) -> Self {
        Self { min: at, max: at }
    }

    /// Its columns, at every height.
    #[doc(hidden)]
    #[inline]
    pub fn of_chunk([x, z]: [i32; 2]) -> Self {
        const FAR: i32 = 1 << 28;
        Self { min: [16 * x, -FAR, 16 * z], max: [16 * x + 15, FAR, 16 * z + 15] }
    }

    /// Whether the two share a block.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        (0..3).all(|axis| self.min[axis] <= other.max[axis] && other.min[axis] <= self.max[axis])
    }

    /// Whether it has a block.
    #[inline]
    pub fn has(self, at: impl Into<[i32; 3]>) -> bool {
        self.holds(Self::of_block(at.into()))
    }

    /// Whether it has every block of the other.
    #[inline]
    pub fn holds(self, other: Self) -> bool {
        (0..3).all(|axis| self.min[axis] <= other.min[axis] && other.max[axis] <= self.max[axis])
    }

    #[doc(hidden)]
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: [0, 1, 2].map(|axis| self.min[axis].min(other.min[axis])),
            max: [0, 1, 2].map(|axis| self.max[axis].max(other.max[axis])),
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn moved(self, by: [i32; 3]) -> Self {
        Self { min: plus(self.min, by), max: plus(self.max, by) }
    }

    #[doc(hidden)]
    #[inline]
    pub fn grown(self, by: i32) -> Self {
        Self { min: minus(self.min, [by; 3]), max: plus(self.max, [by; 3]) }
    }

    /// How many blocks it has along each axis.
    #[doc(hidden)]
    #[inline]
    pub fn size(self) -> [i32; 3] {
        plus(minus(self.max, self.min), [1; 3])
    }

    #[doc(hidden)]
    #[inline]
    pub fn center(self) -> [i32; 3] {
        plus(self.min, self.size().map(|it| it / 2))
    }

    /// The x and z of its four corner columns.
    #[doc(hidden)]
    #[inline]
    pub fn corners(self) -> [[i32; 2]; 4] {
        let ([west, _, north], [east, _, south]) = (self.min, self.max);
        [[west, north], [east, north], [west, south], [east, south]]
    }
}
