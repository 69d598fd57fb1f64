//! What a stage's callback can do.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use chunkboard::{ListWriter, StageError};
use chunkboard_builtin::{Code, Error};

use crate::ffi::{self, CHUNKBOARD_OK, Pos, Status, given};

/// One stage at one position, during its callback.
pub struct Task<'a, 'b> {
    task: &'a chunkboard::Task<'a>,
    out: &'a mut ListWriter<'b, u8>,
    /// The first failure, which stands whatever the callback returns.
    error: Option<StageError>,
}

/// Makes one output, from nothing but the task's seed, position and inputs and the settings.
pub type Run = Option<unsafe extern "C" fn(task: &mut Task<'_, '_>, user: *mut c_void) -> Status>;

impl<'a, 'b> Task<'a, 'b> {
    pub(crate) fn lend(
        task: &'a chunkboard::Task<'a>,
        out: &'a mut ListWriter<'b, u8>,
        run: impl FnOnce(&mut Self) -> Status,
    ) -> Result<(), StageError> {
        let mut task = Self { task, out, error: None };
        match (run(&mut task), task.error) {
            (_, Some(error)) => Err(error),
            (CHUNKBOARD_OK, None) => Ok(()),
            (status, None) => Err(StageError::new(format_args!("its callback returned {status}"))),
        }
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
    task.map(|it| it.task.pos().into()).unwrap_or_default()
}

/// The seed of its world.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_seed(task: Option<&Task<'_, '_>>) -> i64 {
    task.map_or(0, |it| it.task.seed())
}

/// The output of `stage` at `offset` from this chunk, in place, aligned to 16 bytes. Its length
/// goes to `len`, unless that is NULL. Above and below the pipeline's layers it is NULL, which is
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
        it.task.input_bytes(unsafe { ffi::text(stage, "stage's name") }?, offset)
    });
    let bytes = bytes.ok().flatten();
    len.map(|len| len.write(bytes.map_or(0, <[u8]>::len)));
    bytes.map_or(ptr::null(), |bytes| bytes.as_ptr().cast())
}

/// Appends `len` zeroed bytes to the output and returns them to be filled in. The output's start is
/// aligned to 16 bytes. Past the stage's `max_bytes` it gives NULL and fails the task.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_task_output(
    task: Option<&mut Task<'_, '_>>,
    len: usize,
) -> *mut c_void {
    let added = Task::attempt(task, |it| Ok(it.out.extend_zeroed(len)?.as_mut_ptr().cast()));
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
