//! Chunk positions, read radii and areas.

use std::fmt;
use std::ops::RangeInclusive;

/// A chunk's position, in chunks. `y` is 0 in a pipeline of columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChunkPos {
    /// East.
    pub x: i32,
    /// Up.
    pub y: i32,
    /// South.
    pub z: i32,
}

impl ChunkPos {
    /// The furthest that a request may lie from the origin on any axis. It leaves room for the
    /// request's dependency cone, and keeps the block coordinates of 16-wide chunks in an `i32`.
    pub const LIMIT: i32 = 1 << 26;

    /// The column at `x`, `z`.
    pub const fn new(x: i32, z: i32) -> Self {
        Self { x, y: 0, z }
    }

    /// A position in a pipeline with [layers](crate::PipelineBuilder::layers).
    pub const fn xyz(x: i32, y: i32, z: i32) -> Self {
        Self { x, y, z }
    }

    /// The 16×16 column that holds a block.
    pub const fn of_block(x: i32, z: i32) -> Self {
        Self::new(x >> 4, z >> 4)
    }

    /// This position moved by `by`.
    #[inline]
    pub fn offset(self, by: impl Into<ChunkPos>) -> Self {
        let by = by.into();
        Self::xyz(
            self.x.saturating_add(by.x),
            self.y.saturating_add(by.y),
            self.z.saturating_add(by.z),
        )
    }
}

impl From<(i32, i32)> for ChunkPos {
    #[inline]
    fn from((x, z): (i32, i32)) -> Self {
        Self::new(x, z)
    }
}

impl From<(i32, i32, i32)> for ChunkPos {
    #[inline]
    fn from((x, y, z): (i32, i32, i32)) -> Self {
        Self::xyz(x, y, z)
    }
}

impl fmt::Display for ChunkPos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.y {
            0 => write!(f, "({}, {})", self.x, self.z),
            y => write!(f, "({}, {y}, {})", self.x, self.z),
        }
    }
}

/// How far a stage reads on each axis, in chunks. A plain number is a horizontal radius.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Radius {
    /// East and west.
    pub x: u8,
    /// Up and down.
    pub y: u8,
    /// North and south.
    pub z: u8,
}

impl Radius {
    /// The same radius on all three axes.
    pub const fn cube(radius: u8) -> Self {
        Self { x: radius, y: radius, z: radius }
    }

    /// The number of positions within the radius, the centre included.
    #[inline]
    pub const fn volume(self) -> usize {
        (2 * self.x as usize + 1) * (2 * self.y as usize + 1) * (2 * self.z as usize + 1)
    }

    /// Every offset within the radius: `z` slowest, then `x`, then `y`.
    pub fn offsets(self) -> impl Iterator<Item = ChunkPos> {
        let span = |radius: u8| -i32::from(radius)..i32::from(radius) + 1;
        span(self.z).flat_map(move |z| {
            span(self.x).flat_map(move |x| span(self.y).map(move |y| ChunkPos::xyz(x, y, z)))
        })
    }

    /// The offset that is highest on every axis.
    pub(crate) fn corner(self) -> ChunkPos {
        ChunkPos::xyz(self.x.into(), self.y.into(), self.z.into())
    }

    /// The place of `offset` among [`offsets`](Self::offsets).
    #[inline]
    pub(crate) fn index(self, offset: ChunkPos) -> Option<usize> {
        Numbering::new(self).index(offset)
    }
}

/// The places of a radius's offsets, worked out beforehand. By default it has none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Numbering {
    /// On `x`, `y` and `z`.
    radius: [u32; 3],
    span: [u32; 3],
}

impl Numbering {
    #[inline]
    pub fn new(radius: Radius) -> Self {
        let radius = [radius.x, radius.y, radius.z].map(u32::from);
        Self { radius, span: radius.map(|radius| 2 * radius + 1) }
    }

    #[inline(always)]
    pub fn index(&self, offset: ChunkPos) -> Option<usize> {
        let axis = |n: usize, offset: i32| {
            Some(self.radius[n].wrapping_add_signed(offset)).filter(|&place| place < self.span[n])
        };
        let (x, z) = (axis(0, offset.x)?, axis(2, offset.z)?);
        // Most callers give a constant 0, which then costs no check.
        let y = if offset.y == 0 { self.radius[1] } else { axis(1, offset.y)? };
        Some(((z * self.span[0] + x) * self.span[1] + y) as usize)
    }
}

impl From<u8> for Radius {
    fn from(radius: u8) -> Self {
        Self { x: radius, y: 0, z: radius }
    }
}

impl fmt::Display for Radius {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { x, y: 0, z } if x == z => write!(f, "{x}"),
            Self { x, y, z } => write!(f, "({x}, {y}, {z})"),
        }
    }
}

/// A set of chunk positions: a box or an upright cylinder. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Area {
    min: ChunkPos,
    max: ChunkPos,
    circle: Option<(ChunkPos, u32)>,
}

impl Area {
    /// The box between two opposite corners, both included.
    pub fn between(a: impl Into<ChunkPos>, b: impl Into<ChunkPos>) -> Self {
        let (a, b) = (a.into(), b.into());
        Self {
            min: ChunkPos::xyz(a.x.min(b.x), a.y.min(b.y), a.z.min(b.z)),
            max: ChunkPos::xyz(a.x.max(b.x), a.y.max(b.y), a.z.max(b.z)),
            circle: None,
        }
    }

    /// The square of (2 × `radius` + 1)² chunks around `center`.
    pub fn square(center: impl Into<ChunkPos>, radius: u32) -> Self {
        let (center, radius) = (center.into(), i32::try_from(radius).unwrap_or(i32::MAX));
        Self::between(center.offset((-radius, -radius)), center.offset((radius, radius)))
    }

    /// The chunks with dx² + dz² ≤ `radius`² around `center`.
    pub fn circle(center: impl Into<ChunkPos>, radius: u32) -> Self {
        let center = center.into();
        Self { circle: Some((center, radius)), ..Self::square(center, radius) }
    }

    /// The same footprint on each of `layers`.
    pub fn with_layers(mut self, layers: RangeInclusive<i32>) -> Self {
        let (a, b) = layers.into_inner();
        (self.min.y, self.max.y) = (a.min(b), a.max(b));
        self
    }

    /// The lowest corner of the bounding box.
    pub const fn min(&self) -> ChunkPos {
        self.min
    }

    /// The highest corner of the bounding box.
    pub const fn max(&self) -> ChunkPos {
        self.max
    }

    /// The `x` of the area's chunks in row `z`.
    #[inline]
    pub fn row(&self, z: i32) -> RangeInclusive<i32> {
        if z < self.min.z || z > self.max.z {
            return RangeInclusive::new(1, 0);
        }
        let Some((center, radius)) = self.circle else { return self.min.x..=self.max.x };
        let half = (u64::from(radius).pow(2) - u64::from(z.abs_diff(center.z)).pow(2)).isqrt();
        center.x.saturating_sub_unsigned(half as u32)
            ..=center.x.saturating_add_unsigned(half as u32)
    }

    /// Whether `pos` is in the area.
    #[inline]
    pub fn contains(&self, pos: ChunkPos) -> bool {
        (self.min.y..=self.max.y).contains(&pos.y) && self.row(pos.z).contains(&pos.x)
    }

    /// Whether both corners of `other`'s bounding box are in the area. For a box, that is whether all
    /// of `other` is.
    pub fn covers(&self, other: Area) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    /// The number of chunks.
    pub fn count(&self) -> u64 {
        let span = |low: i32, high: i32| u64::from(low.abs_diff(high)) + 1;
        let columns = match self.circle {
            None => span(self.min.x, self.max.x).saturating_mul(span(self.min.z, self.max.z)),
            Some(_) => (self.min.z..=self.max.z)
                .map(|z| self.row(z))
                .fold(0u64, |sum, row| sum.saturating_add(span(*row.start(), *row.end()))),
        };
        columns.saturating_mul(span(self.min.y, self.max.y))
    }

    /// Every position: `z` slowest, then `x`, then `y`.
    pub fn positions(self) -> impl Iterator<Item = ChunkPos> {
        (self.min.z..=self.max.z).flat_map(move |z| {
            self.row(z)
                .flat_map(move |x| (self.min.y..=self.max.y).map(move |y| ChunkPos::xyz(x, y, z)))
        })
    }
}

impl<P: Into<ChunkPos>> From<P> for Area {
    fn from(pos: P) -> Self {
        let pos = pos.into();
        Self { min: pos, max: pos, circle: None }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.min == self.max {
            true => self.min.fmt(f),
            false => write!(f, "{} to {}", self.min, self.max),
        }
    }
}
