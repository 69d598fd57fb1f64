//! What ordered and patched stages share: their two halves, and what one run hears of the others.
//!
//! The inner half runs the user's code on a private view, built from the base and from what its
//! lower-ranked neighbours changed, and publishes its own changes. The outer half applies every
//! neighbour's changes to one chunk. Nothing published is ever changed, so retries, eviction and
//! kills need nothing new.

use crate::exec::{Access, Payload};
use crate::rank::rank_in_tiles;
use crate::{ChunkPos, Radius, Stage, StageBuilder, StageError, StageId, Task};

/// How far the runs of one stage reach.
#[derive(Clone, Copy)]
pub(crate) struct Reaches {
    /// The chunks that a run may change.
    pub writes: Radius,
    /// The runs whose changes it sees, if they rank lower. It is also the tile of their ranks.
    pub hears: Radius,
}

/// What one task can see of some chunks, by their place among those.
pub(crate) struct History<'a, B: ?Sized> {
    pub bases: Vec<Option<&'a B>>,
    /// The published changes of each neighbour, and its offset; lowest rank first.
    writers: Vec<(ChunkPos, Payload<'a>)>,
    radius: Radius,
    offsets: Vec<ChunkPos>,
}

impl<'a, B: ?Sized> History<'a, B> {
    /// For a task of the inner half: the chunks that it may change.
    pub fn around(task: &Task<'a>, base: Stage<B>, reaches: Reaches) -> Result<Self, StageError> {
        let heard = (reaches.hears != Radius::default()).then_some(reaches.hears);
        Self::new(task, (base, task.job.stage, reaches), reaches.writes, heard)
    }

    /// For a task of the outer half: its own chunk, at place 0.
    pub fn own(
        task: &Task<'a>,
        halves @ (.., reaches): (Stage<B>, StageId, Reaches),
    ) -> Result<Self, StageError> {
        Self::new(task, halves, Radius::default(), Some(reaches.writes))
    }

    fn new(
        task: &Task<'a>,
        (base, inner, reaches): (Stage<B>, StageId, Reaches),
        seen: Radius,
        heard: Option<Radius>,
    ) -> Result<Self, StageError> {
        let mut writers = Vec::new();
        for offset in heard.into_iter().flat_map(Radius::offsets) {
            writers.extend(task.payload(inner, offset)?.map(|it| (offset, it)));
        }
        writers.sort_unstable_by_key(|it| rank_in_tiles(reaches.hears, task.pos().offset(it.0)));
        let bases =
            seen.offsets().map(|offset| task.try_input(base, offset)).collect::<Result<_, _>>()?;
        Ok(Self { bases, writers, radius: reaches.writes, offsets: seen.offsets().collect() })
    }

    /// The changes of each run that could touch the chunk at `place`, with that chunk's place in
    /// the run's own neighbourhood.
    pub fn touching(&self, place: usize) -> impl DoubleEndedIterator<Item = (Payload<'a>, usize)> {
        let at = self.offsets[place];
        self.writers.iter().filter_map(move |&(from, changes)| {
            Some((changes, self.radius.index(at.offset((-from.x, -from.y, -from.z)))?))
        })
    }
}

impl<'p> StageBuilder<'p> {
    /// Has `finish` add the inner half, `NAME/suffix`, and starts the outer.
    pub(crate) fn split<B: ?Sized, W: ?Sized>(
        self,
        (base, suffix, reaches): (Stage<B>, &str, Reaches),
        finish: impl FnOnce(StageBuilder<'_>) -> Stage<W>,
    ) -> (StageBuilder<'p>, (Stage<B>, StageId, Reaches)) {
        let Self { pipeline, name, reads, unshared, is_flat, .. } = self;
        let own = format!("{name}/{suffix}");
        let mut inner =
            StageBuilder { reads, is_flat, ..pipeline.stage(&own) }.reads(base, reaches.writes);
        if reaches.hears != Radius::default() {
            inner.reads.push((own.as_str().into(), reaches.hears, Access::Ranked));
        }
        let inner = finish(inner);
        let halves = Some([base.id(), inner.id()]);
        let outer = StageBuilder { unshared, is_flat, halves, ..pipeline.stage(name) };
        (outer.reads(base, 0).reads(inner, reaches.writes), (base, inner.id(), reaches))
    }
}
