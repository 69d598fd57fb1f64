//! What values on the heap are charged, how often they are copied, and what unloading keeps.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use chunkboard::*;

use crate::common::*;

#[test]
fn a_value_is_charged_what_it_measures_whatever_its_stage_declares() {
    let mut pipeline = Pipeline::builder("sizes");
    let terrain = pipeline.stage("terrain").value(1, |_| Ok(100usize << 10));
    pipeline.measure(terrain, |size| *size);
    let last = pipeline.stage("last").reads(terrain, 1).plain(|_, _: &mut u8| Ok(()));
    let pipeline = pipeline.build().unwrap();
    // The second is less than one chunk really needs.
    for memory in [8 << 20, 600 << 10] {
        let pool = Pool::builder(pipeline.clone()).memory(memory).start().unwrap();
        let world = pool.world(1);
        world.get(last, (0, 0)).unwrap();
        let chunks = world.stream(last, Area::square((0, 0), 10), Band::Soon).unwrap();
        assert_eq!(chunks.filter(Result::is_ok).count(), 441);
        let peak = pool.stats().board.peak_bytes as usize;
        assert!((900 << 10..memory.max(2 << 20) + 1).contains(&peak), "{peak}");
    }
}

#[test]
fn work_that_was_admitted_at_too_low_an_estimate_is_taken_back() {
    let alive = Arc::new(());
    let most = Arc::new(AtomicUsize::new(0));
    let mut pipeline = Pipeline::builder("sizes");
    let seen = most.clone();
    let terrain = pipeline.stage("terrain").value(4096, move |_| {
        std::thread::sleep(Duration::from_millis(2));
        seen.fetch_max(Arc::strong_count(&alive), SeqCst);
        Ok(alive.clone())
    });
    pipeline.measure(terrain, |_| 1 << 20);
    let last = pipeline.stage("last").reads(terrain, 1).plain(|_, _: &mut u8| Ok(()));
    let pool = Pool::builder(pipeline.build().unwrap()).transport(Transport::Caller);
    let pool = pool.memory(24 << 20).start().unwrap();
    let world = pool.world(1);
    // No two of these share an input.
    let fetch = |x| world.fetch(last, (3 * x, 0), Band::Soon).unwrap();
    let pending: Vec<_> = (0..16).map(fetch).collect();
    pending.into_iter().for_each(|it| drop(it.wait().unwrap()));
    assert!((9..=48).contains(&most.load(SeqCst)), "{most:?} of 144 values of 1 MiB");
}

#[test]
fn one_huge_value_does_not_keep_small_ones_out() {
    let mut pipeline = Pipeline::builder("sizes");
    let size = |task: &Task<'_>| Ok(if task.pos().x == 0 { 30usize << 20 } else { 1024 });
    let terrain = pipeline.stage("terrain").value(1024, size);
    pipeline.measure(terrain, |size| *size);
    let pool = Pool::builder(pipeline.build().unwrap()).memory(64 << 20).start().unwrap();
    let _held = pool.world(1).get(terrain, (0, 0)).unwrap();
    assert_eq!(*pool.world(2).get(terrain, (5, 0)).unwrap(), 1024);
}

/// Its decoding takes some time, and is counted.
struct Slow;

static DECODED: AtomicUsize = AtomicUsize::new(0);

impl Encoding for Slow {
    fn encode(&self, _: &mut impl std::io::Write) -> Result<(), StageError> {
        Ok(())
    }

    fn decode(_: &[u8]) -> Result<Self, StageError> {
        std::thread::sleep(Duration::from_millis(100));
        DECODED.fetch_add(1, SeqCst);
        Ok(Self)
    }
}

#[test]
fn a_gift_that_waits_to_be_decoded_is_raised_with_its_request() {
    let mut pipeline = Pipeline::builder("gifts");
    let encoded = pipeline.stage("encoded").encoded(8, |_| Ok(Slow));
    let gift = pipeline.stage("gift").handed_over_once(encoded, |_: &Slow| 1);
    let pool = Pool::builder(pipeline.build().unwrap()).workers(1).start().unwrap();
    let world = pool.world(1);
    let _all: Vec<_> = (0..50).map(|x| world.fetch(gift, (x, 0), Band::Idle).unwrap()).collect();
    while pool.stats().stages[0].tasks < 25 {
        std::thread::sleep(Duration::from_millis(1));
    }
    let before = DECODED.load(SeqCst);
    world.get(gift, (24, 0)).unwrap();
    assert!(DECODED.load(SeqCst) - before < 15);
}

#[test]
fn a_flat_stage_cannot_be_handed_over_on_each_layer() {
    let mut pipeline = Pipeline::builder("gifts");
    pipeline.layers(0..=3);
    let encoded = pipeline.stage("encoded").flat().encoded(8, |_| Ok(Slow));
    pipeline.stage("gift").handed_over_once(encoded, |_: &Slow| 1);
    let error = pipeline.build().unwrap_err().to_string();
    assert!(error.contains("is flat, and so cannot be handed over"), "{error}");
}

#[test]
fn an_option_for_values_is_refused_for_plain_data() {
    let mut pipeline = Pipeline::builder("plain");
    let stage = pipeline.stage("height").plain(|_, _: &mut u8| Ok(()));
    pipeline.measure(stage, |_| 1);
    let error = pipeline.build().unwrap_err().to_string();
    assert!(error.contains("\"height\" makes plain data"), "{error}");
}

/// Every chunk that is alive has a share in the counter of clones.
struct Proto(Arc<AtomicUsize>);

impl Clone for Proto {
    fn clone(&self) -> Self {
        self.0.fetch_add(1, SeqCst);
        Self(self.0.clone())
    }
}

struct Touch;

impl Patch for Touch {
    type Chunk = Proto;

    fn of_changes<'a>(_: &Proto, _: impl FnOnce() -> &'a Proto) -> Option<Self> {
        Some(Self)
    }

    fn apply(&self, _: &mut Proto) {}

    fn size(&self) -> usize {
        1
    }
}

/// Terrain, and features whose steps each change their own chunk and take longer than a worker keeps
/// its core.
fn features(pipeline: &mut PipelineBuilder, clones: &Arc<AtomicUsize>) -> Stage<Proto> {
    let clones = Arc::downgrade(clones);
    let terrain =
        pipeline.stage("terrain").value(1 << 10, move |_| Ok(Proto(clones.upgrade().unwrap())));
    let patching = Patching::<Touch>::new(Sight::Zero, 1);
    pipeline.stage("features").patched_values(
        terrain,
        patching,
        |_| 1 << 10,
        |_, _, around| {
            let start = Instant::now();
            while start.elapsed() < Duration::from_micros(110) {}
            around.get_mut((0, 0)).map(drop)
        },
    )
}

#[test]
fn a_run_copies_only_what_it_changes_once_and_no_chunk_is_kept_twice() {
    let clones = Arc::default();
    let mut pipeline = Pipeline::builder("steps");
    let last = features(&mut pipeline, &clones);
    let pool = Pool::builder(pipeline.build().unwrap()).workers(1).start().unwrap();
    let world = pool.world(1);
    assert_eq!(world.stream(last, Area::square((0, 0), 3), Band::Soon).unwrap().count(), 49);
    assert_eq!(clones.load(SeqCst), 81 + 49);
    // One for each position of the terrain, and the worker's last copy.
    until(|| Arc::strong_count(&clones) - 1 == 121 + 1);
}

#[test]
fn unloading_keeps_the_margin_and_forgetting_does_not() {
    let terrain_runs = |unload: fn(&World, ChunkPos)| {
        let clones = Arc::default();
        let mut pipeline = Pipeline::builder("walk");
        let last = features(&mut pipeline, &clones);
        let gift = pipeline.stage("finished").handed_over_once(last, |_| 1);
        let pool =
            Pool::builder(pipeline.build().unwrap()).priority(Priority::Normal).start().unwrap();
        let world = pool.world(1);
        for pos in [(0, 0), (1, 0), (0, 0)].map(ChunkPos::from) {
            assert!(world.get(gift, pos).unwrap().take().is_some());
            unload(&world, pos);
        }
        pool.stats().stages[0].tasks
    };
    assert_eq!(terrain_runs(|world, pos| world.unload(pos)), 30);
    assert!(terrain_runs(|world, pos| world.forget(pos)) > 30);
}
