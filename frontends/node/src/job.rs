//! Work that may block, for a promise.
//!
//! Each job has a thread of its own. On libuv's few, jobs that wait for a JavaScript store could take
//! them all, while the store waits for one to write its file.

use std::panic::{AssertUnwindSafe, catch_unwind};

use chunkboard_builtin::{Code, Error};
use napi::Env;
use napi::bindgen_prelude::{Object, ToNapiValue};

use crate::throw;

/// A promise. The `Result` around it must be spelled out, or napi returns an error in place of throwing it.
pub type Promised<'env> = Object<'env>;

pub fn job<T: Send + ToNapiValue + 'static>(
    env: &Env,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> napi::Result<Promised<'_>> {
    let (deferred, promise) = env.create_deferred()?;
    let run = move || {
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let why = chunkboard::panic_message(&*panic);
            Err(Error::new(Code::System, format_args!("chunkboard panicked: {why}")))
        });
        deferred.resolve(move |_| result.map_err(throw));
    };
    let thread = std::thread::Builder::new().name("node-job".into()).spawn(run);
    thread.map(|_| promise).map_err(|error| throw(Error::new(Code::System, error)))
}
