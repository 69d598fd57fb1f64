//! What the cache keeps, and what it says when it is too small.

use chunkboard::*;

use crate::common::*;

/// Outputs of 64 KiB, so that 16 fit in a MiB.
const WORDS: usize = 8 << 10;

fn terrain_runs(pool: &Pool) -> u64 {
    pool.stats().stages[0].tasks
}

#[test]
fn a_view_whose_rings_do_not_fit_comes_in_rows_with_the_nearest_chunks_first() {
    let toy = Toy::with_words(WORDS);
    let pool = toy.pool(1).memory(40 << 20).start().unwrap();
    let (_viewer, mut order) =
        (pool.world(1).viewer((0, 0), [View::new(toy.merge, 24)]).unwrap(), Vec::new());
    drain_exactly(&pool, 49 * 49, |event| order.push(ready(event).pos()));
    assert!(order[..9].iter().all(|it| Area::square((0, 0), 1).contains(*it)));
    assert!(terrain_runs(&pool) < 53 * 53 * 5 / 4, "{}", terrain_runs(&pool));
}

#[test]
fn walkers_keep_their_margins_and_lose_their_interiors() {
    let toy = Toy::with_words(WORDS);
    let pool = toy.pool(1).memory(64 << 20).start().unwrap();
    let world = pool.world(1);
    let mut walkers = Vec::from_iter(
        (0..6).map(|nth| world.viewer((0, 100 * nth), [View::new(toy.merge, 10)]).unwrap()),
    );
    drain_exactly(&pool, 6 * 441, drop);
    let mut walk = |steps: std::ops::Range<i32>| {
        for x in steps {
            for walker in &mut walkers {
                walker.move_to((x, walker.pos().z));
                drain_exactly(&pool, 2 * 21, drop);
            }
        }
        terrain_runs(&pool)
    };
    let (warm, end) = (walk(1..4), walk(4..14));
    assert!(end - warm <= 10 * 6 * 25 * 11 / 10, "{}", end - warm);
}

#[test]
fn a_pool_that_thrashes_names_a_budget_in_which_it_does_not() {
    let mut pipeline = Pipeline::builder("values");
    let terrain = pipeline.stage("terrain").value(8 * WORDS, |_| Ok(()));
    let last = pipeline.stage("last").reads(terrain, 2).value(8 * WORDS, |_| Ok(()));
    let builder = Pool::builder(pipeline.build().unwrap()).workers(1).priority(Priority::Normal);
    let laps = |memory| {
        let pool = builder.clone().memory(memory).start().unwrap();
        let world = pool.world(1);
        for x in (0..30).cycle().take(300) {
            world.get(last, (10 * x, 0)).unwrap();
        }
        pool.stats()
    };
    let small = laps(8 << 20);
    assert!(small.remade > small.tasks() / 2);
    let advised = small.advised_memory_bytes.unwrap();
    let enough = laps(advised as usize);
    assert_eq!((enough.remade, enough.advised_memory_bytes, enough.tasks()), (0, None, 30 * 26));
    assert!(2 * advised <= 3 * enough.board.peak_bytes, "{advised} for {:?}", enough.board);
}

#[test]
fn what_is_forgotten_is_made_again_and_nothing_else() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(1);
    world.edit([Edit::replace(toy.terrain, (9, 9), Box::new([7]))]).unwrap();
    let held = world.get(toy.merge, (0, 0)).unwrap();
    for (area, runs) in [(Area::from((0, 0)), 26), (Area::square((0, 0), 100_000), 51)] {
        world.forget(area);
        assert_eq!(world.get(toy.merge, (0, 0)).unwrap()[0], held[0]);
        assert_eq!(toy.log.count("terrain"), runs);
    }
    assert_eq!(world.get(toy.terrain, (9, 9)).unwrap()[0], 7);
}
