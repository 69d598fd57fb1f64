//! What attempts come to.

use crate::jigsaw::Beginning;
use crate::{Bounds, Piece};

/// How much is known of where a structure lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// Every piece.
    Pieces,
    /// Its building is left to the game, and its box is exactly as wide and as long as that.
    Footprint,
    /// Its building is left to the game, which keeps it somewhere within its box.
    Bound,
}

/// What an attempt that succeeds comes to.
pub(crate) struct Outcome {
    /// The block whose biome allowed it.
    pub anchor: [i32; 3],
    pub plan: Plan,
}

pub(crate) enum Plan {
    /// At least one.
    Pieces(Vec<Piece>),
    /// The rest takes long, and is left until a chunk needs it.
    Jigsaw(Beginning),
    LeftToTheGame(Bounds, Extent),
}
