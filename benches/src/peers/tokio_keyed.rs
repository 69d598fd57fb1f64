//! tokio with a concurrent map of chunks: one spawned task each, which awaits its inputs.

use std::sync::Arc;
use std::time::Instant;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use tokio::runtime::Runtime;
use tokio::sync::SetOnce;

use super::Outcome;
use crate::graph::{Job, Key};

type Cell = Arc<SetOnce<u64>>;
type Cells = DashMap<Key, Cell, FxBuildHasher>;

fn request(job: Job, cells: &Cells, key: Key) -> Cell {
    if let Some(cell) = cells.get(&key) {
        return cell.clone();
    }
    let mut inputs = SmallVec::<[Cell; 10]>::new();
    key.inputs(|input| inputs.push(request(job, cells, input)));
    let cell = cells.entry(key).or_default().clone();
    let output = cell.clone();
    tokio::spawn(async move {
        let mut sum = 0u64;
        // Newest first: the older ones are then done, and cost no second wake.
        for input in inputs.iter().rev() {
            sum = sum.wrapping_add(*input.wait().await);
        }
        let _ = output.set(job.work.run(key, sum));
    });
    cell
}

pub fn run(job: Job, runtime: &Runtime) -> Outcome {
    let cells = Cells::with_capacity_and_hasher(job.keys().count(), FxBuildHasher);
    // Spawning from a worker uses its local queue, which is cheaper than the shared one.
    let requests = runtime.spawn(async move {
        let start = Instant::now();
        let results: Vec<_> = job.requests().map(|key| request(job, &cells, key)).collect();
        let mut sum = 0u64;
        for result in results.iter().rev() {
            sum = sum.wrapping_add(*result.wait().await);
        }
        (start.elapsed(), sum)
    });
    runtime.block_on(requests).expect("no task panics")
}
