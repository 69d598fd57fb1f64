use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use chunkboard::*;

pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn mix(a: u64, b: u64) -> u64 {
    (a.rotate_left(23) ^ b).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}

pub fn own(task: &Task<'_>) -> u64 {
    let ChunkPos { x, y, z } = task.pos();
    [x, y, z].into_iter().fold(task.seed() as u64, |hash, axis| mix(hash, axis as u64))
}

/// Every start of a task, in order, and a gate at which chosen tasks wait.
#[derive(Default)]
pub struct Log {
    state: Mutex<LogState>,
    changed: Condvar,
}

type Filter = Box<dyn Fn(&str, ChunkPos) -> bool + Send>;

#[derive(Default)]
struct LogState {
    starts: Vec<(&'static str, ChunkPos)>,
    gate: Option<Filter>,
    held: usize,
}

impl Log {
    pub fn enter(&self, stage: &'static str, pos: ChunkPos) {
        let mut state = self.state.lock().unwrap();
        state.starts.push((stage, pos));
        state.held += 1;
        let closed =
            |state: &mut LogState| state.gate.as_ref().is_some_and(|gate| gate(stage, pos));
        self.changed.wait_timeout_while(state, PATIENCE, closed).unwrap().0.held -= 1;
    }

    pub fn close(&self, gate: impl Fn(&str, ChunkPos) -> bool + Send + 'static) {
        self.state.lock().unwrap().gate = Some(Box::new(gate));
        self.changed.notify_all();
    }

    pub fn open(&self) {
        self.close(|_, _| false);
    }

    pub fn await_held(&self, tasks: usize) {
        until(|| self.state.lock().unwrap().held == tasks);
    }

    pub fn starts(&self) -> Vec<(&'static str, ChunkPos)> {
        self.state.lock().unwrap().starts.clone()
    }

    pub fn count(&self, stage: &str) -> usize {
        self.starts().iter().filter(|start| start.0 == stage).count()
    }
}

/// The built-in pipeline's shape up to the merge, with hashes for blocks.
pub struct Toy {
    pub pipeline: Pipeline,
    pub terrain: Stage<[u64]>,
    pub merge: Stage<[u64]>,
    pub log: Arc<Log>,
}

impl Toy {
    pub fn new() -> Self {
        Self::with_words(1)
    }

    /// Terrain and merge outputs are `words` long.
    pub fn with_words(words: usize) -> Self {
        let log = Arc::new(Log::default());
        let mut pipeline = Pipeline::builder("toy");
        let seen = log.clone();
        let terrain = pipeline.stage("terrain").list(words, move |task, out| {
            seen.enter("terrain", task.pos());
            out.extend_zeroed(words)?.fill(own(task));
            Ok(())
        });
        let seen = log.clone();
        let decorate =
            pipeline.stage("decorate").reads(terrain, 1).decoration(11, move |task, step, out| {
                if step == Step::RawGeneration {
                    seen.enter("decorate", task.pos());
                }
                let mut hash = out.earlier().last().map_or(0, |write| write.value.into());
                for offset in Radius::from(1).offsets() {
                    hash = mix(hash, task.input(terrain, offset)?[words - 1]);
                }
                out.push(
                    [(hash % 48) as i32 - 16, 0, (hash / 48 % 48) as i32 - 16],
                    (hash >> 32) as u32,
                    0,
                )
            });
        let seen = log.clone();
        let merge = pipeline.stage("merge").reads(terrain, 0).reads(decorate, 1).list(
            words,
            move |task, out| {
                seen.enter("merge", task.pos());
                let mut hash = task.input(terrain, (0, 0))?[0];
                merge_writes(task, decorate, |_, _, write| hash = mix(hash, write.value.into()))?;
                out.extend_zeroed(words)?.fill(hash);
                Ok(())
            },
        );
        Self { pipeline: pipeline.build().unwrap(), terrain, merge, log }
    }

    /// No express worker and no rescue, so that every start is the test's to predict.
    pub fn pool(&self, workers: usize) -> PoolBuilder {
        Pool::builder(self.pipeline.clone()).workers(workers).priority(Priority::Normal)
    }

    /// What a merged chunk must hold, from a pipeline and log of its own.
    pub fn reference(seed: i64) -> impl FnMut(ChunkPos) -> u64 {
        let toy = Toy::new();
        let mut evaluator = Evaluator::new(&toy.pipeline, seed);
        move |pos| evaluator.get(toy.merge, pos).unwrap()[0]
    }
}

/// Waits for a condition that must come true; the limit only turns a hang into a failure.
#[track_caller]
pub fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_micros(200));
    }
}

#[track_caller]
pub fn drain_exactly(pool: &Pool, count: usize, mut each: impl FnMut(Event)) {
    let mut left = count;
    while left > 0 {
        assert!(pool.wait(PATIENCE), "{left} of {count} events never came");
        left -= pool.drain(DrainBudget::new(Duration::MAX, left), &mut each);
    }
}

#[track_caller]
pub fn ready(event: Event) -> AnyChunk {
    match event {
        Event::Ready(chunk) => chunk,
        other => panic!("expected a chunk, got {other:?}"),
    }
}

/// Returns once the keeper has obeyed everything posted so far, and finished that turn. Call it
/// while no worker is free, or its probe may run.
pub fn sync(pool: &Pool) {
    for _ in 0..2 {
        let world = pool.world(0);
        let stage = pool.pipeline().stage::<[u64]>("terrain").unwrap();
        // The keeper answers a request for a world that was reset in its turn, running no task.
        let mut pending = world.fetch(stage, (0, 0), Band::Idle).unwrap();
        let woken = Arc::new(Woken::default());
        let waker = std::task::Waker::from(woken.clone());
        let poll =
            std::pin::Pin::new(&mut pending).poll(&mut std::task::Context::from_waker(&waker));
        world.reset(0);
        until(|| poll.is_ready() || *woken.0.lock().unwrap());
    }
}

#[derive(Default)]
struct Woken(Mutex<bool>);

impl std::task::Wake for Woken {
    fn wake(self: Arc<Self>) {
        *self.0.lock().unwrap() = true;
    }
}
