//! Sleeping on a word. `WaitOnAddress` does not cross processes, so each word that is slept on has
//! an event, named after the board and the word's place. A word has one sleeper, and an event that
//! is left set only makes that look again.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Threading::*;

use super::memory::{owned, wide};

#[derive(Default)]
pub struct Waits {
    /// Without one, no other process has the words.
    name: Option<String>,
    /// None is closed before the whole is.
    events: Mutex<HashMap<usize, OwnedHandle>>,
}

thread_local! {
    /// A plain timeout is rounded up to the system's tick of 16 ms.
    // SAFETY: null is valid for both pointers, and the handle is new.
    static TIMER: Option<OwnedHandle> = unsafe { owned(CreateWaitableTimerExW(null(), null(), CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS)) }.ok();
}

impl Waits {
    pub(super) fn named(name: &str) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    fn event(&self, at: usize) -> Option<HANDLE> {
        let mut events = self.events.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(event) = events.get(&at) {
            return Some(event.as_raw_handle());
        }
        let name = self.name.as_ref().map(|it| wide(&format!("{it}-{at}")));
        // SAFETY: the name is null or ends in zero, and the handle is new.
        let event = unsafe {
            owned(CreateEventW(null(), 0, 0, name.as_ref().map_or(null(), |it| it.as_ptr())))
        };
        Some(events.entry(at).or_insert(event.ok()?).as_raw_handle())
    }

    pub fn wait(&self, word: &AtomicU32, at: usize, expected: u32, timeout: Option<Duration>) {
        // The event is opened before the word is read, so that it outlives a waker that dies.
        let Some(event) = self.event(at) else {
            return std::thread::sleep(Duration::from_millis(1));
        };
        // SeqCst: pairs with the exchange with which a waker changes the word.
        if word.load(SeqCst) != expected {
            return;
        }
        let timer = timeout.zip(TIMER.with(|it| it.as_ref().map(AsRawHandle::as_raw_handle)));
        let millis = timeout.map_or(INFINITE, |it| it.as_millis().min(1 << 30) as u32 + 1);
        // SAFETY: the handles are open, and the arrays have the lengths given.
        unsafe {
            match timer {
                Some((timeout, timer)) => {
                    SetWaitableTimer(
                        timer,
                        &(-1 - (timeout.as_nanos() / 100) as i64),
                        0,
                        None,
                        null(),
                        0,
                    );
                    WaitForMultipleObjects(2, [event, timer].as_ptr(), 0, millis)
                }
                None => WaitForSingleObject(event, millis),
            }
        };
    }

    pub fn wake(&self, _word: &AtomicU32, at: usize) {
        // SAFETY: the handle is open.
        self.event(at).map(|event| unsafe { SetEvent(event) });
    }
}
