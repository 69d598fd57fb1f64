use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use chunkboard::*;

use crate::common::*;

#[test]
fn a_blocking_task_shows_in_the_next_immediate_wait() {
    let (toy, outer) = (Toy::new(), Instant::now());
    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(0);
    toy.log.close(|_, pos| pos.x == 0);
    let _blocker = world.request(toy.terrain, (0, 0), Band::Idle).unwrap();
    toy.log.await_held(1);

    // The wait lies between two spans measured here, however slow the machine is.
    let urgent = world.fetch(toy.terrain, (1, 0), Band::Immediate).unwrap();
    until(|| pool.stats().board.outstanding_tasks == 2);
    let inner = Instant::now();
    std::thread::sleep(Duration::from_millis(30));
    let inner = inner.elapsed();
    toy.log.open();
    urgent.wait().unwrap();

    let (wait, stamp) = (pool.stats().stages[0].immediate.wait.clone(), Duration::from_micros(3));
    assert_eq!(wait.count(), 1);
    assert!(inner <= wait.max() + stamp && wait.max() <= outer.elapsed() + stamp);
}

#[test]
fn stats_and_the_trace_count_every_claim() {
    let (toy, folder) = (Toy::new(), tempfile::tempdir().unwrap());
    let path = folder.path().join("trace.json");
    let pool = toy.pool(2).grouping(Grouping::Each).trace(&path).start().unwrap();
    pool.report_tick(Duration::from_micros(250));
    let stream =
        pool.world(0).stream(toy.merge, Area::between((-4, -4), (3, 3)), Band::Soon).unwrap();
    assert_eq!(stream.flatten().count(), 64);

    let stats: serde_json::Value =
        serde_json::from_str(&pool.shutdown().unwrap().to_json()).unwrap();
    assert_eq!(stats["stages"][1]["tasks"], 100);
    assert_eq!(stats["stages"][1]["soon"]["run"]["count"], 1100);
    assert_eq!(stats["stages"][1]["idle"]["wait"]["count"], 0);
    assert_eq!(stats["tick_lateness"]["p99_ns"], 250_000);
    assert_eq!(stats["settings"]["workers"], 2);

    let trace: Vec<serde_json::Value> =
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let spans =
        |stage: &str| trace.iter().filter(|it| it["ph"] == "X" && it["name"] == stage).count();
    assert_eq!(["terrain", "decorate", "merge"].map(spans), [144, 1100, 64]);
    assert!(trace.iter().any(|it| it["args"]["chunk"] == "(-6, -6)" && it["cat"] == "soon"));
}

#[test]
fn stats_reach_a_tracing_subscriber() {
    use tracing::{Metadata, span};
    struct Count(Arc<AtomicUsize>);
    impl tracing::Subscriber for Count {
        fn enabled(&self, metadata: &Metadata<'_>) -> bool {
            metadata.target() == "chunkboard::stats"
        }
        fn event(&self, _: &tracing::Event<'_>) {
            self.0.fetch_add(1, Relaxed);
        }
        fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
            span::Id::from_u64(1)
        }
        fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
        fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
        fn enter(&self, _: &span::Id) {}
        fn exit(&self, _: &span::Id) {}
    }
    let (toy, events) = (Toy::new(), Arc::new(AtomicUsize::new(0)));
    let pool = toy.pool(1).start().unwrap();
    pool.world(0).get(toy.merge, (0, 0)).unwrap();
    tracing::subscriber::with_default(Count(events.clone()), || pool.stats().emit());
    assert_eq!(events.load(Relaxed), 4);
}
