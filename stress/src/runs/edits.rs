//! `edits`: threads that edit, ask and save at once, behind a store that is slow and sometimes fails.
//!
//! Every edit adds 1, so a result must lie between the edits made before its request and all so far.

use std::collections::HashMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use chunkboard::{
    Area, Band, ChunkPos, DrainBudget, Edit, Error, Event, Pool, Stage, StageError, StageId,
    StageOutput, Store, Unsaved, View, World,
};
use chunkboard_stress::chaos::{Signal, pids, signal};
use chunkboard_stress::recipe::Recipe;
use fastrand::Rng;

use crate::outcome::Outcome;
use crate::rig::{builder, least_memory};
use crate::{Options, Transport};

const RADIUS: u32 = 6;
const CALLS: usize = 300;

#[derive(Clone)]
struct Shelf {
    ground: Stage<u64>,
    chunks: Arc<Mutex<HashMap<ChunkPos, u64>>>,
    is_failing: Arc<AtomicBool>,
    has_gone_back: Arc<AtomicBool>,
}

impl Store for Shelf {
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool {
        stage == self.ground.id()
            && (pos.x % 2 == 0 || self.chunks.lock().is_ok_and(|it| it.contains_key(&pos)))
    }

    fn load(&self, _: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        let found = self.chunks.lock().map_err(StageError::new)?.get(&pos).copied();
        std::thread::yield_now();
        Ok(found.map(|it| StageOutput::new(self.ground, Box::new(it))))
    }

    fn saved_stage(&self) -> Option<StageId> {
        Some(self.ground.id())
    }

    fn save(&self, unsaved: &[Unsaved<'_>]) -> Result<(), StageError> {
        std::thread::sleep(Duration::from_micros(fastrand::u64(..300)));
        if self.is_failing.load(SeqCst) && fastrand::u8(..8) == 0 {
            return Err(StageError::new("the disk is busy"));
        }
        let mut chunks = self.chunks.lock().map_err(StageError::new)?;
        for (pos, &new) in unsaved.iter().filter_map(|it| Some((it.pos(), it.get(self.ground)?))) {
            self.has_gone_back
                .fetch_or(chunks.insert(pos, new).is_some_and(|old| old > new), SeqCst);
        }
        Ok(())
    }
}

/// By position, the calls to edit it that have begun, and those that have returned.
struct Counts(HashMap<ChunkPos, [AtomicU64; 2]>);

impl Counts {
    fn around(&self, pos: ChunkPos, which: usize) -> u64 {
        Area::square(pos, 1)
            .positions()
            .filter_map(|it| self.0.get(&it))
            .map(|it| it[which].load(SeqCst))
            .sum()
    }
}

fn play(
    world: &World,
    (ground, asked): (Stage<u64>, &[Stage<u64>]),
    counts: &Counts,
    mut rng: Rng,
) -> anyhow::Result<()> {
    for _ in 0..CALLS {
        let reach = -(RADIUS as i32)..=RADIUS as i32;
        let pos = ChunkPos::new(rng.i32(reach.clone()), rng.i32(reach));
        match rng.u8(..40) {
            0 => match world.save() {
                Ok(()) | Err(Error::Unsaved(_)) => {}
                Err(other) => return Err(other.into()),
            },
            1..20 => {
                counts.0[&pos][0].fetch_add(1, SeqCst);
                world.edit([Edit::rewrite(ground, pos, |old| Ok(Box::new(old + 1)))])?;
                counts.0[&pos][1].fetch_add(1, SeqCst);
            }
            _ => {
                let (least, stage) = (counts.around(pos, 1), asked[rng.usize(..asked.len())]);
                // The twin makes the two share, or compete for, one task.
                let [mut pending, twin] =
                    [(); 2].map(|()| world.fetch(stage, pos, Band::ALL[rng.usize(..3)]));
                let _twin = rng.bool().then_some(twin);
                let got = *pending
                    .as_mut()
                    .map_err(|it| anyhow::anyhow!("{it}"))?
                    .wait_timeout(Duration::from_secs(60))?;
                ensure!(
                    (least..=counts.around(pos, 0)).contains(&got),
                    "{pos} came with {got} edits, after {least}"
                );
            }
        }
    }
    Ok(())
}

fn round(pool: &Pool, rng: &mut Rng, outcome: &mut Outcome) -> anyhow::Result<()> {
    let [ground, sum, carried, taken] =
        ["ground", "sum", "carried", "taken"].map(|it| pool.pipeline().stage::<u64>(it));
    let (ground, sum) = ground.zip(sum).context("the stages are missing")?;
    let asked: Vec<_> = [Some(sum), carried, taken].into_iter().flatten().collect();
    let (chunks, has_gone_back) = Default::default();
    let shelf = Shelf { ground, chunks, is_failing: Arc::new(true.into()), has_gone_back };
    let world = pool.world_with_store(0, shelf.clone())?;
    let counts = Counts(
        Area::square((0, 0), RADIUS).positions().map(|pos| (pos, Default::default())).collect(),
    );
    let (mut viewer, mut seen) =
        (world.viewer((0, 0), [View::new(asked[asked.len() - 1], 2)])?, HashMap::new());
    std::thread::scope(|scope| {
        let (world, stages, counts) = (&world, (ground, &asked[..]), &counts);
        let players = [(); 3]
            .map(|()| rng.fork())
            .map(|rng| scope.spawn(move || play(world, stages, counts, rng)));
        while !players.iter().all(|it| it.is_finished()) {
            let (mut problem, _) = (None, pool.wait(Duration::from_millis(1)));
            pool.drain(DrainBudget::UNLIMITED, |event| match event {
                Event::Ready(chunk) => {
                    let got = chunk.get(stages.1[stages.1.len() - 1]).copied();
                    problem = problem.take().or((seen.insert(chunk.pos(), got) > Some(got))
                        .then(|| format!("{chunk:?} went back")));
                }
                Event::Left { .. } | Event::SaveFailed { .. } => {}
                other => problem = Some(format!("{other:?}")),
            });
            if let Some(problem) = problem {
                bail!(problem);
            }
            // Views go before requests, and would starve them on a small board if they never rested.
            if rng.u8(..50) == 0 {
                viewer.move_to((rng.i32(-1..2), 0));
            }
            let victim = rng.choice(pids(pool)).filter(|_| rng.u8(..30) == 0);
            outcome.kills += u64::from(victim.is_some_and(|pid| signal(pid, Signal::Kill)));
        }
        players.into_iter().try_for_each(|it| it.join().ok().context("a player panicked")?)
    })?;
    shelf.is_failing.store(false, SeqCst);
    // A failure that was decided just before that may still be on its way.
    world.save().or_else(|_| world.save())?;
    world.close().wait()?;
    pool.drain(DrainBudget::UNLIMITED, drop);

    let chunks = shelf.chunks.lock().ok().context("the store panicked")?;
    for (pos, [made, _]) in &counts.0 {
        let (made, saved) = (made.load(SeqCst), chunks.get(pos).copied().unwrap_or(0));
        outcome.lost += made.saturating_sub(saved);
        outcome.duplicated += saved.saturating_sub(made);
        (outcome.digest, outcome.reference_digest) =
            (outcome.digest + saved, outcome.reference_digest + made);
    }
    *outcome.extra.entry("edits").or_default() = outcome.reference_digest;
    ensure!(
        outcome.lost + outcome.duplicated == 0,
        "round {}: the store does not have each edit once",
        outcome.rounds
    );
    ensure!(
        !shelf.has_gone_back.load(SeqCst),
        "round {}: a saved chunk was replaced by an older one",
        outcome.rounds
    );
    outcome.rounds += 1;
    Ok(())
}

pub fn run(options: &Options, outcome: &mut Outcome) -> anyhow::Result<()> {
    let (mut rng, start) = (Rng::with_seed(options.seed), Instant::now());
    let transport = options.transport.unwrap_or(Transport::Threads);
    let recipe = Recipe::Sums { unshared: transport == Transport::Threads };
    let (pool, _) = builder(&recipe, transport, options.workers.unwrap_or(4).into())?;
    loop {
        for times_least in [4, 10, 1000] {
            let pool = pool.clone().memory(least_memory(&pool) * times_least).start()?;
            round(&pool, &mut rng, outcome)?;
            let stats = pool.shutdown()?;
            outcome.tasks += stats.tasks();
            outcome.evictions += stats.evictions;
        }
        if outcome.has_reached(options, start, 1.0) {
            return Ok(());
        }
    }
}
