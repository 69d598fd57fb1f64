use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use chunkboard::*;

use crate::common::*;

/// Runs `run` as a stage that reads "base" at radius 1, and returns why the origin failed.
fn failure_of(
    run: impl Fn(&Task<'_>, Stage<u64>, &mut ListWriter<'_, u8>) -> Result<(), StageError>
    + Send
    + Sync
    + 'static,
) -> Failure {
    let mut pipeline = Pipeline::builder("faulty");
    let base = pipeline.stage("base").plain::<u64>(|_, _| Ok(()));
    let top = pipeline.stage("top").reads(base, 1).bytes(4, move |task, out| run(task, base, out));
    let pool = Pool::new(pipeline.build().unwrap()).unwrap();
    match pool.world(0).get(top, (0, 0)) {
        Err(Error::Failed(failure)) => failure,
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_output_over_its_declared_size_fails() {
    assert_eq!(
        failure_of(|_, _, out| out.extend_from_slice(b"12345")).to_string(),
        "stage \"top\" failed at (0, 0): the output needs at least 5 bytes, over the 4 that the stage declares"
    );
}

#[test]
fn a_read_outside_the_radius_fails() {
    let failure = failure_of(|task, base, _| task.input(base, (2, 0)).map(drop));
    assert_eq!(
        failure.message(),
        "it read \"base\" at offset (2, 0), outside its declared radius 1"
    );
}

#[test]
fn a_long_error_is_cut_between_characters() {
    let failure = failure_of(|_, _, _| Err(StageError::new("€".repeat(200))));
    assert_eq!((failure.cause(), failure.message()), (Cause::Error, &*"€".repeat(84)));
}

#[test]
fn a_blocking_request_inside_a_stage_fails() {
    let world = Arc::new(OnceLock::<World>::new());
    let mut pipeline = Pipeline::builder("nested");
    let base = pipeline.stage("base").plain::<u8>(|_, _| Ok(()));
    let inner = world.clone();
    let top = pipeline.stage("top").plain::<u8>(move |_, _| {
        inner.get().unwrap().get(base, (5, 5))?;
        Ok(())
    });
    let pool = Pool::builder(pipeline.build().unwrap()).workers(1).start().unwrap();
    let error = world.get_or_init(|| pool.world(0)).get(top, (0, 0)).unwrap_err();
    assert!(error.to_string().contains("a stage cannot wait for a chunk"), "{error}");
}

#[test]
fn a_panic_is_tried_three_times_and_fails_only_its_dependents() {
    let attempts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
    let mut pipeline = Pipeline::builder("panicky");
    let count = attempts.clone();
    let base = pipeline.stage("base").plain::<u8>(move |task, _| {
        match (task.pos().x, task.pos().z) {
            (2, -1) => panic!("attempt {}", 1 + count[0].fetch_add(1, Relaxed)),
            (-4, 4) => assert!(count[1].fetch_add(1, Relaxed) == 2, "not yet"),
            _ => {}
        }
        Ok(())
    });
    let middle = pipeline.stage("middle").reads(base, 1).plain::<u8>(|_, _| Ok(()));
    let top = pipeline.stage("top").reads(middle, 1).plain::<u8>(|_, _| Ok(()));
    let pool = Pool::builder(pipeline.build().unwrap()).priority(Priority::Normal).start().unwrap();
    let world = pool.world(0);
    let _ticket = world.request(top, Area::square((0, 0), 6), Band::Idle).unwrap();
    let mut failed = 0;
    drain_exactly(&pool, 169, |event| {
        if let Event::Failed { pos, failure, .. } = event {
            assert!(Area::square((2, -1), 2).contains(pos));
            assert_eq!(
                failure.to_string(),
                "stage \"base\" failed at (2, -1): it panicked: attempt 3"
            );
            failed += 1;
        }
    });
    assert!(matches!(world.get(top, (2, 0)), Err(Error::Failed(it)) if it.cause() == Cause::Panic));
    assert_eq!((failed, attempts[0].load(Relaxed), attempts[1].load(Relaxed)), (25, 3, 3));
    assert_eq!((pool.stats().reruns, pool.stats().failures), (4, 1));
    until(|| pool.stats().board.pinned_slots == 0);
}

#[test]
fn bad_settings_and_requests_are_refused() {
    let toy = Toy::new();
    let refusal = toy.pool(0).start().unwrap_err().to_string();
    assert_eq!(refusal, "a pool needs 1 to 1022 workers, not 0");

    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(0);
    for area in [Area::from((i32::MAX, 0)), Area::from((0, 1, 0)), Area::square((0, 0), u32::MAX)] {
        assert!(matches!(
            world.request(toy.merge, area, Band::Idle),
            Err(Error::OutOfRange { .. })
        ));
    }
    assert!(world.get(toy.merge, (-ChunkPos::LIMIT, ChunkPos::LIMIT)).is_ok());
    let foreign = world.get(Toy::new().merge, (0, 0)).unwrap_err().to_string();
    assert_eq!(foreign, "a stage of another pipeline is not a stage of pipeline \"toy\"");
    assert!(world.viewer((0, 0), [View::new(toy.merge, 100_000)]).is_err());
    assert!(pool.limit_rate(Some(f64::NAN)).is_err());
}

#[test]
fn values_are_refused_on_processes() {
    let mut pipeline = Pipeline::builder("values");
    pipeline.stage("text").value(16, |_| Ok(String::new()));
    let error = Pool::builder(pipeline.build().unwrap()).transport(Transport::Processes).start();
    assert!(error.unwrap_err().to_string().starts_with("stage \"text\" makes values"));
}

#[test]
fn dropping_the_pool_answers_those_who_wait() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(0);
    pool.pause();
    let pending = world.fetch(toy.merge, (0, 0), Band::Idle).unwrap();
    let waiter = std::thread::spawn(move || pending.wait());
    drop(pool);
    assert!(matches!(waiter.join().unwrap(), Err(Error::Stopped)));
    assert!(matches!(world.get(toy.merge, (0, 0)), Err(Error::Stopped)));
}
