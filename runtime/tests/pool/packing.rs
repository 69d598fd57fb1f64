//! Outputs that will be read again are packed, and not made again.

use std::io::Write;

use chunkboard::*;

use crate::common::*;

const WORDS: usize = 8 << 10;

/// Six walkers, whose margins take twice the budget. Returns the pool's stats.
fn walk(pipeline: &Pipeline, last: Stage<u64>) -> Stats {
    let pool = Pool::builder(pipeline.clone()).workers(2).priority(Priority::Normal);
    let pool = pool.memory(16 << 20).start().unwrap();
    let world = pool.world_builder(1).context("salt").open().unwrap();
    let mut reference = Evaluator::new(pipeline, 1).with_context("salt");
    let mut check = |event| {
        if let Event::Ready(chunk) = event {
            assert_eq!(chunk.get(last), Some(reference.get(last, chunk.pos()).unwrap()));
        }
    };
    let mut walkers = Vec::new();
    for z in (0..600).step_by(100) {
        walkers.push(world.viewer((0, z), [View::new(last, 4)]).unwrap());
        drain_exactly(&pool, 81, &mut check);
    }
    for x in 1..=4 {
        for walker in &mut walkers {
            walker.move_to((x, walker.pos().z));
            drain_exactly(&pool, 18, &mut check);
        }
    }
    pool.stats()
}

/// Each terrain once, and a little more: immediate work does not wait for packing.
const TERRAIN: u64 = 6 * 11 * 15 * 21 / 20;

/// Each word of its terrain is repeated `run` times. The stage declares `most_words`.
fn plain_data(run: usize, most_words: usize) -> Stats {
    let mut pipeline = Pipeline::builder("plain");
    let terrain = pipeline.stage("terrain").list(most_words, move |task, out| {
        let runs = (0..).zip(out.extend_zeroed(WORDS)?.chunks_mut(run));
        runs.for_each(|(nth, words)| words.fill(mix(own(task), nth)));
        Ok(())
    });
    let last = pipeline.stage("last").reads(terrain, 1).plain(move |task, out: &mut u64| {
        *out = task
            .inputs_around(terrain)?
            .into_iter()
            .flatten()
            .flatten()
            .step_by(61)
            .fold(0, |a, &b| mix(a, b));
        Ok(())
    });
    walk(&pipeline.build().unwrap(), last)
}

#[test]
fn plain_data_is_packed_unasked_unless_that_does_not_pay() {
    let packed = plain_data(64, WORDS);
    assert!(packed.stages[0].tasks <= TERRAIN, "{}", packed.stages[0].tasks);
    assert!(packed.unpacked > 0 && packed.board.peak_bytes <= 16 << 20);
    let random = plain_data(1, WORDS);
    assert!(random.packed == 0 && random.stages[0].tasks > TERRAIN);
}

#[test]
#[cfg(unix)]
fn outputs_far_below_their_declared_size_are_packed_before_addresses_or_slots_run_out() {
    let stats = plain_data(64, 10 * WORDS);
    assert!(stats.unpacked > 0);
    // One immediate chunk takes over a third of the budget, and evicts what it must.
    assert!(stats.stages[0].tasks <= TERRAIN * 6 / 5, "{}", stats.stages[0].tasks);
}

struct Terrain {
    words: Vec<u64>,
    /// It is not among the bytes.
    context_len: usize,
}

impl Encoding for Terrain {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        Ok(self.words.iter().try_for_each(|word| out.write_all(&word.to_le_bytes()))?)
    }

    fn decode_in(bytes: &[u8], task: &Task<'_>) -> Result<Self, StageError> {
        let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        Ok(Self { words, context_len: task.context().len() })
    }
}

#[test]
fn values_need_only_an_encoding() {
    let mut pipeline = Pipeline::builder("values");
    let terrain = pipeline.stage("terrain").value(8 * WORDS, |task| {
        Ok(Terrain { words: vec![own(task); WORDS], context_len: task.context().len() })
    });
    pipeline.pack(terrain);
    let last = pipeline.stage("last").reads(terrain, 1).plain(move |task, out: &mut u64| {
        let around = task.inputs_around(terrain)?.into_iter().flatten();
        *out = around.fold(0, |hash, it| mix(hash, it.words[WORDS - 1] + it.context_len as u64));
        Ok(())
    });
    let stats = walk(&pipeline.build().unwrap(), last);
    assert!(stats.stages[0].tasks <= TERRAIN && stats.unpacked > 0, "{}", stats.stages[0].tasks);
}
