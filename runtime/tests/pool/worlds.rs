//! Many worlds in one pool, each with a context and a value that live as long as it does.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use chunkboard::*;

use crate::common::*;

struct Generators {
    pool: Pool,
    /// The sum of its world's seed and its context's bytes.
    stage: Stage<i64>,
    builds: Arc<AtomicUsize>,
    /// Each value that is alive has a share in this.
    alive: Arc<()>,
    log: Arc<Log>,
}

impl Generators {
    fn new() -> Self {
        let (builds, alive, log) = <(Arc<AtomicUsize>, Arc<()>, Arc<Log>)>::default();
        let (counted, token, seen) = (builds.clone(), Arc::downgrade(&alive), log.clone());
        let generator = PerWorld::new(move |seed, context| {
            counted.fetch_add(1, SeqCst);
            Ok((seed + context.iter().map(|&byte| i64::from(byte)).sum::<i64>(), token.upgrade()))
        });
        let mut pipeline = Pipeline::builder("generators");
        let stage = pipeline.stage("x").plain(move |task, out: &mut i64| {
            let before = task.context().to_vec();
            seen.enter("x", task.pos());
            assert_eq!(task.context(), before);
            *out = generator.get(task)?.0;
            Ok(())
        });
        let pool = Pool::builder(pipeline.build().unwrap()).workers(1).priority(Priority::Normal);
        Self { pool: pool.start().unwrap(), stage, builds, alive, log }
    }

    fn open(&self, seed: i64, context: &[u8]) -> World {
        self.pool.world_builder(seed).context(context).open().unwrap()
    }

    fn values_alive(&self) -> usize {
        Arc::strong_count(&self.alive) - 1
    }
}

#[test]
fn each_of_many_worlds_builds_its_value_once_and_drops_it_as_it_closes() {
    let generators = Generators::new();
    let mut worlds: Vec<_> = (0..200).map(|seed| generators.open(seed, &[1])).collect();
    let twin = generators.open(0, &[1]);
    for x in 0..3 {
        for world in worlds.iter().chain([&twin]) {
            assert_eq!(*world.get(generators.stage, (x, 0)).unwrap(), world.seed() + 1);
        }
    }
    assert_eq!((generators.builds.load(SeqCst), generators.values_alive()), (200, 200));
    worlds.drain(..150).for_each(|world| world.close().wait().unwrap());
    assert_eq!(generators.values_alive(), 51);
    twin.reset(7);
    until(|| generators.values_alive() == 50);
    generators.pool.shutdown().unwrap();
    assert_eq!(Arc::strong_count(&generators.alive), 1);
}

#[test]
fn the_room_of_a_dropped_worlds_context_is_used_again() {
    let generators = Generators::new();
    for byte in 0..=255 {
        let world = generators.open(0, &[byte; 65_536]);
        assert_eq!(*world.get(generators.stage, (0, 0)).unwrap(), 65_536 * i64::from(byte));
    }
    (0..=255).for_each(|byte| drop(generators.open(0, &[byte; 65_535])));

    let open = |byte| generators.pool.world_builder(0).context([byte; 65_536]).open();
    let held: Vec<_> = (0..100).map_while(|byte| open(byte).ok()).collect();
    assert!((61..=63).contains(&held.len()), "{} were accepted", held.len());
    assert!(open(255).unwrap_err().to_string().contains("open worlds may take 4194304 bytes"));
}

#[test]
fn a_context_stays_while_a_task_of_its_closed_world_runs() {
    let generators = Generators::new();
    generators.log.close(|_, pos| pos.x == 0);
    let world = generators.open(0, b"first");
    let _ticket = world.request(generators.stage, (0, 0), Band::Soon).unwrap();
    generators.log.await_held(1);
    world.close().wait().unwrap();
    let next = generators.open(0, b"other");
    generators.log.open();
    assert_eq!(*next.get(generators.stage, (1, 0)).unwrap(), 546);
    assert_eq!(generators.pool.stats().reruns + generators.pool.stats().failures, 0);
    until(|| generators.values_alive() == 1);
}
