//! The requesting thread owns the graph. It sends every ready task down an unbounded channel, and
//! releases dependents as results come back.

use std::time::Instant;

use crossbeam_channel::unbounded;

use super::Outcome;
use super::table::Table;
use crate::graph::Job;

/// `pause` is called whenever the requesting thread could be kept away. The time runs to the end of
/// the last task.
pub fn run(job: Job, workers: usize, mut pause: impl FnMut()) -> Outcome {
    let mut table = Table::with_capacity(job.keys().count());
    let ((send_task, tasks), (send_result, results)) = (unbounded(), unbounded());
    std::thread::scope(|scope| {
        let (tasks, send_result) = (&tasks, &send_result);
        let last_task = job.keys().count() as u32 - 1;
        let work = move || {
            let mut end = None;
            for (number, node, (key, inputs)) in tasks {
                let _ = send_result.send((node, job.work.run(key, inputs)));
                // Only the last few tasks can be the last to end, so only they read the clock.
                if number + 4 * workers as u32 > last_task {
                    end = Some(Instant::now());
                }
            }
            end
        };
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();

        let (start, mut ready, mut sent) = (Instant::now(), Vec::new(), 0);
        let mut dispatch = |table: &Table, ready: &mut Vec<u32>| {
            for node in ready.drain(..) {
                let _ = send_task.send((sent, node, table.start(node)));
                sent += 1;
            }
        };
        for key in job.requests() {
            table.request(key, &mut |node| ready.push(node));
            dispatch(&table, &mut ready);
        }
        let (mut left, mut sum) = (job.chunks(), 0u64);
        while left > 0 {
            pause();
            for (node, output) in results.recv().into_iter().chain(results.try_iter()) {
                if table.finish(node, output, |node| ready.push(node)) {
                    (left, sum) = (left - 1, sum.wrapping_add(output));
                }
                dispatch(&table, &mut ready);
            }
        }
        drop(send_task);
        let end =
            workers.into_iter().filter_map(|worker| worker.join().ok()?).max().unwrap_or(start);
        (end - start, sum)
    })
}
