//! Making a Node process or thread a worker, and checking a module's purity.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chunkboard::{Area, Invitation, PurityCheck, StageError, join_as_guest};
use chunkboard_builtin::{Code, Error};
use napi::Env;
use napi::bindgen_prelude::{Either3, Unknown};
use napi_derive::napi;

use crate::fiber::{Fiber, Reply, Step, is_hosted, pause};
use crate::module::{self, ForWorkers, Options};
use crate::stage::{self, JsBuffer};
use crate::throw;
use crate::wake::{Callback, waker};

/// By a pool's number, those for its threads. Every thread of the process loads this same library.
pub fn invitations() -> MutexGuard<'static, BTreeMap<u32, Vec<Invitation>>> {
    static INVITATIONS: Mutex<BTreeMap<u32, Vec<Invitation>>> = Mutex::new(BTreeMap::new());
    INVITATIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A task's parcel; what a module is to be loaded by; or 0 for the end, 1 for a turn and 2 for a rest.
type Next = Either3<JsBuffer, String, u32>;

/// There is one on a thread at most.
#[napi]
pub struct NativeWorker(Fiber);

impl Drop for NativeWorker {
    fn drop(&mut self) {
        stage::abandon();
    }
}

fn worker(body: impl FnOnce() -> Result<(), Error> + 'static) -> napi::Result<NativeWorker> {
    Fiber::new(body).map(NativeWorker).map_err(|error| throw(Error::new(Code::System, error)))
}

fn work(invitation: Invitation, callback: Callback) {
    let (mut guest, waker) = (invitation.accept(), waker(&Arc::new(callback), 0.0));
    while is_hosted() && guest.work(is_hosted, || drop(pause(Step::Rest)), || waker.wake_by_ref()) {
        pause(Step::Turn);
    }
}

/// Joins the pool that has started this process, or exits. `callback` ends each rest.
#[napi(catch_unwind)]
pub fn join_as_process(callback: Callback) -> napi::Result<NativeWorker> {
    let build = |bytes: &[u8]| {
        let for_workers: ForWorkers = serde_json::from_slice(bytes).map_err(|it| it.to_string())?;
        let Some(Reply::Declared(declared)) = pause(Step::Declare(for_workers.1.clone())) else {
            return Err("it has declared nothing".into());
        };
        Ok(module::build(&declared?, &for_workers).map_err(|error| error.message)?.pipeline)
    };
    worker(move || {
        work(join_as_guest(build), callback);
        Ok(())
    })
}

/// Becomes a worker of a pool in this process, unless that has stopped.
#[napi(catch_unwind)]
pub fn join_as_thread(pool: u32, number: u32, callback: Callback) -> napi::Result<NativeWorker> {
    let invitation = invitations().get(&pool).and_then(|all| all.get(number as usize)).cloned();
    worker(move || {
        if let Some(invitation) = invitation {
            work(invitation, callback);
        }
        Ok(())
    })
}

/// The last part of the check is run as a worker's tasks are. The rest blocks this thread.
#[napi(catch_unwind)]
pub fn check_purity(
    options: Options,
    seed: String,
    context: String,
    radius: u32,
) -> napi::Result<NativeWorker> {
    worker(move || {
        let pipeline = options.build()?.pipeline;
        let check =
            PurityCheck::new(|| pipeline.clone()).transport(options.transport()).context(context);
        let check =
            options.memory.into_iter().fold(check, |check, bytes| check.memory(bytes as usize));
        Ok(check.run(chunkboard::parse_seed(&seed), Area::square((0, 0), radius))?)
    })
}

#[napi]
impl NativeWorker {
    /// Starts, or goes on after a turn or a rest.
    #[napi(catch_unwind)]
    pub fn resume(&mut self, env: &Env) -> napi::Result<Next> {
        self.reply(env, Reply::GoOn)
    }

    /// Says what the module has declared, or else why it has not.
    #[napi(catch_unwind)]
    pub fn declare(&mut self, env: &Env, text: String, is_declared: bool) -> napi::Result<Next> {
        self.reply(env, Reply::Declared(if is_declared { Ok(text) } else { Err(text) }))
    }

    /// Ends a task, whose output takes so many bytes of its parcel.
    #[napi(catch_unwind)]
    pub fn finish(&mut self, env: &Env, parcel: Unknown<'_>, len: u32) -> napi::Result<Next> {
        self.reply(env, Reply::Ran(stage::end(env, parcel, Ok(len as usize))))
    }

    #[napi(catch_unwind)]
    pub fn fail(&mut self, env: &Env, parcel: Unknown<'_>, why: String) -> napi::Result<Next> {
        self.reply(env, Reply::Ran(stage::end(env, parcel, Err(StageError::new(why)))))
    }

    fn reply(&mut self, env: &Env, reply: Reply) -> napi::Result<Next> {
        stage::abandon();
        Ok(match self.0.resume(reply) {
            #[allow(unsafe_code)]
            // SAFETY: the call is ours until the fiber resumes, before which the task is abandoned.
            Step::Task(number, call) => Either3::A(unsafe { stage::begin(env, number, call) }?),
            Step::Declare(text) => Either3::B(text),
            Step::End(result) => Either3::C(result.map(|()| 0).map_err(throw)?),
            Step::Turn => Either3::C(1),
            Step::Rest => Either3::C(2),
        })
    }
}
