//! `simulate`: many programs, and the shortest form of the first that fails.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use anyhow::anyhow;
use chunkboard_stress::simulate::program::Program;
use chunkboard_stress::simulate::run::run as run_program;
use chunkboard_stress::tiny::mix;

use crate::Options;
use crate::outcome::Outcome;

/// Drops operations for as long as the program still fails. One that hangs takes long to fail, so
/// this has a limit.
fn shrink(mut program: Program, mut error: anyhow::Error, seconds: f64) -> anyhow::Error {
    let (mut before, start) = (usize::MAX, Instant::now());
    while std::mem::replace(&mut before, program.ops.len()) > program.ops.len() {
        for nth in
            (0..program.ops.len()).rev().take_while(|_| start.elapsed().as_secs_f64() < seconds)
        {
            let mut shorter = program.clone();
            shorter.ops.remove(nth);
            if let Err(still) = run_program(&shorter) {
                (program, error) = (shorter, still);
            }
        }
    }
    let Program { seed, shape, workers, sixteenths, priority, grouping, ops, end } = program;
    let stages: String =
        shape.stages.iter().enumerate().map(|(n, it)| format!("\n  stage {n}: {it:?}")).collect();
    let ops: String = ops.iter().map(|op| format!("\n  {op:?}")).collect();
    anyhow!(
        "{error:#}\nreplay it with: simulate --replay {seed}\n{workers} workers, {priority:?}, {grouping:?}, \
         {sixteenths}/16 of the least budget, {} layers, bounds {:?}{stages}{ops}\n  {end:?}",
        shape.layers,
        shape.bounds,
    )
}

pub fn run(options: &Options, outcome: &mut Outcome) -> anyhow::Result<()> {
    let (start, next, has_failed) = (Instant::now(), AtomicU64::new(0), AtomicBool::new(false));
    let outcome = Mutex::new(outcome);
    let work = || {
        let mut operations = BTreeMap::<&str, u64>::new();
        let result = loop {
            // Relaxed: these only share out the numbers, and say when to stop.
            let number = next.fetch_add(1, Relaxed);
            let is_over = match options.replay {
                Some(_) => number > 0,
                None => {
                    number >= options.programs.max(1)
                        && start.elapsed().as_secs_f64() >= options.seconds
                }
            };
            if is_over || has_failed.load(Relaxed) {
                break Ok(());
            }
            let program =
                Program::random(options.replay.unwrap_or(mix(mix(0, options.seed), number)));
            let summary = match run_program(&program) {
                Ok(summary) => summary,
                Err(_) if has_failed.swap(true, Relaxed) => break Ok(()),
                Err(error) => break Err(shrink(program, error, options.shrink_seconds)),
            };
            for name in program.ops.iter().map(<&str>::from).chain([program.end.into()]) {
                *operations.entry(name).or_default() += 1;
            }
            let mut outcome = outcome.lock().expect("no thread panics with it");
            *outcome.extra.entry("programs").or_default() += 1;
            // Every result has been found among the reference's, or the program would have failed.
            outcome.digest = outcome.digest.wrapping_add(summary.digest);
            outcome.reference_digest = outcome.digest;
            outcome.chunks += summary.results;
            outcome.tasks += summary.tasks;
            outcome.kills += summary.kills;
            outcome.evictions += summary.evictions;
        };
        let mut outcome = outcome.lock().expect("no thread panics with it");
        outcome.pauses += operations.get("Starve").unwrap_or(&0);
        outcome.flips += operations.get("SetBand").unwrap_or(&0);
        operations
            .into_iter()
            .for_each(|(name, count)| *outcome.operations.entry(name).or_default() += count);
        for (name, count) in chunkboard::simulated::branches() {
            *outcome.branches.entry(name).or_default() += count;
        }
        result
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..options.workers.map_or(cores, usize::from)).map(|_| scope.spawn(work)).collect();
        threads.into_iter().try_for_each(|thread| {
            thread.join().unwrap_or_else(|_| Err(anyhow!("the simulator panicked")))
        })
    })
}
