//! The six directions, and the game's ways to turn and mirror them.

/// One of the three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// A side of a block, in the game's order. North is towards −z, and west towards −x.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Direction {
    Down,
    Up,
    North,
    South,
    West,
    East,
}

/// Quarter turns, seen from above. Clockwise takes north to east.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Rotation {
    #[default]
    None,
    Clockwise,
    Half,
    Counterclockwise,
}

/// The game's mirrors. It applies one before it turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mirror {
    /// Changes nothing.
    #[default]
    None,
    /// Swaps north and south.
    LeftRight,
    /// Swaps east and west.
    FrontBack,
}

impl Direction {
    /// All six, in order.
    pub const ALL: [Self; 6] =
        [Self::Down, Self::Up, Self::North, Self::South, Self::West, Self::East];
    /// The four that are level, clockwise from north.
    pub const COMPASS: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

    /// The direction of this name, such as `north`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name() == name)
    }

    /// As block states spell it.
    pub const fn name(self) -> &'static str {
        ["down", "up", "north", "south", "west", "east"][self as usize]
    }

    /// The way to the next block on that side.
    #[inline]
    pub const fn step(self) -> [i32; 3] {
        [[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1], [-1, 0, 0], [1, 0, 0]][self as usize]
    }

    /// The axis along which it points.
    #[inline]
    pub const fn axis(self) -> Axis {
        [Axis::Y, Axis::Z, Axis::X][self as usize / 2]
    }

    /// The other way.
    #[inline]
    pub const fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// Up and down stay.
    #[inline]
    pub const fn turned(self, rotation: Rotation) -> Self {
        let from_north = match self {
            Self::Down | Self::Up => return self,
            Self::North => 0,
            Self::East => 1,
            Self::South => 2,
            Self::West => 3,
        };
        Self::COMPASS[(from_north + rotation as usize) % 4]
    }

    /// As it is in a mirror.
    #[inline]
    pub const fn mirrored(self, mirror: Mirror) -> Self {
        match (mirror, self.axis()) {
            (Mirror::LeftRight, Axis::Z) | (Mirror::FrontBack, Axis::X) => self.opposite(),
            _ => self,
        }
    }
}

impl Rotation {
    /// By the number of clockwise quarter turns, which is the game's order.
    pub const ALL: [Self; 4] = [Self::None, Self::Clockwise, Self::Half, Self::Counterclockwise];

    /// This and then another.
    #[inline]
    pub const fn then(self, other: Self) -> Self {
        Self::ALL[(self as usize + other as usize) % 4]
    }

    /// Where a position goes, about the origin.
    #[inline]
    pub const fn apply(self, [x, y, z]: [i32; 3]) -> [i32; 3] {
        match self {
            Self::None => [x, y, z],
            Self::Clockwise => [-z, y, x],
            Self::Half => [-x, y, -z],
            Self::Counterclockwise => [z, y, -x],
        }
    }
}

impl Mirror {
    /// Where a position goes, about the origin.
    #[inline]
    pub const fn apply(self, [x, y, z]: [i32; 3]) -> [i32; 3] {
        match self {
            Self::None => [x, y, z],
            Self::LeftRight => [x, y, -z],
            Self::FrontBack => [-x, y, z],
        }
    }
}
