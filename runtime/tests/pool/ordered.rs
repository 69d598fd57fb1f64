//! Ordered stages, consumed values, a pool without workers, and the purity check.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use chunkboard::*;

use crate::common::*;

/// Each chunk lists who has written to it, each with a hash of all that it could see.
fn visits(radius: Radius, bounds: Option<Area>) -> (Pipeline, Stage<Vec<u64>>, Stage<[u64; 300]>) {
    let mut pipeline = Pipeline::builder("visits");
    bounds.map(|it| pipeline.bounds(it.min(), it.max()));
    let list = pipeline.stage("list").value(64, |task| Ok(vec![own(task)]));
    #[expect(deprecated, reason = "released programs use it")]
    let list = pipeline.stage("values").ordered_values(
        list,
        radius,
        1024,
        |it| 8 * it.len(),
        move |task, around| {
            let seen = radius
                .offsets()
                .filter_map(|it| around.get(it).ok()?.last().copied())
                .fold(own(task), mix);
            around.iter_mut().for_each(|(_, chunk)| chunk.push(seen));
            Ok(())
        },
    );
    let array = pipeline.stage("array").plain(|task, chunk: &mut [u64; 300]| {
        chunk[0] = own(task);
        Ok(())
    });
    let array = pipeline.stage("plain").ordered(
        array,
        radius,
        16 * radius.volume(),
        move |task, around| {
            let len = |chunk: &[u64; 300]| chunk.iter().take_while(|it| **it != 0).count();
            let seen = radius
                .offsets()
                .filter_map(|it| around.get(it).ok())
                .map(|it| it[len(it) - 1])
                .fold(own(task), mix);
            for offset in radius.offsets() {
                let _ = around.get_mut(offset).map(|chunk| chunk[len(chunk)] = seen);
            }
            Ok(())
        },
    );
    (pipeline.build().unwrap(), list, array)
}

#[test]
fn plain_and_value_stages_equal_a_serial_loop_in_rank_order() {
    for (radius, world) in [
        (Radius::from(1), Area::square((0, 0), 6)),
        (2.into(), Area::square((-3, 9), 5)),
        (Radius::cube(1), Area::between((-3, -2, -3), (2, 3, 2))),
    ] {
        let first = |pos: ChunkPos| {
            [pos.x, pos.y, pos.z].into_iter().fold(9, |hash, axis| mix(hash, axis as u64))
        };
        let mut expected: HashMap<_, _> =
            world.positions().map(|pos| (pos, vec![first(pos)])).collect();
        let mut order: Vec<_> = world.positions().collect();
        order.sort_by_key(|&pos| rank(radius, pos));
        for pos in order {
            let seen = radius
                .offsets()
                .filter_map(|it| expected.get(&pos.offset(it))?.last().copied())
                .fold(first(pos), mix);
            radius
                .offsets()
                .for_each(|it| _ = expected.get_mut(&pos.offset(it)).map(|chunk| chunk.push(seen)));
        }
        let (pipeline, list, array) = visits(radius, Some(world));
        let pool = Pool::builder(pipeline).workers(4).start().unwrap();
        let lists = pool
            .world(9)
            .stream(list, world, Band::Idle)
            .unwrap()
            .map(|it| it.map(|it| (it.pos(), it.to_vec())));
        assert_eq!(lists.collect::<Result<HashMap<_, _>, _>>().unwrap(), expected);
        for chunk in pool.world(9).stream(array, world, Band::Soon).unwrap().map(Result::unwrap) {
            assert!(chunk.starts_with(&expected[&chunk.pos()]));
        }
    }
}

#[test]
fn ordered_stages_cost_no_more_tasks_than_two_by_two_tiles() {
    let (pipeline, _, array) = visits(1.into(), None);
    let cost = |area: Area| {
        let pool = Pool::builder(pipeline.clone()).priority(Priority::Normal).start().unwrap();
        assert_eq!(
            pool.world(0).stream(array, area, Band::Idle).unwrap().flatten().count() as u64,
            area.count()
        );
        let stats = pool.stats();
        ["plain/writes", "array"]
            .map(|name| stats.stages.iter().find(|it| it.name == name).unwrap().tasks)
    };
    for pos in Area::between((-2, -2), (1, 1)).positions() {
        let [decorations, terrain] = cost(pos.into());
        assert!(decorations <= 68 && terrain <= 128, "{pos}: {decorations} and {terrain}");
    }
    let [decorations, terrain] = cost(Area::square((0, 0), 32));
    assert!(decorations <= 5188 && terrain <= 5760, "{decorations} and {terrain}");
}

#[test]
fn a_write_outside_the_radius_or_over_the_size_fails() {
    for (reach, words) in [(2, "outside its write radius 1"), (1, "over the 36")] {
        let mut pipeline = Pipeline::builder("far");
        let base = pipeline.stage("base").plain(|_, _: &mut u8| Ok(()));
        let far = pipeline
            .stage("far")
            .ordered(base, 1, 0, move |_, around| around.get_mut((reach, 0)).map(|it| *it += 1));
        let error =
            Pool::new(pipeline.build().unwrap()).unwrap().world(0).get(far, (0, 0)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

/// Not `Clone`. It counts how many have been made and dropped.
struct Engine(Vec<u64>, Arc<[AtomicU64; 2]>);

impl Drop for Engine {
    fn drop(&mut self) {
        self.1[1].fetch_add(1, Ordering::Relaxed);
    }
}

fn chain(counts: Arc<[AtomicU64; 2]>) -> (Pipeline, Vec<Stage<Engine>>) {
    let mut pipeline = Pipeline::builder("chain");
    let mut stages = vec![pipeline.stage("empty").value(4096, move |_| {
        counts[0].fetch_add(1, Ordering::Relaxed);
        let mut blocks = Vec::with_capacity(512);
        blocks.push(blocks.as_ptr() as u64);
        Ok(Engine(blocks, counts.clone()))
    })];
    for number in 1..=6 {
        let stage = pipeline.stage(format!("pass {number}"));
        let stage = if number == 6 { stage.handed_over() } else { stage };
        stages.push(stage.consume(
            stages[number - 1],
            4096,
            |it: &Engine| 8 * it.0.capacity(),
            move |task, mut chunk: Engine| {
                assert!(task.pos().x != 1000, "a bad chunk");
                chunk.0.push(number as u64);
                Ok(chunk)
            },
        ));
    }
    (pipeline.build().unwrap(), stages)
}

#[test]
fn a_chain_of_six_consuming_stages_copies_no_chunk() {
    let counts = Arc::new([0, 0].map(AtomicU64::new));
    let (pipeline, stages) = chain(counts.clone());
    let pool =
        Pool::builder(pipeline.clone()).memory(1 << 20).priority(Priority::Normal).start().unwrap();
    let world = pool.world(0);
    let chunks = world.stream(stages[6], Area::square((0, 0), 15), Band::Idle).unwrap();
    // Together they are four times the budget.
    let taken: Vec<Engine> = chunks.map(|it| it.unwrap().into_value().unwrap()).collect();
    assert!(taken.iter().all(|it| it.0 == [it.0.as_ptr() as u64, 1, 2, 3, 4, 5, 6]));
    assert_eq!(counts.each_ref().map(|it| it.load(Ordering::Relaxed)), [961, 0]);

    assert_eq!(world.get(stages[2], (0, 0)).unwrap().0[1..], [1, 2]);
    assert_eq!(
        Evaluator::new(&pipeline, 0).get(stages[6], (0, 0)).unwrap().0[1..],
        [1, 2, 3, 4, 5, 6]
    );
    let Err(Error::Failed(failure)) = world.get(stages[6], (1000, 0)) else {
        panic!("it did not fail")
    };
    assert_eq!(
        (failure.stage(), failure.cause(), pool.stats().reruns),
        ("pass 1", Cause::Panic, 0)
    );
}

#[test]
fn what_is_consumed_cannot_be_shared_and_what_is_shared_cannot_be_taken() {
    let mut pipeline = Pipeline::builder("greedy");
    let first = pipeline.stage("first").value(8, |_| Ok(1));
    pipeline.stage("second").consume(first, 8, |_| 8, |_, it| Ok(it + 1));
    pipeline.stage("third").reads(first, 1).value(8, |_| Ok(3));
    assert!(pipeline.build().unwrap_err().to_string().contains(r#""third" cannot also read it"#));

    let (pipeline, list, _) = visits(1.into(), None);
    assert!(Pool::new(pipeline).unwrap().world(0).get(list, (0, 0)).unwrap().into_value().is_err());
}

#[test]
fn without_workers_tasks_run_only_when_and_where_the_caller_says() {
    let (toy, mut reference) = (Toy::with_words(2000), Toy::reference(3));
    let pool = toy.pool(1).transport(Transport::Caller).memory(8 << 20).start().unwrap();
    let world = pool.world(3);
    let ticket = world.request(toy.merge, Area::between((0, 0), (7, 7)), Band::Idle).unwrap();
    for claims in 1..=5 {
        assert_eq!((pool.run_for(Duration::ZERO), toy.log.starts().len()), (1, claims));
    }
    while ticket.remaining() > 0 {
        pool.run_for(Duration::from_millis(1));
        pool.drain(DrainBudget::UNLIMITED, |event| {
            let chunk = ready(event);
            assert_eq!(chunk.get(toy.merge).unwrap()[0], reference(chunk.pos()));
        });
    }
    assert_eq!((toy.log.count("terrain"), pool.run_for(Duration::MAX)), (144, 0));
    assert_eq!(world.get(toy.merge, (-50, 9)).unwrap()[0], reference(ChunkPos::new(-50, 9)));

    let mut pipeline = Pipeline::builder("here");
    let thread = pipeline.stage("thread").value(8, |_| Ok(std::thread::current().id()));
    let pool =
        Pool::builder(pipeline.build().unwrap()).transport(Transport::Caller).start().unwrap();
    assert_eq!(*pool.world(0).get(thread, (0, 0)).unwrap(), std::thread::current().id());
}

fn first_impure(middle: fn(&Task<'_>) -> Vec<u64>) -> Option<(String, ChunkPos)> {
    let build = || {
        let mut pipeline = Pipeline::builder("suspect");
        let first = pipeline.stage("first").value(8, |task| Ok(own(task)));
        let middle =
            pipeline.stage("middle").reads(first, 1).value(512, move |task| Ok(middle(task)));
        pipeline
            .stage("last")
            .reads(middle, 1)
            .list(64, move |task, out| out.extend_from_slice(task.input(middle, (1, 0))?));
        pipeline.build().unwrap()
    };
    match PurityCheck::new(build).comparing::<Vec<u64>>("middle").run(1, Area::square((0, 0), 3)) {
        Err(Impurity::Differs { stage, pos, .. }) => Some((stage, pos)),
        other => other.map(|()| None).unwrap(),
    }
}

#[test]
fn the_purity_check_names_a_global_counter_and_a_hash_map() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    assert_eq!(first_impure(|task| vec![own(task)]), None);
    let counter = first_impure(|task| {
        vec![if task.pos() == (2, -1).into() { CALLS.fetch_add(1, Ordering::Relaxed) } else { 0 }]
    });
    assert_eq!(counter, Some(("middle".into(), ChunkPos::new(2, -1))));
    let map = first_impure(|_| {
        (0..50).map(|it| (it, ())).collect::<HashMap<_, _>>().into_keys().collect()
    });
    assert_eq!(map.unwrap().0, "middle");
}
