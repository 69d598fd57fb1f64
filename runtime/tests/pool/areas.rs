//! Areas wide enough to be admitted a row at a time, and what may happen to them meanwhile.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use chunkboard::*;
use fastrand::Rng;

use crate::common::*;

/// Stages that read random earlier ones at random radii, in a random box, and their run counts.
fn random_pipeline(seed: u64) -> (Pipeline, Vec<Stage<[u64]>>, Arc<AtomicU64>) {
    let (mut rng, mut pipeline) = (Rng::with_seed(seed), Pipeline::builder("random"));
    let layers = rng.i32(1..4);
    match rng.bool() {
        true => pipeline.bounds((-45, 0, -9), (rng.i32(40..44), layers - 1, rng.i32(9..12))),
        false => pipeline.layers(0..=layers - 1),
    };
    let (mut stages, runs) = (Vec::<Stage<[u64]>>::new(), Arc::new(AtomicU64::new(0)));
    for number in 0..rng.usize(2..6) {
        let mut reads = Vec::new();
        for (index, &input) in stages.iter().enumerate() {
            if index + 1 == number || rng.bool() {
                let x = if rng.u8(..8) == 0 { 9 } else { rng.u8(..3) };
                reads.push((input, Radius { x, y: rng.u8(..2), z: rng.u8(..3) }));
            }
        }
        let stage = pipeline.stage(format!("stage {number}"));
        let stage = reads.iter().fold(stage, |stage, &(input, radius)| stage.reads(input, radius));
        // In its slot, or in pages of its own.
        let (most, runs) = (if rng.u8(..4) == 0 { 200 } else { 1 }, runs.clone());
        stages.push(stage.list(most, move |task, out| {
            runs.fetch_add(1, Relaxed);
            let mut hash = mix(own(task), number as u64);
            for &(input, radius) in &reads {
                for offset in radius.offsets() {
                    hash = mix(hash, task.try_input(input, offset)?.map_or(1, |it| it[0]));
                }
            }
            out.push(hash)
        }));
    }
    (pipeline.build().unwrap(), stages, runs)
}

fn random_area(rng: &mut Rng, pipeline: &Pipeline) -> Area {
    let (x, z) = (rng.i32(-36..0), rng.i32(-4..4));
    let area = match rng.u8(..4) {
        0 => Area::circle((x, z), 5),
        1 => Area::from((x, z)),
        _ => Area::between((x, z), (rng.i32(0..40), z + rng.i32(0..4))),
    };
    area.with_layers(0..=rng.i32(0..=pipeline.limit().max().y))
}

fn is_empty(pool: &Pool) -> bool {
    let board = pool.stats().board;
    (board.used_slots, board.pinned_slots) == (0, 0)
}

#[test]
fn overlapping_areas_of_random_pipelines_match_the_evaluator_run_for_run() {
    for seed in 0..40 {
        let ((pipeline, stages, runs), mut rng) = (random_pipeline(seed), Rng::with_seed(!seed));
        let pool = Pool::builder(pipeline.clone()).priority(Priority::Normal).memory(1 << 30);
        let pool = pool.workers(rng.usize(1..6)).start().unwrap();
        let (world, mut asked) = (pool.world(3), Vec::new());
        for _ in 0..5 {
            let (stage, area) = (rng.choice(&stages).unwrap(), random_area(&mut rng, &pipeline));
            let band = rng.choice([Band::Immediate, Band::Soon, Band::Idle, Band::Idle]).unwrap();
            let parts = if rng.u8(..4) > 0 {
                vec![area]
            } else {
                area.positions().map(Area::from).collect()
            };
            asked.extend(
                parts.iter().map(|&it| (world.request(*stage, it, band).unwrap(), it.count())),
            );
        }
        let (twin, twins, expected_runs) = random_pipeline(seed);
        let (mut reference, mut seen) = (Evaluator::new(&twin, 3), HashSet::new());
        drain_exactly(&pool, asked.iter().map(|it| it.1 as usize).sum(), |event| {
            let (chunk, ticket) = (ready(event), &rng.choice(&asked).unwrap().0);
            let (stage, pos) = (chunk.stage().index(), chunk.pos());
            assert_eq!(chunk.get(stages[stage]), reference.get(twins[stage], pos).ok(), "{seed}");
            assert!(seen.insert((chunk.ticket(), pos)));
            if rng.u8(..100) == 0 {
                ticket.set_band(rng.choice(Band::ALL).unwrap());
            }
        });
        let expected = expected_runs.load(Relaxed);
        assert_eq!([runs.load(Relaxed), pool.stats().tasks()], [expected; 2], "{seed}");
        drop((asked, world));
        until(|| is_empty(&pool));
    }
}

#[test]
fn cancelling_areas_of_random_pipelines_spoils_no_other_and_frees_every_slot() {
    for seed in 100..130 {
        let ((pipeline, stages, _), mut rng) = (random_pipeline(seed), Rng::with_seed(!seed));
        let pool = Pool::builder(pipeline.clone()).priority(Priority::Normal).memory(64 << 20);
        let (pool, last) = (pool.workers(3).start().unwrap(), stages[stages.len() - 1]);
        let (world, mut reference) = (pool.world(3), Evaluator::new(&pipeline, 3));
        let mut ask = || world.stream(last, random_area(&mut rng, &pipeline), Band::Idle).unwrap();
        let (mut dropped, kept) = (Some(ask()), ask());
        let mut doomed = dropped.replace(ask()).unwrap();
        doomed.next().unwrap().unwrap();
        drop(doomed);
        for chunk in kept.map(Result::unwrap) {
            assert_eq!(*chunk, *reference.get(last, chunk.pos()).unwrap(), "{seed}");
            dropped = None;
        }
        drop((dropped, world));
        until(|| is_empty(&pool));
    }
}

/// One row, which is admitted whole.
fn row(z: i32) -> Area {
    Area::between((0, z), (11, z))
}

#[test]
fn an_immediate_chunk_takes_its_cone_out_of_a_waiting_area() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(0);
    pool.pause();
    let _ticket = world.request(toy.merge, row(0), Band::Idle).unwrap();
    until(|| pool.stats().board.outstanding_tasks == 80 + 42 + 12);
    assert_eq!(world.get(toy.merge, (5, 0)).unwrap()[0], Toy::reference(0)((5, 0).into()));
    // Nobody had asked for this one by name, and it has finished.
    world.get(toy.terrain, (3, -2)).unwrap();
    assert_eq!(toy.log.starts().len(), 35);
    pool.resume();
    drain_exactly(&pool, 12, drop);
    assert_eq!(toy.log.starts().len(), 80 + 42 + 12);
}

#[test]
fn a_cancelled_area_leaves_what_another_needs_of_it() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let world = pool.world(0);
    pool.pause();
    let cancelled = world.request(toy.merge, Area::between((0, 0), (7, 0)), Band::Soon).unwrap();
    let _kept = world.request(toy.merge, Area::between((0, 1), (7, 1)), Band::Idle).unwrap();
    until(|| pool.stats().board.outstanding_tasks == 12 * 6 + 10 * 4 + 16);
    drop(cancelled);
    until(|| pool.stats().board.used_slots == 12 * 5 + 10 * 3 + 8);
    pool.resume();
    let mut reference = Toy::reference(0);
    drain_exactly(&pool, 8, |event| {
        let chunk = ready(event);
        assert_eq!(chunk.get(toy.merge).unwrap()[0], reference(chunk.pos()));
    });
    assert_eq!(toy.log.starts().len(), 12 * 5 + 10 * 3 + 8);
}

#[test]
fn a_task_that_blocks_holds_up_only_the_chunks_that_need_it() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    toy.log.close(|stage, pos| stage == "terrain" && pos == ChunkPos::new(20, 5));
    let area = Area::between((0, 0), (59, 29));
    let ticket = pool.world(0).request(toy.merge, area, Band::Idle).unwrap();
    drain_exactly(&pool, 1800 - 25, |event| {
        assert!(!Area::square((20, 5), 2).contains(ready(event).pos()));
    });
    // It, 9 decorations and 25 merges, and the finished inputs of those.
    until(|| pool.stats().board.pinned_slots == 25 + 49 + 25);
    toy.log.open();
    drain_exactly(&pool, 25, drop);
    assert_eq!((ticket.remaining(), toy.log.count("terrain")), (0, 64 * 34));
}

#[test]
fn later_requests_of_its_band_do_not_starve_an_area() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(0);
    pool.pause();
    let area = world.request(toy.terrain, row(0), Band::Idle).unwrap();
    // A column is admitted chunk by chunk, and this one would take days.
    let column = Area::between((99, 0), (99, ChunkPos::LIMIT));
    let _endless = world.request(toy.merge, column, Band::Idle).unwrap();
    sync(&pool);
    pool.resume();
    until(|| {
        pool.drain(DrainBudget::UNLIMITED, drop);
        area.remaining() == 0
    });
}

#[test]
fn an_area_over_a_task_that_has_failed_fails_where_it_needs_that() {
    let mut pipeline = Pipeline::builder("faulty");
    let base = pipeline.stage("base").plain::<u8>(|task, _| match task.pos().x {
        4 => Err(StageError::new("not here")),
        _ => Ok(()),
    });
    let top = pipeline.stage("top").reads(base, 1).plain::<u8>(|_, _| Ok(()));
    let pool = Pool::builder(pipeline.build().unwrap()).priority(Priority::Normal).start().unwrap();
    let world = pool.world(0);
    for (stage, z, fine) in [(base, 0, 11), (base, 0, 11), (top, 1, 9), (top, 1, 9)] {
        assert_eq!(world.stream(stage, row(z), Band::Idle).unwrap().flatten().count(), fine);
    }
    until(|| pool.stats().board.pinned_slots == 0);
}

#[test]
fn an_edit_overtakes_an_area_that_is_on_the_board() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let world = pool.world(0);
    pool.pause();
    let stream = world.stream(toy.merge, row(0), Band::Idle).unwrap();
    until(|| pool.stats().board.outstanding_tasks > 0);
    world.edit([Edit::replace(toy.terrain, (5, 0), Box::new([7]))]).unwrap();
    assert_eq!(*world.get(toy.terrain, (5, 0)).unwrap(), [7]);
    pool.resume();
    let (mut reference, mut changed) = (Toy::reference(0), Vec::new());
    for chunk in stream.map(Result::unwrap) {
        assert_eq!(*chunk, *world.get(toy.merge, chunk.pos()).unwrap());
        changed.extend((chunk[0] != reference(chunk.pos())).then_some(chunk.pos().x));
    }
    assert!(changed.contains(&5) && changed.iter().all(|x| (3..=7).contains(x)), "{changed:?}");
}

#[test]
fn an_area_too_large_to_cache_runs_each_task_once() {
    let toy = Toy::new();
    let pool = toy.pool(1).transport(Transport::Caller).memory(4 << 20).start().unwrap();
    // The cap lets one row in, which finishes before the next is admitted.
    pool.limit_rate(Some(80.0)).unwrap();
    pool.run_for(Duration::ZERO);
    std::thread::sleep(Duration::from_millis(150));
    let area = Area::between((0, 0), (99, 29));
    let _ticket = pool.world(0).request(toy.merge, area, Band::Idle).unwrap();
    pool.run_for(Duration::MAX);
    pool.limit_rate(None).unwrap();
    drain_exactly(&pool, 3000, drop);
    assert_eq!(toy.log.starts().len(), 104 * 34 + 102 * 32 + 3000);
    assert!(pool.stats().settings.slots < toy.log.starts().len());
}

#[test]
fn stepping_through_a_row_runs_it_stage_by_stage() {
    let toy = Toy::new();
    let pool = toy.pool(1).transport(Transport::Caller).start().unwrap();
    let world = pool.world(0);
    let request = |pos| world.request(toy.merge, pos, Band::Idle).unwrap();
    // Requests for single chunks make a row too.
    let tickets: Vec<_> = Area::between((0, 0), (7, 0)).positions().map(request).collect();
    (0..60).for_each(|_| assert_eq!(pool.run_for(Duration::ZERO), 1));
    let terrain = Area::between((-2, -2), (9, 2)).positions().map(|pos| ("terrain", pos));
    assert_eq!(toy.log.starts(), terrain.collect::<Vec<_>>());
    let mut reference = Toy::reference(0);
    drain_exactly(&pool, 8, |event| {
        let chunk = ready(event);
        assert_eq!(chunk.ticket(), Some(tickets[chunk.pos().x as usize].id()));
        assert_eq!(chunk.get(toy.merge).unwrap()[0], reference(chunk.pos()));
    });
}
