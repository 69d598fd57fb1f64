//! Positions of blocks.

use std::ops::{Add, Sub};

use chunkboard_voxel::Direction;

/// A block's place in the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs, clippy::exhaustive_structs)]
pub struct Pos {
    pub x: i32,
    pub y: i32,
    pub z: i32,
}

impl Pos {
    /// From its coordinates.
    #[inline]
    pub const fn new(x: i32, y: i32, z: i32) -> Self {
        Self { x, y, z }
    }

    /// Moved along each axis.
    #[inline]
    pub const fn offset(self, x: i32, y: i32, z: i32) -> Self {
        Self::new(self.x + x, self.y + y, self.z + z)
    }

    /// The same column at another height.
    #[inline]
    pub const fn at_y(self, y: i32) -> Self {
        Self { y, ..self }
    }

    /// The next block up.
    #[inline]
    pub const fn above(self) -> Self {
        self.up(1)
    }

    /// The next block down.
    #[inline]
    pub const fn below(self) -> Self {
        self.up(-1)
    }

    /// So many blocks higher.
    #[inline]
    pub const fn up(self, blocks: i32) -> Self {
        self.offset(0, blocks, 0)
    }

    /// The next block on one side.
    #[inline]
    pub const fn beside(self, side: Direction) -> Self {
        self.towards(side, 1)
    }

    /// So many blocks in one direction.
    #[inline]
    pub const fn towards(self, side: Direction, blocks: i32) -> Self {
        let [x, y, z] = side.step();
        self.offset(x * blocks, y * blocks, z * blocks)
    }

    /// The sum of the distances along the axes.
    #[inline]
    pub const fn manhattan(self, other: Self) -> i32 {
        (self.x - other.x).abs() + (self.y - other.y).abs() + (self.z - other.z).abs()
    }

    /// The square of the straight distance.
    #[inline]
    pub fn distance_squared(self, other: Self) -> f64 {
        <[i32; 3]>::from(self - other).map(|it| f64::from(it).powi(2)).iter().sum()
    }

    /// Every block of the box with these corners, as the game goes through one: x fastest, then y,
    /// then z.
    pub fn between(self, other: Self) -> impl Iterator<Item = Self> {
        let span = |a: i32, b: i32| a.min(b)..=a.max(b);
        span(self.z, other.z).flat_map(move |z| {
            span(self.y, other.y)
                .flat_map(move |y| span(self.x, other.x).map(move |x| Self::new(x, y, z)))
        })
    }
}

impl Add for Pos {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.offset(other.x, other.y, other.z)
    }
}

impl Sub for Pos {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.offset(-other.x, -other.y, -other.z)
    }
}

impl From<[i32; 3]> for Pos {
    #[inline]
    fn from([x, y, z]: [i32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Pos> for [i32; 3] {
    #[inline]
    fn from(pos: Pos) -> Self {
        [pos.x, pos.y, pos.z]
    }
}
