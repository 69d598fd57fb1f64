//! How far each chunk of a saved world is taken, so that the game can go on from there.
//!
//! The game decorates a chunk only when its eight neighbours are carved, and lights it only when they
//! are decorated. It never repeats a step. So finished chunks lie within a ring of decorated ones, and
//! those within a ring of carved ones. The same three rings surround whatever must be left alone.
//!
//! The decorated chunks include every one whose run comes before that of another and is seen by it. A
//! later plan can therefore only add runs that come after those, or that touch nothing of theirs, and
//! gives the same world as one plan for both areas would have.

use chunkboard_stepper::{ChunkPos, Radius, Sight};
use serde::{Deserialize, Serialize};

use crate::ChunkSet;

/// How far one chunk is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Progress {
    /// It is not saved.
    Absent,
    /// It has its terrain, and what its neighbours put into it.
    Carved,
    /// Its own features and structures are placed too.
    Decorated,
    /// So are all its neighbours', and it is lit.
    Finished,
}

/// The [`Progress`] of every chunk.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    finished: ChunkSet,
    decorated: ChunkSet,
}

impl Plan {
    /// Finishes as many of the `wanted` chunks as it can without a write to any that is `untouchable`.
    /// `sight` is the [dimension's](crate::Dimension::sight).
    pub fn new(sight: Sight, wanted: &ChunkSet, untouchable: &ChunkSet) -> Self {
        let may_not_run = untouchable.grown(1);
        let mut finished = wanted.clone();
        finished.remove(&may_not_run.grown(1));
        // A chunk's light depends on its neighbours' blocks, and those on their neighbours' runs.
        let mut decorated = finished.grown(2);
        let mut inner = decorated.clone();
        inner.remove(&rim_of(&decorated));
        let mut open: Vec<_> = decorated.positions().filter(|pos| !inner.contains(*pos)).collect();
        let rank = |pos| sight.rank(1.into(), pos);
        while let Some(pos) = open.pop() {
            let seen = Radius::from(sight as u8).offsets().map(|offset| pos.offset(offset));
            open.extend(seen.filter(|other| rank(*other) < rank(pos) && decorated.insert(*other)));
        }
        decorated.remove(&may_not_run);
        Self { finished, decorated }
    }

    /// That of one chunk.
    pub fn progress(&self, pos: ChunkPos) -> Progress {
        let mut around = Radius::from(1).offsets().map(|offset| pos.offset(offset));
        if self.finished.contains(pos) {
            Progress::Finished
        } else if self.decorated.contains(pos) {
            Progress::Decorated
        } else if around.any(|other| self.decorated.contains(other)) {
            Progress::Carved
        } else {
            Progress::Absent
        }
    }

    /// The chunks that it finishes.
    pub fn finished(&self) -> &ChunkSet {
        &self.finished
    }

    /// All that are not [absent](Progress::Absent).
    pub fn saved(&self) -> ChunkSet {
        self.decorated.grown(1)
    }
}

/// Has every chunk of a set that is within two of one outside it.
fn rim_of(set: &ChunkSet) -> ChunkSet {
    let mut outside = set.grown(1);
    outside.remove(set);
    outside.grown(2)
}

#[cfg(test)]
mod tests {
    use chunkboard_stepper::Area;

    use super::*;

    fn random_plan(seed: u64) -> (Plan, ChunkSet, ChunkSet) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut square =
            |radius| Area::square((rng.i32(-20..20), rng.i32(-20..20)), rng.u32(0..radius));
        let wanted: ChunkSet =
            [square(15), square(15)].into_iter().flat_map(Area::positions).collect();
        let untouchable: ChunkSet =
            [square(3), square(5)].into_iter().flat_map(Area::positions).collect();
        (Plan::new(Sight::Two, &wanted, &untouchable), wanted, untouchable)
    }

    #[test]
    fn neighbours_differ_by_one_status_at_most_and_the_untouchable_are_absent() {
        for (plan, _, untouchable) in (0..30).map(random_plan) {
            assert!(untouchable.positions().all(|pos| plan.progress(pos) == Progress::Absent));
            for pos in plan.saved().positions() {
                let own = plan.progress(pos) as u8;
                assert!(own > 0);
                assert!(
                    Area::square(pos, 1)
                        .positions()
                        .all(|other| plan.progress(other) as u8 + 1 >= own)
                );
            }
        }
    }

    #[test]
    fn a_larger_plan_adds_no_run_that_an_earlier_one_would_have_seen() {
        let rank = |pos| Sight::Two.rank(1.into(), pos);
        for (plan, mut wanted, untouchable) in (0..30).map(random_plan) {
            wanted.extend(Area::square((0, 0), 40).positions());
            let mut added = Plan::new(Sight::Two, &wanted, &untouchable).decorated;
            added.remove(&plan.decorated);
            assert!(added.count() > 0);
            for pos in added.positions() {
                let mut earlier = Area::square(pos, 2)
                    .positions()
                    .filter(|other| plan.decorated.contains(*other));
                assert!(earlier.all(|other| rank(other) < rank(pos)), "{pos}");
            }
        }
    }
}
