//! The pool.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use chunkboard::{ChunkPos, DrainBudget, Event, Pool, Transport};
use chunkboard_builtin::foreign::{ByteStore, WorldOptions};
use chunkboard_builtin::{Code, Error};
use napi::Env;
use napi::bindgen_prelude::{BufferSlice, Uint8ArraySlice};
use napi_derive::napi;

use crate::errands::{Errand, Errands, Index, Store, Target};
use crate::job::{Promised, job};
use crate::module::{Built, Options};
use crate::wake::{Callback, waker};
use crate::worker::invitations;
use crate::world::{Commons, NativeWorld};
use crate::{throw, to_json};

#[napi(object)]
pub struct Opening {
    pub seed: Option<String>,
    pub folder: Option<String>,
    pub context: Option<String>,
    pub store: Option<StoreOptions>,
}

#[napi(object)]
pub struct StoreOptions {
    pub payload: String,
    /// The number that its errands carry.
    pub target: u32,
    pub saves: bool,
    /// The x and z of each chunk that it has, if it lists them.
    pub positions: Option<Vec<i32>>,
}

/// A drained event.
#[napi(object, object_from_js = false)]
pub struct Delivery<'env> {
    pub kind: &'static str,
    pub world: f64,
    pub viewer: Option<f64>,
    pub payload: Option<String>,
    pub x: i32,
    pub z: i32,
    pub data: Option<BufferSlice<'env>>,
    /// As JSON.
    pub error: Option<String>,
}

#[napi]
pub struct NativePool {
    /// Written only to take the pool out, when no job is reading.
    pool: Arc<RwLock<Option<Pool>>>,
    commons: Arc<Commons>,
    /// What its threads join it by.
    #[napi(readonly)]
    pub number: u32,
}

/// `callback` gets 0 for the drain, -1 for errands, or a request's number.
#[napi(catch_unwind)]
pub fn start_pool(env: &Env, options: Options, callback: Callback) -> napi::Result<Promised<'_>> {
    static POOLS: AtomicU32 = AtomicU32::new(0);
    job(env, move || {
        let built = options.build()?;
        let (pool, callback) =
            (options.builder(built.pipeline.clone())?.start()?, Arc::new(callback));
        // Relaxed: the numbers need only differ.
        let (errands, number) = (Errands::new(waker(&callback, -1.0)), POOLS.fetch_add(1, Relaxed));
        if options.transport() == Transport::Guests {
            invitations().insert(number, pool.invitations());
        }
        let commons = Arc::new(Commons { built, callback, errands });
        Ok(NativePool { pool: Arc::new(Some(pool).into()), commons, number })
    })
}

fn with<T>(
    pool: &RwLock<Option<Pool>>,
    then: impl FnOnce(&Pool) -> Result<T, Error>,
) -> Result<T, Error> {
    let pool = pool.try_read().ok();
    then(pool.as_ref().and_then(|it| it.as_ref()).ok_or(chunkboard::Error::Stopped)?)
}

fn stop(pool: &RwLock<Option<Pool>>, number: u32) -> Result<(), Error> {
    // The lock is held throughout, so that an exit waits for a close that is under way.
    let mut pool = pool.write().unwrap_or_else(PoisonError::into_inner);
    let stopped = pool.take().map_or(Ok(()), |pool| pool.shutdown().map(drop));
    invitations().remove(&number);
    Ok(stopped?)
}

#[napi]
impl NativePool {
    #[napi(catch_unwind)]
    pub fn open_world<'env>(
        &self,
        env: &'env Env,
        opening: Opening,
    ) -> napi::Result<Promised<'env>> {
        let (pool, commons) = (self.pool.clone(), self.commons.clone());
        let index = opening.store.as_ref().map(|store| Index::new(store.positions.as_deref()));
        let store =
            opening.store.zip(index.clone()).map(|(store, index)| -> (_, Box<dyn ByteStore>) {
                let target = Target { errands: commons.errands.clone(), number: store.target };
                (store.payload, Box::new(Store { target, saves: store.saves, index }))
            });
        let options = WorldOptions {
            seed: opening.seed.as_deref().map(chunkboard::parse_seed),
            folder: opening.folder.map(Into::into),
            context: opening.context.unwrap_or_default().into(),
            store,
        };
        job(env, move || {
            let Built { builtin, sizes, .. } = &commons.built;
            let world = with(&pool, |pool| options.open(pool, builtin.as_ref(), sizes))?;
            Ok(NativeWorld::new(world, index, commons))
        })
    }

    /// Has the express threads take every task, or stop doing so.
    #[napi(catch_unwind)]
    pub fn cover(&self, is_needed: bool) {
        invitations()
            .get(&self.number)
            .into_iter()
            .flatten()
            .for_each(|invitation| invitation.cover(is_needed));
    }

    #[napi(catch_unwind)]
    pub fn take_errands(&self) -> Vec<Errand> {
        self.commons.errands.take()
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, id: u32, data: Option<Uint8ArraySlice<'_>>, error: Option<String>) {
        self.commons.errands.answer(id, error.map_or_else(|| Ok(data.map(|it| it.to_vec())), Err));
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
        let trouble = |kind, world, error| (kind, world, None, ChunkPos::default(), Some(error));
        let (kind, world, stage, pos, error) = match &event {
            Event::Ready(it) => ("chunk", it.world().get(), Some(it.stage()), it.pos(), None),
            Event::Left { world, stage, pos, .. } => {
                ("left", world.get(), Some(*stage), *pos, None)
            }
            Event::Entered { world, stage, pos, .. } => {
                ("entered", world.get(), Some(*stage), *pos, None)
            }
            Event::Exited { world, stage, pos, .. } => {
                ("exited", world.get(), Some(*stage), *pos, None)
            }
            Event::Failed { world, stage, pos, failure, .. } => (
                "error",
                world.get(),
                Some(*stage),
                *pos,
                Some(Error::failure(Code::Failed, failure)),
            ),
            Event::EditFailed { world, failure, .. } => {
                trouble("error", world.get(), Error::failure(Code::Failed, failure))
            }
            Event::SaveFailed { world, failure, .. } => {
                trouble("error", world.get(), Error::failure(Code::Unsaved, failure))
            }
            Event::Overdue { failure, .. } => {
                ("overdue", 0, None, failure.pos(), Some(Error::failure(Code::Failed, failure)))
            }
            Event::Panicked { message, .. } => {
                trouble("warning", 0, Error::new(Code::System, message))
            }
            Event::Broken { reason, .. } => {
                trouble("broken", 0, chunkboard::Error::Broken(reason.clone()).into())
            }
            _ => return self.take(env),
        };
        let bytes = if let Event::Ready(chunk) = &event { chunk.bytes() } else { None };
        let viewer = match event {
            Event::Entered { viewer, .. } | Event::Exited { viewer, .. } => {
                Some(viewer.get() as f64)
            }
            _ => None,
        };
        Ok(Some(Delivery {
            viewer,
            kind,
            world: world as f64,
            payload: stage.map(|stage| pipeline.stage_name(stage).into()),
            x: pos.x,
            z: pos.z,
            data: bytes.map(|bytes| BufferSlice::copy_from(env, bytes)).transpose()?,
            error: error.map(to_json),
        }))
    }

    #[napi(catch_unwind)]
    pub fn arm(&self) {
        let _ = self.call(|pool| pool.wake_when_ready(waker(&self.commons.callback, 0.0)));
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
    pub fn close<'env>(&self, env: &'env Env) -> napi::Result<Promised<'env>> {
        let (pool, number) = (self.pool.clone(), self.number);
        job(env, move || stop(&pool, number))
    }

    /// For a process that is exiting, and has no loop left to block.
    #[napi(catch_unwind)]
    pub fn close_now(&self) -> napi::Result<()> {
        self.commons.errands.close();
        stop(&self.pool, self.number).map_err(throw)
    }

    fn call<T>(&self, then: impl FnOnce(&Pool) -> T) -> napi::Result<T> {
        with(&self.pool, |pool| Ok(then(pool))).map_err(throw)
    }
}
