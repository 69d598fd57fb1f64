//! The status word. No shift or mask of it appears outside this file.
//!
//! ```text
//! 63      32 31   24     23         22    21   12 11       8 7    3 2     0
//! | length  | stage | unwanted | watched | owner | progress | lane | state |
//! ```
//!
//! | change | by |
//! |---|---|
//! | Free → Ready | the keeper, admitting; a Done task that nothing reads counts as Free |
//! | Free → Running → Done | the keeper, supplying an output from a store or an edit |
//! | Waiting → Ready | whoever sees its counter at zero |
//! | Ready or Waiting → Running | a worker; this is the claim, and it names the owner |
//! | Running → Done, Faulted, Ready or Waiting | the owner |
//! | Running → Ready | the keeper, once the owner is certainly dead |
//! | Faulted → Ready; Waiting, Ready or Faulted → Free; the lane; watched; unwanted | the keeper |
//!
//! The length and progress change only together with the state, so a worker that dies leaves them
//! at its last step boundary. There is no generation count: PROTOTYPE.md says why none is needed.

use crate::Lane;

/// A worker's number on the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WorkerId(u16);

impl WorkerId {
    /// Ids are below this.
    pub const LIMIT: usize = 1 << OWNER.bits;
    /// The owner of the tasks whose outputs the keeper itself supplies.
    pub(crate) const KEEPER: WorkerId = WorkerId(Self::LIMIT as u16 - 1);

    /// # Panics
    /// From [`LIMIT`](Self::LIMIT) up.
    pub fn new(index: usize) -> Self {
        assert!(index < Self::LIMIT);
        Self(index as u16)
    }

    /// The number.
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// Where a task is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The slot holds no task.
    Free,
    /// Some input may be unpublished.
    Waiting,
    /// It may be claimed. Its claimer checks the inputs.
    Ready,
    /// Its owner may write its output.
    Running,
    /// Its output is published, and will not change.
    Done,
    /// It left a [`Fault`](crate::Fault) for the keeper to judge.
    Faulted,
}

/// Work on an output of a task's stage, in place of that stage's steps. It is kept in the progress
/// field, which steps never take this far, and the slot that it reads in the length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chore {
    /// Compress that slot's output.
    Pack = 14,
    /// Make the output again from that slot's.
    Unpack = 15,
}

#[derive(Clone, Copy)]
struct Field {
    shift: u32,
    bits: u32,
}

const STATE: Field = Field { shift: 0, bits: 3 };
const LANE: Field = Field { shift: 3, bits: 5 };
const PROGRESS: Field = Field { shift: 8, bits: 4 };
const OWNER: Field = Field { shift: 12, bits: 10 };
const WATCHED: Field = Field { shift: 22, bits: 1 };
const UNWANTED: Field = Field { shift: 23, bits: 1 };
const STAGE: Field = Field { shift: 24, bits: 8 };
const LENGTH: Field = Field { shift: 32, bits: 32 };

/// One reading of a status word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Status(pub(crate) u64);

impl Status {
    pub(crate) const FREE: Status = Status(0);

    #[inline]
    pub(crate) fn new(state: State, stage: usize, lane: Lane) -> Self {
        Self::FREE.with_state(state).set(STAGE, stage as u64).with_lane(lane)
    }

    /// The task's state.
    #[inline]
    pub fn state(self) -> State {
        match self.get(STATE) {
            1 => State::Waiting,
            2 => State::Ready,
            3 => State::Running,
            4 => State::Done,
            5 => State::Faulted,
            _ => State::Free,
        }
    }

    /// Whether it is in `state`.
    #[inline]
    pub fn is(self, state: State) -> bool {
        self.get(STATE) == state as u64
    }

    /// Its priority.
    #[inline]
    pub fn lane(self) -> Lane {
        Lane::from_index(self.get(LANE) as u32)
    }

    /// The number of its steps that are complete, while it is unfinished.
    #[inline]
    pub fn progress(self) -> u8 {
        self.get(PROGRESS) as u8
    }

    /// Its chore and the number of the slot that it reads, while it is unfinished.
    #[inline]
    pub fn chore(self) -> Option<(Chore, usize)> {
        let chore =
            [Chore::Pack, Chore::Unpack].into_iter().find(|&it| it as u8 == self.progress());
        chore.map(|chore| (chore, self.length()))
    }

    /// The worker that holds the claim, if one does.
    #[inline]
    pub fn owner(self) -> Option<WorkerId> {
        self.is(State::Running).then(|| WorkerId(self.get(OWNER) as u16))
    }

    /// Whether its finisher rings the keeper's bell.
    #[inline]
    pub fn is_watched(self) -> bool {
        self.get(WATCHED) == 1
    }

    /// Whether its owner may give it up, as [`Fault::Cancelled`](crate::Fault::Cancelled).
    #[inline]
    pub fn is_unwanted(self) -> bool {
        self.get(UNWANTED) == 1
    }

    /// Its stage's number.
    #[inline]
    pub fn stage(self) -> usize {
        self.get(STAGE) as usize
    }

    /// The bytes of output that complete steps have written.
    #[inline]
    pub fn length(self) -> usize {
        self.get(LENGTH) as usize
    }

    #[inline]
    pub(crate) fn with_state(self, state: State) -> Self {
        self.set(STATE, state as u64)
    }

    #[inline]
    pub(crate) fn with_lane(self, lane: Lane) -> Self {
        self.set(LANE, lane.index() as u64)
    }

    #[inline]
    pub(crate) fn watched(self) -> Self {
        self.set(WATCHED, 1)
    }

    pub(crate) fn with_unwanted(self, is_unwanted: bool) -> Self {
        self.set(UNWANTED, is_unwanted.into())
    }

    /// A bulk task has had its turn with that: if it is queued again, it goes before the others.
    #[inline]
    pub(crate) fn claimed_by(self, owner: WorkerId) -> Self {
        self.with_state(State::Running).with_lane(self.lane().ranked()).set(OWNER, owner.0.into())
    }

    #[inline]
    pub(crate) fn suspended(self, progress: u8, length: usize) -> Self {
        self.with_state(State::Ready).set(PROGRESS, progress.into()).set(LENGTH, length as u64)
    }

    #[inline]
    pub(crate) fn published(self, length: usize) -> Self {
        self.with_state(State::Done).set(LENGTH, length as u64)
    }

    #[inline]
    fn get(self, field: Field) -> u64 {
        (self.0 >> field.shift) & ((1 << field.bits) - 1)
    }

    #[inline]
    fn set(self, field: Field, value: u64) -> Self {
        debug_assert!(value >> field.bits == 0);
        Self(self.0 & !(((1 << field.bits) - 1) << field.shift) | value << field.shift)
    }
}

impl std::fmt::Debug for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} in {:?} after {} steps", self.state(), self.lane(), self.progress())?;
        self.owner().map_or(Ok(()), |owner| write!(f, ", held by {owner:?}"))
    }
}
