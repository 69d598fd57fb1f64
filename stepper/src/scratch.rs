//! State that a worker keeps between tasks.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// One worker's scratch values, one of each type.
#[derive(Default)]
pub struct Scratch(RefCell<Vec<Box<dyn Any>>>);

impl Scratch {
    pub(crate) fn take<S: Any>(&self, create: impl FnOnce() -> S) -> ScratchGuard<'_, S> {
        let kept = {
            let mut values = self.0.borrow_mut();
            values.iter().position(|value| value.is::<S>()).map(|at| values.swap_remove(at))
        };
        let value = kept.and_then(|value| value.downcast().ok());
        ScratchGuard { home: self, value: Some(value.unwrap_or_else(|| Box::new(create()))) }
    }
}

/// A worker's scratch value, from [`Task::scratch`](crate::Task::scratch).
pub struct ScratchGuard<'a, S: Any> {
    home: &'a Scratch,
    value: Option<Box<S>>,
}

impl<S: Any> Deref for ScratchGuard<'_, S> {
    type Target = S;

    fn deref(&self) -> &S {
        self.value.as_ref().expect("taken only on drop")
    }
}

impl<S: Any> DerefMut for ScratchGuard<'_, S> {
    fn deref_mut(&mut self) -> &mut S {
        self.value.as_mut().expect("taken only on drop")
    }
}

impl<S: Any> Drop for ScratchGuard<'_, S> {
    fn drop(&mut self) {
        // A panic may have left the value half changed: the next task gets a new one.
        if let Some(value) = self.value.take().filter(|_| !std::thread::panicking()) {
            self.home.0.borrow_mut().push(value);
        }
    }
}
