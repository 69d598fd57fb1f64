//! Calling a stage's JavaScript, on the thread that has claimed its task.
//!
//! Each call gets one new `ArrayBuffer`, the *parcel*: a header, a table of the inputs, copies of the
//! small ones, and room for a small output. Larger arrays are *lent*: each is a buffer over the board
//! itself, which costs as much as copying some kilobytes. All are detached when the call ends, so
//! JavaScript can never reach the board outside its task. `lib/task.js` is the other side.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::panic::resume_unwind;
use std::ptr;

use chunkboard::{FeatureRng, StageError};
use chunkboard_builtin::foreign::Call;
use napi::bindgen_prelude::{FromNapiValue, Unknown};
use napi::sys::{self, Status::napi_ok, napi_env, napi_value};
use napi::{Env, JsValue};

/// The largest array that is copied, and the most that are copied for one task.
const SMALL: usize = 4096;
const ALL_SMALL: usize = 64 << 10;
/// In 32-bit words: x, z, the step, the output's offset, and the seed.
const HEADER: usize = 6;
/// In place of an input's offset.
const LENT: i32 = -1;

/// A JavaScript function, for as long as the native call that was given it.
#[derive(Clone, Copy)]
struct Host {
    env: napi_env,
    run: napi_value,
}

/// One call to JavaScript, as the addon's functions see it meanwhile.
pub struct Frame<'a, 'b> {
    pub call: &'a mut Call<'b>,
    pub rngs: Vec<FeatureRng>,
    /// Whether a native function has failed, which stands though JavaScript may catch it.
    pub error: Option<StageError>,
    /// References to what has been lent.
    lent: Vec<sys::napi_ref>,
}

thread_local! {
    static HOST: Cell<Option<Host>> = const { Cell::new(None) };
    static FRAME: Cell<*mut Frame<'static, 'static>> = const { Cell::new(ptr::null_mut()) };
}

/// Has the stages that run inside `work` call `run`.
pub fn hosting<T>(env: &Env, run: Unknown<'_>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Host>);
    impl Drop for Restore {
        fn drop(&mut self) {
            HOST.set(self.0);
        }
    }
    let _restore = Restore(HOST.replace(Some(Host { env: env.raw(), run: run.raw() })));
    work()
}

/// Whether JavaScript can still be called here.
pub fn is_hosting() -> bool {
    HOST.get().is_some()
}

/// Calls `then` with the task that this thread's JavaScript is in, if any.
pub fn with_frame<T>(then: impl FnOnce(&mut Frame<'_, '_>) -> T) -> Option<T> {
    let frame = FRAME.replace(ptr::null_mut());
    // SAFETY: `run` leaves its frame alone while JavaScript runs, and taking the pointer out makes this
    // the only borrow.
    let result = unsafe { frame.as_mut() }.map(then);
    FRAME.set(frame);
    result
}

/// A buffer for JavaScript.
pub struct Lent(napi_value);

impl napi::bindgen_prelude::ToNapiValue for Lent {
    unsafe fn to_napi_value(_: napi_env, lent: Self) -> napi::Result<napi_value> {
        Ok(lent.0)
    }
}

impl Frame<'_, '_> {
    /// A buffer over the bytes that `pick` returns, which must stay where they are until the call ends.
    pub fn lend(
        &mut self,
        env: &Env,
        pick: impl FnOnce(&mut Call<'_>) -> Result<*const [u8], StageError>,
    ) -> Result<Lent, StageError> {
        let (bytes, env) = (pick(self.call)?, env.raw());
        let (mut buffer, mut reference, start) =
            (ptr::null_mut(), ptr::null_mut(), bytes.cast_mut().cast());
        // SAFETY: the bytes outlive the call, at whose end the buffer is detached. If that reference
        // cannot be made, JavaScript never gets the buffer.
        let is_made = unsafe {
            sys::napi_create_external_arraybuffer(
                env,
                start,
                bytes.len(),
                None,
                ptr::null_mut(),
                &mut buffer,
            ) == napi_ok
                && sys::napi_create_reference(env, buffer, 1, &mut reference) == napi_ok
        };
        self.lent.extend(is_made.then_some(reference));
        is_made
            .then_some(Lent(buffer))
            .ok_or_else(|| StageError::new("this runtime allows no external buffers"))
    }
}

/// Each input's offset in the parcel, and at the end the output's.
fn offsets<'a>(
    call: &Call<'a>,
) -> impl Iterator<Item = (Option<&'a [u8]>, Option<usize>)> + use<'a> {
    let mut end = (4 * HEADER + 8 * call.inputs().len()).next_multiple_of(8);
    let most = end + ALL_SMALL;
    call.inputs().map(Some).chain([None]).map(move |input| {
        let (bytes, is_output) = (input.flatten(), input.is_none());
        let len = bytes.map_or(0, <[u8]>::len);
        let start = (is_output || len <= SMALL && end + len <= most).then_some(end);
        end += start.map_or(0, |_| len.next_multiple_of(8));
        (bytes, start)
    })
}

fn pack(call: &Call<'_>, parcel: &mut [u8]) {
    let mut put = |at: usize, bytes: &[u8]| parcel[at..][..bytes.len()].copy_from_slice(bytes);
    let (pos, step, count) =
        (call.task.pos(), call.step.map_or(-1, |it| it as i32), call.inputs().len());
    for (nth, (bytes, start)) in offsets(call).enumerate() {
        let (bytes, offset) = (bytes.unwrap_or_default(), start.map_or(LENT, |it| it as i32));
        match nth < count {
            true => put(4 * HEADER + 8 * nth, bytemuck::bytes_of(&[offset, bytes.len() as i32])),
            false => put(0, bytemuck::bytes_of(&[pos.x, pos.z, step, offset])),
        }
        start.inspect(|&start| put(start, bytes));
    }
    put(16, &call.task.seed().to_ne_bytes());
}

/// Runs the code with this number. JavaScript answers with the length of a small output, or a message.
pub fn run(number: u32, call: &mut Call<'_>) -> Result<(), StageError> {
    let Some(host) = HOST.get() else {
        return Err(StageError::new(
            "its JavaScript cannot run: no worker that loads the module could be started",
        ));
    };
    let mut scope = ptr::null_mut();
    // SAFETY: the host is this thread's, and the scope is closed below.
    unsafe { sys::napi_open_handle_scope(host.env, &mut scope) };
    // SAFETY: likewise, and a scope is open.
    let outcome = unsafe { host.run(number, call) };
    // SAFETY: it is the innermost, and nothing from it is used again.
    unsafe { sys::napi_close_handle_scope(host.env, scope) };
    outcome.unwrap_or_else(|| {
        // As a panic, it is tried again by another worker.
        HOST.set(None);
        resume_unwind(Box::new(
            "its JavaScript thread was stopped, for its deadline or a full heap",
        ))
    })
}

impl Host {
    /// `None` if the engine has stopped running JavaScript.
    ///
    /// # Safety
    /// It must be this thread's, with a handle scope open.
    unsafe fn run(self, number: u32, call: &mut Call<'_>) -> Option<Result<(), StageError>> {
        let (Self { env, run }, ok) = (self, |status| (status == napi_ok).then_some(()));
        let output = offsets(call).last()?.1?;
        let size = output + Some(call.sink.room()).filter(|&it| it <= SMALL).unwrap_or(0);
        let (mut arguments, mut data, mut answer) =
            ([ptr::null_mut(); 2], ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller's promise. The new buffer has `size` bytes, which nothing else has yet.
        unsafe {
            ok(sys::napi_create_uint32(env, number, &mut arguments[0]))?;
            ok(sys::napi_create_arraybuffer(env, size, &mut data, &mut arguments[1]))?;
            pack(call, std::slice::from_raw_parts_mut(data.cast(), size));
        }

        let mut frame = Frame { call, rngs: Vec::new(), error: None, lent: Vec::new() };
        FRAME.set((&raw mut frame).cast());
        // SAFETY: every handle is of this scope or an outer one.
        let status =
            unsafe { sys::napi_call_function(env, run, run, 2, arguments.as_ptr(), &mut answer) };
        FRAME.set(ptr::null_mut());
        // SAFETY: likewise. A pending exception would keep buffers from being detached.
        unsafe {
            if status != napi_ok {
                sys::napi_get_and_clear_last_exception(env, &mut answer);
            }
            for reference in frame.lent.drain(..) {
                let mut buffer = ptr::null_mut();
                sys::napi_get_reference_value(env, reference, &mut buffer);
                sys::napi_detach_arraybuffer(env, buffer);
                sys::napi_delete_reference(env, reference);
            }
        }
        ok(status)?;

        let (mut len, mut size) = (0, 0);
        // SAFETY: likewise. The parcel is looked up again, since JavaScript may have transferred it.
        unsafe {
            let outcome = if sys::napi_get_value_uint32(env, answer, &mut len) == napi_ok {
                ok(sys::napi_get_arraybuffer_info(env, arguments[1], &mut data, &mut size))?;
                let parcel = if size > 0 {
                    std::slice::from_raw_parts(data.cast::<u8>(), size)
                } else {
                    &[]
                };
                match parcel.get(output..output + len as usize) {
                    _ if len == 0 => Ok(()),
                    Some(bytes) => {
                        frame.call.sink.output(bytes.len()).map(|it| it.copy_from_slice(bytes))
                    }
                    None => Err(StageError::new("it gave its output's buffer away")),
                }
            } else {
                frame.error = None;
                Err(StageError::new(String::from_napi_value(env, answer).ok()?))
            };
            sys::napi_detach_arraybuffer(env, arguments[1]);
            Some(frame.error.map_or(outcome, Err))
        }
    }
}
