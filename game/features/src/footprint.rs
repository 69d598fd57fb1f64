//! How far a feature can reach and how much it can do, from its settings alone.

/// Bounds that hold wherever a feature is placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// No block that it changes is further from its origin, along x or along z.
    pub writes: i32,
    /// The same for the blocks and heights that it looks at. It is at least `writes`.
    pub reads: i32,
    /// Roughly the most blocks that it visits.
    pub work: u64,
}

impl Footprint {
    /// Of a feature that looks at the blocks within `reads`, and changes those within `writes`.
    pub fn new(writes: i32, reads: i32, work: u64) -> Self {
        Self { writes, reads: reads.max(writes), work }
    }

    /// Of one that may visit each block of a square around its origin, in so many layers. It looks one
    /// block further than it writes.
    pub fn square(radius: i32, layers: i32) -> Self {
        let width = 2 * u64::from(radius.unsigned_abs()) + 1;
        let work = width.saturating_mul(width).saturating_mul(layers.unsigned_abs().into());
        Self::new(radius, radius.saturating_add(1), work)
    }

    /// Of both, from the same origin.
    pub fn and(self, other: Self) -> Self {
        Self { work: self.work.saturating_add(other.work), ..self.or(other) }
    }

    /// Of one or the other.
    pub fn or(self, other: Self) -> Self {
        let work = self.work.max(other.work);
        Self { writes: self.writes.max(other.writes), reads: self.reads.max(other.reads), work }
    }

    /// From an origin up to so many blocks away.
    pub fn moved(self, blocks: i32) -> Self {
        let further = |reach: i32| reach.saturating_add(blocks);
        Self { writes: further(self.writes), reads: further(self.reads), ..self }
    }

    /// So many times over. Each time counts as some work.
    pub fn times(self, count: i32) -> Self {
        Self { work: self.work.max(1).saturating_mul(count.max(0) as u64), ..self }
    }
}
