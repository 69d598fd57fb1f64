//! Finding a stage whose output depends on more than its inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use chunkboard_board::Band;
use chunkboard_stepper::exec::{Kind, Payload};
use chunkboard_stepper::{
    Area, ChunkPos, Evaluator, FeatureRng, Grouping, Pipeline, RngKind, StageId,
};

use crate::api::pool::Pool;
use crate::channel::event::{DrainBudget, Event};
use crate::policy::cone::grown;
use crate::types::error::Error;
use crate::types::ids::Place;
use crate::types::options::{Priority, Transport};

/// Why a [`PurityCheck`] failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Impurity {
    /// The earliest stage whose outputs differed between two runs, and the first place.
    #[error(
        "stage \"{stage}\" is not pure: its output at {pos} differs between runs with 1 and {workers} workers"
    )]
    #[non_exhaustive]
    Differs {
        /// The stage.
        stage: String,
        /// Where.
        pos: ChunkPos,
        /// The workers of the run that differed from the first.
        workers: usize,
    },
    /// The earliest stage whose output in worker processes is not what it is in the checking one, as
    /// when it reads a global that `main` fills in after [`worker_main`](crate::worker_main).
    #[error(
        "stage \"{stage}\" is not pure: its output at {pos} differs between this process and worker \
         processes; it may read something that only this one has set up"
    )]
    #[non_exhaustive]
    DiffersInProcesses {
        /// The stage.
        stage: String,
        /// Where.
        pos: ChunkPos,
    },
    /// A stage that gave another result when it was run again on the very same inputs, as one does
    /// that changes them behind a `Mutex`. The pool runs a task again whenever it has evicted it.
    #[error(
        "stage \"{stage}\" is not pure: running it again on the same inputs changes the result at {pos}"
    )]
    #[non_exhaustive]
    Unrepeatable {
        /// The stage.
        stage: String,
        /// Where its output, or one made from it, changed.
        pos: ChunkPos,
    },
    /// The pipeline could not be run or compared.
    #[error(transparent)]
    Run(#[from] Error),
}

/// A hash of each output, by its stage's place in the order of running, that stage's name, and its chunk.
type Hashes = BTreeMap<(usize, String, ChunkPos), u64>;

type Fingerprint = Box<dyn Fn(&Pipeline, Payload<'_>, &mut DefaultHasher) -> Option<()>>;

/// Runs a pipeline several times, with shuffled requests and different worker counts, and compares
/// every output. It then runs each stage again on the inputs that it had, with every output in
/// memory. For tests.
///
/// ```
/// # use chunkboard::{Area, Pipeline, PurityCheck};
/// # fn my_pipeline() -> Pipeline {
/// #     let mut pipeline = Pipeline::builder("mine");
/// #     pipeline.stage("x").plain(|task, x: &mut i32| { *x = task.pos().x; Ok(()) });
/// #     pipeline.build().unwrap()
/// # }
/// PurityCheck::new(my_pipeline).run(42, Area::square((0, 0), 3)).unwrap();
/// ```
#[must_use]
pub struct PurityCheck<F> {
    build: F,
    memory: usize,
    context: Vec<u8>,
    transport: Transport,
    values: Vec<(String, Fingerprint)>,
}

impl<F: Fn() -> Pipeline> PurityCheck<F> {
    /// `build` is called for each run, so that whatever it sets up is set up anew.
    pub fn new(build: F) -> Self {
        Self {
            build,
            memory: 1 << 30,
            context: Vec::new(),
            transport: Transport::Threads,
            values: Vec::new(),
        }
    }

    /// Also compares the values of the stage called `stage`. Those of other value stages are only
    /// noticed through the stages that read them.
    pub fn comparing<T: Hash + 'static>(mut self, stage: &str) -> Self {
        let name = String::from(stage);
        let hash: Fingerprint = Box::new(move |pipeline, payload, hasher| {
            pipeline.stage::<T>(&name)?.view(payload).map(|value| value.hash(hasher))
        });
        self.values.push((stage.into(), hash));
        self
    }

    /// Each run's memory budget. Default: 1 GiB.
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// The [context](crate::Task::context) of the worlds that it opens.
    pub fn context(self, context: impl Into<Vec<u8>>) -> Self {
        Self { context: context.into(), ..self }
    }

    /// What its workers are. Default: threads. The last part of the check is always on the caller's.
    /// The outputs of processes must also be those of the caller's own.
    pub fn transport(self, transport: Transport) -> Self {
        Self { transport, ..self }
    }

    /// Checks every stage over `area`, and over as much around it as other stages read.
    ///
    /// # Errors
    /// If outputs differ, a stage fails, or nothing can be compared.
    pub fn run(&self, seed: i64, area: Area) -> Result<(), Impurity> {
        let first = self.outputs(seed, area, 1)?;
        for workers in [2, 3, 8, 16] {
            let other = self.outputs(seed, area, workers)?;
            if let Some(((_, stage, pos), _)) =
                first.iter().find(|(key, hash)| other.get(key) != Some(hash))
            {
                return Err(Impurity::Differs { stage: stage.clone(), pos: *pos, workers });
            }
        }
        self.run_again(seed, area)?;
        let has_processes = matches!(
            self.transport,
            Transport::Processes | Transport::Program(_) | Transport::Command(..)
        );
        if has_processes { self.compare_with_own(seed, &first) } else { Ok(()) }
    }

    /// Worker processes all start alike, so they agree with each other even on what they lack.
    fn compare_with_own(&self, seed: i64, theirs: &Hashes) -> Result<(), Impurity> {
        let pipeline = (self.build)();
        let mut evaluator = Evaluator::new(&pipeline, seed).with_context(&*self.context);
        for (&(_, ref name, pos), &hash) in theirs {
            let own = pipeline.stage_id(name.as_str()).and_then(|stage| {
                self.hash(&pipeline, stage, evaluator.payload(stage, pos).ok()?).ok()
            });
            if own != Some(hash) {
                return Err(Impurity::DiffersInProcesses { stage: name.clone(), pos });
            }
        }
        Ok(())
    }

    /// From the last stage down, so that each meets the very values that it has read before.
    fn run_again(&self, seed: i64, area: Area) -> Result<(), Impurity> {
        let pipeline = (self.build)();
        let (requests, mut evaluator) = (
            self.requests(&pipeline, area)?,
            Evaluator::new(&pipeline, seed).with_context(&*self.context),
        );
        let hashes = |evaluator: &mut Evaluator| {
            let hash = |&(stage, pos): &Place| {
                self.hash(&pipeline, stage, evaluator.payload(stage, pos).ok()?).ok()
            };
            requests.iter().map(hash).collect::<Vec<_>>()
        };
        let first = hashes(&mut evaluator);
        for &stage in pipeline.graph().order().iter().rev() {
            evaluator.forget_from(stage);
            if let Some(nth) = hashes(&mut evaluator).iter().zip(&first).position(|it| it.0 != it.1)
            {
                let stage = pipeline.stage_name(stage).into();
                return Err(Impurity::Unrepeatable { stage, pos: requests[nth].1 });
            }
        }
        Ok(())
    }

    fn hash(
        &self,
        pipeline: &Pipeline,
        stage: StageId,
        payload: Payload<'_>,
    ) -> Result<u64, Error> {
        let (name, mut hasher) = (pipeline.stage_name(stage), DefaultHasher::new());
        payload.bytes().hash(&mut hasher);
        let compared = self.values.iter().find(|it| it.0 == name);
        if compared.is_some_and(|(_, hash)| hash(pipeline, payload, &mut hasher).is_none()) {
            return Err(Error::Invalid(format!(
                "stage \"{name}\" does not make the type given to comparing()"
            )));
        }
        Ok(hasher.finish())
    }

    /// The outputs that can be compared.
    fn requests(&self, pipeline: &Pipeline, area: Area) -> Result<Vec<Place>, Error> {
        let (graph, mut requests) = (pipeline.graph(), BTreeSet::new());
        let compared = |name: &str| self.values.iter().find(|it| it.0 == name);
        for reach in pipeline.stage_ids().flat_map(|stage| graph.cone(stage)) {
            let (info, far) = (&graph[reach.stage], reach.far);
            if info.kind != Kind::Value || compared(&info.name).is_some() {
                let around = graph.project(reach.stage, grown(area, far));
                requests.extend(
                    around
                        .positions()
                        .filter(|&pos| pipeline.limit().contains(pos))
                        .map(|pos| (reach.stage, pos)),
                );
            }
        }
        if let Some((name, _)) =
            self.values.iter().find(|it| pipeline.stage_id(it.0.as_str()).is_none())
        {
            return Err(Error::Invalid(format!("there is no stage \"{name}\" to compare")));
        } else if requests.is_empty() {
            return Err(Error::Invalid(
                "nothing can be compared; name value stages with comparing()".into(),
            ));
        }
        Ok(Vec::from_iter(requests))
    }

    /// A hash of each output, earliest stage first.
    fn outputs(&self, seed: i64, area: Area, workers: usize) -> Result<Hashes, Error> {
        let pipeline = (self.build)();
        let (graph, mut requests) = (pipeline.graph(), self.requests(&pipeline, area)?);
        let mut rng = FeatureRng::new(RngKind::ChaCha8, workers as i64);
        requests.sort_by_cached_key(|_| rng.next_u32());

        let pool = Pool::builder(pipeline.clone())
            .workers(workers)
            .transport(self.transport.clone())
            .memory(self.memory)
            .priority(Priority::Normal);
        let pool = pool
            .grouping(if workers.is_multiple_of(2) { Grouping::Each } else { Grouping::All })
            .start()?;
        if let Some(why) = pool.stats().settings.fallback {
            return Err(Error::Invalid(format!("the check has no worker processes: {why}")));
        }
        let world = pool.world_builder(seed).context(&*self.context).open()?;
        let request = |&(stage, pos): &Place| world.request(stage, pos, Band::Idle);
        let _tickets = requests.iter().map(request).collect::<Result<Vec<_>, _>>()?;
        let (mut hashes, mut error) = (BTreeMap::new(), None);
        while hashes.len() < requests.len() && error.is_none() {
            pool.wait(Duration::MAX);
            pool.drain(DrainBudget::UNLIMITED, |event| match event {
                Event::Ready(chunk) => {
                    let (stage, name) = (chunk.stage(), pipeline.stage_name(chunk.stage()));
                    let place = graph.order().iter().position(|&it| it == stage).unwrap_or(0);
                    match self.hash(&pipeline, stage, chunk.payload()) {
                        Ok(hash) => _ = hashes.insert((place, name.into(), chunk.pos()), hash),
                        Err(why) => error = Some(why),
                    }
                }
                Event::Failed { failure, .. } => error = Some(failure.into()),
                Event::Broken { reason } => error = Some(Error::Broken(reason)),
                _ => {}
            });
        }
        error.map_or(Ok(hashes), Err)
    }
}
