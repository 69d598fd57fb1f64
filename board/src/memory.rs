//! The one way in which the protocol reaches shared words.

use std::sync::atomic::Ordering;
use std::time::Duration;

/// Atomic words addressed by byte offset. A [`Mapping`](crate::Mapping) in production; the models
/// supply loom's and shuttle's atomics, and so run this crate's code unchanged.
///
/// An offset is only ever used at one width.
#[allow(missing_docs)] // Each operation is the standard library's of the same name.
pub trait Memory {
    fn load(&self, at: usize, order: Ordering) -> u64;
    fn store(&self, at: usize, value: u64, order: Ordering);
    /// Acquires on failure too.
    fn compare_exchange(&self, at: usize, old: u64, new: u64, order: Ordering) -> Result<(), u64>;
    fn fetch_and(&self, at: usize, mask: u64, order: Ordering) -> u64;
    fn fetch_or(&self, at: usize, mask: u64, order: Ordering) -> u64;

    fn load32(&self, at: usize, order: Ordering) -> u32;
    fn store32(&self, at: usize, value: u32, order: Ordering);
    fn swap32(&self, at: usize, value: u32, order: Ordering) -> u32;
    /// Acquires on failure too.
    fn compare_exchange32(&self, at: usize, old: u32, new: u32, order: Ordering)
    -> Result<(), u32>;

    /// A sequentially consistent fence.
    fn fence(&self);
    /// The same, straight after a read-modify-write, which on some processors is one already.
    fn fence_after_exchange(&self) {
        self.fence();
    }
    /// Sleeps while the 32-bit word holds `expected`. May return early.
    fn wait(&self, at: usize, expected: u32, timeout: Option<Duration>);
    /// Wakes whoever sleeps on the 32-bit word.
    fn wake(&self, at: usize);
}
