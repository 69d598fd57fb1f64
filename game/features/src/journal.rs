//! A record of who did what in a run, for checks and for finding the cause of a block.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chunkboard_voxel::Block;

use crate::{Footprint, Pos};

/// The least and the most x and z of some blocks.
#[derive(Clone, Copy, Debug)]
struct Extent([i32; 4]);

impl Default for Extent {
    fn default() -> Self {
        Self([i32::MAX, i32::MAX, i32::MIN, i32::MIN])
    }
}

impl Extent {
    fn and(self, Self([west, north, east, south]): Self) -> Self {
        let own = self.0;
        Self([own[0].min(west), own[1].min(north), own[2].max(east), own[3].max(south)])
    }

    fn with(self, at: Pos) -> Self {
        self.and(Self([at.x, at.z, at.x, at.z]))
    }

    fn reach(self, from: Pos) -> i32 {
        let [west, north, east, south] = self.0;
        if west > east {
            0
        } else {
            (from.x - west).max(east - from.x).max(from.z - north).max(south - from.z)
        }
    }
}

/// What had been touched when a feature began.
pub(crate) struct Before {
    read: Extent,
    written: Extent,
    writes: usize,
}

/// What some runs did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Journal {
    /// Each write, with the placed feature or the structure's piece that made it.
    pub writes: Vec<(Pos, Block, Arc<str>)>,
    /// By type, how many features wrote something.
    pub acted: BTreeMap<&'static str, u64>,
    /// Features that went beyond their footprints, in words.
    pub overreaches: BTreeSet<String>,
    pub(crate) author: Arc<str>,
    /// How many blocks and heights were read.
    pub(crate) reads: Cell<u64>,
    read: Cell<Extent>,
    written: Extent,
}

impl Journal {
    #[cold]
    pub(crate) fn note_read(&self, at: Pos) {
        self.reads.set(self.reads.get() + 1);
        self.read.set(self.read.get().with(at));
    }

    #[cold]
    pub(crate) fn note_write(&mut self, at: Pos, block: Block) {
        self.written = self.written.with(at);
        self.writes.push((at, block, self.author.clone()));
    }

    pub(crate) fn begin(&mut self) -> Before {
        let written = std::mem::take(&mut self.written);
        Before { read: self.read.take(), written, writes: self.writes.len() }
    }

    pub(crate) fn end(
        &mut self,
        before: Before,
        kind: &'static str,
        origin: Pos,
        allowed: Footprint,
    ) {
        let (reads, writes) = (self.read.get().reach(origin), self.written.reach(origin));
        if reads > allowed.reads || writes > allowed.writes {
            self.overreaches.insert(format!(
                "{kind} in {} read {reads} and wrote {writes} blocks away, with {allowed:?}",
                self.author
            ));
        }
        if self.writes.len() > before.writes {
            *self.acted.entry(kind).or_default() += 1;
        }
        self.read.set(self.read.get().and(before.read));
        self.written = self.written.and(before.written);
    }
}
