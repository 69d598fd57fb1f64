//! The ceiling: dense arrays of atomic counters for an area known in advance. No keys, no
//! priorities. A finisher runs one task that it released and spawns the others.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Instant;

use rayon::prelude::*;
use rayon::{Scope, ThreadPool};

use super::Outcome;
use crate::graph::{Job, Key, LAST, MARGINS, STAGES};

struct Graph {
    job: Job,
    /// By stage, row by row: inputs still to finish, and the output.
    nodes: Vec<Vec<(AtomicU32, AtomicU64)>>,
}

impl Graph {
    #[inline]
    fn node(&self, key: Key) -> Option<&(AtomicU32, AtomicU64)> {
        let margin = MARGINS[usize::from(key.stage)];
        let (x, z, width) =
            ((key.x + margin) as u32, (key.z + margin) as u32, (self.job.side + 2 * margin) as u32);
        (x < width && z < width)
            .then(|| &self.nodes[usize::from(key.stage)][(z * width + x) as usize])
    }

    fn run<'s>(&'s self, scope: &Scope<'s>, key: Key) {
        let mut next = Some(key);
        while let Some(key) = next.take() {
            let mut sum = 0u64;
            key.inputs(|input| {
                sum = sum.wrapping_add(self.node(input).map_or(0, |it| it.1.load(Relaxed)))
            });
            self.node(key).inspect(|node| node.1.store(self.job.work.run(key, sum), Relaxed));
            for (stage, (_, reads)) in STAGES.iter().enumerate() {
                let Some(&(_, radius)) = reads.iter().find(|read| read.0 == key.stage) else {
                    continue;
                };
                key.around(stage as u8, radius, |dependent| {
                    if self.node(dependent).is_some_and(|node| node.0.fetch_sub(1, AcqRel) == 1)
                        && let Some(spare) = next.replace(dependent)
                    {
                        scope.spawn(move |scope| self.run(scope, spare));
                    }
                });
            }
        }
    }
}

pub fn run(job: Job, pool: &ThreadPool) -> Outcome {
    let start = Instant::now();
    let nodes = STAGES.iter().zip(MARGINS).map(|((_, reads), margin)| {
        let inputs = reads.iter().map(|&(_, radius)| (2 * radius as u32 + 1).pow(2)).sum();
        (0..(job.side + 2 * margin).pow(2))
            .map(|_| (AtomicU32::new(inputs), AtomicU64::new(0)))
            .collect()
    });
    let graph = Graph { job, nodes: nodes.collect() };
    let (margin, width) = (MARGINS[0], job.side + 2 * MARGINS[0]);
    pool.scope(|scope| {
        let leaf = |index| Key { stage: 0, x: index % width - margin, z: index / width - margin };
        (0..width * width)
            .into_par_iter()
            .with_max_len(64)
            .for_each(|index| graph.run(scope, leaf(index)));
    });
    let outputs = graph.nodes[usize::from(LAST)].iter().map(|node| node.1.load(Relaxed));
    let sum = outputs.fold(0, u64::wrapping_add);
    (start.elapsed(), sum)
}
