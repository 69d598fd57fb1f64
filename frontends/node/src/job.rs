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
        let result = self.0.take().and_then(|work| catch_unwind(AssertUnwindSafe(work)).ok());
        result
            .unwrap_or_else(|| Err(Error::new(Code::System, "chunkboard panicked")))
            .map_err(throw)
    }

    fn resolve(&mut self, _: Env, output: T) -> napi::Result<T> {
        Ok(output)
    }
}
