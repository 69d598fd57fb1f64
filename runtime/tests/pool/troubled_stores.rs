//! Stores that stay broken or stall: nothing is lost, and no other world feels it.

use std::collections::HashMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chunkboard::*;

use crate::common::*;

/// `ground` is 1 everywhere, and `sum` adds up its 3×3.
struct Sums {
    pool: PoolBuilder,
    ground: Stage<u64>,
    sum: Stage<u64>,
}

impl Sums {
    fn new() -> Self {
        let mut pipeline = Pipeline::builder("sums");
        let ground = pipeline.stage("ground").plain(|_, out: &mut u64| {
            *out = 1;
            Ok(())
        });
        let sum = pipeline.stage("sum").reads(ground, 1).plain(move |task, out: &mut u64| {
            *out = task.inputs_around(ground)?.into_iter().flatten().sum();
            Ok(())
        });
        let pool = Pool::builder(pipeline.build().unwrap()).workers(2).priority(Priority::Normal);
        Self { pool, ground, sum }
    }

    fn add(&self, pos: (i32, i32), more: u64) -> Edit {
        Edit::rewrite(self.ground, pos, move |old| Ok(Box::new(old + more)))
    }
}

/// A chunk that no [`Disk`] saves.
const REFUSED: u64 = u64::MAX / 16;

/// It claims to have every chunk of its stage. Calls wait at the log's gate.
#[derive(Clone)]
struct Disk {
    stage: Stage<u64>,
    chunks: Arc<Mutex<HashMap<ChunkPos, u64>>>,
    is_unreadable: Arc<AtomicBool>,
    log: Arc<Log>,
}

impl Disk {
    fn of(stage: Stage<u64>) -> Self {
        Self { stage, chunks: Arc::default(), is_unreadable: Arc::default(), log: Arc::default() }
    }

    fn unreadable(stage: Stage<u64>) -> Self {
        Self { is_unreadable: Arc::new(true.into()), ..Self::of(stage) }
    }

    fn at(&self, pos: (i32, i32)) -> Option<u64> {
        self.chunks.lock().unwrap().get(&pos.into()).copied()
    }
}

impl Store for Disk {
    fn has(&self, stage: StageId, _: ChunkPos) -> bool {
        stage == self.stage.id()
    }

    fn load(&self, _: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        self.log.enter("load", pos);
        if self.is_unreadable.load(SeqCst) && pos.x < 100 {
            return Err(StageError::new("the disk is gone"));
        }
        Ok(self.at((pos.x, pos.z)).map(|word| StageOutput::new(self.stage, Box::new(word))))
    }

    fn saved_stage(&self) -> Option<StageId> {
        Some(self.stage.id())
    }

    fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
        self.log.enter("save", chunks[0].pos());
        if chunks.iter().any(|chunk| chunk.get(self.stage) == Some(&REFUSED)) {
            return Err(StageError::new("it is refused"));
        }
        let words = chunks.iter().map(|chunk| (chunk.pos(), *chunk.get(self.stage).unwrap()));
        self.chunks.lock().unwrap().extend(words);
        Ok(())
    }
}

#[track_caller]
fn fails_to_load(result: Result<(), Error>) {
    assert!(matches!(&result, Err(Error::Unsaved(failure)) if failure.is_load()), "{result:?}");
}

#[test]
fn an_edit_waits_for_a_chunk_that_cannot_be_loaded_and_the_others_are_saved() {
    let sums = Sums::new();
    let pool = sums.pool.clone().start().unwrap();
    let disk = Disk::unreadable(sums.ground);
    disk.chunks.lock().unwrap().insert((0, 0).into(), 40);
    let world = pool.world_with_store(0, disk.clone()).unwrap();
    world.edit([sums.add((0, 0), 1), sums.add((200, 0), 5), sums.add((0, 0), 1)]).unwrap();
    fails_to_load(world.save());
    assert_eq!((disk.at((0, 0)), disk.at((200, 0))), (Some(40), Some(6)));

    let error = world.get(sums.sum, (1, 1)).unwrap_err();
    assert!(matches!(error, Error::Failed(failure) if failure.is_load()));
    let row = world.stream(sums.ground, Area::between((0, 0), (101, 0)), Band::Soon).unwrap();
    assert_eq!(row.filter(Result::is_ok).count(), 2);
    fails_to_load(world.clone().close().wait());

    disk.is_unreadable.store(false, SeqCst);
    until(|| disk.at((0, 0)) == Some(42));
    world.close().wait().unwrap();
    pool.drain(DrainBudget::UNLIMITED, |event| assert!(matches!(event, Event::SaveFailed { .. })));
}

#[test]
fn a_shutdown_says_that_an_edit_still_waits() {
    let sums = Sums::new();
    let pool = sums.pool.clone().start().unwrap();
    let world = pool.world_with_store(0, Disk::unreadable(sums.ground)).unwrap();
    world.edit([sums.add((0, 0), 1)]).unwrap();
    fails_to_load(pool.shutdown().map(drop));
}

#[test]
fn a_replacement_mends_a_chunk_that_cannot_be_loaded() {
    let sums = Sums::new();
    let pool = sums.pool.clone().start().unwrap();
    let disk = Disk::unreadable(sums.ground);
    let world = pool.world_with_store(0, disk.clone()).unwrap();
    world.edit([sums.add((0, 0), 1)]).unwrap();
    fails_to_load(world.save());
    world.edit([Edit::replace(sums.ground, (0, 0), Box::new(7)), sums.add((0, 0), 1)]).unwrap();
    world.save().unwrap();
    assert_eq!(disk.at((0, 0)), Some(8));
}

#[test]
fn a_save_after_a_reset_answers_for_the_edits_before_it() {
    let sums = Sums::new();
    let pool = sums.pool.clone().start().unwrap();
    let disk = Disk::unreadable(sums.ground);
    let world = pool.world_with_store(0, disk.clone()).unwrap();
    world.edit([sums.add((0, 0), 1)]).unwrap();
    world.reset(1);
    fails_to_load(world.save());
    disk.is_unreadable.store(false, SeqCst);
    world.save().unwrap();
    assert_eq!(disk.at((0, 0)), Some(2));
}

#[test]
fn a_chunk_that_the_store_refuses_keeps_no_other_from_being_saved() {
    let sums = Sums::new();
    let pool = sums.pool.clone().start().unwrap();
    let disk = Disk::of(sums.ground);
    let world = pool.world_with_store(0, disk.clone()).unwrap();
    let word = |x| Box::new(if x == 3 { REFUSED } else { 2 });
    world.edit((0..40).map(|x| Edit::replace(sums.ground, (x, 0), word(x)))).unwrap();
    let failures: Vec<_> = (0..8).map(|_| world.save().unwrap_err()).collect();
    assert!(matches!(&failures[7], Error::Unsaved(failure) if failure.pos() == (3, 0).into()));
    assert_eq!(disk.chunks.lock().unwrap().len(), 39);
}

#[test]
fn a_far_tile_whose_load_failed_comes_in_the_end() {
    let sums = Sums::new();
    let pool = sums.pool.clone().start().unwrap();
    let disk = Disk::unreadable(sums.ground);
    let world = pool.world_with_store(0, disk.clone()).unwrap();
    let mut horizon = Horizon::new(&world, [sums.sum, sums.ground]).unwrap();
    horizon.place(0, (0, 0).into(), [0.0; 3], 2).unwrap();
    let (mut failed, mut made) = (0, 0);
    let mut frame = |failed: &mut usize, made: &mut usize| {
        horizon.update(|_, _| {});
        pool.drain(DrainBudget::UNLIMITED, |event| {
            *failed += usize::from(
                horizon.handle(event, |tile, _, _| *made += usize::from(tile.level == 1)).is_some(),
            );
        });
        horizon.missing()[1]
    };
    let far = frame(&mut failed, &mut made);
    until(|| frame(&mut failed, &mut made) == 0);
    assert!(failed > 0 && made == 0);
    disk.is_unreadable.store(false, SeqCst);
    until(|| frame(&mut failed, &mut made) == 0 && made >= far.max(1));
}

#[test]
fn a_view_is_told_once_of_a_failed_load_and_ends_whole() {
    let sums = Sums::new();
    let pool = sums.pool.clone().start().unwrap();
    let disk = Disk::unreadable(sums.sum);
    let world = pool.world_with_store(0, disk.clone()).unwrap();
    let _viewer = world.viewer((0, 0), [View::new(sums.sum, 2)]).unwrap();
    drain_exactly(&pool, 25, |event| assert!(matches!(event, Event::Failed { .. })));
    until(|| disk.log.count("load") >= 50);
    disk.is_unreadable.store(false, SeqCst);
    drain_exactly(&pool, 25, |event| assert_eq!(ready(event).get(sums.sum), Some(&9)));
    assert_eq!(pool.drain(DrainBudget::UNLIMITED, drop), 0);
}

#[test]
fn stalled_stores_hold_up_no_other_world_however_small_the_board() {
    for memory in [256 << 20, 16 << 10] {
        let sums = Sums::new();
        let pool = sums.pool.clone().memory(memory).start().unwrap();
        let stalled = Disk::of(sums.ground);
        stalled.log.close(|_, _| true);
        let watch = |seed| {
            let world = pool.world_with_store(seed, stalled.clone()).unwrap();
            world.edit([Edit::replace(sums.ground, (50, 0), Box::new(3))]).unwrap();
            world.start_save();
            world.viewer((0, 0), [View::new(sums.sum, 4)]).unwrap()
        };
        let _viewers: Vec<_> = (0..20).map(watch).collect();
        until(|| stalled.log.count("load") >= 40);

        let disk = Disk::of(sums.ground);
        let world = pool.world_with_store(0, disk.clone()).unwrap();
        let _viewer = world.viewer((0, 0), [View::new(sums.sum, 10)]).unwrap();
        drain_exactly(&pool, 441, |event| assert_eq!(ready(event).world(), world.id()));
        world.edit([sums.add((70, 0), 1)]).unwrap();
        world.save().unwrap();
        assert_eq!((disk.at((70, 0)), stalled.at((50, 0))), (Some(2), None));

        stalled.log.open();
        drain_exactly(&pool, 20 * 81, |event| assert_eq!(ready(event).get(sums.sum), Some(&9)));
    }
}

#[test]
fn one_world_behind_with_saving_makes_no_other_wait() {
    let sums = Sums::new();
    let pool = sums.pool.clone().memory(1 << 20).start().unwrap();
    let stalled = Disk::of(sums.ground);
    stalled.log.close(|_, _| true);
    let behind = pool.world_with_store(0, stalled.clone()).unwrap();
    let other = pool.world_with_store(1, Disk::of(sums.ground)).unwrap();
    let edits = (0..5000).map(|x| Edit::replace(sums.ground, (x, 0), Box::new(2)));
    behind.edit_without_waiting(edits).unwrap();
    other.edit([sums.add((0, 0), 1)]).unwrap();
    assert_eq!([&behind, &other].map(World::is_behind_with_saving), [true, false]);
    stalled.log.open();
}

#[test]
fn a_save_ends_while_edits_come_faster_than_their_chunk_is_made() {
    let edits = Arc::new(AtomicU64::new(1));
    let made = edits.clone();
    let mut pipeline = Pipeline::builder("clock");
    let blocks = pipeline.stage("blocks").plain(|_, _: &mut u64| Ok(()));
    let record = pipeline.stage("record").reads(blocks, 0).plain(move |task, out: &mut u64| {
        let before = made.load(SeqCst);
        until(|| made.load(SeqCst) > before.saturating_add(30) || made.load(SeqCst) == u64::MAX);
        *out = *task.input(blocks, (0, 0))?;
        Ok(())
    });
    let pool = Pool::builder(pipeline.build().unwrap()).priority(Priority::Normal).start().unwrap();
    let disk = Disk::of(record);
    let world = pool.world_with_store(0, disk.clone()).unwrap();
    let flip = |word| world.edit([Edit::replace(blocks, (0, 0), Box::new(word))]).unwrap();
    flip(1);
    std::thread::scope(|scope| {
        let saving = scope.spawn(|| world.save().unwrap());
        until(|| {
            flip(edits.fetch_add(1, SeqCst) + 1);
            std::thread::sleep(Duration::from_millis(2));
            saving.is_finished()
        });
        assert!(disk.at((0, 0)) >= Some(1));
        edits.store(u64::MAX, SeqCst);
    });
}

#[test]
fn failures_and_reports_that_are_not_drained_stop_coming() {
    let sums = Sums::new();
    let pool = sums.pool.clone().memory(1 << 20).start().unwrap();
    let world = pool.world_with_store(0, Disk::unreadable(sums.ground)).unwrap();
    let ticket = world.request(sums.ground, Area::square((0, 0), 49), Band::Idle).unwrap();
    let most = pool.stats().settings.slots;
    while ticket.remaining() > 0 {
        assert!(pool.wait(PATIENCE) && pool.backlog() < most, "{} wait", pool.backlog());
        pool.drain(DrainBudget::new(Duration::MAX, 20), drop);
        std::thread::sleep(Duration::from_micros(200));
    }

    let world = pool.world(1);
    let refusal = |_| Edit::rewrite(sums.ground, (0, 0), |_| Err(StageError::new("no")));
    world.edit((0..10_000).map(refusal)).unwrap();
    world.save().unwrap();
    assert_eq!(pool.backlog(), 4096);
}
