//! What workers measure, kept in their annexes on the board so that it survives them.
//!
//! Each word has one writer, so a load and a store do for an increment, and all are Relaxed.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use chunkboard_board::{Band, WorkerId};
use chunkboard_stepper::{ChunkPos, StageId};

use crate::Site;

/// Buckets in a histogram: four per power of two, from 1 ns to over an hour.
pub const BUCKETS: usize = 166;
/// A histogram is its sum, its maximum, then its buckets.
const HISTOGRAM_WORDS: usize = 2 + BUCKETS;
const HISTOGRAM_BYTES: usize = 8 * HISTOGRAM_WORDS;
const SPANS: u64 = 1 << 15;
const SPAN_BYTES: usize = 32;

/// What a histogram measures.
#[derive(Clone, Copy)]
pub enum Timing {
    /// From ready to claimed.
    Wait,
    /// From claimed to given up.
    Run,
}

/// One claim on the timeline.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// Nanoseconds on the pool's clock.
    pub start: u64,
    /// Likewise.
    pub end: u64,
    /// The task's stage.
    pub stage: StageId,
    /// Its band when claimed.
    pub band: Band,
    /// Its chunk.
    pub pos: ChunkPos,
}

/// The bucket that counts a duration.
#[inline]
pub fn bucket(nanos: u64) -> usize {
    let shift = (nanos | 4).ilog2() - 2;
    (4 * shift as usize + (nanos >> shift) as usize).min(BUCKETS - 1)
}

/// The least number of nanoseconds that falls into a bucket.
pub fn bucket_floor(bucket: usize) -> u64 {
    let shift = (bucket / 4).saturating_sub(1);
    ((bucket - 4 * shift) as u64) << shift
}

fn histogram_bytes(stages: usize) -> usize {
    stages * Band::ALL.len() * 2 * HISTOGRAM_BYTES
}

pub(crate) fn annex_bytes(stages: usize, trace: bool) -> usize {
    histogram_bytes(stages) + if trace { 8 + SPANS as usize * SPAN_BYTES } else { 0 }
}

impl Site {
    #[inline]
    fn histogram(&self, worker: WorkerId, stage: usize, band: Band, timing: Timing) -> usize {
        let index = (stage * Band::ALL.len() + band as usize) * 2 + timing as usize;
        self.board.layout().annex(worker) + index * HISTOGRAM_BYTES
    }

    /// Counts one claim's wait and run.
    #[inline]
    pub(crate) fn record(&self, worker: WorkerId, stage: StageId, band: Band, nanos: [u64; 2]) {
        let at = self.histogram(worker, stage.index(), band, Timing::Wait);
        let histograms = self.board.memory().words(at, 2 * HISTOGRAM_WORDS);
        for (words, nanos) in histograms.chunks_exact(HISTOGRAM_WORDS).zip(nanos) {
            let [sum, max, count] = [0, 1, 2 + bucket(nanos)].map(|n| &words[n]);
            sum.store(sum.load(Relaxed) + nanos, Relaxed);
            max.store(max.load(Relaxed).max(nanos), Relaxed);
            count.store(count.load(Relaxed) + 1, Relaxed);
        }
    }

    /// The sum, the maximum and the buckets of one measure, over all workers.
    pub fn timings(&self, stage: StageId, band: Band, timing: Timing) -> (u64, u64, Vec<u64>) {
        let (mut sum, mut max, mut buckets) = (0, 0, vec![0; BUCKETS]);
        for worker in (0..self.setup.workers).map(WorkerId::new) {
            let at = self.histogram(worker, stage.index(), band, timing);
            let word = |n: usize| self.board.memory().word(at + 8 * n).load(Relaxed);
            sum = word(0).saturating_add(sum);
            max = word(1).max(max);
            buckets
                .iter_mut()
                .enumerate()
                .for_each(|(n, count)| *count = word(2 + n).saturating_add(*count));
        }
        (sum, max, buckets)
    }

    /// Where a worker's count of spans lies; its ring follows.
    fn spans(&self, worker: WorkerId) -> usize {
        self.board.layout().annex(worker) + histogram_bytes(self.pipeline.graph().stages().len())
    }

    pub(crate) fn record_span(&self, worker: WorkerId, span: Span) {
        let (memory, at) = (self.board.memory(), self.spans(worker));
        let head = memory.word(at).load(Relaxed);
        let pair = |low: i32, high: i32| u64::from(low as u32) | u64::from(high as u32) << 32;
        let kind = (span.stage.index() << 8 | span.band as usize) as i32;
        let words = [span.start, span.end, pair(span.pos.x, span.pos.z), pair(span.pos.y, kind)];
        for (n, word) in words.into_iter().enumerate() {
            memory.word(at + 8 + (head % SPANS) as usize * SPAN_BYTES + 8 * n).store(word, Relaxed);
        }
        memory.word(at).store(head + 1, Release); // Pairs with `read_spans`.
    }

    /// Calls `each` with a worker's spans since `tail`, and moves `tail` on. A reader that falls
    /// half a ring behind loses the oldest.
    pub fn read_spans(&self, worker: WorkerId, tail: &mut u64, mut each: impl FnMut(Span)) {
        let (memory, at) = (self.board.memory(), self.spans(worker));
        let head = memory.word(at).load(Acquire); // Pairs with `record_span`.
        for entry in std::mem::replace(tail, head).max(head.saturating_sub(SPANS / 2))..head {
            let at = at + 8 + (entry % SPANS) as usize * SPAN_BYTES;
            let [start, end, xz, rest] = [0, 8, 16, 24].map(|n| memory.word(at + n).load(Relaxed));
            each(Span {
                start,
                end,
                stage: StageId::new((rest >> 40) as usize % self.pipeline.graph().stages().len()),
                band: Band::ALL[(rest >> 32) as u8 as usize % Band::ALL.len()],
                pos: ChunkPos::xyz(xz as i32, rest as i32, (xz >> 32) as i32),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bucket_starts_at_its_floor() {
        for index in 1..BUCKETS {
            assert_eq!(bucket(bucket_floor(index)), index);
            assert_eq!(bucket(bucket_floor(index) - 1), index - 1);
        }
        assert_eq!(bucket(u64::MAX), BUCKETS - 1);
    }
}
