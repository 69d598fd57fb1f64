//! Telling the event loop that there is something to take, without keeping it alive.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::task::{Wake, Waker};

use napi::Status;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use rustix::event::{PollFd, PollFlags, poll};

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

/// A thread that watches the pool's descriptor, which Node could not do without reading from it.
/// It ends when this is dropped.
pub struct Watch(UnixStream);

impl Watch {
    pub fn start(ready: OwnedFd, waker: Waker) -> io::Result<Self> {
        let (ours, mut orders) = UnixStream::pair()?;
        std::thread::Builder::new().name("chunkboard-node".into()).spawn(move || {
            while orders.read_exact(&mut [0]).is_ok() {
                let mut both =
                    [PollFd::new(&ready, PollFlags::IN), PollFd::new(&orders, PollFlags::IN)];
                let _ = rustix::io::retry_on_intr(|| poll(&mut both, None));
                waker.wake_by_ref();
            }
        })?;
        Ok(Self(ours))
    }

    /// Asks for one wake, when there is something to drain.
    pub fn arm(&self) {
        let _ = (&self.0).write(&[0]);
    }
}
