//! What a stage's callback can do.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use chunkboard::{FeatureRng, StageError};
use chunkboard_builtin::foreign::Call;
use chunkboard_builtin::{Code, Error};

use crate::ffi::{self, CHUNKBOARD_OK, Pos, Status, given};
use crate::gate::Gated;
use crate::rng::Rng;
use crate::state::{StateId, States};

/// One stage at one position, during its callback. A call that its kind of stage does not have fails it.
pub struct Task<'a, 'b> {
    call: &'a mut Call<'b>,
    /// The generators that it has handed out, which must not move.
    #[allow(clippy::vec_box)]
    rngs: Vec<Box<Rng>>,
    states: &'a States,
    /// The states' values that it has handed out, which must last.
    values: Vec<(StateId, Arc<Gated>)>,
    /// The first failure, which stands whatever the callback returns.
    error: Option<StageError>,
}

/// Makes one output, from nothing but the task's seed, context, position and inputs and the settings.
pub type Run = Option<unsafe extern "C" fn(task: &mut Task<'_, '_>, user: *mut c_void) -> Status>;

/// One conditional write. What `value` and `condition` mean is the generator's business.
#[repr(C)]
pub struct Write {
    pub value: u32,
    pub condition: u16,
    pub y: i16,
    /// From the chunk's corner: -16 to 31 in a list, 0 to 15 at the merge.
    pub x: i8,
    pub z: i8,
    /// 0 to 10.
    pub step: u8,
    pub reserved: u8,
}

const _: () = assert!(size_of::<Write>() == size_of::<chunkboard::Write>());

pub type Merge = Option<unsafe extern "C" fn(write: &Write, user: *mut c_void)>;

pub const CHUNKBOARD_ALWAYS: u32 = 0;
pub const CHUNKBOARD_OVER_AIR: u32 = 1;
/// Over air, leaves and plants.
pub const CHUNKBOARD_OVER_SOFT: u32 = 2;
/// Over an opaque block.
pub const CHUNKBOARD_OVER_SOLID: u32 = 3;
/// Over the other block.
pub const CHUNKBOARD_OVER_OTHER: u32 = 4;
/// Over air that rests on the other block.
pub const CHUNKBOARD_ON_OTHER: u32 = 5;
/// Over air that hangs from the other block.
pub const CHUNKBOARD_UNDER_OTHER: u32 = 6;

/// Sends a length where the caller wants it, and returns the start.
pub(crate) fn start_and_len<T, U>(
    items: Option<&[T]>,
    len: Option<&mut MaybeUninit<usize>>,
) -> *const U {
    len.map(|len| len.write(items.map_or(0, <[T]>::len)));
    items.map_or(ptr::null(), |items| items.as_ptr().cast())
}

/// Why a read of `stage` has failed, with this library's advice if it was never declared.
fn misread(call: &Call<'_>, stage: &str, error: StageError) -> StageError {
    if call.declares(stage) || call.task.parts().0.stage_id(stage).is_none() {
        return error;
    }
    StageError::new(format_args!(
        "it read \"{stage}\" without declaring it among the stage's chunkboard_reads"
    ))
}

impl<'a, 'b> Task<'a, 'b> {
    pub(crate) fn lend(
        call: &'a mut Call<'b>,
        states: &'a States,
        run: impl FnOnce(&mut Self) -> Status,
    ) -> Result<(), StageError> {
        let mut task = Self { call, rngs: Vec::new(), states, values: Vec::new(), error: None };
        match (run(&mut task), task.error) {
            (_, Some(error)) => Err(error),
            (CHUNKBOARD_OK, None) => Ok(()),
            (status, None) => Err(StageError::new(format_args!("its callback returned {status}"))),
        }
    }

    fn status(
        task: Option<&mut Self>,
        body: impl FnOnce(&mut Call<'b>) -> Result<(), StageError>,
    ) -> Status {
        Self::attempt(task, |it| body(it.call)).err().unwrap_or(CHUNKBOARD_OK)
    }

    fn rng(
        task: Option<&mut Self>,
        make: impl FnOnce(&mut Call<'b>) -> Result<FeatureRng, StageError>,
    ) -> *mut Rng {
        let rng = Self::attempt(task, |it| {
            Ok(&raw mut **it.rngs.push_mut(Box::new(Rng(make(it.call)?))))
        });
        rng.unwrap_or(ptr::null_mut())
    }

    fn attempt<T>(
        task: Option<&mut Self>,
        body: impl FnOnce(&mut Self) -> Result<T, StageError>,
    ) -> Result<T, Status> {
        ffi::attempt(|| {
            let task = given(task, "task")?;
            body(task).map_err(|error| Error::new(Code::Failed, task.error.get_or_insert(error)))
        })
    }
}

/// The chunk to make.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_pos(task: Option<&Task<'_, '_>>) -> Pos {
    task.map(|it| it.call.task.pos().into()).unwrap_or_default()
}

/// The seed of its world.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_seed(task: Option<&Task<'_, '_>>) -> i64 {
    task.map_or(0, |it| it.call.task.seed())
}

/// The output of `stage` at `offset` from this chunk, in place, aligned to 16 bytes. Its length
/// goes to `len`, unless that is NULL. Outside the pipeline's bounds it is NULL, which is
/// no failure. A read that was not declared gives NULL and fails the task.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_task_input(
    task: Option<&mut Task<'_, '_>>,
    stage: *const c_char,
    offset: Pos,
    len: Option<&mut MaybeUninit<usize>>,
) -> *const c_void {
    let bytes = Task::attempt(task, |it| {
        // SAFETY: the crate's contract.
        let stage = unsafe { ffi::text(stage, "stage's name") }?;
        it.call.task.input_bytes(stage, offset).map_err(|error| misread(it.call, stage, error))
    });
    start_and_len(bytes.ok().flatten(), len)
}

/// Appends `len` zeroed bytes to the output and returns them to be filled in. The output's start is
/// aligned to 16 bytes. Past the stage's `max_bytes` it gives NULL and fails the task.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_output(
    task: Option<&mut Task<'_, '_>>,
    len: usize,
) -> *mut c_void {
    let added = Task::attempt(task, |it| Ok(it.call.sink.output(len)?.as_mut_ptr().cast()));
    added.unwrap_or(ptr::null_mut())
}

/// Fails the task and all that depends on it, with no retry. Returns `CHUNKBOARD_FAILED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_task_fail(
    task: Option<&mut Task<'_, '_>>,
    message: *const c_char,
) -> Status {
    // SAFETY: the crate's contract.
    let fail = |_: &mut _| Err(StageError::new(unsafe { ffi::text(message, "message") }?));
    Task::attempt(task, fail).unwrap_or_else(|status| status)
}

/// The bytes that its world was opened with. Their number goes to `len`, unless that is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_context(
    task: Option<&Task<'_, '_>>,
    len: Option<&mut MaybeUninit<usize>>,
) -> *const c_void {
    start_and_len(task.map(|it| it.call.task.context()), len)
}

/// The value of a state for this task's world or worker, which is made if need be. It lasts for the
/// callback. If it cannot be made, this gives NULL and fails the task.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_state(
    task: Option<&mut Task<'_, '_>>,
    id: StateId,
) -> *mut c_void {
    let value = Task::attempt(task, |task| {
        if let Some((_, value)) = task.values.iter().find(|(known, _)| *known == id) {
            return Ok(value.pointer());
        }
        let value = task.states.value(id, task.call.task)?;
        let pointer = value.pointer();
        task.values.push((id, value));
        Ok(pointer)
    });
    value.unwrap_or(ptr::null_mut())
}

/// For a task that may take over a millisecond: call it every so often, and return its status unless
/// that is `CHUNKBOARD_OK`. It gives the core back when due, and ends a task that nobody wants.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_checkpoint(task: Option<&mut Task<'_, '_>>) -> Status {
    Task::status(task, |call| call.task.checkpoint())
}

/// The step being run, 0 to 10 in the game's order; -1 in a stage without steps.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_step(task: Option<&Task<'_, '_>>) -> i32 {
    task.and_then(|it| it.call.step).map_or(-1, |step| step as i32)
}

/// A fresh generator of some `kind` for the feature with this `index`, below 10000, in this step. It
/// is seeded as the game does, and lasts for the callback.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_feature_rng(
    task: Option<&mut Task<'_, '_>>,
    kind: u32,
    index: u32,
) -> *mut Rng {
    Task::rng(task, |call| call.feature_rng(kind, index))
}

/// In a decoration stage, appends a write. `x` and `z` count from this chunk's corner, -16 to 31.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_write(
    task: Option<&mut Task<'_, '_>>,
    x: i32,
    y: i32,
    z: i32,
    value: u32,
    condition: u16,
) -> Status {
    Task::status(task, |call| call.sink.write([x, y, z], value, condition))
}

/// In a decoration stage, what this chunk has written so far. The number goes to `count`.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_earlier(
    task: Option<&mut Task<'_, '_>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const Write {
    let writes = Task::attempt(task, |it| it.call.sink.earlier().map(|it| (it.as_ptr(), it.len())));
    let (start, len) = writes.unwrap_or((ptr::null(), 0));
    count.map(|count| count.write(len));
    start.cast()
}

/// Calls `apply` with each write of the decoration stage `lists` that lands in this chunk: by step,
/// then source chunk, then order of writing. This stage must read that one at radius 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_task_merge(
    task: *mut Task<'_, '_>,
    lists: *const c_char,
    apply: Merge,
    user: *mut c_void,
) -> Status {
    // SAFETY: the crate's contract.
    let lists = unsafe { ffi::text(lists, "stage's name") };
    // SAFETY: likewise. The task is not borrowed while `apply`, which may use it, runs.
    let merged = unsafe { task.as_ref() }.map(|it| it.call.task).map(|task| {
        let apply = given(apply, "callback")?;
        // SAFETY: both kinds of write have one layout, and it is valid for the call.
        Call::merge(task, lists.clone()?, |_, _, write| unsafe {
            apply(&*ptr::from_ref(&write).cast(), user)
        })
    });
    // SAFETY: the crate's contract.
    Task::status(unsafe { task.as_mut() }, |call| {
        merged.unwrap_or(Ok(())).map_err(|error| misread(call, lists.unwrap_or_default(), error))
    })
}

/// In a patched stage, a private copy of the chunk at `offset`, to be changed in place. Its length in
/// bytes goes to `len`, unless that is NULL. Outside the write radius or the bounds it fails the task.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_chunk(
    task: Option<&mut Task<'_, '_>>,
    offset: Pos,
    len: Option<&mut MaybeUninit<usize>>,
) -> *mut c_void {
    let chunk = Task::attempt(task, |it| {
        it.call.sink.chunk(offset.into()).map(|it| (it.as_mut_ptr(), it.len()))
    });
    let (start, bytes) = chunk.unwrap_or((ptr::null_mut(), 0));
    len.map(|len| len.write(bytes));
    start.cast()
}

/// In a feature of the built-in world, its own generator, fresh. It lasts for the callback.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_own_rng(task: Option<&mut Task<'_, '_>>) -> *mut Rng {
    Task::rng(task, |call| call.sink.own_rng())
}

/// In such a feature, looks at the terrain before any feature: the `block` at a place, and its column's
/// ground `height` and `biome`. Each may be NULL. `x` and `z` count from the chunk's corner, -16 to 31.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_terrain(
    task: Option<&mut Task<'_, '_>>,
    x: i32,
    y: i32,
    z: i32,
    block: Option<&mut MaybeUninit<u16>>,
    height: Option<&mut MaybeUninit<i32>>,
    biome: Option<&mut MaybeUninit<u8>>,
) -> Status {
    Task::status(task, |call| {
        let found = call.sink.terrain([x, y, z])?;
        block.map(|it| it.write(found.0.id()));
        height.map(|it| it.write(found.1));
        biome.map(|it| it.write(found.2.id()));
        Ok(())
    })
}

/// In such a feature, places a block if the condition `when`, such as `CHUNKBOARD_OVER_AIR`, holds once
/// all earlier features have been placed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_place(
    task: Option<&mut Task<'_, '_>>,
    x: i32,
    y: i32,
    z: i32,
    block: u16,
    when: u32,
    other: u16,
) -> Status {
    Task::status(task, |call| call.place([x, y, z], [block, other], when))
}
