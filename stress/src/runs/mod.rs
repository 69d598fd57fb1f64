//! `exactly-once`, `kill` and `flip`.

pub mod edits;
pub mod gifts;
pub mod ordered;
pub mod packed;
pub mod simulate;
pub mod viewers;

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use anyhow::ensure;
use chunkboard::{Area, Evaluator};
use chunkboard_stress::counts::Counts;
use chunkboard_stress::recipe::Recipe;
use chunkboard_stress::tiny;
use fastrand::Rng;

use crate::outcome::Outcome;
use crate::rig::{Hashes, Rig, builder, least_memory};
use crate::{Options, Transport};

/// The square of this radius, cut into squares of `side`.
fn pieces(radius: i32, side: i32) -> Vec<Area> {
    let corners = || (-radius..=radius).step_by(side as usize);
    let end = |from: i32| (from + side - 1).min(radius);
    corners()
        .flat_map(|z| corners().map(move |x| Area::between((x, z), (end(x), end(z)))))
        .collect()
}

/// Each world's hashes, from the single-threaded evaluator. A few seeds take turns.
struct References {
    recipe: Recipe,
    radius: i32,
    known: HashMap<i64, Hashes>,
}

impl References {
    fn new(recipe: Recipe, radius: i32) -> Self {
        Self { recipe, radius, known: HashMap::new() }
    }

    fn next(&mut self, options: &Options, outcome: &Outcome) -> anyhow::Result<(i64, &Hashes)> {
        let seed = options.seed.wrapping_add(outcome.rounds % 3) as i64;
        if !self.known.contains_key(&seed) {
            let (pipeline, last) = self.recipe.build()?;
            let mut evaluator = Evaluator::new(&pipeline, seed);
            let hashes = Area::square((0, 0), self.radius as u32)
                .positions()
                .map(|pos| evaluator.get(last, pos).map(|&it| (pos, it)));
            self.known.insert(seed, hashes.collect::<Result<_, _>>()?);
        }
        Ok((seed, &self.known[&seed]))
    }
}

/// The counters of the tiny tasks.
struct Audit {
    file: tempfile::NamedTempFile,
    counts: Counts,
}

impl Audit {
    fn new() -> anyhow::Result<Self> {
        let file = tempfile::NamedTempFile::new()?;
        Ok(Self { counts: Counts::open(file.path(), tiny::COUNTERS)?, file })
    }

    fn recipe(&self, panics: bool) -> Recipe {
        Recipe::Tiny { counts: Some(self.file.path().into()), panics }
    }

    /// Checks and clears the counters of a round over this radius, in which at most `reruns` runs
    /// may have been repeated.
    fn check(&self, radius: i32, reruns: u64, outcome: &mut Outcome) -> anyhow::Result<()> {
        let (mut repeated, mut odd) = (0, Vec::new());
        for (stage, (name, margin)) in tiny::STAGES.into_iter().enumerate() {
            for pos in Area::square((0, 0), (radius + margin) as u32).positions() {
                let [starts, _, early, _] = [0, 1, 2, 3]
                    .map(|nth| self.counts[tiny::place(stage, pos) + nth].swap(0, Relaxed));
                repeated += u64::from(starts.saturating_sub(1));
                outcome.lost += u64::from(starts == 0);
                outcome.early += u64::from(early > 0);
                if (starts != 1 || early > 0) && odd.len() < 8 {
                    odd.push(format!(
                        "{name} at {pos} started {starts} times, with {early} inputs unfinished"
                    ));
                }
            }
        }
        outcome.duplicated += repeated.saturating_sub(reruns);
        ensure!(
            outcome.lost + outcome.duplicated + outcome.early == 0,
            "round {}: {}",
            outcome.rounds,
            odd.join("; ")
        );
        Ok(())
    }
}

const PLAIN_TINY: Recipe = Recipe::Tiny { counts: None, panics: false };

pub fn exactly_once(options: &Options, outcome: &mut Outcome) -> anyhow::Result<()> {
    let (mut rng, audit) = (Rng::with_seed(options.seed), Audit::new()?);
    let (mut references, start) = (References::new(PLAIN_TINY, tiny::REACH), Instant::now());
    let counts = options.workers.map_or(vec![2, 3, 4, 8, 16, 64], |it| vec![it.into()]);
    for (nth, &workers) in (1..).zip(&counts) {
        let mut rig = Rig::new(
            options,
            builder(
                &audit.recipe(false),
                options.transport.unwrap_or(Transport::Threads),
                workers,
            )?,
        )?;
        loop {
            // One area that streams through the board, then small requests that share their cones.
            for (radius, side) in [(tiny::REACH, 2 * tiny::REACH + 1), (40, rng.i32(1..17))] {
                let (seed, reference) = references.next(options, outcome)?;
                rig.round(seed, &pieces(radius, side), reference, &mut rng, outcome)?;
                audit.check(radius, 0, outcome)?;
            }
            if outcome.has_reached(options, start, f64::from(nth) / counts.len() as f64) {
                break;
            }
        }
    }
    Ok(())
}

/// Tiny tasks and the real generator, each on a roomy board and on one that evicts all the time.
pub fn disturbed(options: &Options, outcome: &mut Outcome, kills: bool) -> anyhow::Result<()> {
    let transport =
        options.transport.unwrap_or(if kills { Transport::Processes } else { Transport::Threads });
    let (mut rng, audit, start) = (Rng::with_seed(options.seed), Audit::new()?, Instant::now());
    for (share, real, cramped) in
        [(0.6, false, false), (0.75, false, true), (0.95, true, false), (1.0, true, true)]
    {
        let radius = if real { 7 } else { 50 } / if cramped { 2 } else { 1 };
        let (recipe, plain) = match real {
            true => (Recipe::World, Recipe::World),
            false => (audit.recipe(kills && transport == Transport::Threads), PLAIN_TINY),
        };
        let (pool, last) = builder(&recipe, transport, options.workers.unwrap_or(4).into())?;
        let memory = if cramped { least_memory(&pool) * if real { 2 } else { 8 } } else { 1 << 30 };
        let mut rig = Rig::new(options, (pool.memory(memory), last))?;
        (rig.flips, rig.kills) = (true, kills && transport == Transport::Processes);
        rig.leisure = if real { 10 } else { 1 + u64::from(cramped) };
        let mut references = References::new(plain, radius);
        loop {
            let ((seed, reference), before) = (references.next(options, outcome)?, outcome.kills);
            // Narrow pieces make small batches, and wide ones large.
            let side = if rng.bool() { rng.i32(2..6) } else { rng.i32(8..16) };
            let account = rig.round(seed, &pieces(radius, side), reference, &mut rng, outcome)?;
            if !real {
                let repeats = if rig.kills { account.reruns } else { 0 };
                audit.check(radius, if cramped { u64::MAX } else { repeats }, outcome)?;
            }
            let margins = tiny::STAGES.iter().map(|it| it.1).chain(real.then_some(0));
            let tasks: u64 =
                margins.map(|it| Area::square((0, 0), (radius + it) as u32).count()).sum();
            outcome.duplicated += if cramped { 0 } else { account.tasks.saturating_sub(tasks) };
            ensure!(
                cramped || account.tasks == tasks,
                "{} tasks were published, of {tasks}",
                account.tasks
            );
            let cannot_kill = real && transport == Transport::Threads && before > 0;
            if outcome.has_reached(options, start, share)
                || cannot_kill && start.elapsed().as_secs_f64() > options.seconds * share
            {
                break;
            }
        }
    }
    Ok(())
}
