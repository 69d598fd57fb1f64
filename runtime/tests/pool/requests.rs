use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use chunkboard::*;

use crate::common::*;

#[test]
fn eight_by_eight_costs_144_terrain_and_100_decorations_however_often_it_is_asked() {
    let toy = Toy::new();
    let pool = toy.pool(3).start().unwrap();
    let world = pool.world(7);
    let areas = [((0, 0), (7, 7)), ((0, 0), (7, 7)), ((2, 2), (5, 7)), ((7, 7), (7, 7))];
    for _ in 0..2 {
        let tickets =
            areas.map(|(a, b)| world.request(toy.merge, Area::between(a, b), Band::Soon).unwrap());
        drain_exactly(&pool, 64 + 64 + 24 + 1, |event| drop(ready(event)));
        assert!(tickets.iter().all(|ticket| ticket.remaining() == 0));
        assert_eq!(
            ["terrain", "decorate", "merge"].map(|stage| toy.log.count(stage)),
            [144, 100, 64]
        );
    }
    let counted: Vec<_> = pool.stats().stages.iter().map(|stage| stage.tasks).collect();
    assert_eq!(counted, [144, 100, 64]);
}

#[test]
fn requests_may_come_from_any_thread() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let world = pool.world(3);
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (world, toy) = (world.clone(), &toy);
            scope.spawn(move || {
                let mut reference = Toy::reference(3);
                for pos in Area::square((thread, -thread), 4).positions() {
                    assert_eq!(world.get(toy.merge, pos).unwrap()[0], reference(pos));
                }
            });
        }
    });
    let starts = toy.log.starts();
    assert_eq!(starts.iter().collect::<HashSet<_>>().len(), starts.len());
}

#[test]
fn a_future_works_on_a_foreign_executor() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let pending = pool.world(5).fetch(toy.merge, (-9, 4), Band::Soon).unwrap();
    assert_eq!(futures_executor::block_on(pending).unwrap()[0], Toy::reference(5)((-9, 4).into()));
}

#[test]
fn a_wait_that_timed_out_can_go_on() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    toy.log.close(|_, _| true);
    let mut pending = pool.world(5).fetch(toy.merge, (0, 0), Band::Immediate).unwrap();
    assert!(matches!(pending.wait_timeout(Duration::from_millis(1)), Err(Error::TimedOut)));
    toy.log.open();
    assert_eq!(pending.wait_timeout(PATIENCE).unwrap()[0], Toy::reference(5)((0, 0).into()));
}

#[cfg(unix)]
#[test]
fn the_descriptor_is_readable_until_all_is_drained() {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let fd = pool.ready_fd().unwrap();
    let readable = |tv_sec| {
        poll(&mut [PollFd::new(&fd, PollFlags::IN)], Some(&Timespec { tv_sec, tv_nsec: 0 }))
            .unwrap()
            == 1
    };
    assert!(!readable(0));
    let _ticket =
        pool.world(0).request(toy.merge, Area::between((0, 0), (1, 0)), Band::Soon).unwrap();
    for _ in 0..2 {
        assert!(readable(60));
        assert_eq!(pool.drain(DrainBudget::new(Duration::MAX, 1), drop), 1);
    }
    assert!(!readable(0));
}

#[test]
fn three_dimensions_bounds_and_radius_eight_match_the_evaluator() {
    let mut pipeline = Pipeline::builder("cubes");
    pipeline.bounds((-12, -2, -40), (40, 3, 40));
    let base = pipeline.stage("base").plain(|task, out: &mut u64| {
        *out = own(task);
        Ok(())
    });
    let radius = Radius { x: 8, y: 1, z: 8 };
    let wide = pipeline.stage("wide").reads(base, radius).plain(move |task, out: &mut u64| {
        for offset in radius.offsets() {
            *out = mix(*out, task.try_input(base, offset)?.copied().unwrap_or(1));
        }
        Ok(())
    });
    let pipeline = pipeline.build().unwrap();
    let pool = Pool::builder(pipeline.clone()).workers(3).start().unwrap();
    let mut reference = Evaluator::new(&pipeline, 1);
    let area = Area::circle((-6, 0), 6).with_layers(-2..=1);
    let mut seen = HashSet::new();
    for chunk in pool.world(1).stream(wide, area, Band::Idle).unwrap().map(Result::unwrap) {
        assert_eq!(*chunk, *reference.get(wide, chunk.pos()).unwrap());
        assert!(seen.insert(chunk.pos()));
    }
    assert_eq!(seen, area.positions().collect());
    assert_eq!(pool.stats().stages[0].tasks, reference.runs(base.id()));
}

#[test]
fn an_engine_keeps_its_own_chunk_type_and_each_is_dropped_once() {
    struct Column(Vec<i32>, Arc<AtomicUsize>);
    impl Drop for Column {
        fn drop(&mut self) {
            self.1.fetch_sub(1, Relaxed);
        }
    }
    let (alive, scratches) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let mut pipeline = Pipeline::builder("values");
    let (count, made) = (alive.clone(), scratches.clone());
    let column = pipeline.stage("column").value(64 << 10, move |task| {
        let _buffer = task.scratch(|| made.fetch_add(1, Relaxed));
        count.fetch_add(1, Relaxed);
        Ok(Column(vec![task.pos().x], count.clone()))
    });
    let sum = pipeline.stage("sum").reads(column, 1).value(0, move |task| {
        Ok((task.input(column, (-1, 0))?.0[0] + task.input(column, (1, 0))?.0[0]).to_string())
    });
    let builder = Pool::builder(pipeline.build().unwrap()).priority(Priority::Normal);
    let pool = builder.workers(2).memory(4 << 20).start().unwrap();
    let mut last = None;
    for chunk in pool.world(0).stream(sum, Area::square((0, 0), 20), Band::Idle).unwrap() {
        let chunk = last.insert(chunk.unwrap());
        assert_eq!(**chunk, (2 * chunk.pos().x).to_string());
        assert!(alive.load(Relaxed) <= 64);
    }
    drop(pool);
    let last = last.unwrap();
    assert_eq!(*last, (2 * last.pos().x).to_string());
    drop(last);
    assert_eq!(alive.load(Relaxed), 0);
    assert!(scratches.load(Relaxed) <= 2);
}

#[test]
fn worlds_share_a_pool_and_a_reset_never_delivers_a_stale_chunk() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let (changing, steady) = (pool.world(0), pool.world(-1));
    let area = Area::square((0, 0), 3);
    let _viewer = changing.viewer((0, 0), [View::new(toy.merge, 3)]).unwrap();
    let mut constant = Toy::reference(-1);
    for seed in 1..40 {
        // Old results are left undrained, running and waiting, in turn.
        let old = changing.request(toy.merge, Area::square((9, 0), 3), Band::Idle).unwrap();
        let mut old_stream = changing.stream(toy.merge, area, Band::Soon).unwrap();
        until(|| pool.backlog() >= seed as usize % 20);
        changing.reset(seed);
        assert!(matches!(old_stream.next(), Some(Err(Error::WorldGone))));
        assert_eq!(old.remaining(), 0);

        let other = steady.request(toy.merge, area, Band::Soon).unwrap();
        let (mut reference, mut fresh) = (Toy::reference(seed), 0);
        while fresh < 49 || other.remaining() > 0 {
            assert!(pool.wait(PATIENCE));
            pool.drain(DrainBudget::UNLIMITED, |event| {
                let Event::Ready(chunk) = event else { return };
                let changed = chunk.world() == changing.id();
                let expected = if changed { reference(chunk.pos()) } else { constant(chunk.pos()) };
                assert_eq!(chunk.get(toy.merge).unwrap()[0], expected);
                fresh += usize::from(changed);
            });
        }
        assert_eq!(fresh, 49);
    }
}

fn shuffled(side: i32) -> Vec<ChunkPos> {
    let mut all: Vec<_> = Area::between((-9, -9), (side - 10, side - 10)).positions().collect();
    fastrand::Rng::with_seed(1).shuffle(&mut all);
    all
}

#[test]
fn shuffled_requests_get_their_own_chunks_and_share_every_task() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let (world, mut reference) = (pool.world(4), Toy::reference(4));
    let twice = [shuffled(60), shuffled(60)].concat();
    let ask = |&pos| (world.request(toy.merge, pos, Band::Idle).unwrap(), pos);
    let mut open: HashMap<_, _> = twice.iter().map(ask).map(|it| (it.0.id(), it)).collect();
    drain_exactly(&pool, twice.len(), |event| {
        let chunk = ready(event);
        let (_, pos) = open.remove(&chunk.ticket().unwrap()).unwrap();
        assert_eq!((chunk.pos(), chunk.get(toy.merge).unwrap()[0]), (pos, reference(pos)));
    });
    let runs = ["terrain", "decorate", "merge"].map(|stage| toy.log.count(stage));
    assert_eq!(runs, [64 * 64, 62 * 62, 60 * 60]);
}

#[test]
fn results_may_be_awaited_in_the_order_of_their_requests_though_few_fit() {
    let mut pipeline = Pipeline::builder("large");
    let fill = |task: &Task<'_>, out: &mut ListWriter<'_, u64>| {
        out.extend_zeroed(512)?[0] = task.pos().x as u64;
        Ok(())
    };
    let narrow = pipeline.stage("narrow").list(512, fill);
    let wide = pipeline.stage("wide").reads(narrow, 4).list(512, fill);
    let pool = Pool::builder(pipeline.build().unwrap()).workers(2).memory(2 << 20).start().unwrap();
    let world = pool.world(0);
    // The results that pass a wide request must leave room for its inputs.
    let fetch = |(nth, pos)| {
        let stage = if nth % 100 == 99 { wide } else { narrow };
        (world.fetch(stage, pos, Band::Soon).unwrap(), pos)
    };
    // These fill the board, so that the others are all waiting when it becomes free.
    let blocker = world.stream(narrow, Area::between((500, 0), (531, 31)), Band::Soon).unwrap();
    let all: Vec<_> = (0..).zip(shuffled(100)).map(fetch).collect();
    assert_eq!(blocker.map(Result::unwrap).count(), 1024);
    for (pending, ChunkPos { x, .. }) in all {
        assert_eq!(pending.wait().unwrap()[0], x as u64);
    }
}

#[test]
fn among_slow_tasks_a_much_later_request_does_not_come_along_with_its_neighbour() {
    let (mut pipeline, log) = (Pipeline::builder("slow"), Arc::new(Log::default()));
    let seen = log.clone();
    let stage = pipeline.stage("slow").plain(move |task, _: &mut u64| {
        seen.enter("slow", task.pos());
        std::thread::sleep(Duration::from_millis(2));
        Ok(())
    });
    let pool = Pool::builder(pipeline.build().unwrap()).workers(1).priority(Priority::Normal);
    let pool = pool.start().unwrap();
    let world = pool.world(0);
    let ask = |nth: i32| world.request(stage, (nth / 400, nth % 400 * 64), Band::Idle).unwrap();
    let _tickets: Vec<_> = (0..800).map(ask).collect();
    drain_exactly(&pool, 200, drop);
    assert!(log.starts()[..200].iter().all(|start| start.1.x == 0));
}
