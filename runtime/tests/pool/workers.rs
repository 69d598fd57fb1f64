//! What a worker does per task.

use std::sync::atomic::{AtomicU64, Ordering};

use chunkboard::*;
use chunkboard_board::{Batch, Edge, Flags, Lane, SlotId, TaskRecord, WorkerId};
use chunkboard_worker::{Crew, CrewOptions, Deadlines, Launch, Plan, Runner};

/// The worker's own loop, on this thread, where allocations can be counted.
#[test]
fn claiming_running_and_finishing_allocate_nothing() {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let mut pipeline = Pipeline::builder("pairs");
    let first = pipeline.stage("first").plain(|_, _: &mut u64| Ok(()));
    pipeline.stage("second").reads(first, 0).decoration(1, move |task, _, _| {
        RUNS.fetch_add(1 + task.input(first, (0, 0))? + *task.scratch(|| 0u64), Ordering::Relaxed);
        Ok(())
    });
    let plan = Plan {
        slots: 2000,
        workers: 1,
        express: 0,
        extent_bytes: 0,
        cuts: Some(0b10),
        lowered: false,
        yield_every: None,
        trace: true,
    };
    let deadlines = Deadlines { cpu: Default::default(), wall: Default::default() };
    let crew = Crew::start(
        pipeline.build().unwrap(),
        plan,
        CrewOptions { launch: Launch::Nobody, deadlines },
    )
    .unwrap();
    let (site, mut batch) = (crew.site(), Batch::default());
    for slot in (0..2000).map(SlotId::new) {
        let (stage, task) = (
            slot.index() % 2,
            TaskRecord { extent: site.board.layout().inline(slot), ..Default::default() },
        );
        let input = Edge::pending(SlotId::new(slot.index() & !1), site.board.dependent_place(0, 0));
        site.board.admit(
            &mut batch,
            slot,
            (stage, Lane::LAST, Flags::empty()),
            &task,
            &[input][..stage],
            0,
        );
    }
    site.board.commit(&mut batch, 0);

    let (mut seat, mut runner) =
        (site.board.seat(WorkerId::new(0)), Runner::new(WorkerId::new(0), None));
    let mut run = |claims| (0..claims).for_each(|_| runner.run(site, seat.claim().unwrap()));
    assert!(
        allocation_counter::measure(|| run(30)).count_total > 0,
        "the scratch value is made once"
    );
    assert_eq!(allocation_counter::measure(|| run(2970)).count_total, 0);
    assert_eq!(RUNS.load(Ordering::Relaxed), 11_000);
}
