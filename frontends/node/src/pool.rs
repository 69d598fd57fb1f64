//! The pool.

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use chunkboard::{ChunkPos, DrainBudget, Event, Pool, Transport};
use chunkboard_builtin::{Builtin, Code, Error, Recipe};
use napi::Env;
use napi::bindgen_prelude::{AsyncTask, BufferSlice};
use napi_derive::napi;

use crate::job::{Job, job};
use crate::throw;
use crate::wake::{Callback, Watch, waker};
use crate::world::NativeWorld;

#[napi(object)]
pub struct Options {
    pub config: Option<String>,
    pub game_version: Option<String>,
    pub workers: Option<u32>,
    pub memory: Option<f64>,
    /// Without one, the workers are threads.
    pub program: Option<String>,
}

/// A drained event.
#[napi(object, object_from_js = false)]
pub struct Delivery<'env> {
    pub kind: &'static str,
    pub world: f64,
    pub payload: Option<String>,
    pub x: i32,
    pub z: i32,
    pub data: Option<BufferSlice<'env>>,
    pub message: Option<String>,
}

#[napi]
pub struct NativePool {
    /// Written only to take the pool out, when no job is reading.
    pool: Arc<RwLock<Option<Pool>>>,
    builtin: Builtin,
    callback: Arc<Callback>,
    /// A pending job keeps `self` borrowed.
    watch: RefCell<Option<Watch>>,
}

/// `callback` gets 0 for the drain, or a request's number.
#[napi(catch_unwind)]
pub fn start_pool(options: Options, callback: Callback) -> AsyncTask<Job<NativePool>> {
    job(move || {
        let config = options.config.as_deref().map(Path::new);
        let (pipeline, builtin) =
            Recipe::read(config, options.game_version.as_deref())?.pipeline()?;
        let transport =
            options.program.map_or(Transport::Threads, |it| Transport::Program(it.into()));
        let mut pool = Pool::builder(pipeline).transport(transport);
        pool = options.workers.into_iter().fold(pool, |pool, count| pool.workers(count as usize));
        pool = options.memory.into_iter().fold(pool, |pool, bytes| pool.memory(bytes as usize));
        let (pool, callback) = (pool.start()?, Arc::new(callback));
        let watch = Watch::start(pool.ready_fd()?, waker(&callback, 0.0));
        let watch = Some(watch.map_err(|error| Error::new(Code::System, error))?).into();
        Ok(NativePool { pool: Arc::new(Some(pool).into()), builtin, callback, watch })
    })
}

fn with<T>(
    pool: &RwLock<Option<Pool>>,
    then: impl FnOnce(&Pool) -> Result<T, Error>,
) -> Result<T, Error> {
    let pool = pool.try_read().ok();
    then(pool.as_ref().and_then(|it| it.as_ref()).ok_or(chunkboard::Error::Stopped)?)
}

fn stop(pool: &RwLock<Option<Pool>>) -> Result<(), Error> {
    // The lock is held throughout, so that an exit waits for a close that is under way.
    let mut pool = pool.write().unwrap_or_else(PoisonError::into_inner);
    Ok(pool.take().map_or(Ok(()), |pool| pool.shutdown().map(drop))?)
}

#[napi]
impl NativePool {
    #[napi(catch_unwind)]
    pub fn open_world(
        &self,
        seed: Option<String>,
        folder: Option<String>,
    ) -> AsyncTask<Job<NativeWorld>> {
        let (pool, builtin, callback) =
            (self.pool.clone(), self.builtin.clone(), self.callback.clone());
        job(move || {
            with(&pool, |pool| {
                let seed = seed.as_deref().map(chunkboard::parse_seed);
                let world = builtin.open_world(pool, seed, folder.as_deref().map(Path::new))?;
                Ok(NativeWorld::new(world, pool.pipeline().clone(), builtin, callback))
            })
        })
    }

    /// The most urgent event. The caller keeps the budget, so that its own handling counts.
    #[napi(catch_unwind)]
    pub fn take<'env>(&self, env: &'env Env) -> napi::Result<Option<Delivery<'env>>> {
        let taken = with(&self.pool, |pool| {
            let mut taken = None;
            pool.drain(DrainBudget::UNLIMITED.at_most(1), |event| taken = Some(event));
            Ok(taken.map(|event| (event, pool.pipeline().clone())))
        });
        let Some((event, pipeline)) = taken.map_err(throw)? else { return Ok(None) };
        let trouble =
            |kind, world, message| (kind, world, None, ChunkPos::default(), Some(message));
        let (kind, world, stage, pos, message) = match &event {
            Event::Ready(it) => ("chunk", it.world().get(), Some(it.stage()), it.pos(), None),
            Event::Left { world, stage, pos, .. } => {
                ("left", world.get(), Some(*stage), *pos, None)
            }
            Event::Failed { world, failure, .. } | Event::EditFailed { world, failure, .. } => {
                trouble("Failed", world.get(), failure.to_string())
            }
            Event::SaveFailed { world, failure, .. } => {
                trouble("Unsaved", world.get(), failure.to_string())
            }
            Event::Overdue { failure, .. } => trouble("warning", 0, failure.to_string()),
            Event::Panicked { message, .. } => trouble("warning", 0, message.clone()),
            Event::Broken { reason, .. } => {
                trouble("broken", 0, chunkboard::Error::Broken(reason.clone()).to_string())
            }
            _ => return self.take(env),
        };
        let bytes = if let Event::Ready(chunk) = &event { chunk.bytes() } else { None };
        Ok(Some(Delivery {
            kind,
            world: world as f64,
            payload: stage.map(|stage| pipeline.stage_name(stage).into()),
            x: pos.x,
            z: pos.z,
            data: bytes.map(|bytes| BufferSlice::copy_from(env, bytes)).transpose()?,
            message,
        }))
    }

    #[napi(catch_unwind)]
    pub fn arm(&self) {
        self.watch.borrow().iter().for_each(Watch::arm);
    }

    #[napi(catch_unwind)]
    pub fn is_starting_up(&self) -> napi::Result<bool> {
        self.call(Pool::is_starting_up)
    }

    #[napi(catch_unwind)]
    pub fn set_paused(&self, paused: bool) -> napi::Result<()> {
        self.call(if paused { Pool::pause } else { Pool::resume })
    }

    #[napi(catch_unwind)]
    pub fn report_tick(&self, millis: f64) -> napi::Result<()> {
        let lateness = Duration::try_from_secs_f64(millis / 1e3).unwrap_or_default();
        self.call(|pool| pool.report_tick(lateness))
    }

    #[napi(catch_unwind)]
    pub fn stats(&self) -> napi::Result<String> {
        self.call(|pool| pool.stats().to_json())
    }

    #[napi(catch_unwind)]
    pub fn close(&self) -> AsyncTask<Job<()>> {
        self.watch.take();
        let pool = self.pool.clone();
        job(move || stop(&pool))
    }

    /// For a process that is exiting, and has no loop left to block.
    #[napi(catch_unwind)]
    pub fn close_now(&self) -> napi::Result<()> {
        self.watch.take();
        stop(&self.pool).map_err(throw)
    }

    fn call<T>(&self, then: impl FnOnce(&Pool) -> T) -> napi::Result<T> {
        with(&self.pool, |pool| Ok(then(pool))).map_err(throw)
    }
}
