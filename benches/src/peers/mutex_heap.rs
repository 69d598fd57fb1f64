//! One mutex around the graph and a priority heap. A worker locks once per task, to finish it and
//! take the next; requests are added a row at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Outcome;
use super::table::Table;
use crate::graph::Job;

struct State {
    table: Table,
    /// Oldest first.
    ready: BinaryHeap<Reverse<u32>>,
    results: Vec<u64>,
}

pub fn run(job: Job, workers: usize) -> Outcome {
    let table = Table::with_capacity(job.keys().count());
    let state = Mutex::new(State {
        table,
        ready: BinaryHeap::new(),
        results: Vec::with_capacity(job.chunks()),
    });
    let changed = Condvar::new();
    let work = || {
        let mut guard = state.lock();
        while guard.results.len() < job.chunks() {
            let Some(Reverse(node)) = guard.ready.pop() else {
                changed.wait(&mut guard);
                continue;
            };
            if !guard.ready.is_empty() {
                changed.notify_one();
            }
            let (key, inputs) = guard.table.start(node);
            let output = MutexGuard::unlocked(&mut guard, || job.work.run(key, inputs));
            let State { table, ready, results } = &mut *guard;
            if table.finish(node, output, |node| ready.push(Reverse(node))) {
                results.push(output);
            }
        }
        changed.notify_all();
        Instant::now()
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        let start = Instant::now();
        for z in 0..job.side {
            let State { table, ready, .. } = &mut *state.lock();
            for x in 0..job.side {
                table.request(job.request(z * job.side + x), &mut |node| ready.push(Reverse(node)));
            }
            changed.notify_one();
        }
        let end =
            workers.into_iter().filter_map(|worker| worker.join().ok()).min().unwrap_or(start);
        (
            end - start,
            state.lock().results.iter().fold(0, |sum: u64, output| sum.wrapping_add(*output)),
        )
    })
}
