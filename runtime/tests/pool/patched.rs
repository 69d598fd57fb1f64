//! Patched stages, and what else an engine's own generator needs of a task.

use std::collections::HashMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use chunkboard::*;

use crate::common::*;

/// A row of 16 blocks by 16, which logs its writes.
#[derive(Clone, Debug, Hash, PartialEq)]
struct Slab {
    blocks: Vec<u64>,
    log: Vec<(usize, u64)>,
}

struct Writes(Vec<(usize, u64)>);

impl Slab {
    fn new(pos: ChunkPos) -> Self {
        Self { blocks: vec![mix(pos.x as u64, pos.z as u64); 256], log: Vec::new() }
    }

    fn set(&mut self, at: usize, value: u64) {
        self.blocks[at] = value;
        self.log.push((at, value));
    }
}

impl Patch for Writes {
    type Chunk = Slab;

    fn of_changes<'a>(new: &Slab, _: impl FnOnce() -> &'a Slab) -> Option<Self> {
        (!new.log.is_empty()).then(|| Self(new.log.clone()))
    }

    fn apply(&self, slab: &mut Slab) {
        self.0.iter().for_each(|&(at, value)| slab.set(at, value));
    }

    fn clear_log(slab: &mut Slab) {
        slab.log.clear();
    }

    fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

/// One step copies 40 blocks to others, up to `reach` blocks outside its chunk. The nine chunks are
/// in the order of their offsets.
fn scatter(pos: ChunkPos, step: Step, reach: i32, chunks: &mut [Slab]) {
    let seed = DecorationSeed::new(RngKind::ChaCha8, 1, pos);
    let mut rng = seed.feature_rng(step, FeatureIndex::new(0).unwrap());
    for _ in 0..40 {
        let [from, to] = [(); 2].map(|()| {
            let [x, z] = [(); 2].map(|()| rng.between(16 - reach, 31 + reach) as usize);
            (x / 16 + 3 * (z / 16), x % 16 + 16 * (z % 16))
        });
        let value = mix(chunks[from.0].blocks[from.1], chunks[to.0].blocks[to.1]);
        chunks[to.0].set(to.1, value);
    }
}

type Run =
    dyn Fn(&Task<'_>, Step, &mut Neighbourhood<'_, Slab>) -> Result<(), StageError> + Send + Sync;

fn pipeline_of(patching: Patching<Writes>, run: Box<Run>) -> (Pipeline, Stage<Slab>) {
    let mut pipeline = Pipeline::builder("patched");
    let base = pipeline.stage("terrain").value(2048, |task| Ok(Slab::new(task.pos())));
    let last = pipeline.stage("features").patched_values(base, patching, |_| 2048, run);
    (pipeline.build().unwrap(), last)
}

/// Its runs take their chunks by value.
fn scattering(sight: Sight, reach: i32) -> (Pipeline, Stage<Slab>) {
    let run = move |task: &Task<'_>, step, around: &mut Neighbourhood<'_, Slab>| {
        let offsets = || Radius::from(1).offsets();
        let mut chunks = offsets().map(|it| around.take(it)).collect::<Result<Vec<_>, _>>()?;
        scatter(task.pos(), step, reach, &mut chunks);
        offsets().zip(chunks).try_for_each(|(offset, chunk)| around.put(offset, chunk))
    };
    pipeline_of(Patching::new(sight, 440 * 16), Box::new(run))
}

#[test]
fn a_long_strip_leaves_nothing_behind_that_pushes_out_its_margin() {
    let mut pipeline = Pipeline::builder("strips");
    let seeds = pipeline.stage("seeds").plain(|_, _: &mut u64| Ok(()));
    let base = pipeline.stage("terrain").reads(seeds, 4);
    let base = base.value(1 << 16, |task| Ok(Slab::new(task.pos())));
    let patching = Patching::<Writes>::new(Sight::Two, 1 << 16).in_one_step();
    let features =
        pipeline.stage("features").patched_values(base, patching, |_| 1 << 16, |_, _, _| Ok(()));
    let light = pipeline.stage("light").reads(features, 1).plain(|_, _: &mut u64| Ok(()));
    let pool =
        Pool::builder(pipeline.build().unwrap()).memory(64 << 20).workers(2).start().unwrap();
    let area = Area::between((0, 0), (199, 99));
    let made = pool.world(1).stream(light, area, Band::Idle).unwrap().map(Result::unwrap).count();
    assert_eq!((made, pool.stats().evictions), (20_000, 0));
}

/// How many of the 5×5 chunks differ from a loop in which every run sees every earlier one.
fn differences(sight: Sight, reach: i32, grouping: Grouping) -> usize {
    let mut order: Vec<_> = Area::square((0, 0), 14).positions().collect();
    order.sort_by_key(|&pos| sight.rank(1.into(), pos));
    let mut world = HashMap::new();
    for pos in order {
        let places = || Area::square(pos, 1).positions();
        let mut chunks: Vec<_> =
            places().map(|it| world.remove(&it).unwrap_or(Slab::new(it))).collect();
        Step::ALL.into_iter().for_each(|step| scatter(pos, step, reach, &mut chunks));
        world.extend(places().zip(chunks));
    }
    let (pipeline, last) = scattering(sight, reach);
    let pool = Pool::builder(pipeline).workers(3).grouping(grouping).start().unwrap();
    let chunks = pool.world(1).stream(last, Area::square((0, 0), 2), Band::Soon).unwrap();
    let chunks = chunks.map(Result::unwrap).inspect(|it| assert!(it.log.is_empty()));
    chunks.filter(|it| it.blocks != world[&it.pos()].blocks).count()
}

#[test]
fn each_sight_equals_the_serial_loop_as_far_as_it_promises() {
    for grouping in [Grouping::All, Grouping::Each, Grouping::Cuts(0b100_1000)] {
        assert_eq!(differences(Sight::One, 8, grouping), 0);
        assert_eq!(differences(Sight::Two, 16, grouping), 0);
    }
    assert_eq!(differences(Sight::Zero, 0, Grouping::Auto), 0);
    assert_eq!(differences(Sight::One, 9, Grouping::Auto), 25);
    assert_eq!(differences(Sight::Zero, 1, Grouping::Auto), 25);
}

#[test]
fn a_run_that_panics_between_steps_starts_again_and_gives_the_same() {
    let has_panicked = AtomicBool::new(false);
    let run = move |_: &Task<'_>, step: Step, around: &mut Neighbourhood<'_, Slab>| {
        assert!(step != Step::Strongholds || has_panicked.swap(true, SeqCst), "once");
        let slab = around.get_mut((0, 0))?;
        slab.set(0, slab.blocks[0] + 1);
        Ok(())
    };
    let (pipeline, last) =
        pipeline_of(Patching::new(Sight::Zero, 999).write_radius(0), Box::new(run));
    let pool = Pool::builder(pipeline).grouping(Grouping::Each).start().unwrap();
    let slab = pool.world(1).get(last, (0, 0)).unwrap();
    assert_eq!((slab.blocks[0] - slab.blocks[1], pool.stats().reruns), (11, 1));
}

#[test]
fn a_chunk_that_is_kept_or_put_back_unasked_is_named() {
    let message = |most, run: Box<Run>| {
        let (pipeline, last) = pipeline_of(Patching::new(Sight::One, most).in_one_step(), run);
        Pool::new(pipeline).unwrap().world(1).get(last, (0, 0)).unwrap_err().to_string()
    };
    let kept = message(99, Box::new(|_, _, around| around.take((1, 0)).map(drop)));
    assert!(kept.contains("features/patches") && kept.contains("has not put it back"), "{kept}");
    let stray = message(99, Box::new(|task, _, around| around.put((0, 0), Slab::new(task.pos()))));
    assert!(stray.contains("that it had not taken"), "{stray}");
}

#[test]
fn the_least_budget_is_that_of_the_largest_real_cone() {
    let (pipeline, last) = scattering(Sight::Two, 0);
    let Err(Error::BudgetTooSmall { needed, .. }) =
        Pool::builder(pipeline.clone()).memory(1).start()
    else {
        panic!("it started")
    };
    let runs = Area::square((0, 0), 2).positions().map(|pos| {
        // With no express worker, which would run a starved task again.
        let pool = Pool::builder(pipeline.clone())
            .memory(needed)
            .priority(chunkboard::Priority::Normal)
            .start()
            .unwrap();
        pool.world(1).get(last, pos).unwrap();
        // A task is counted just after its result can be seen.
        let stats = pool.shutdown().unwrap();
        (stats.tasks(), stats.settings.slots as u64)
    });
    let (most, slots) = runs.max().unwrap();
    assert_eq!(most, slots);
}

#[test]
fn a_checkpoint_ends_a_task_that_nobody_wants_and_fails_nothing() {
    let (starts, may_finish) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    let (mut pipeline, seen) = (Pipeline::builder("long"), (starts.clone(), may_finish.clone()));
    let long = pipeline.stage("long").plain(move |task, out: &mut u8| {
        seen.0.fetch_add(1, SeqCst);
        // It drops the error, and what it returns then must not be believed.
        until(|| seen.1.load(SeqCst) || task.checkpoint().is_err());
        *out = seen.1.load(SeqCst).into();
        Ok(())
    });
    let pool = Pool::new(pipeline.build().unwrap()).unwrap();
    let world = pool.world(1);
    let ticket = world.request(long, (0, 0), Band::Soon).unwrap();
    until(|| starts.load(SeqCst) == 1 && pool.stats().board.outstanding_tasks == 1);
    drop(ticket);
    until(|| pool.stats().board.outstanding_tasks == 0);
    may_finish.store(true, SeqCst);
    assert_eq!(*world.get(long, (0, 0)).unwrap(), 1);
    assert_eq!((starts.load(SeqCst), pool.stats().failures, pool.stats().tasks()), (2, 0, 1));
}

#[test]
fn the_purity_check_finds_a_flag_behind_a_mutex() {
    let build = |is_pure: bool| {
        let mut pipeline = Pipeline::builder("pyramid");
        let pieces = pipeline.stage("pieces").value(8, |_| Ok(Mutex::new(false)));
        pipeline.stage("chests").reads(pieces, 0).plain(move |task, chests: &mut u8| {
            let mut is_placed = task.input(pieces, (0, 0))?.lock().unwrap();
            *chests = if std::mem::replace(&mut *is_placed, !is_pure) { 0 } else { 4 };
            Ok(())
        });
        pipeline.build().unwrap()
    };
    let check = |is_pure| PurityCheck::new(move || build(is_pure)).run(1, Area::square((0, 0), 1));
    check(true).unwrap();
    assert!(matches!(check(false), Err(Impurity::Unrepeatable { stage, .. }) if stage == "chests"));
}

/// What an engine has saved by itself. It cannot tell what it has without loading.
struct Saves(Stage<Slab>, Arc<Mutex<HashMap<ChunkPos, Slab>>>);

impl Store for Saves {
    fn has(&self, stage: StageId, _: ChunkPos) -> bool {
        stage == self.0.id()
    }

    fn load(&self, _: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        let saved = self.1.lock().unwrap().get(&pos).cloned();
        Ok(saved.map(|it| StageOutput::new(self.0, Box::new(it))))
    }
}

#[test]
fn new_chunks_beside_saved_ones_are_as_in_an_unbroken_run_and_leave_those_alone() {
    let ((pipeline, last), saves) =
        (scattering(Sight::One, 8), Arc::<Mutex<HashMap<_, _>>>::default());
    let (mut unbroken, built) = (Evaluator::new(&pipeline, 1), Slab::new((77, 77).into()));
    for is_restarted in [false, true] {
        let pool = Pool::new(pipeline.clone()).unwrap();
        let world = pool.world_with_store(1, Saves(last, saves.clone())).unwrap();
        if !is_restarted {
            assert_ne!(*world.get(last, (0, 0)).unwrap(), built);
            saves.lock().unwrap().insert((0, 0).into(), built.clone());
            world.forget((0, 0));
        }
        for chunk in
            world.stream(last, Area::square((0, 0), 1), Band::Soon).unwrap().map(Result::unwrap)
        {
            let generated = unbroken.get(last, chunk.pos()).unwrap();
            assert_eq!(*chunk, *if chunk.pos() == (0, 0).into() { &built } else { generated });
        }
    }
}
