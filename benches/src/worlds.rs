//! What a tenth of a pool's worlds cost the others when their stores stall or fail.

use std::path::Path;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use chunkboard::{
    ChunkPos, DrainBudget, Event, Pipeline, Pool, Priority, StageError, StageId, StageOutput,
    Store, Unsaved, View, World,
};
use chunkboard_formats::anvil::{self, Access, AnvilStore, AnvilWorld, GameVersion, WorldSpec};
use chunkboard_voxel::Block;
use chunkboard_worldgen::{BlockEdits, Generator, Settings};
use rustc_hash::FxHashSet;

use crate::report::{Report, Subject};

const DISTANCE: u32 = 2;
const VIEWED: usize = 25;
const DESCRIPTORS: u64 = 256;

#[derive(Clone)]
enum Fault {
    None,
    /// Calls wait for this lock.
    Stalled(Arc<RwLock<()>>),
    Failing,
}

struct Troubled {
    store: AnvilStore,
    fault: Fault,
}

impl Troubled {
    fn call(&self) -> Result<&AnvilStore, StageError> {
        match &self.fault {
            Fault::None => {}
            Fault::Stalled(gate) => drop(gate.read()),
            Fault::Failing => return Err(StageError::new("the disk is gone")),
        }
        Ok(&self.store)
    }
}

impl Store for Troubled {
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool {
        self.store.has(stage, pos)
    }

    fn load(&self, stage: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        self.call()?.load(stage, pos)
    }

    fn saved_stage(&self) -> Option<StageId> {
        self.store.saved_stage()
    }

    fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
        self.call()?.save(chunks)
    }
}

/// Every world gets a viewer and an edit. Returns the seconds until nine in ten, those that never
/// have the fault, have their chunks and have saved.
fn sample(folder: &Path, count: usize, fault: &Fault) -> anyhow::Result<f64> {
    let mut pipeline = Pipeline::builder("server");
    let generator = Generator::new(Settings::flat_preset())?;
    let stages = generator.add_stages(&mut pipeline);
    let records =
        anvil::add_stage(&mut pipeline, stages.merge, stages.light, GameVersion::default());
    let pool = Pool::builder(pipeline.build()?).priority(Priority::Normal).start()?;
    let is_sound = |nth: usize| !nth.is_multiple_of(10);
    let open = |nth: usize| -> anyhow::Result<World> {
        let spec = WorldSpec::new(1, generator.height(), ());
        let files =
            AnvilWorld::create(folder.join(nth.to_string()), &spec, Access::Exclusive, || [0; 3])?;
        let store = AnvilStore::new(files, stages.merge, stages.light).saving(records);
        let fault = if is_sound(nth) { Fault::None } else { fault.clone() };
        Ok(pool.world_with_store(1, Troubled { store, fault })?)
    };
    let worlds = (0..count).map(open).collect::<anyhow::Result<Vec<_>>>()?;
    let sound =
        || worlds.iter().enumerate().filter(|&(nth, _)| is_sound(nth)).map(|(_, world)| world);
    let stall = if let Fault::Stalled(gate) = fault { Some(gate.write()) } else { None };

    let start = Instant::now();
    let watch = |world: &World| world.viewer((0, 0), [View::new(stages.light, DISTANCE)]);
    let _viewers = worlds.iter().map(watch).collect::<Result<Vec<_>, _>>()?;
    let sound_ids: FxHashSet<_> = sound().map(World::id).collect();
    let mut missing = VIEWED * sound_ids.len();
    while missing > 0 {
        ensure!(pool.wait(Duration::from_secs(60)), "{missing} chunks never came");
        let mut failed = None;
        pool.drain(DrainBudget::UNLIMITED, |event| match event {
            Event::Ready(chunk) if sound_ids.contains(&chunk.world()) => missing -= 1,
            Event::Failed { world, failure, .. } if sound_ids.contains(&world) => {
                failed = Some(failure)
            }
            _ => {}
        });
        if let Some(failure) = failed {
            bail!(failure);
        }
    }
    for world in &worlds {
        let mut edits = BlockEdits::new();
        edits.set_block([8, fastrand::i32(10..200), 8], Block::STONE);
        world.edit(edits.into_edits(stages.merge))?;
        world.start_save();
        pool.drain(DrainBudget::UNLIMITED, drop);
    }
    let saved = std::thread::scope(|scope| {
        let saving = scope.spawn(|| sound().try_for_each(World::save));
        while !saving.is_finished() {
            pool.wait(Duration::from_millis(2));
            pool.drain(DrainBudget::UNLIMITED, drop);
        }
        saving.join()
    });
    let seconds = start.elapsed().as_secs_f64();
    drop(stall);
    ensure!(matches!(saved, Ok(Ok(()))), "a sound world was not saved: {saved:?}");
    Ok(seconds)
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = Rlimit { current: Some(DESCRIPTORS), ..getrlimit(Resource::Nofile) };
        setrlimit(Resource::Nofile, limit)?;
    }
    let folder = tempfile::tempdir()?;
    let count = report.size(200, 1000);
    // This one leaves saved chunks for the others to load.
    sample(folder.path(), count, &Fault::None)?;
    let subject = |name, fault| -> Subject<f64> {
        let folder = folder.path();
        (name, Box::new(move || sample(folder, count, &fault)))
    };
    let subjects = vec![
        subject("no-faults", Fault::None),
        subject("stalled", Fault::Stalled(Arc::default())),
        subject("failing", Fault::Failing),
    ];
    report.compare(("tenth-troubled", "seconds"), report.size(1, 3), subjects)?;
    report.note(format!(
        "{count} flat worlds in region files, with at most {DESCRIPTORS} descriptors. The time until the nine in ten with no fault each have {VIEWED} viewed chunks, and have saved an edit."
    ));
    Ok(())
}
