//! Values that are built once for each world, in each process that runs its tasks.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{StageError, Task};

/// The most worlds whose values are kept. Those of others are built again when next needed.
const KEPT: usize = 64;

type Build<T> = Box<dyn Fn(i64, &[u8]) -> Result<T, StageError> + Send + Sync>;

struct Built<T> {
    seed: i64,
    context: Box<[u8]>,
    value: Arc<T>,
}

struct Values<T> {
    build: Build<T>,
    /// The one used last comes last.
    kept: Mutex<Vec<Arc<Built<T>>>>,
}

/// What a worker used last, and from where, so that most tasks take no lock.
type Latest<T> = Option<(Arc<Values<T>>, Arc<Built<T>>)>;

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
pub struct PerWorld<T>(Arc<Values<T>>);

impl<T: Any + Send + Sync> PerWorld<T> {
    /// `build` gets a world's seed and context, and must be pure. No worker waits for another, so
    /// several may build a new world's value at once; one of those is kept.
    pub fn new(
        build: impl Fn(i64, &[u8]) -> Result<T, StageError> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Values { build: Box::new(build), kept: Mutex::default() }))
    }

    /// The value for a task's world. Those of the last 64 worlds are kept, beside the memory budget.
    ///
    /// # Errors
    /// Those of the function that builds it.
    pub fn get(&self, task: &Task<'_>) -> Result<Arc<T>, StageError> {
        let fits = |it: &Built<T>| it.seed == task.seed() && *it.context == *task.context();
        let mut latest = task.scratch(Latest::<T>::default);
        if let Some((_, built)) =
            latest.as_ref().filter(|it| Arc::ptr_eq(&it.0, &self.0) && fits(&it.1))
        {
            return Ok(built.value.clone());
        }
        let kept_or = |new: Option<Arc<Built<T>>>| {
            let mut kept = self.0.kept.lock().unwrap_or_else(PoisonError::into_inner);
            let built = kept.iter().position(|it| fits(it)).map(|at| kept.remove(at)).or(new)?;
            kept.push(built.clone());
            let oldest = (kept.len() > KEPT).then(|| kept.remove(0));
            drop((kept, oldest));
            Some(built)
        };
        let built = match kept_or(None) {
            Some(built) => built,
            None => {
                let (seed, context) = (task.seed(), task.context());
                let value = Arc::new((self.0.build)(seed, context)?);
                let new = Arc::new(Built { seed, context: context.into(), value });
                kept_or(Some(new.clone())).unwrap_or(new)
            }
        };
        Ok(latest.insert((self.0.clone(), built)).1.value.clone())
    }
}

impl<T> Clone for PerWorld<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for PerWorld<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PerWorld")
    }
}
