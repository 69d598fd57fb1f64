//! Making a Node process or thread a worker, and checking a module's purity.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use chunkboard::{Area, Guest, Impurity, Invitation, PurityCheck, join_as_guest};
use chunkboard_builtin::{Code, Error};
use napi::Env;
use napi::bindgen_prelude::{Function, Unknown};
use napi_derive::napi;

use crate::module::{self, ForWorkers, Options};
use crate::stage::{hosting, is_hosting};
use crate::throw;

/// By a pool's number, those for its threads. Every thread of the process loads this same library.
pub fn invitations() -> MutexGuard<'static, BTreeMap<u32, Vec<Invitation>>> {
    static INVITATIONS: Mutex<BTreeMap<u32, Vec<Invitation>>> = Mutex::new(BTreeMap::new());
    INVITATIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[napi]
pub struct NativeWorker(Option<Guest>);

/// Joins the pool that has started this process, or exits. `declare` gets the module's settings.
#[napi(catch_unwind)]
pub fn join_as_process(declare: Function<'_, String, String>) -> NativeWorker {
    let invitation = join_as_guest(|bytes| {
        let for_workers: ForWorkers = serde_json::from_slice(bytes).map_err(|it| it.to_string())?;
        let declared = declare.call(for_workers.1.clone()).map_err(|it| it.reason.clone())?;
        Ok(module::build(&declared, &for_workers).map_err(|it| it.message)?.0)
    });
    NativeWorker(Some(invitation.accept()))
}

/// Becomes a worker of a pool in this process, unless that has stopped.
#[napi(catch_unwind)]
pub fn join_as_thread(pool: u32, worker: u32) -> NativeWorker {
    let invitation = invitations().get(&pool).and_then(|it| it.get(worker as usize)).cloned();
    NativeWorker(invitation.map(Invitation::accept))
}

#[napi]
impl NativeWorker {
    /// Runs tasks through `run` for a spell. Returns false once the pool has stopped.
    #[napi(catch_unwind)]
    pub fn work(&mut self, env: &Env, run: Unknown<'_>) -> bool {
        self.0.take_if(|guest| !hosting(env, run, || guest.work(is_hosting) && is_hosting()));
        self.0.is_some()
    }
}

/// It blocks the event loop, since the last part of the check runs `run` on this thread.
#[napi(catch_unwind)]
pub fn check_purity(
    env: &Env,
    options: Options,
    seed: String,
    context: String,
    radius: u32,
    run: Unknown<'_>,
) -> napi::Result<()> {
    let pipeline = options.pipeline().map_err(throw)?.0;
    let check =
        PurityCheck::new(|| pipeline.clone()).transport(options.transport()).context(context);
    let check = options.memory.into_iter().fold(check, |check, bytes| check.memory(bytes as usize));
    let result = hosting(env, run, || {
        check.run(chunkboard::parse_seed(&seed), Area::square((0, 0), radius))
    });
    result.map_err(|impurity| match impurity {
        Impurity::Run(error) => throw(error),
        impurity => throw(Error::new(Code::Failed, impurity)),
    })
}
