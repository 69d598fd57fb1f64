//! Handing a task to a stage's JavaScript, on the thread that has claimed it.
//!
//! Each call gets one new `ArrayBuffer`, the *parcel*: a header, a table of the inputs, copies of the
//! small ones, and room for a small output. Larger arrays are *lent*: each is a buffer over the board
//! itself, which costs as much as copying some kilobytes. All are detached when the call ends, so
//! JavaScript can never reach the board outside its task. `lib/task.js` is the other side.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::panic::resume_unwind;
use std::ptr;

use chunkboard::{FeatureRng, StageError};
use chunkboard_builtin::foreign::Call;
use napi::bindgen_prelude::Unknown;
use napi::sys::{self, Status::napi_ok, napi_env, napi_value};
use napi::{Env, JsValue};

use crate::fiber::{Reply, Step, pause};

/// The largest array that is copied, and the most that are copied for one task.
const SMALL: usize = 4096;
const ALL_SMALL: usize = 64 << 10;
/// In 32-bit words: x, z, the step, the output's offset, the seed, and the code's number.
const HEADER: usize = 7;
/// In place of an input's offset.
const LENT: i32 = -1;

/// One call to JavaScript, as the addon's functions see it meanwhile.
pub struct Frame<'a, 'b> {
    pub call: &'a mut Call<'b>,
    pub rngs: Vec<FeatureRng>,
    /// Whether a native function has failed, which stands though JavaScript may catch it.
    pub error: Option<StageError>,
    /// References to what has been lent.
    lent: Vec<sys::napi_ref>,
    /// Where a small output starts in the parcel.
    output: usize,
}

thread_local! {
    static FRAME: RefCell<Option<Frame<'static, 'static>>> = const { RefCell::new(None) };
}

/// Calls `then` with the task that this thread's JavaScript is in, if any.
pub fn with_frame<T>(then: impl FnOnce(&mut Frame<'_, '_>) -> T) -> Option<T> {
    FRAME.with_borrow_mut(|frame| frame.as_mut().map(then))
}

/// A buffer for JavaScript.
pub struct JsBuffer(napi_value);

impl napi::bindgen_prelude::ToNapiValue for JsBuffer {
    unsafe fn to_napi_value(_: napi_env, buffer: Self) -> napi::Result<napi_value> {
        Ok(buffer.0)
    }
}

impl Frame<'_, '_> {
    /// A buffer over the bytes that `pick` returns, which must stay where they are until the call ends.
    pub fn lend(
        &mut self,
        env: &Env,
        pick: impl FnOnce(&mut Call<'_>) -> Result<*const [u8], StageError>,
    ) -> Result<JsBuffer, StageError> {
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
            .then_some(JsBuffer(buffer))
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

fn pack(number: u32, call: &Call<'_>, parcel: &mut [u8]) {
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
    put(24, &number.to_ne_bytes());
}

/// Has JavaScript run the code with this number.
pub fn run(number: u32, call: &mut Call<'_>) -> Result<(), StageError> {
    match pause(Step::Task(number, ptr::from_mut(call).cast())) {
        Some(Reply::Ran(outcome)) => outcome,
        // As a panic, it is tried again by another worker.
        Some(_) => resume_unwind(Box::new(
            "its JavaScript thread was stopped, for its deadline, a full heap or an exit",
        )),
        None => Err(StageError::new(
            "its JavaScript cannot run: no worker that loads the module could be started",
        )),
    }
}

/// Makes a call this thread's task, and returns its parcel.
///
/// # Safety
/// The call must stay valid, and be left alone, until [`end`] or [`abandon`].
pub unsafe fn begin(env: &Env, number: u32, call: *mut Call<'static>) -> napi::Result<JsBuffer> {
    // SAFETY: the caller's promise.
    let call = unsafe { &mut *call };
    let output = offsets(call).last().and_then(|(_, start)| start).expect("the output has a place");
    let size = output + Some(call.sink.room()).filter(|&room| room <= SMALL).unwrap_or(0);
    let (mut parcel, mut data) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the new buffer has `size` bytes, which nothing else has yet.
    unsafe {
        napi::check_status!(sys::napi_create_arraybuffer(env.raw(), size, &mut data, &mut parcel))?;
        pack(number, call, std::slice::from_raw_parts_mut(data.cast(), size));
    }
    FRAME.set(Some(Frame { call, rngs: Vec::new(), error: None, lent: Vec::new(), output }));
    Ok(JsBuffer(parcel))
}

/// Takes every buffer back, and with them a small output of the length that JavaScript has answered.
pub fn end(
    env: &Env,
    parcel: Unknown<'_>,
    answer: Result<usize, StageError>,
) -> Result<(), StageError> {
    let frame = FRAME.take().ok_or_else(|| StageError::new("no task is running"))?;
    let (env, parcel) = (env.raw(), parcel.raw());
    let (mut data, mut size) = (ptr::null_mut(), 0);
    // SAFETY: every handle is of this call's scope. The parcel is looked up again, since JavaScript may
    // have transferred it, and its bytes are used before it is detached.
    unsafe {
        for reference in frame.lent {
            let mut buffer = ptr::null_mut();
            sys::napi_get_reference_value(env, reference, &mut buffer);
            sys::napi_detach_arraybuffer(env, buffer);
            sys::napi_delete_reference(env, reference);
        }
        sys::napi_get_arraybuffer_info(env, parcel, &mut data, &mut size);
        let bytes =
            if size > 0 { std::slice::from_raw_parts(data.cast::<u8>(), size) } else { &[] };
        let outcome = answer.and_then(|len| {
            match (frame.error, bytes.get(frame.output..frame.output + len)) {
                (Some(error), _) => Err(error),
                _ if len == 0 => Ok(()),
                (_, Some(small)) => {
                    frame.call.sink.output(len).map(|output| output.copy_from_slice(small))
                }
                (_, None) => Err(StageError::new("it gave its output's buffer away")),
            }
        });
        sys::napi_detach_arraybuffer(env, parcel);
        outcome
    }
}

/// Forgets the task of a thread whose JavaScript will never end it.
pub fn abandon() {
    FRAME.set(None);
}
