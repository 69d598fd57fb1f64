//! Uncontended costs of a claim, a finish and a request.
#![allow(missing_docs)]

use std::time::{Duration, Instant};

use chunkboard::{Pipeline, Pool};
use chunkboard_board::{
    Band, Board, Lane, Layout, Mapping, Role, Shape, SlotId, StageShape, TaskRecord, WorkerId,
};
use criterion::{Criterion, criterion_group, criterion_main};

const TASKS: usize = 1024;

/// Queues `TASKS` tasks. The nine dependents of each wait for a task that never runs, too.
fn fill(board: &Board<Mapping>) {
    let admit = |slot, stage, band, inputs: &[usize]| {
        let (slot, lane) = (SlotId::new(slot), Lane::new(band, 0));
        let inputs = inputs.iter().map(|&input| Some(SlotId::new(input)));
        board.admit(slot, (stage, lane), &TaskRecord::default(), inputs, 0);
        board.announce_all(lane, &[slot], 1);
    };
    (0..TASKS).for_each(|slot| admit(slot, 0, Band::Soon, &[]));
    admit(2 * TASKS, 0, Band::Idle, &[]);
    for slot in 0..TASKS {
        let input = |index| if index < 9 { (slot + index) % TASKS } else { 2 * TASKS };
        admit(TASKS + slot, 1, Band::Immediate, &std::array::from_fn::<_, 10, _>(input));
    }
    // Claiming the dependents too early links them.
    let worker = WorkerId::new(0);
    board.set_role(worker, Role::Immediate);
    assert!(board.claimer(worker, ()).claim().is_none());
    board.set_role(worker, Role::All);
}

fn protocol(criterion: &mut Criterion) {
    let layout = Layout::new(Shape {
        stages: vec![
            StageShape { inputs: 0, dependents: 9 },
            StageShape { inputs: 10, dependents: 0 },
        ],
        places: vec![vec![], (0..10).map(|index| index % 9..index % 9 + 1).collect()],
        slots: 1 << 16,
        workers: 1,
        inline_bytes: 0,
        extent_bytes: 0,
        annex_bytes: 0,
        journal: TASKS,
        order: 1,
        fan_bits: 5,
    });
    let board = Board::create(Mapping::private(&layout).unwrap(), layout, 0);
    for (name, finish) in [("claim", false), ("claim and finish, 9 dependents", true)] {
        criterion.bench_function(name, |bencher| {
            bencher.iter_custom(|iterations| {
                let (mut total, mut claimer) =
                    (Duration::ZERO, board.claimer(WorkerId::new(0), ()));
                for done in (0..iterations).step_by(TASKS) {
                    fill(&board);
                    let start = Instant::now();
                    for _ in 0..(iterations - done).min(TASKS as u64) {
                        claimer
                            .claim()
                            .filter(|_| finish)
                            .into_iter()
                            .for_each(|claim| claim.finish(0, 0));
                    }
                    total += start.elapsed();
                }
                total
            });
        });
    }
}

fn request(criterion: &mut Criterion) {
    let mut pipeline = Pipeline::builder("empty");
    let stage = pipeline.stage("empty").plain::<u8>(|_, _| Ok(()));
    let pool = Pool::new(pipeline.build().unwrap()).unwrap();
    let (world, mut x) = (pool.world(0), 0);
    criterion.bench_function("request and cancel", |bencher| {
        bencher.iter(|| {
            x = (x + 1) % 1_000_000;
            world.request(stage, (x, 0), Band::Idle).unwrap()
        });
    });
    criterion.bench_function("get, cached", |bencher| {
        bencher.iter(|| world.get(stage, (0, 0)).unwrap())
    });
}

criterion_group!(benches, protocol, request);
criterion_main!(benches);
