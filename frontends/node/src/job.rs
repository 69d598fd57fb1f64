//! Work that may block, run on libuv's threads for a promise.

use std::panic::{AssertUnwindSafe, catch_unwind};

use chunkboard_builtin::{Code, Error};
use napi::bindgen_prelude::{AsyncTask, ToNapiValue, TypeName};
use napi::{Env, Task};

use crate::throw;

type Work<T> = Box<dyn FnOnce() -> Result<T, Error> + Send>;

pub struct Job<T>(Option<Work<T>>);

pub fn job<T: Send + ToNapiValue + TypeName + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> AsyncTask<Job<T>> {
    AsyncTask::new(Job(Some(Box::new(work))))
}

impl<T: Send + ToNapiValue + TypeName + 'static> Task for Job<T> {
    type Output = T;
    type JsValue = T;

    fn compute(&mut self) -> napi::Result<T> {
        let work = self.0.take().expect("a job runs once");
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let why = chunkboard::panic_message(&*panic);
            Err(Error::new(Code::System, format_args!("chunkboard panicked: {why}")))
        });
        result.map_err(throw)
    }

    fn resolve(&mut self, _: Env, output: T) -> napi::Result<T> {
        Ok(output)
    }
}
