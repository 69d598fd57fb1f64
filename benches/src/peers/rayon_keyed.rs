//! rayon with a concurrent map of chunks. Rows of requests are added in parallel, on the pool; a
//! finisher runs one task that it released and spawns the others.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Instant;

use dashmap::{DashMap, Entry};
use parking_lot::Mutex;
use rayon::prelude::*;
use rayon::{Scope, ThreadPool};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Outcome;
use crate::graph::{Job, Key, LAST};

struct Node {
    key: Key,
    /// Unfinished inputs, and one more until all of them are linked.
    pending: AtomicU32,
    /// Finishers add their outputs here, which saves each task a list of its inputs.
    inputs: AtomicU64,
    output: AtomicU64,
    done: AtomicBool,
    dependents: Mutex<SmallVec<[Arc<Node>; 10]>>,
}

struct Graph {
    job: Job,
    nodes: DashMap<Key, Arc<Node>, FxBuildHasher>,
    sum: AtomicU64,
}

impl Graph {
    fn request<'s>(&'s self, scope: &Scope<'s>, key: Key) -> Arc<Node> {
        let node = match self.nodes.entry(key) {
            Entry::Occupied(found) => return found.get().clone(),
            Entry::Vacant(place) => {
                let (inputs, output, done, dependents) = Default::default();
                let node = Node { key, pending: 1.into(), inputs, output, done, dependents };
                place.insert(Arc::new(node)).clone()
            }
        };
        let mut sum = 0u64;
        key.inputs(|key| {
            let output =
                |input: &Node| input.done.load(Acquire).then(|| input.output.load(Relaxed));
            let found = self.nodes.get(&key).and_then(|input| output(&input));
            let linked = || {
                let input = self.request(scope, key);
                let mut dependents = input.dependents.lock();
                output(&input).unwrap_or_else(|| {
                    node.pending.fetch_add(1, Relaxed);
                    dependents.push(node.clone());
                    0
                })
            };
            sum = sum.wrapping_add(found.unwrap_or_else(linked));
        });
        node.inputs.fetch_add(sum, Relaxed);
        if node.pending.fetch_sub(1, AcqRel) == 1 {
            // The request is already on the pool, so it runs what is ready without a spawn.
            self.run(scope, node.clone());
        }
        node
    }

    fn run<'s>(&'s self, scope: &Scope<'s>, node: Arc<Node>) {
        let mut next = Some(node);
        while let Some(node) = next.take() {
            let output = self.job.work.run(node.key, node.inputs.load(Relaxed));
            node.output.store(output, Relaxed);
            node.done.store(true, Release);
            if node.key.stage == LAST {
                self.sum.fetch_add(output, Relaxed);
            }
            let dependents = std::mem::take(&mut *node.dependents.lock());
            for dependent in dependents {
                dependent.inputs.fetch_add(output, Relaxed);
                if dependent.pending.fetch_sub(1, AcqRel) == 1
                    && let Some(spare) = next.replace(dependent)
                {
                    scope.spawn(move |scope| self.run(scope, spare));
                }
            }
        }
    }
}

pub fn run(job: Job, pool: &ThreadPool) -> Outcome {
    let nodes =
        DashMap::with_capacity_and_hasher_and_shard_amount(job.keys().count(), FxBuildHasher, 256);
    let (graph, start) = (Graph { job, nodes, sum: 0.into() }, Instant::now());
    pool.scope(|scope| {
        let requests = (0..job.side * job.side).into_par_iter().with_max_len(16);
        requests.for_each(|index| drop(graph.request(scope, job.request(index))));
    });
    (start.elapsed(), graph.sum.load(Relaxed))
}
