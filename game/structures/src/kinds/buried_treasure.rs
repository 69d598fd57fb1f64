//! `buried_treasure`: one chest, at the same column of every chunk. It draws nothing.

use chunkboard_voxel::Direction;
use chunkboard_voxel::nbt::Writer;

use crate::attempt::{Attempt, Heightmap};
use crate::piece::{self, UNPLACED_Y};
use crate::plan::{Outcome, Plan};
use crate::{Bounds, Piece};

pub(super) fn attempt(attempt: &mut Attempt<'_>) -> Option<Outcome> {
    let anchor = attempt.center_anchor(Heightmap::Floor)?;
    let bounds = Bounds::of_block(attempt.at([9, UNPLACED_Y, 9]));
    Some(Outcome { anchor, plan: Plan::Pieces(vec![Piece::new(bounds, Part)]) })
}

struct Part;

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:btp"
    }

    fn heading(&self) -> Option<Direction> {
        None
    }

    fn write(&self, _: &mut Writer) {}
}
