//! Telling the event loop that there is something to take, without keeping it alive.

use std::sync::Arc;
use std::task::{Wake, Waker};

use napi::Status;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};

/// A JavaScript function that gets the number of what is ready. It is weak.
pub type Callback = ThreadsafeFunction<f64, (), f64, Status, false, true>;

struct Bell(Arc<Callback>, f64);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.0.call(self.1, ThreadsafeFunctionCallMode::NonBlocking);
    }
}

pub fn waker(callback: &Arc<Callback>, number: f64) -> Waker {
    Arc::new(Bell(callback.clone(), number)).into()
}
