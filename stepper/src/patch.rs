//! What a patched stage's user declares: the patch type, and how far runs write and see.

use std::fmt;
use std::marker::PhantomData;

use crate::history::Reaches;
use crate::rank::{rank_in_tiles, scaled};
use crate::{ChunkPos, Radius, Step};

/// What one run changed in one chunk.
///
/// Applying the patch to the chunk as the run got it must give the chunk as the run left it. It is
/// also applied after the patches of runs that this one did not see, so it should hold only what
/// changed.
pub trait Patch: Sized + Send + Sync + 'static {
    /// What it changes.
    type Chunk: Send + Sync + 'static;

    /// The changes in `new`, or `None` if there are none. Compare it with `old()`, the chunk as the
    /// run got it. A chunk that logs its own writes need not call that, which saves a copy.
    fn of_changes<'a>(new: &Self::Chunk, old: impl FnOnce() -> &'a Self::Chunk) -> Option<Self>;

    /// Makes the changes. A chunk that logs its writes must log these too.
    fn apply(&self, chunk: &mut Self::Chunk);

    /// Empties the log of a chunk that has one. It is called before a run or a reader gets a chunk.
    fn clear_log(chunk: &mut Self::Chunk) {
        let _ = chunk;
    }

    /// The bytes that it occupies, heap included.
    fn size(&self) -> usize;
}

/// How far a run sees the changes of other runs, in write radii. Every sight gives the same bytes
/// however it is scheduled; a longer one needs more tasks for each chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sight {
    /// Only the base. It equals a serial loop if runs commute, as light does.
    Zero,
    /// The lower-ranked runs within its write radius. With a radius of 1 it equals a serial loop if
    /// runs two chunks apart touch no common block, as when they reach 8 blocks at most.
    One,
    /// Every lower-ranked run that can touch what it can. It always equals a serial loop.
    Two,
}

impl Sight {
    /// The order in which the patches of runs are applied, lowest first. It never changes between
    /// releases. That of [`Two`](Self::Two) is [`rank`](crate::rank()).
    pub fn rank(
        self,
        write_radius: Radius,
        pos: ChunkPos,
    ) -> impl Ord + Copy + Send + Sync + use<> {
        rank_in_tiles(scaled(write_radius, self as u8), pos)
    }
}

/// The settings of a [patched](crate::StageBuilder::patched) stage whose patches are `P`.
#[must_use]
pub struct Patching<P> {
    sight: Sight,
    radius: Radius,
    pub(crate) max_patches: usize,
    pub(crate) max_chunk: Option<usize>,
    pub(crate) steps: u8,
    patch: PhantomData<fn() -> P>,
}

impl<P: Patch> Patching<P> {
    /// Runs of 11 steps that change the 3×3 around them, and whose patches together take up to
    /// `max_bytes`. For values that is only an estimate.
    pub fn new(sight: Sight, max_bytes: usize) -> Self {
        let (radius, steps) = (1.into(), Step::ALL.len() as u8);
        Self { sight, radius, max_patches: max_bytes, max_chunk: None, steps, patch: PhantomData }
    }

    /// How far a run may change chunks.
    pub fn write_radius(self, radius: impl Into<Radius>) -> Self {
        Self { radius: radius.into(), ..self }
    }

    /// The most that a chunk takes with its patches applied. Default: what the base declares.
    pub fn max_chunk_bytes(self, bytes: usize) -> Self {
        Self { max_chunk: Some(bytes), ..self }
    }

    /// For work that has no steps, such as light: `run` is called once, with the first.
    pub fn in_one_step(self) -> Self {
        Self { steps: 1, ..self }
    }

    pub(crate) fn reaches(&self) -> Reaches {
        Reaches { writes: self.radius, hears: scaled(self.radius, self.sight as u8) }
    }
}

impl<P> fmt::Debug for Patching<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Patching(sight {:?}, radius {})", self.sight, self.radius)
    }
}
