//! Positions within a piece that leads somewhere.

use chunkboard_features::Pos;
use chunkboard_voxel::Axis;
use chunkboard_voxel::Direction::{self, East, North, South, West};

use crate::Bounds;

/// The two sides of a corridor, the one towards lower coordinates first.
pub(super) fn sides(heading: Direction) -> [Direction; 2] {
    if heading.axis() == Axis::Z { [West, East] } else { [North, South] }
}

/// Counts across a piece from its lower side, up from its lowest layer, and along it from its mouth.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    origin: Pos,
    across: Direction,
    heading: Direction,
}

impl Frame {
    pub fn new(Bounds { min, max }: Bounds, heading: Direction) -> Self {
        let x = if heading == West { max[0] } else { min[0] };
        let z = if heading == North { max[2] } else { min[2] };
        Self { origin: Pos::new(x, min[1], z), across: sides(heading)[1], heading }
    }

    #[inline]
    pub fn at(self, across: i32, up: i32, along: i32) -> Pos {
        self.origin.up(up).towards(self.across, across).towards(self.heading, along)
    }

    /// A box that is as wide as the piece. Each range includes both ends.
    pub fn stretch(self, ups: [i32; 2], alongs: [i32; 2]) -> Bounds {
        Bounds::between(self.at(0, ups[0], alongs[0]).into(), self.at(2, ups[1], alongs[1]).into())
    }
}
