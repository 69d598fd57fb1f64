//! Priorities: three bands, each cut into lanes.

use std::fmt;

/// How urgent a request is. A more urgent band is always served first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Band {
    /// Somebody is waiting for it now.
    Immediate,
    /// In view.
    Soon,
    /// A preload.
    Idle,
}

impl Band {
    /// Every band, most urgent first.
    pub const ALL: [Band; 3] = [Band::Immediate, Band::Soon, Band::Idle];

    /// Its name in stats and traces.
    pub const fn name(self) -> &'static str {
        match self {
            Band::Immediate => "immediate",
            Band::Soon => "soon",
            Band::Idle => "idle",
        }
    }
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A band and a rank within it. Each lane has its own ready queue; lower is more urgent.
///
/// The soon and idle bands each end in a lane for bulk tasks, behind all of their ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lane(u8);

/// The first lane of each band, and one past the last.
const STARTS: [u8; 4] = [0, 4, 29, Lane::COUNT as u8];

impl Lane {
    /// How many there are.
    pub const COUNT: usize = 32;
    /// The least urgent rank.
    pub const LAST: Lane = Lane(Self::COUNT as u8 - 2);
    const BULK_MASK: u32 = 1 << (STARTS[2] - 1) | 1 << (STARTS[3] - 1);
    pub(crate) const IMMEDIATE_MASK: u32 = (1 << STARTS[1]) - 1;

    /// The lane of this rank in `band`. Ranks past the band's last share its lane.
    #[inline]
    pub fn new(band: Band, rank: u32) -> Self {
        let (start, end) = (STARTS[band as usize], STARTS[band as usize + 1]);
        Self(start + rank.min(u32::from(end - start - 1)) as u8).ranked()
    }

    /// A band's last lane. In the soon and idle bands that is the bulk lane, whose tasks workers
    /// take in the order in which they were announced.
    pub fn last_of(band: Band) -> Self {
        Self(STARTS[band as usize + 1] - 1)
    }

    /// Whether it is a bulk lane.
    #[inline]
    pub fn is_bulk(self) -> bool {
        Self::BULK_MASK & self.bit() != 0
    }

    /// The last rank of its band if it is a lane for bulk tasks; otherwise itself.
    #[inline]
    pub fn ranked(self) -> Self {
        Self(self.0 - u8::from(self.is_bulk()))
    }

    /// Its band.
    #[inline]
    pub fn band(self) -> Band {
        match u8::from(self.0 >= STARTS[1]) + u8::from(self.0 >= STARTS[2]) {
            0 => Band::Immediate,
            1 => Band::Soon,
            _ => Band::Idle,
        }
    }

    #[inline]
    pub(crate) fn from_index(index: u32) -> Self {
        Self(index as u8 % Self::COUNT as u8)
    }

    /// Its number, below [`COUNT`](Self::COUNT).
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub(crate) fn bit(self) -> u32 {
        1 << self.0
    }

    /// The bits of all more urgent lanes.
    #[inline]
    pub(crate) fn ahead(self) -> u32 {
        self.bit() - 1
    }
}
