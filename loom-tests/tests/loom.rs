//! The models under loom: every schedule up to a number of preemptions, with weak memory.
//! `LOOM_MAX_PREEMPTIONS` raises that number.

mod models;

use loom as checker;

const WEAK_MEMORY: bool = true;

/// `depth` is one more than the preemptions that the model can afford.
fn explore(depth: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.or(Some(depth - 1));
    builder.max_branches = 10_000;
    builder.check(model);
}
