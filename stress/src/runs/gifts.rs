//! `gifts`: an engine as the guide describes it, on real threads. Its store has every other chunk and
//! sometimes fails, its last stage is handed over once, and it unloads what leaves.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use chunkboard::{
    Area, ChunkPos, DrainBudget, Event, Gift, Pipeline, Pool, Priority, Stage, StageError, StageId,
    StageOutput, Store, View, World,
};
use fastrand::Rng;

use crate::Options;
use crate::outcome::Outcome;

const DISTANCE: u32 = 3;
const STEPS: usize = 400;

/// A chunk says where it is, and whether it was loaded.
type Made = (ChunkPos, bool);

fn is_saved(pos: ChunkPos) -> bool {
    (pos.x + pos.z) % 2 == 0
}

struct Disk {
    light: Stage<Made>,
    /// Relaxed: it guards no data.
    is_failing: Arc<AtomicBool>,
}

impl Store for Disk {
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool {
        stage == self.light.id() && (is_saved(pos) || pos.x % 3 == 0)
    }

    fn load(&self, _: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        if self.is_failing.load(Relaxed) && fastrand::u8(..50) == 0 {
            return Err(StageError::new("the disk is busy"));
        }
        Ok(is_saved(pos).then(|| StageOutput::new(self.light, Box::new((pos, true)))))
    }
}

struct Game<'a> {
    pool: &'a Pool,
    world: World,
    finished: Stage<Gift<Made>>,
    loaded: HashMap<ChunkPos, Made>,
}

impl Game<'_> {
    fn tick(&mut self, most: usize, outcome: &mut Outcome) -> anyhow::Result<()> {
        let mut unexpected = None;
        self.pool.drain(DrainBudget::new(Duration::MAX, most), |event| match event {
            Event::Ready(chunk) => {
                if let Some(made) = chunk.get(self.finished).and_then(Gift::take) {
                    outcome.chunks += 1;
                    outcome.duplicated +=
                        u64::from(self.loaded.insert(chunk.pos(), made).is_some());
                }
            }
            Event::Left { pos, .. } => {
                self.loaded.remove(&pos);
                self.world.unload(pos);
            }
            Event::Failed { failure, .. } if failure.is_load() => {}
            other => unexpected = Some(other),
        });
        match unexpected {
            Some(event) => bail!("{event:?}"),
            None => Ok(()),
        }
    }
}

fn round(
    game: &mut Game,
    rng: &mut Rng,
    is_failing: &AtomicBool,
    options: &Options,
    outcome: &mut Outcome,
) -> anyhow::Result<()> {
    let place = || game.world.viewer((0, 0), [View::new(game.finished, DISTANCE)]);
    let mut players = [place()?, place()?];
    for _ in 0..STEPS {
        players[rng.usize(..2)].move_to((rng.i32(-6..=6), rng.i32(-1..=1)));
        std::thread::sleep(Duration::from_micros(rng.u64(..400)));
        game.tick(rng.usize(..100), outcome)?;
    }
    is_failing.store(false, Relaxed);
    let views = players.iter().map(|player| Area::square(player.pos(), DISTANCE));
    let wanted: HashSet<_> = views.flat_map(Area::positions).collect();
    while game.loaded.len() != wanted.len()
        || wanted.iter().any(|pos| !game.loaded.contains_key(pos))
    {
        if !game.pool.wait(Duration::from_secs_f64(options.patience)) {
            outcome.lost =
                wanted.iter().filter(|pos| !game.loaded.contains_key(pos)).count() as u64;
            bail!("{} chunks in view never came", outcome.lost);
        }
        game.tick(usize::MAX, outcome)?;
    }
    ensure!(outcome.duplicated == 0, "{} chunks were given twice", outcome.duplicated);
    outcome.digest +=
        game.loaded.iter().filter(|&(&pos, &made)| made == (pos, is_saved(pos))).count() as u64;
    outcome.reference_digest += wanted.len() as u64;
    ensure!(outcome.digest == outcome.reference_digest, "a saved chunk was generated anew");
    Ok(())
}

pub fn run(options: &Options, outcome: &mut Outcome) -> anyhow::Result<()> {
    let start = Instant::now();
    let mut rng = Rng::with_seed(options.seed);
    let mut pipeline = Pipeline::builder("engine");
    let light = pipeline.stage("light").value(64, |task| Ok((task.pos(), false)));
    let finished = pipeline.stage("finished").handed_over_once(light, |_| 64);
    let builder = Pool::builder(pipeline.build()?).workers(options.workers.unwrap_or(4).into());
    let builder = builder.priority(Priority::Normal);
    loop {
        let pool = builder.clone().start()?;
        let is_failing = Arc::new(AtomicBool::new(rng.bool()));
        let world = pool.world_with_store(0, Disk { light, is_failing: is_failing.clone() })?;
        let mut game = Game { pool: &pool, world, finished, loaded: HashMap::new() };
        round(&mut game, &mut rng, &is_failing, options, outcome)?;
        outcome.tasks += pool.stats().tasks();
        outcome.rounds += 1;
        if outcome.has_reached(options, start, 1.0) {
            return Ok(());
        }
    }
}
