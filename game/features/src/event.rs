//! What a run leaves in a chunk beside blocks.

use chunkboard_voxel::Block;

use crate::Pos;

/// Something at a block that the game saves in a list of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Its block.
    pub at: Pos,
    /// What it is.
    pub what: What,
}

/// The kinds of [`Event`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum What {
    /// The game is to look at the block once the chunk's neighbours are there.
    Mark,
    /// The game is to tick the block, if it is then still a state of this one's.
    BlockTick(Block),
    /// The game is to move the fluid of this state.
    FluidTick(Block),
    /// The data of the block entity of this state: an NBT compound's payload, without `id`, `x`, `y`
    /// and `z`. It takes the place of any earlier one there.
    BlockEntity(Block, Box<[u8]>),
    /// The block entity there is gone.
    NoBlockEntity,
    /// A creature, a minecart or the like: an NBT compound's payload, with `id` and `Pos`.
    Entity(Box<[u8]>),
}

impl What {
    pub(crate) fn data_bytes(&self) -> usize {
        match self {
            Self::BlockEntity(_, data) | Self::Entity(data) => data.len(),
            Self::Mark | Self::BlockTick(_) | Self::FluidTick(_) | Self::NoBlockEntity => 0,
        }
    }
}
