//! The task graph that every scheduler runs: the built-in pipeline's shape, with busy work.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use chunkboard::{Area, Pipeline, Radius, Stage};

/// Each stage's name, and what it reads at which radius.
pub const STAGES: [(&str, &[(u8, i32)]); 5] = [
    ("terrain", &[]),
    ("decorate", &[(0, 1)]),
    ("merge", &[(0, 0), (1, 1)]),
    ("light", &[(2, 1)]),
    ("encode", &[(2, 0), (3, 0)]),
];
/// How far past the requested area each stage is needed.
pub const MARGINS: [i32; 5] = [3, 2, 1, 0, 0];
pub const LAST: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub stage: u8,
    pub x: i32,
    pub z: i32,
}

impl Key {
    #[inline]
    pub fn around(self, stage: u8, radius: i32, mut each: impl FnMut(Key)) {
        for dz in -radius..radius + 1 {
            for dx in -radius..radius + 1 {
                each(Key { stage, x: self.x + dx, z: self.z + dz });
            }
        }
    }

    #[inline]
    pub fn inputs(self, mut each: impl FnMut(Key)) {
        for &(stage, radius) in STAGES[usize::from(self.stage)].1 {
            self.around(stage, radius, &mut each);
        }
    }
}

/// A chain of dependent multiplications: the same work however often it is preempted.
#[inline(never)]
pub fn spin(rounds: u64) {
    let mut state = black_box(rounds);
    for _ in 0..rounds {
        state = (state ^ state >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    black_box(state);
}

/// The rounds of [`spin`] that take about this long.
pub fn rounds_for(time: Duration) -> u64 {
    static PER_SECOND: LazyLock<f64> = LazyLock::new(|| {
        let once = |_| {
            let start = Instant::now();
            spin(1_000_000);
            1e6 / start.elapsed().as_secs_f64()
        };
        (0..20).map(once).fold(0.0, f64::max)
    });
    (time.as_secs_f64() * *PER_SECOND) as u64
}

/// How long tasks take.
#[derive(Clone, Copy)]
pub struct Work {
    rounds: u64,
    uneven: bool,
}

impl Work {
    pub fn even(time: Duration) -> Self {
        Self { rounds: rounds_for(time), uneven: false }
    }

    /// Of 64 tasks, 56 take 2 µs, 7 take 40 µs and one takes 1 ms.
    pub fn uneven() -> Self {
        Self { rounds: rounds_for(Duration::from_micros(2)), uneven: true }
    }

    /// One task, given the sum of its inputs.
    #[inline]
    pub fn run(self, key: Key, inputs: u64) -> u64 {
        let place =
            u64::from(key.x as u32) << 32 | u64::from(key.z as u32) << 3 | u64::from(key.stage);
        let hash = (place ^ place >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        if self.rounds > 0 {
            let factor = match (self.uneven, hash >> 58) {
                (true, 0) => 500,
                (true, 1..8) => 20,
                _ => 1,
            };
            spin(self.rounds * factor);
        }
        (hash ^ inputs).rotate_left(17).wrapping_mul(5)
    }

    /// The graph as a pipeline, calling `done` after each task.
    pub fn pipeline(
        self,
        done: impl Fn() + Clone + Send + Sync + 'static,
    ) -> (Pipeline, Stage<u64>) {
        let mut pipeline = Pipeline::builder("graph");
        let mut stages: Vec<Stage<u64>> = Vec::new();
        for (stage, (name, reads)) in STAGES.into_iter().enumerate() {
            let reads: Vec<_> =
                reads.iter().map(|&(input, radius)| (stages[usize::from(input)], radius)).collect();
            let declare = |builder, &(input, radius): &(Stage<u64>, i32)| {
                chunkboard::StageBuilder::reads(builder, input, Radius::from(radius as u8))
            };
            let (builder, done) = (reads.iter().fold(pipeline.stage(name), declare), done.clone());
            stages.push(builder.plain(move |task, out: &mut u64| {
                let mut sum = 0u64;
                for &(input, radius) in &reads {
                    for dz in -radius..radius + 1 {
                        for dx in -radius..radius + 1 {
                            sum = sum.wrapping_add(*task.input(input, (dx, dz))?);
                        }
                    }
                }
                *out = self.run(Key { stage: stage as u8, x: task.pos().x, z: task.pos().z }, sum);
                done();
                Ok(())
            }));
        }
        (pipeline.build().expect("the graph is valid"), stages[usize::from(LAST)])
    }
}

/// The last stage of the square from (0, 0) to (side − 1, side − 1).
#[derive(Clone, Copy)]
pub struct Job {
    pub side: i32,
    pub work: Work,
    /// The order in which its chunks are asked for, if not row by row.
    order: Option<&'static [i32]>,
}

impl Job {
    pub fn new(side: i32, work: Work) -> Self {
        Self { side, work, order: None }
    }

    pub fn shuffled(self) -> Self {
        let order = Vec::from_iter(0..self.side * self.side).leak();
        fastrand::Rng::with_seed(1).shuffle(order);
        Self { order: Some(order), ..self }
    }

    /// The chunk that is asked for in this place.
    #[inline]
    pub fn request(self, nth: i32) -> Key {
        let index = self.order.map_or(nth, |order| order[nth as usize]);
        Key { stage: LAST, x: index % self.side, z: index / self.side }
    }

    pub fn area(self) -> Area {
        Area::between((0, 0), (self.side - 1, self.side - 1))
    }

    pub fn chunks(self) -> usize {
        (self.side * self.side) as usize
    }

    pub fn requests(self) -> impl Iterator<Item = Key> {
        (0..self.side * self.side).map(move |nth| self.request(nth))
    }

    pub fn keys(self) -> impl Iterator<Item = Key> {
        (0..=LAST).flat_map(move |stage| {
            let margin = MARGINS[usize::from(stage)];
            let area =
                Area::between((-margin, -margin), (self.side - 1 + margin, self.side - 1 + margin));
            area.positions().map(move |pos| Key { stage, x: pos.x, z: pos.z })
        })
    }
}
