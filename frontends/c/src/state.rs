//! Values that tasks use and that are too costly to make in each: one for each world or each worker.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use chunkboard::{PerWorld, StageError, Task};
use chunkboard_builtin::Error;

use crate::callback;
use crate::ffi::{Owned, Release, Status, User, given};
use crate::gate::{Gate, Gated};
use crate::pipeline::{Pipeline, declaring};

/// Names a state of one pipeline. The same declarations give the same ids in every process.
pub type StateId = u32;

/// Makes a world's value from its seed and context alone, and puts it in `value`.
pub type MakePerWorld = Option<
    unsafe extern "C" fn(
        seed: i64,
        context: *const c_void,
        context_len: usize,
        value: &mut *mut c_void,
        user: *mut c_void,
    ) -> Status,
>;

/// Makes a worker's value, on that worker's thread, and puts it in `value`.
pub type MakePerWorker =
    Option<unsafe extern "C" fn(value: &mut *mut c_void, user: *mut c_void) -> Status>;

type Make = Box<dyn Fn() -> Result<Gated, StageError> + Send + Sync>;

enum State {
    PerWorld(PerWorld<Gated>),
    PerWorker(Make),
}

/// A worker's own values, among its scratch.
#[derive(Default)]
struct WorkerValues(HashMap<StateId, Arc<Gated>>);

/// A pipeline's states. Dropping it releases their values, also those that a caller's thread still has.
#[derive(Default)]
pub(crate) struct States {
    declared: Vec<State>,
    gate: Arc<Gate>,
}

impl States {
    pub fn value(&self, id: StateId, task: &Task<'_>) -> Result<Arc<Gated>, StageError> {
        match self.declared.get(id as usize) {
            None => Err(StageError::new(format_args!("{id} is not a state of its pipeline"))),
            Some(State::PerWorld(values)) => values.get(task),
            Some(State::PerWorker(make)) => match task.scratch(WorkerValues::default).0.entry(id) {
                Entry::Occupied(known) => Ok(known.get().clone()),
                Entry::Vacant(place) => Ok(place.insert(Arc::new(make()?)).clone()),
            },
        }
    }

    fn add(&mut self, state: State, id: Option<&mut MaybeUninit<StateId>>) -> Result<(), Error> {
        given(id, "place for the id")?.write(self.declared.len() as StateId);
        self.declared.push(state);
        Ok(())
    }
}

impl Drop for States {
    fn drop(&mut self) {
        self.gate.shut();
    }
}

fn made(
    gate: &Arc<Gate>,
    release: Release,
    make: impl FnOnce(&mut *mut c_void) -> Status,
) -> Result<Gated, StageError> {
    let mut value = ptr::null_mut();
    callback::outcome("a state's callback", make(&mut value))?;
    if value.is_null() {
        return Err(StageError::new("a state's callback made no value"));
    }
    Ok(gate.admit(Owned(User::new(value), release)))
}

/// Declares a value that the tasks of each world share, such as an engine's generator, and puts its `id`
/// there for `chunkboard_task_state`. `make` gets `user`, and is called when a process first needs the
/// value: maybe by several workers at once, of whose values one is kept. Tasks must not change it.
/// `release`, which may be NULL, gets each value, at the latest when the pool and all its handles are gone; a
/// worker process ends without that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_per_world(
    pipeline: Option<&mut Pipeline>,
    make: MakePerWorld,
    release: Release,
    user: *mut c_void,
    id: Option<&mut MaybeUninit<StateId>>,
) -> Status {
    declaring(pipeline, |pipeline| {
        let make = given(make, "callback")?;
        let user = User::new(user);
        let gate = pipeline.states.gate.clone();
        let values = PerWorld::new(move |seed, context| {
            // SAFETY: it gets the pointer that came with it, and the rest is valid for the call.
            made(&gate, release, |value| unsafe {
                make(seed, context.as_ptr().cast(), context.len(), value, user.get())
            })
        });
        pipeline.states.add(State::PerWorld(values), id)
    })
}

/// Likewise for a value that each worker has to itself, such as a buffer or a cache. Tasks may change it,
/// but what it holds must not change their outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_per_worker(
    pipeline: Option<&mut Pipeline>,
    make: MakePerWorker,
    release: Release,
    user: *mut c_void,
    id: Option<&mut MaybeUninit<StateId>>,
) -> Status {
    declaring(pipeline, |pipeline| {
        let make = given(make, "callback")?;
        let user = User::new(user);
        let gate = pipeline.states.gate.clone();
        // SAFETY: it gets the pointer that came with it, and the value is valid for the call.
        let make =
            Box::new(move || made(&gate, release, |value| unsafe { make(value, user.get()) }));
        pipeline.states.add(State::PerWorker(make), id)
    })
}
