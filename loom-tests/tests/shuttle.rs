//! The models under shuttle: seeded random schedules with any number of preemptions, sequentially
//! consistent. `SHUTTLE_SCHEDULES` multiplies their number.

mod models;

use shuttle as checker;
use shuttle::scheduler::{PctScheduler, RandomScheduler};

const WEAK_MEMORY: bool = false;

/// A model that can afford more `depth` gets more schedules.
fn explore(depth: usize, model: impl Fn() + Clone + Send + Sync + 'static) {
    let factor = std::env::var("SHUTTLE_SCHEDULES").map_or(1, |it| it.parse().unwrap());
    let schedules = factor * if depth > 2 { 3000 } else { 100 };
    let mut config = shuttle::Config::new();
    config.failure_persistence = shuttle::FailurePersistence::None;
    config.silence_warnings = true;
    let random = RandomScheduler::new_from_seed(1, schedules);
    shuttle::Runner::new(random, config.clone()).run(model.clone());
    shuttle::Runner::new(PctScheduler::new_from_seed(1, 3, schedules), config).run(model);
}
