//! A pool under test, and one round of requests against it.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use chunkboard::{
    Area, Band, ChunkPos, DrainBudget, Event, Grouping, Pool, PoolBuilder, Priority, Stage, Stats,
};
use chunkboard_stress::chaos::{Signal, pids, signal};
use chunkboard_stress::recipe::Recipe;
use fastrand::Rng;

use crate::outcome::Outcome;
use crate::{Options, Transport};

pub type Hashes = HashMap<ChunkPos, u64>;

pub struct Rig {
    pub pool: Pool,
    last: Stage<u64>,
    patience: Duration,
    pub flips: bool,
    pub kills: bool,
    /// How many times slower flips and kills come. Heavy tasks would otherwise never finish.
    pub leisure: u64,
    /// The stats after the last round.
    before: Stats,
}

/// How a round went, by the pool's own account.
pub struct Account {
    pub tasks: u64,
    pub reruns: u64,
}

pub fn builder(
    recipe: &Recipe,
    transport: Transport,
    workers: usize,
) -> anyhow::Result<(PoolBuilder, Stage<u64>)> {
    let (pipeline, last) = recipe.build()?;
    let transport = match transport {
        Transport::Threads => chunkboard::Transport::Threads,
        Transport::Processes => chunkboard::Transport::Processes,
    };
    // Lowered workers would starve behind the flips, which keep this process and its keeper busy.
    Ok((
        Pool::builder(pipeline).transport(transport).workers(workers).priority(Priority::Normal),
        last,
    ))
}

/// The least budget that a pool accepts.
pub fn least_memory(builder: &PoolBuilder) -> usize {
    match builder.clone().memory(0).start() {
        Err(chunkboard::Error::BudgetTooSmall { needed, .. }) => needed,
        _ => 0,
    }
}

impl Rig {
    pub fn new(
        options: &Options,
        (builder, last): (PoolBuilder, Stage<u64>),
    ) -> anyhow::Result<Self> {
        let pool = builder.grouping(Grouping::Each).start()?;
        let patience = Duration::try_from_secs_f64(options.patience)?;
        Ok(Self {
            before: pool.stats(),
            pool,
            last,
            patience,
            flips: false,
            kills: false,
            leisure: 1,
        })
    }

    /// Asks a new world for `pieces`, in shuffled order and bands, and checks every chunk against
    /// `reference`. Then checks that closing the world frees every slot.
    pub fn round(
        &mut self,
        seed: i64,
        pieces: &[Area],
        reference: &Hashes,
        rng: &mut Rng,
        outcome: &mut Outcome,
    ) -> anyhow::Result<Account> {
        let (over, pauses, chaos_rng) = (AtomicBool::new(false), AtomicU64::new(0), rng.fork());
        let delivered = std::thread::scope(|scope| {
            if self.kills {
                scope.spawn(|| self.chaos(chaos_rng, &over, &pauses));
            }
            let delivered = self.collect(seed, pieces, rng, outcome);
            over.store(true, Relaxed);
            delivered
        });
        outcome.pauses += pauses.into_inner();
        let delivered = delivered?;
        let sum = |hashes: &mut dyn Iterator<Item = &u64>| {
            hashes.fold(0u64, |sum, &it| sum.wrapping_add(it))
        };
        outcome.digest = outcome.digest.wrapping_add(sum(&mut delivered.values()));
        outcome.reference_digest = outcome
            .reference_digest
            .wrapping_add(sum(&mut delivered.keys().map(|it| &reference[it])));
        let wrong: Vec<_> = delivered
            .iter()
            .filter(|it| reference[it.0] != *it.1)
            .map(|it| it.0.to_string())
            .take(8)
            .collect();
        ensure!(
            wrong.is_empty(),
            "round {}: chunks {wrong:?} differ from the reference",
            outcome.rounds
        );

        let start = Instant::now();
        let stats = loop {
            let stats = self.pool.stats();
            if stats.board.used_slots == 0 && stats.board.pinned_slots == 0 {
                break stats;
            }
            ensure!(
                start.elapsed() < self.patience,
                "slots are still taken after the world has closed: {:?}",
                stats.board
            );
            self.pool.drain(DrainBudget::UNLIMITED, drop);
            std::thread::sleep(Duration::from_micros(200));
        };
        let before = std::mem::replace(&mut self.before, stats.clone());
        let tasks = |stats: &Stats| stats.stages.iter().map(|it| it.tasks).sum::<u64>();
        let account =
            Account { tasks: tasks(&stats) - tasks(&before), reruns: stats.reruns - before.reruns };
        let deaths = stats.worker_deaths - before.worker_deaths;
        let on_threads = stats.settings.transport == "threads";
        ensure!(
            on_threads || account.reruns <= deaths,
            "{} reruns for {deaths} deaths",
            account.reruns
        );
        for (phase, count) in &stats.deaths_by_phase {
            *outcome.kills_by_phase.entry(phase.to_string()).or_default() +=
                count - before.deaths_by_phase.get(phase).unwrap_or(&0);
        }
        outcome.kills += if on_threads { account.reruns } else { deaths };
        outcome.tasks += account.tasks;
        outcome.reruns += account.reruns;
        outcome.evictions += stats.evictions - before.evictions;
        outcome.chunks += delivered.len() as u64;
        outcome.rounds += 1;
        Ok(account)
    }

    fn collect(
        &self,
        seed: i64,
        pieces: &[Area],
        rng: &mut Rng,
        outcome: &mut Outcome,
    ) -> anyhow::Result<Hashes> {
        let (world, mut pieces) = (self.pool.world(seed), pieces.to_vec());
        rng.shuffle(&mut pieces);
        let ask =
            |piece: Area, rng: &mut Rng| world.request(self.last, piece, Band::ALL[rng.usize(..3)]);
        let mut tickets =
            pieces.iter().map(|&piece| ask(piece, rng)).collect::<Result<Vec<_>, _>>()?;
        let (mut delivered, mut problem, mut heard) = (Hashes::new(), None, Instant::now());
        while !tickets.is_empty() {
            for _ in (0..24).filter(|_| self.flips) {
                let at = rng.usize(..tickets.len());
                match rng.u32(..1000) {
                    0 => tickets[at] = ask(pieces[at], rng)?,
                    draw => tickets[at].set_band(Band::ALL[draw as usize % 3]),
                }
                outcome.flips += 1;
            }
            self.pool.wait(Duration::from_micros(if self.flips {
                600 * self.leisure.pow(2)
            } else {
                100_000
            }));
            let count = delivered.len();
            self.pool.drain(DrainBudget::UNLIMITED, |event| match event {
                Event::Ready(chunk) => {
                    let hash = chunk.get(self.last).copied().unwrap_or(0);
                    if delivered.insert(chunk.pos(), hash).is_some_and(|earlier| earlier != hash) {
                        problem = Some(format!("{chunk:?} came twice, with different bytes"));
                    }
                }
                other => problem = Some(format!("{other:?}")),
            });
            if let Some(problem) = problem {
                bail!("round {}: {problem}", outcome.rounds);
            }
            (pieces, tickets) =
                pieces.into_iter().zip(tickets).filter(|it| it.1.remaining() > 0).unzip();
            if delivered.len() > count {
                heard = Instant::now();
            } else if heard.elapsed() > self.patience {
                let missing: Vec<_> = pieces
                    .iter()
                    .flat_map(|it| it.positions())
                    .filter(|it| !delivered.contains_key(it))
                    .collect();
                outcome.lost += missing.len().max(1) as u64;
                let (first, stats) = (&missing[..missing.len().min(8)], self.pool.stats());
                bail!(
                    "round {}: {} chunks never came, first {first:?}; {:?}; {:?}",
                    outcome.rounds,
                    missing.len(),
                    stats.board,
                    stats.workers
                );
            }
        }
        Ok(delivered)
    }

    /// Kills and pauses workers at random moments. Most victims have had time to start working.
    fn chaos(&self, mut rng: Rng, over: &AtomicBool, pauses: &AtomicU64) {
        let nap = |rng: &mut Rng, most| std::thread::sleep(Duration::from_micros(rng.u64(..most)));
        let (mut first_seen, mut leisure, mut last) =
            (HashMap::new(), self.leisure, (Instant::now(), 0));
        while !over.load(Relaxed) {
            nap(&mut rng, 3000 * leisure);
            let stats = self.pool.stats();
            // Under an emulator, every worker would be killed within its first tasks.
            if last.0.elapsed() > Duration::from_secs(1) {
                leisure = (leisure << u32::from(stats.tasks() < last.1 + 20)).min(512);
                last = (Instant::now(), stats.tasks());
            }
            let Some(worker) = rng.choice(&stats.workers).filter(|it| it.pid.is_some()) else {
                continue;
            };
            let pid = worker.pid.unwrap_or(0);
            let worked = first_seen.entry(pid).or_insert(false);
            *worked |= worker.busy;
            match rng.u32(..100) {
                0 if *worked => {
                    pids(&self.pool).into_iter().for_each(|pid| _ = signal(pid, Signal::Kill))
                }
                1..20 if signal(pid, Signal::Stop) => {
                    nap(&mut rng, 3000);
                    signal(pid, Signal::Continue);
                    pauses.fetch_add(1, Relaxed);
                }
                draw if *worked || draw > 94 => _ = signal(pid, Signal::Kill),
                _ => {}
            }
        }
    }
}
