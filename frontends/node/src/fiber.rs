//! A worker's loop, on a stack of its own.
//!
//! A stage may be `async`, so the event loop must run while its task is claimed, deep inside the
//! worker's loop. That loop therefore never calls JavaScript: it pauses with a [`Step`], and JavaScript
//! resumes it with a [`Reply`]. No frame of ours is then on the stack when Node ends a thread.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::io;
use std::ptr;

use chunkboard::StageError;
use chunkboard_builtin::Error;
use chunkboard_builtin::foreign::Call;
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

/// The built-in stages run on it too, and get what they would have on a main thread.
const STACK: usize = 8 << 20;

/// What the loop has paused for.
pub enum Step {
    /// Load the module, as this JSON says.
    Declare(String),
    /// Run the code with this number. The call is the resumer's alone until it resumes.
    Task(u32, *mut Call<'static>),
    /// Give the event loop a turn.
    Turn,
    /// Wait until the worker's callback is called.
    Rest,
    /// Nothing more will come.
    End(Result<(), Error>),
}

pub enum Reply {
    GoOn,
    /// What the module has declared, or why it has not.
    Declared(Result<String, String>),
    Ran(Result<(), StageError>),
    /// JavaScript will never run again on this thread.
    Gone,
}

thread_local! {
    /// Set while a fiber runs.
    static YIELDER: Cell<*const Yielder<Reply, Step>> = const { Cell::new(ptr::null()) };
    static IS_GONE: Cell<bool> = const { Cell::new(false) };
}

pub struct Fiber(Coroutine<Reply, Step, Result<(), Error>>);

impl Fiber {
    pub fn new(body: impl FnOnce() -> Result<(), Error> + 'static) -> io::Result<Self> {
        let start = |yielder: &Yielder<Reply, Step>, _| {
            YIELDER.set(yielder);
            body()
        };
        Ok(Self(Coroutine::with_stack(DefaultStack::new(STACK)?, start)))
    }

    pub fn resume(&mut self, reply: Reply) -> Step {
        struct Leave;
        impl Drop for Leave {
            fn drop(&mut self) {
                YIELDER.set(ptr::null());
            }
        }
        if self.0.done() {
            return Step::End(Ok(()));
        }
        let _leave = Leave;
        match self.0.resume(reply) {
            CoroutineResult::Yield(step) => step,
            CoroutineResult::Return(result) => Step::End(result),
        }
    }
}

impl Drop for Fiber {
    /// Node is ending the thread. The loop runs to its end, which gives up any claim.
    fn drop(&mut self) {
        IS_GONE.set(true);
        while self.0.started() && !self.0.done() {
            self.resume(Reply::Gone);
        }
    }
}

/// Whether a [`pause`] would get a reply from JavaScript.
pub fn is_hosted() -> bool {
    !YIELDER.get().is_null() && !IS_GONE.get()
}

/// Returns to JavaScript until that replies. `None` if the caller is on no fiber.
pub fn pause(step: Step) -> Option<Reply> {
    let yielder = YIELDER.get();
    // SAFETY: it is set only while its fiber runs, on whose stack it lies.
    let reply = unsafe { yielder.as_ref() }?.suspend(step);
    YIELDER.set(yielder);
    Some(reply)
}
