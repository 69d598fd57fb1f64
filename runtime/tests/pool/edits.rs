//! Stores and edits, for any pipeline.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chunkboard::*;

use crate::common::*;

/// `ground` is 1 everywhere; `sum` adds up its 3×3; `out` is ten times that.
struct Sums {
    pipeline: Pipeline,
    ground: Stage<u64>,
    sum: Stage<u64>,
    out: Stage<u64>,
    log: Arc<Log>,
}

impl Sums {
    fn new() -> Self {
        let (mut pipeline, log) = (Pipeline::builder("sums"), Arc::new(Log::default()));
        let [a, b] = [log.clone(), log.clone()];
        let ground = pipeline.stage("ground").plain(move |task, out: &mut u64| {
            a.enter("ground", task.pos());
            *out = 1;
            Ok(())
        });
        let sum = pipeline.stage("sum").reads(ground, 1).plain(move |task, out: &mut u64| {
            b.enter("sum", task.pos());
            *out =
                Radius::from(1).offsets().map(|it| task.input(ground, it)).sum::<Result<_, _>>()?;
            Ok(())
        });
        let out = pipeline.stage("out").reads(sum, 0).plain(move |task, out: &mut u64| {
            *out = 10 * task.input(sum, (0, 0))?;
            Ok(())
        });
        Self { pipeline: pipeline.build().unwrap(), ground, sum, out, log }
    }

    fn pool(&self) -> PoolBuilder {
        Pool::builder(self.pipeline.clone()).workers(2).priority(Priority::Normal)
    }

    fn add(&self, pos: (i32, i32), more: u64) -> Edit {
        Edit::rewrite(self.ground, pos, move |old| Ok(Box::new(old + more)))
    }

    fn shelf(&self, stage: Stage<u64>) -> Shelf {
        Shelf { stage, state: Arc::default(), log: Arc::default() }
    }
}

#[derive(Default)]
struct ShelfState {
    chunks: HashMap<ChunkPos, u64>,
    broken: bool,
    /// Whether it claims to have every chunk.
    boastful: bool,
}

#[derive(Clone)]
struct Shelf {
    stage: Stage<u64>,
    state: Arc<Mutex<ShelfState>>,
    log: Arc<Log>,
}

impl Shelf {
    fn state(&self) -> std::sync::MutexGuard<'_, ShelfState> {
        self.state.lock().unwrap()
    }

    fn at(&self, pos: (i32, i32)) -> Option<u64> {
        self.state().chunks.get(&pos.into()).copied()
    }

    fn working(&self) -> Result<(), StageError> {
        assert!(std::thread::current().name().unwrap().starts_with("chunkboard-"));
        if self.state().broken { Err(StageError::new("the disk is gone")) } else { Ok(()) }
    }
}

impl Store for Shelf {
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool {
        let state = self.state();
        stage == self.stage.id() && (state.boastful || state.chunks.contains_key(&pos))
    }

    fn load(&self, _: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        self.working()?;
        Ok(self.state().chunks.get(&pos).map(|&it| StageOutput::new(self.stage, Box::new(it))))
    }

    fn saved_stage(&self) -> Option<StageId> {
        Some(self.stage.id())
    }

    fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
        self.log.enter("save", chunks[0].pos());
        self.working()?;
        self.state()
            .chunks
            .extend(chunks.iter().map(|it| (it.pos(), *it.get(self.stage).unwrap())));
        Ok(())
    }
}

#[test]
fn a_stored_output_prunes_its_cone_and_a_miss_is_generated() {
    let (sums, area) = (Sums::new(), Area::square((0, 0), 10));
    let (pool, shelf) = (sums.pool().start().unwrap(), sums.shelf(sums.sum));
    shelf.state().chunks = area.positions().map(|pos| (pos, 7)).collect();
    let total = |area| {
        let world = pool.world_with_store(0, shelf.clone()).unwrap();
        world.stream(sums.out, area, Band::Idle).unwrap().map(|it| *it.unwrap()).sum::<u64>()
    };
    assert_eq!((total(area), sums.log.starts().len(), pool.stats().loads), (441 * 70, 0, 441));
    shelf.state().boastful = true;
    assert_eq!(total(Area::square((0, 0), 11)), 441 * 70 + 88 * 90);
    assert_eq!(sums.log.count("sum"), 88);
}

#[test]
fn a_failed_load_fails_the_chunk_and_is_tried_again_by_the_next_request() {
    let sums = Sums::new();
    let (pool, shelf) = (sums.pool().start().unwrap(), sums.shelf(sums.ground));
    *shelf.state() =
        ShelfState { chunks: [((1, 1).into(), 5)].into(), broken: true, boastful: false };
    let world = pool.world_with_store(0, shelf.clone()).unwrap();
    let error = world.get(sums.out, (0, 0)).unwrap_err().to_string();
    assert_eq!(
        error,
        r#"stage "ground" failed at (1, 1): it could not be loaded: the disk is gone"#
    );
    shelf.state().broken = false;
    assert_eq!(*world.get(sums.out, (0, 0)).unwrap(), 130);
}

#[test]
fn a_burst_of_edits_redoes_what_it_affects_once_and_viewers_get_it_nearest_first() {
    let sums = Sums::new();
    let pool = sums.pool().workers(1).start().unwrap();
    let world = pool.world(0);
    let _viewer = world.viewer((0, 0), [View::new(sums.sum, 8)]).unwrap();
    drain_exactly(&pool, 289, drop);
    let far = (0..50).map(|_| sums.add((6, 0), 2));
    world.edit(far.chain([sums.add((-3, 0), 1).affecting([(1, 0)])])).unwrap();
    let mut seen = Vec::new();
    drain_exactly(&pool, 11, |event| {
        seen.push(ready(event).typed(sums.sum).map(|it| (it.pos().x, *it)).unwrap())
    });
    assert_eq!(seen[..2], [(-2, 10), (-3, 10)]);
    assert_eq!(seen[2..], [5, 5, 5, 6, 6, 6, 7, 7, 7].map(|x| (x, 109)));
    assert_eq!(
        (sums.log.count("sum"), sums.log.count("ground"), pool.backlog()),
        (289 + 11, 361, 0)
    );
}

#[test]
fn an_older_result_is_never_delivered_after_a_newer_one() {
    let sums = Sums::new();
    let pool = sums.pool().start().unwrap();
    let world = pool.world(0);
    let ticket = world.request(sums.out, (0, 0), Band::Idle).unwrap();
    let undrained = world.fetch(sums.out, (0, 0), Band::Idle).unwrap();
    until(|| pool.backlog() == 1);
    world.edit([Edit::replace(sums.ground, (1, 0), Box::new(2))]).unwrap();
    assert_eq!(*world.get(sums.out, (0, 0)).unwrap(), 100);
    drain_exactly(&pool, 1, |event| assert_eq!(ready(event).get(sums.out), Some(&100)));
    assert_eq!((*undrained.wait().unwrap(), ticket.remaining()), (100, 0));

    // The same for a task that is running when the edit comes.
    sums.log.close(|stage, _| stage == "sum");
    let running = world.fetch(sums.out, (9, 9), Band::Idle).unwrap();
    sums.log.await_held(1);
    world.edit([sums.add((9, 9), 5)]).unwrap();
    assert_eq!(*world.get(sums.ground, (9, 9)).unwrap(), 6);
    sums.log.open();
    assert_eq!(*running.wait().unwrap(), 140);
}

#[test]
fn edits_outlive_eviction_with_and_without_workers() {
    for transport in [Transport::Threads, Transport::Caller] {
        let sums = Sums::new();
        let pool = sums.pool().memory(64 << 10).transport(transport).start().unwrap();
        let (world, area) = (pool.world(0), Area::square((0, 0), 12));
        world.edit(area.positions().map(|it| sums.add((it.x, it.z), 1))).unwrap();
        let total: u64 = world
            .stream(sums.sum, Area::square((0, 0), 13), Band::Idle)
            .unwrap()
            .map(|it| *it.unwrap())
            .sum();
        assert_eq!(total, 9 * (27 * 27 + 25 * 25));
        assert!(world.save().unwrap_err().to_string().contains("no store that saves"));
    }
}

#[test]
fn a_failed_edit_is_reported_and_changes_nothing() {
    let sums = Sums::new();
    let pool = sums.pool().start().unwrap();
    let world = pool.world(0);
    let refusal = Edit::rewrite(sums.ground, (0, 0), |_| Err(StageError::new("not here")));
    world.edit([sums.add((0, 0), 1), refusal, sums.add((0, 0), 1)]).unwrap();
    drain_exactly(&pool, 1, |event| {
        assert!(
            matches!(event, Event::EditFailed { failure, .. } if failure.message() == "not here")
        )
    });
    assert_eq!(*world.get(sums.ground, (0, 0)).unwrap(), 3);
    assert!(matches!(world.edit([sums.add((i32::MAX, 0), 1)]), Err(Error::OutOfRange { .. })));
}

#[test]
fn dirty_chunks_are_saved_on_unload_on_close_and_when_the_pool_stops() {
    let sums = Sums::new();
    let (pool, shelf) = (sums.pool().start().unwrap(), sums.shelf(sums.ground));
    let world = pool.world_with_store(0, shelf.clone()).unwrap();
    let mut viewer = world.viewer((0, 0), [View::new(sums.out, 1)]).unwrap();
    drain_exactly(&pool, 9, drop);
    world.edit([sums.add((0, 0), 1), sums.add((50, 0), 2)]).unwrap();
    until(|| shelf.at((50, 0)) == Some(3));
    assert_eq!(shelf.at((0, 0)), None);
    viewer.move_to((20, 0));
    until(|| shelf.at((0, 0)) == Some(2));

    pool.pause();
    world.edit([sums.add((20, 0), 3)]).unwrap();
    drop((viewer, world));
    until(|| shelf.at((20, 0)) == Some(4));

    let world = pool.world_with_store(0, shelf.clone()).unwrap();
    world.edit([sums.add((20, 0), 3)]).unwrap();
    pool.shutdown().unwrap();
    assert_eq!((shelf.at((20, 0)), Arc::strong_count(&shelf.state)), (Some(7), 1));
}

#[test]
fn a_failed_save_reaches_the_caller_and_the_chunk_stays_dirty() {
    let sums = Sums::new();
    let (pool, shelf) = (sums.pool().start().unwrap(), sums.shelf(sums.sum));
    let world = pool.world_with_store(0, shelf.clone()).unwrap();
    shelf.state().broken = true;
    world.edit([sums.add((0, 0), 1)]).unwrap();
    assert!(
        matches!(world.save(), Err(Error::Unsaved(failure)) if failure.message() == "the disk is gone")
    );
    world.start_save();
    drain_exactly(&pool, 1, |event| assert!(matches!(event, Event::SaveFailed { .. })));
    shelf.state().broken = false;
    world.save().unwrap();
    assert_eq!((shelf.at((1, -1)), shelf.state().chunks.len()), (Some(10), 9));

    shelf.state().broken = true;
    world.edit([sums.add((0, 0), 1)]).unwrap();
    assert_eq!(*world.get(sums.sum, (1, -1)).unwrap(), 11, "the store's older copy is passed over");
    assert!(matches!(pool.shutdown(), Err(Error::Unsaved(_))));
}

#[test]
fn editing_and_asking_wait_neither_for_a_save_nor_for_an_unrelated_edit() {
    let sums = Sums::new();
    let (pool, shelf) = (sums.pool().start().unwrap(), sums.shelf(sums.ground));
    let (world, log) = (pool.world_with_store(0, shelf.clone()).unwrap(), shelf.log.clone());
    shelf.log.close(|_, _| true);
    world.edit([sums.add((0, 0), 1)]).unwrap();
    world.start_save();
    shelf.log.await_held(1);
    let slow = Edit::rewrite(sums.ground, (50, 0), move |_| {
        log.enter("edit", (50, 0).into());
        Ok(Box::new(7))
    });
    world.edit([slow, sums.add((0, 0), 1)]).unwrap();
    shelf.log.await_held(2);
    assert_eq!(*world.get(sums.sum, (1, 1)).unwrap(), 11);
    let mut in_its_cone = world.fetch(sums.sum, (51, 1), Band::Immediate).unwrap();
    assert!(matches!(in_its_cone.wait_timeout(Duration::from_millis(20)), Err(Error::TimedOut)));
    shelf.log.open();
    assert_eq!(*in_its_cone.wait().unwrap(), 15);
    world.save().unwrap();
    assert_eq!((shelf.at((0, 0)), shelf.at((50, 0))), (Some(3), Some(7)));
}

#[test]
fn an_edit_stands_when_one_beneath_it_comes_before_or_after_its_save() {
    for saves_between in [false, true] {
        let sums = Sums::new();
        let (pool, shelf) = (sums.pool().start().unwrap(), sums.shelf(sums.sum));
        let world = pool.world_with_store(0, shelf.clone()).unwrap();
        world.edit([Edit::replace(sums.sum, (0, 0), Box::new(500))]).unwrap();
        saves_between.then(|| world.save().unwrap());
        world.edit([sums.add((0, 0), 1)]).unwrap();
        world.save().unwrap();
        assert_eq!(
            (*world.get(sums.out, (0, 0)).unwrap(), shelf.at((0, 0)), shelf.at((1, 0))),
            (5000, Some(500), Some(10))
        );
    }
}

#[test]
fn a_store_is_let_go_when_its_world_is_closed_or_saved_and_dropped() {
    let sums = Sums::new();
    let (pool, shelf) = (sums.pool().start().unwrap(), sums.shelf(sums.ground));
    for round in 1..=20 {
        let world = pool.world_with_store(0, shelf.clone()).unwrap();
        world.edit([sums.add((0, 0), 1)]).unwrap();
        if round % 2 == 0 {
            world.save().unwrap();
            drop(world);
        } else {
            futures_executor::block_on(world.clone().close()).unwrap();
            assert!(matches!(world.get(sums.sum, (0, 0)), Err(Error::WorldGone)));
        }
        assert_eq!((shelf.at((0, 0)), Arc::strong_count(&shelf.state)), (Some(1 + round), 1));
    }
}

#[test]
fn a_shutdown_gives_up_undrained_results_to_save() {
    let sums = Sums::new();
    let (pool, shelf) = (sums.pool().memory(64 << 10).start().unwrap(), sums.shelf(sums.sum));
    let world = pool.world_with_store(0, shelf.clone()).unwrap();
    let _ticket = world.request(sums.ground, Area::square((500, 0), 40), Band::Immediate).unwrap();
    until(|| pool.backlog() == pool.stats().settings.slots);
    world.edit([sums.add((0, 0), 1)]).unwrap();
    pool.shutdown().unwrap();
    assert_eq!((shelf.at((1, 1)), shelf.state().chunks.len()), (Some(10), 9));
}

#[test]
fn edits_that_a_store_takes_stay_within_the_budget_and_the_others_are_counted() {
    let mut pipeline = Pipeline::builder("heavy");
    let stage = pipeline.stage("heavy").bytes(64 << 10, |_, _| Ok(()));
    let pool = Pool::builder(pipeline.build().unwrap()).memory(4 << 20).start().unwrap();
    let replace = |x: i32| [Edit::replace(stage, (x, 0), vec![x as u8; 64 << 10].into())];

    #[derive(Clone)]
    struct Firsts(Stage<[u8]>, Arc<Mutex<HashMap<ChunkPos, u8>>>);
    impl Store for Firsts {
        fn has(&self, _: StageId, pos: ChunkPos) -> bool {
            self.1.lock().unwrap().contains_key(&pos)
        }
        fn load(&self, _: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
            Ok(self
                .1
                .lock()
                .unwrap()
                .get(&pos)
                .map(|&it| StageOutput::new(self.0, vec![it; 64 << 10].into())))
        }
        fn saved_stage(&self) -> Option<StageId> {
            Some(self.0.id())
        }
        fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
            self.1
                .lock()
                .unwrap()
                .extend(chunks.iter().map(|it| (it.pos(), it.get(self.0).unwrap()[0])));
            Ok(())
        }
    }
    let store = Firsts(stage, Arc::default());
    let world = pool.world_with_store(0, store.clone()).unwrap();
    for x in 0..500 {
        world.edit(replace(x)).unwrap();
        assert!(pool.stats().board.unsaved_edit_bytes < 2 << 20);
    }
    world.save().unwrap();
    let board = pool.stats().board;
    assert_eq!(
        (store.1.lock().unwrap().len(), board.unsaved_edit_bytes, board.kept_edit_bytes),
        (500, 0, 0)
    );

    let world = pool.world(1);
    (0..100).for_each(|x| world.edit(replace(x)).unwrap());
    assert!(matches!(world.save(), Err(Error::Unsaved(_))));
    assert_eq!(pool.stats().board.kept_edit_bytes >> 16, 100);
}

#[test]
fn without_workers_or_calls_a_dropped_world_is_still_saved() {
    let sums = Sums::new();
    let pool = sums.pool().transport(Transport::Caller).start().unwrap();
    let shelf = sums.shelf(sums.sum);
    pool.world_with_store(0, shelf.clone()).unwrap().edit([sums.add((0, 0), 1)]).unwrap();
    until(|| shelf.state().chunks.len() == 9);
}
