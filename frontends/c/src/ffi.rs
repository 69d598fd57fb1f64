//! The boundary: statuses, caught panics, text and positions.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use chunkboard::ChunkPos;
use chunkboard_builtin::{Code, Error};

/// `CHUNKBOARD_OK`, or what went wrong. Later releases may add codes.
pub type Status = i32;

pub const CHUNKBOARD_OK: Status = 0;
/// An argument, a setting or the pipeline is not valid.
pub const CHUNKBOARD_INVALID: Status = 1;
/// A position lies outside the world.
pub const CHUNKBOARD_OUT_OF_RANGE: Status = 2;
/// The memory budget is too small, or taken up by chunks that are held.
pub const CHUNKBOARD_BUDGET: Status = 3;
/// A worker program or a world's folder may not be used.
pub const CHUNKBOARD_REFUSED: Status = 4;
/// The system refused memory, a thread or a file, or a file is damaged.
pub const CHUNKBOARD_SYSTEM: Status = 5;
/// A stage failed.
pub const CHUNKBOARD_FAILED: Status = 6;
/// Edits could not be saved.
pub const CHUNKBOARD_UNSAVED: Status = 7;
pub const CHUNKBOARD_TIMED_OUT: Status = 8;
/// The pool has stopped.
pub const CHUNKBOARD_CLOSED: Status = 9;
/// A bug in the library.
pub const CHUNKBOARD_PANIC: Status = 10;

/// What ended a task, a load, an edit or a save. Later releases may add causes.
pub type Cause = u32;

/// The failure is of none of those.
pub const CHUNKBOARD_CAUSE_NONE: Cause = 0;
/// Its callback failed, or gave an output of the wrong length.
pub const CHUNKBOARD_CAUSE_ERROR: Cause = 1;
/// A bug in the library.
pub const CHUNKBOARD_CAUSE_PANIC: Cause = 2;
/// It crashed its worker process, three times.
pub const CHUNKBOARD_CAUSE_CRASH: Cause = 3;
/// It passed its deadline.
pub const CHUNKBOARD_CAUSE_OVERRUN: Cause = 4;
/// Its worker was killed from outside, time after time.
pub const CHUNKBOARD_CAUSE_KILLED: Cause = 5;

/// In chunks. `y` is 0 unless the pipeline has layers.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Pos {
    pub x: i32,
    pub y: i32,
    pub z: i32,
}

impl From<Pos> for ChunkPos {
    fn from(Pos { x, y, z }: Pos) -> Self {
        Self { x, y, z }
    }
}

impl From<ChunkPos> for Pos {
    fn from(ChunkPos { x, y, z }: ChunkPos) -> Self {
        Self { x, y, z }
    }
}

/// A thread's last failure.
#[derive(Default)]
struct Last {
    status: Status,
    message: CString,
    stage: Option<CString>,
    pos: Option<ChunkPos>,
    cause: Cause,
}

thread_local! {
    static LAST: RefCell<Last> = RefCell::default();
}

/// The status of this thread's last failure.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_error_code() -> Status {
    LAST.try_with(|last| last.borrow().status).unwrap_or(CHUNKBOARD_OK)
}

/// Its message, valid until this thread's next failure. Never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_error_message() -> *const c_char {
    LAST.try_with(|last| last.borrow().message.as_ptr()).unwrap_or(c"".as_ptr())
}

/// The stage that it is about, valid for as long; or NULL. For a chunk that failed, it is the stage whose
/// task did, which may lie beneath the one that was asked for.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_error_stage() -> *const c_char {
    let stage = LAST.try_with(|last| last.borrow().stage.as_deref().map(CStr::as_ptr));
    stage.ok().flatten().unwrap_or(std::ptr::null())
}

/// Whether it is about one chunk. That goes to `pos`, unless that is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_error_pos(pos: Option<&mut MaybeUninit<Pos>>) -> bool {
    let Ok(Some(found)) = LAST.try_with(|last| last.borrow().pos) else { return false };
    pos.map(|pos| pos.write(found.into()));
    true
}

/// One of `CHUNKBOARD_CAUSE_*`.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_error_cause() -> Cause {
    LAST.try_with(|last| last.borrow().cause).unwrap_or(CHUNKBOARD_CAUSE_NONE)
}

/// Releases text that a function has handed over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_text_free(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: it came from `CString::into_raw`.
        drop(unsafe { CString::from_raw(text) });
    }
}

/// An error in starting a pool, with this library's advice.
pub(crate) fn advised(error: chunkboard::Error) -> Error {
    let is_refusal = matches!(error, chunkboard::Error::WorkerRefused { .. });
    let mut error = Error::from(error);
    if is_refusal {
        error.message += " (a worker program must call chunkboard_worker_main first thing in main, \
                          with the pool's declare callback)";
    }
    error
}

pub(crate) fn cause_of(cause: chunkboard::Cause) -> Cause {
    match cause {
        chunkboard::Cause::Panic => CHUNKBOARD_CAUSE_PANIC,
        chunkboard::Cause::Crash => CHUNKBOARD_CAUSE_CRASH,
        chunkboard::Cause::Overrun => CHUNKBOARD_CAUSE_OVERRUN,
        chunkboard::Cause::Killed => CHUNKBOARD_CAUSE_KILLED,
        _ => CHUNKBOARD_CAUSE_ERROR,
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

fn status_of(code: Code) -> Status {
    match code {
        Code::OutOfRange => CHUNKBOARD_OUT_OF_RANGE,
        Code::Budget => CHUNKBOARD_BUDGET,
        Code::Refused => CHUNKBOARD_REFUSED,
        Code::System => CHUNKBOARD_SYSTEM,
        Code::Failed => CHUNKBOARD_FAILED,
        Code::Unsaved => CHUNKBOARD_UNSAVED,
        Code::TimedOut => CHUNKBOARD_TIMED_OUT,
        Code::Closed => CHUNKBOARD_CLOSED,
        _ => CHUNKBOARD_INVALID,
    }
}

/// Runs the body of an exported function, and records its error or panic.
pub(crate) fn attempt<T>(body: impl FnOnce() -> Result<T, Error>) -> Result<T, Status> {
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => Last {
            status: status_of(error.code),
            message: c_string(&error.message),
            stage: error.stage.as_deref().map(c_string),
            pos: error.pos,
            cause: error.cause.map_or(CHUNKBOARD_CAUSE_NONE, cause_of),
        },
        Err(panic) => {
            let message = format!("chunkboard panicked: {}", chunkboard::panic_message(&*panic));
            Last { status: CHUNKBOARD_PANIC, message: c_string(&message), ..Last::default() }
        }
    };
    let status = failure.status;
    let _ = LAST.try_with(|last| last.replace(failure));
    Err(status)
}

pub(crate) fn status(body: impl FnOnce() -> Result<(), Error>) -> Status {
    attempt(body).err().unwrap_or(CHUNKBOARD_OK)
}

pub(crate) fn boxed<T>(body: impl FnOnce() -> Result<T, Error>) -> Option<Box<T>> {
    attempt(body).ok().map(Box::new)
}

pub(crate) fn release<T>(handle: Option<Box<T>>) {
    status(|| {
        drop(handle);
        Ok(())
    });
}

pub(crate) fn given<T>(pointer: Option<T>, what: &str) -> Result<T, Error> {
    pointer.ok_or_else(|| Error::invalid(format_args!("the {what} is NULL")))
}

/// # Safety
/// Here and below: the crate's contract, for as long as `'a`.
pub(crate) unsafe fn maybe_text<'a>(
    text: *const c_char,
    what: &str,
) -> Result<Option<&'a str>, Error> {
    // SAFETY: it is not NULL, so by the contract it ends in a zero byte.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|_| Error::invalid(format_args!("the {what} is not UTF-8")))
}

pub(crate) unsafe fn text<'a>(text: *const c_char, what: &str) -> Result<&'a str, Error> {
    // SAFETY: the same contract.
    given(unsafe { maybe_text(text, what) }?, what)
}

pub(crate) unsafe fn slice<'a, T>(
    items: *const T,
    len: usize,
    what: &str,
) -> Result<&'a [T], Error> {
    if len == 0 {
        return Ok(&[]);
    }
    // SAFETY: it is not NULL, so by the contract it points to `len` items.
    given((!items.is_null()).then(|| unsafe { std::slice::from_raw_parts(items, len) }), what)
}

/// A struct that starts with its own size, which is ours or an `older` one. Fields that it lacks are zero.
///
/// # Safety
/// The crate's contract, and zero must be valid for every field.
pub(crate) unsafe fn sized<T>(
    pointer: *const T,
    (what, name): (&str, &str),
    older: &[usize],
) -> Result<T, Error> {
    // SAFETY: the contract; such a struct of every release starts with its size.
    let &size = given(unsafe { pointer.cast::<usize>().as_ref() }, what)?;
    if size != size_of::<T>() && !older.contains(&size) {
        return Err(Error::invalid(format_args!(
            "{what}.size is {size}; set it to sizeof({name}), which is {} in this release of the library",
            size_of::<T>()
        )));
    }
    let mut whole = std::mem::MaybeUninit::<T>::zeroed();
    // SAFETY: it has that many bytes, which is no more than ours, and the rest may be zero.
    unsafe {
        pointer.cast::<u8>().copy_to_nonoverlapping(whole.as_mut_ptr().cast(), size);
        Ok(whole.assume_init())
    }
}

/// Frees something of the caller's, once the library has no more use for it. Any thread may call it.
pub type Release = Option<unsafe extern "C" fn(user: *mut c_void)>;

/// A caller's pointer that is released when this is dropped.
pub(crate) struct Owned(pub User, pub Release);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the caller gave the function for this pointer.
        self.1.inspect(|release| unsafe { release(self.0.get()) });
    }
}

/// A caller's own pointer, which is only handed back to it.
#[derive(Clone, Copy)]
pub(crate) struct User(*mut c_void);

// SAFETY: it is never read here, and the header says that callbacks run on any thread.
unsafe impl Send for User {}
// SAFETY: likewise.
unsafe impl Sync for User {}

impl User {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    pub fn get(self) -> *mut c_void {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_its_message() {
        assert_eq!(status(|| panic!("planted\0{}", 7)), CHUNKBOARD_PANIC);
        assert_eq!(chunkboard_error_code(), CHUNKBOARD_PANIC);
        // SAFETY: the message ends in a zero byte, and nothing fails meanwhile.
        let message = unsafe { CStr::from_ptr(chunkboard_error_message()) };
        assert_eq!(message, c"chunkboard panicked: planted 7");
    }
}
