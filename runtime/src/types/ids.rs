//! What tells worlds, requests and tasks apart.

use chunkboard_stepper::{ChunkPos, StageId};
pub use chunkboard_worker::Origin;

/// Tells a pool's worlds apart. A reset does not change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WorldId(pub(crate) u64);

impl WorldId {
    /// As a number, which is never 0.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// Tells requests apart. Later requests have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TicketId(pub(crate) u64);

impl TicketId {
    /// As a number, which is never 0.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// Tells a pool's viewers apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ViewerId(pub(crate) u64);

impl ViewerId {
    /// As a number, which is never 0.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// One seed's life in a world, from its opening or a reset to the next reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EpochId(pub u32);

/// One stage's output at one position.
pub type Place = (StageId, ChunkPos);

/// A task's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub epoch: EpochId,
    pub stage: StageId,
    /// 0, but where a request names a stage that another consumes. The two cannot have the same
    /// value, so that request gets a copy of the chain to itself. Or [`Key::PACKED`].
    pub copy: u8,
    pub pos: ChunkPos,
}

impl Key {
    /// The copy that holds an output compressed.
    pub const PACKED: u8 = u8::MAX;

    #[inline]
    pub fn is_packed(self) -> bool {
        self.copy == Self::PACKED
    }

    pub fn packed(self) -> Self {
        Self { copy: Self::PACKED, ..self }
    }

    pub fn place(self) -> Place {
        (self.stage, self.pos)
    }
}

/// Sorts positions as an area lists them.
pub fn order(pos: ChunkPos) -> [i32; 3] {
    [pos.z, pos.x, pos.y]
}
