//! Values that are built once for each world, in each process that runs its tasks.

use std::any::Any;
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use crate::exec::SharedValue;
use crate::{StageError, Task};

type Build<T> = Arc<dyn Fn(i64, &[u8]) -> Result<T, StageError> + Send + Sync>;

/// What every [`PerWorld`] has built for one world. Whoever runs the world's tasks keeps this for as
/// long as the world lives. It is a list that only grows, so reading it takes no lock.
#[derive(Default)]
pub struct WorldValues(OnceLock<Box<Built>>);

struct Built {
    by: u64,
    value: SharedValue,
    rest: WorldValues,
}

impl WorldValues {
    fn get(&self, by: u64) -> Option<&SharedValue> {
        let mut all = std::iter::successors(self.0.get(), |built| built.rest.0.get());
        all.find(|built| built.by == by).map(|built| &built.value)
    }

    /// Returns the value that is kept, which is another worker's if that came first.
    fn keep(&self, by: u64, value: SharedValue) -> &SharedValue {
        let new = || Box::new(Built { by, value: value.clone(), rest: Self::default() });
        let mut built = self.0.get_or_init(new);
        while built.by != by {
            built = built.rest.0.get_or_init(new);
        }
        &built.value
    }
}

/// A value for each world that is too costly to build in every task, such as an engine's generator.
/// It is made from the world's seed and [context](Task::context). Clones share the values.
///
/// ```
/// # use chunkboard_stepper::{Evaluator, PerWorld, Pipeline};
/// let sea_level = PerWorld::new(|_seed, context| Ok(if context == b"nether" { 32 } else { 63 }));
/// let mut pipeline = Pipeline::builder("seas");
/// let sea = pipeline.stage("sea").plain(move |task, level: &mut i32| {
///     *level = *sea_level.get(task)?;
///     Ok(())
/// });
/// let mut nether = Evaluator::new(&pipeline.build()?, 1).with_context("nether");
/// assert_eq!(*nether.get(sea, (0, 0))?, 32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct PerWorld<T> {
    id: u64,
    build: Build<T>,
}

impl<T: Any + Send + Sync> PerWorld<T> {
    /// `build` gets a world's seed and context, and must be pure. No worker waits for another, so
    /// several may build a new world's value at once; one of those is kept.
    pub fn new(
        build: impl Fn(i64, &[u8]) -> Result<T, StageError> + Send + Sync + 'static,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        // Relaxed: the ids need only differ.
        Self { id: NEXT_ID.fetch_add(1, Relaxed), build: Arc::new(build) }
    }

    /// The value for a task's world. It is kept beside the memory budget until the last world with
    /// that seed and context has closed; in a worker process, until its next call of this after that.
    ///
    /// # Errors
    /// Those of the function that builds it.
    pub fn get(&self, task: &Task<'_>) -> Result<Arc<T>, StageError> {
        let values = task.job.executor.world_values();
        let value = match values.get(self.id) {
            Some(value) => value,
            None => values.keep(self.id, Arc::new((self.build)(task.seed(), task.context())?)),
        };
        Ok(value.clone().downcast().expect("an id has one type"))
    }
}

impl<T> Clone for PerWorld<T> {
    fn clone(&self) -> Self {
        Self { id: self.id, build: self.build.clone() }
    }
}

impl<T> fmt::Debug for PerWorld<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PerWorld")
    }
}
